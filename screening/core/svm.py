"""The method of Cohen et al. (2020): the univariate filter, counts scaled to 0–1, and an SVM with an RBF kernel."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from common.numeric.arrays import BoolArray, FloatArray, IntArray
from screening.core.counts import compute_row_indices
from screening.core.estimators import TrainingData
from screening.core.selection import compute_associations, select_features

ENCODINGS = ("log", "linear", "binary")
PAPER_GAMMA = 0.04
# The paper's value is first, so that the grid search selects it in a tie.
GAMMA_GRID = (PAPER_GAMMA, 0.01, 0.02, 0.08, 0.16, 0.32)
# A sample of the presumed negatives, weighted to balance the cases, represents all of them.
MAX_CONTROLS = 5000
MAX_GRID_SEARCH_CONTROLS = 1000
MAX_CASES = 1000
SCORING_BATCH_SIZE = 512


def encode_counts(rows: sparse.csr_array, encoding: str, max_counts: FloatArray) -> sparse.csr_array:
    """Return `rows` scaled to 0–1 by `encoding`, relative to each column's value in `max_counts`."""
    counts = rows.data.astype(np.float32)
    if encoding == "log":
        scaled_counts = np.log1p(counts) / np.log1p(max_counts[rows.indices])
    elif encoding == "linear":
        scaled_counts = counts / max_counts[rows.indices]
    else:
        scaled_counts = counts
    components = (scaled_counts.clip(max=1), rows.indices.astype(np.int32), rows.indptr.astype(np.int32))
    return sparse.csr_array(components, rows.shape)


@dataclass(frozen=True, eq=False)
class SvmModel:
    """Scores depend only on the counts, so the methods ignore the `patient_indices` of `RankingModel`."""

    feature_indices: IntArray
    encoding: str
    gamma: float
    max_counts: FloatArray
    support_vectors: FloatArray  # One column per vector.
    coefficients: FloatArray
    intercept: float
    case_rows: sparse.csr_array

    @property
    def settings(self) -> dict[str, Any]:
        return {"encoding": self.encoding, "gamma": self.gamma, "support_vectors": len(self.coefficients)}

    @cached_property
    def weights(self) -> FloatArray:
        """Each feature's mean contribution among the cases that have it, since an RBF kernel has no weights."""
        contributions = self.compute_contributions(self.case_rows)
        case_counts = np.bincount(contributions.indices, minlength=len(self.feature_indices))
        return contributions.sum(axis=0) / case_counts.clip(min=1)

    def compute_scores(self, rows: sparse.csr_array, patient_indices: IntArray | None = None) -> FloatArray:
        """Return the decision function. It expands ‖x − v‖² = ‖x‖² − 2x·v + ‖v‖², to use one matrix product."""
        encoded_rows = encode_counts(rows, self.encoding, self.max_counts)
        scaled_vectors = 2 * self.gamma * self.support_vectors
        vector_terms = self.gamma * (self.support_vectors**2).sum(axis=0)
        row_terms = self.gamma * encoded_rows.power(2).sum(axis=1)
        scores = np.empty(rows.shape[0], np.float32)
        for start in range(0, len(scores), SCORING_BATCH_SIZE):
            batch = slice(start, start + SCORING_BATCH_SIZE)
            exponents = encoded_rows[batch] @ scaled_vectors
            exponents -= vector_terms
            exponents -= row_terms[batch, None]
            scores[batch] = np.exp(exponents, out=exponents) @ self.coefficients
        return scores + self.intercept

    def compute_contributions(
        self, rows: sparse.csr_array, patient_indices: IntArray | None = None
    ) -> sparse.csr_array:
        # For each stored value, `ablated_rows` has a copy of its row in which that value is zero.
        row_indices = compute_row_indices(rows)
        ablated_rows = rows[row_indices]
        ablated_columns = rows.indices[compute_row_indices(ablated_rows)]
        ablated_rows.data[ablated_rows.indices == ablated_columns] = 0
        contributions = self.compute_scores(rows)[row_indices] - self.compute_scores(ablated_rows)
        return sparse.csr_array((contributions, rows.indices, rows.indptr), rows.shape)


