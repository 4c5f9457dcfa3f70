"""The error and accuracy metrics of the collaborative filter's evaluation, as defined in docs/diagnosis.md."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from common.numeric.arrays import BoolArray, FloatArray, IndexArray
from common.numeric.sparse_matrices import get_row_indices
from diagnosis.core.matrices import compute_entry_rows
from diagnosis.core.neighbours import NO_INDEX, DocumentIndex
from diagnosis.core.similarity import SimilarityMeasure

CURVE_POINT_COUNT = 10
NEIGHBOUR_COUNT_GRID = np.arange(1, 31)
THRESHOLD_GRID = np.arange(1, 100) / 100


def find_elbow_index(errors: FloatArray) -> int:
    """Return the index of the point furthest below the chord between the ends of `errors`, or else of the minimum.

    This is Eq 8's second derivative, taken across the whole curve. Taken between adjacent grid values, it selects
    k = 2 on any smooth curve, and a threshold determined by noise.
    """
    distances_below_chord = np.linspace(errors[0], errors[-1], len(errors)) - errors
    return int(np.argmax(distances_below_chord) if distances_below_chord.max() > 0 else np.argmin(errors))


def compute_nearest_errors(
    documents: DocumentIndex, queries: csr_array, neighbour_indices: IndexArray, similarities: FloatArray
) -> FloatArray:
    """Return, for each neighbour count, the summed squared error of the estimates for the terms of `queries`.

    As in Mahout, a term's estimate is the summed similarity of the neighbours that have it. Its true value is 1.
    """
    query_rows = compute_entry_rows(queries)
    term_indices = np.repeat(queries.indices, neighbour_indices.shape[1])
    # Padding has zero similarity, so any valid index can replace `NO_INDEX`.
    document_indices = np.maximum(neighbour_indices[query_rows], 0).ravel()
    has_term = documents.terms[document_indices, term_indices].reshape(len(query_rows), -1)
    estimates = np.cumsum(np.where(has_term, similarities[query_rows], 0), axis=1)
    return ((estimates - 1) ** 2).sum(axis=0)


def compute_threshold_errors(
    documents: DocumentIndex, query_terms: IndexArray, measure: SimilarityMeasure
) -> FloatArray:
    """Return the error of `compute_nearest_errors` for one query, at each value of `THRESHOLD_GRID`."""
    posting_lists = [get_row_indices(documents.postings, term_index) for term_index in query_terms]
    similarities = documents.compute_similarities(query_terms, measure)[np.concatenate(posting_lists)]
    # Each term has a histogram, whose bin is the number of thresholds that a similarity exceeds.
    bin_count = len(THRESHOLD_GRID) + 1
    bin_indices = np.repeat(np.arange(len(query_terms)) * bin_count, list(map(len, posting_lists)))
    bin_indices += np.searchsorted(THRESHOLD_GRID, similarities)
    bin_sums = np.bincount(bin_indices, similarities, len(query_terms) * bin_count).reshape(len(query_terms), -1)
    estimates = np.cumsum(bin_sums[:, :0:-1], axis=1)[:, ::-1]
    return ((estimates - 1) ** 2).sum(axis=0)


@dataclass
class MetricAccumulator:
    """Running totals for one configuration under one matching."""

    query_count: int = 0
    answered_count: int = 0  # Queries with a relevant neighbour.
    average_precision_sum: float = 0.0
    precision_sums: FloatArray = field(default_factory=lambda: np.zeros(CURVE_POINT_COUNT))
    recall_sums: FloatArray = field(default_factory=lambda: np.zeros(CURVE_POINT_COUNT))
    top_ten_count: int = 0
    # For each patient with one diagnosis: that diagnosis, the prediction or `NO_INDEX`, and whether they match.
    predictions: list[tuple[int, int, bool]] = field(default_factory=list)

    def add_query(
        self, is_relevant: BoolArray, true_indices: IndexArray, top_indices: NDArray[np.intp], is_match: BoolArray
    ) -> None:
        """Add one test patient, whose diagnoses are `true_indices` and whose ranked candidates are `top_indices`.

        `is_relevant` has a value for each neighbour in order, and `is_match` has one for each candidate.
        """
        self.query_count += 1
        relevant_indices = is_relevant.nonzero()[0]
        if relevant_count := len(relevant_indices):
            self.answered_count += 1
            precisions = np.arange(1, relevant_count + 1) / (relevant_indices + 1)
            self.average_precision_sum += float(precisions.sum()) / relevant_count
            cutoffs = np.ceil(np.arange(1, CURVE_POINT_COUNT + 1) * len(is_relevant) / CURVE_POINT_COUNT)
            hit_counts = relevant_indices.searchsorted(cutoffs.astype(np.intp))
            self.precision_sums += hit_counts / cutoffs
            self.recall_sums += hit_counts / relevant_count
        if len(true_indices) == 1:
            is_correct = is_match[top_indices].tolist()
            if any(is_correct):
                self.top_ten_count += 1
            if len(top_indices):
                self.predictions.append((true_indices[0], top_indices[0], is_correct[0]))
            else:
                self.predictions.append((true_indices[0], NO_INDEX, False))

    def compute_metrics(self, disease_indices: NDArray[np.intp], candidate_count: int) -> dict[str, Any]:
        """Return the metrics by their report keys. `by_disease` has a row for each of `disease_indices`."""
        precision_curve = self.precision_sums / self.query_count
        recall_curve = self.recall_sums / max(self.answered_count, 1)
        true_indices, predicted_indices, is_correct = np.array(self.predictions, np.intp).reshape(-1, 3).T

        def count_by_disease(indices: NDArray[np.intp], weights: NDArray[np.intp] | None = None) -> NDArray[Any]:
            # The offset of 1 gives `NO_INDEX` a bin.
            return np.bincount(indices + 1, weights, candidate_count + 1)[disease_indices + 1]

        true_counts = count_by_disease(true_indices)
        predicted_counts = count_by_disease(predicted_indices)
        precisions = count_by_disease(predicted_indices, is_correct) / np.maximum(predicted_counts, 1)
        recalls = count_by_disease(true_indices, is_correct) / np.maximum(true_counts, 1)
        f_measures = 2 * precisions * recalls / np.maximum(precisions + recalls, 1e-12)
        prediction_count = max(len(true_indices), 1)
        metrics = {
            "map": self.average_precision_sum / self.query_count,
            "area": np.trapezoid([precision_curve[0], *precision_curve], [0, *recall_curve]),
            "precision": precision_curve,
            "recall": recall_curve,
            "top_1": is_correct.sum() / prediction_count,
            "top_10": self.top_ten_count / prediction_count,
            "macro_f": f_measures.sum() / max(len(disease_indices), 1),
            "weighted_f": f_measures @ true_counts / prediction_count,
            "by_disease": np.column_stack([precisions, recalls, f_measures]),
        }
        return {name: np.round(value, 4).tolist() for name, value in metrics.items()}