@dataclass(frozen=True, eq=False)
class SvmEstimator:
    """An `encoding` or `gamma` of None is selected by a grid search over the training patients."""

    data: TrainingData
    encoding: str | None = "log"
    gamma: float | None = None

    def fit_model(self, training_mask: BoolArray) -> SvmModel:
        case_indices = self.data.case_indices
        sample_rows = self.data.counts.sample
        case_rows = self.data.case_rows[np.flatnonzero(training_mask[case_indices])]
        control_indices = np.setdiff1d(np.flatnonzero(training_mask[: sample_rows.shape[0]]), case_indices)
        control_rows = sample_rows[control_indices[:MAX_CONTROLS]]
        encoding, gamma = self._search_hyperparameters(case_rows, control_rows[:MAX_GRID_SEARCH_CONTROLS])
        return _train_svm(self._select_features(case_rows), case_rows, control_rows, encoding, gamma)

    def _select_features(self, case_rows: sparse.csr_array) -> IntArray:
        associations = compute_associations(self.data.counts, case_rows)
        return select_features(associations, self.data.counts.field_indices, self.data.is_allowed)

    def _search_hyperparameters(self, case_rows: sparse.csr_array, control_rows: sparse.csr_array) -> tuple[str, float]:
        """Return the encoding and gamma with the best AUC in two folds, each with separate feature selection."""
        encodings = [self.encoding] if self.encoding else ENCODINGS
        gammas = [self.gamma] if self.gamma else GAMMA_GRID
        grid = list(product(encodings, gammas))
        if len(grid) == 1:
            return grid[0]
        even_rows = slice(0, None, 2)
        odd_rows = slice(1, None, 2)
        concordances = np.zeros(len(grid))
        for training_rows, test_rows in ((even_rows, odd_rows), (odd_rows, even_rows)):
            feature_indices = self._select_features(case_rows[training_rows])
            test_cases = case_rows[test_rows][:, feature_indices]
            test_controls = control_rows[test_rows][:, feature_indices]
            for index, (encoding, gamma) in enumerate(grid):
                model = _train_svm(
                    feature_indices, case_rows[training_rows], control_rows[training_rows], encoding, gamma
                )
                differences = np.subtract.outer(model.compute_scores(test_cases), model.compute_scores(test_controls))
                # This mean is 2 × AUC − 1.
                concordances[index] += np.sign(differences).mean()
        return grid[concordances.argmax()]


def _train_svm(
    feature_indices: IntArray, case_rows: sparse.csr_array, control_rows: sparse.csr_array, encoding: str, gamma: float
) -> SvmModel:
    """Return an SVM on the columns `feature_indices`. With no feature, every score is zero."""
    from sklearn.svm import SVC  # noqa: PLC0415 - slow import

    case_rows = case_rows[:MAX_CASES][:, feature_indices]
    if not len(feature_indices):
        empty = np.zeros(0, np.float32)
        return SvmModel(feature_indices, encoding, gamma, empty, empty.reshape(0, 0), empty, 0, case_rows)
    rows = sparse.vstack([case_rows, control_rows[:, feature_indices]], format="csr")
    labels = np.arange(rows.shape[0]) < case_rows.shape[0]
    max_counts = rows.max(axis=0).toarray().clip(min=1).astype(np.float32)
    encoded_rows = encode_counts(rows, encoding, max_counts)
    classifier = SVC(gamma=gamma, class_weight="balanced").fit(encoded_rows, labels)
    return SvmModel(
        feature_indices=feature_indices,
        encoding=encoding,
        gamma=gamma,
        max_counts=max_counts,
        support_vectors=np.ascontiguousarray(encoded_rows[classifier.support_].toarray().T),
        coefficients=classifier.dual_coef_.toarray()[0].astype(np.float32),
        intercept=float(classifier.intercept_[0]),
        case_rows=case_rows,
    )
