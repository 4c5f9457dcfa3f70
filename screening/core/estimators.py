"""The training data and the interfaces that both ranking methods implement."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from common.numeric.arrays import BoolArray, FloatArray, IntArray
from screening.core.counts import CountMatrix


@dataclass(frozen=True, eq=False)
class TrainingData:
    counts: CountMatrix
    # In ascending order. All other patients are presumed negative.
    case_indices: IntArray
    # Per feature. False for leaks.
    is_allowed: BoolArray
    # Per feature: the probability, from the disease's profile, that it is a sign. Zero outside the profile.
    profile_priors: FloatArray

    @cached_property
    def case_rows(self) -> sparse.csr_array:
        return self.counts.read_rows(self.case_indices)


class RankingModel(Protocol):
    @property
    def feature_indices(self) -> IntArray: ...

    @property
    def weights(self) -> FloatArray:
        """Each feature's typical contribution to a score."""

    @property
    def settings(self) -> dict[str, Any]: ...

    def compute_scores(self, rows: sparse.csr_array, patient_indices: IntArray) -> FloatArray:
        """Return a score per patient. `rows` has the counts of `feature_indices` for `patient_indices`."""

    def compute_contributions(self, rows: sparse.csr_array, patient_indices: IntArray) -> sparse.csr_array:
        """Return, for each stored value of `rows`, the decrease in the patient's score without that feature."""


class Estimator(Protocol):
    def fit_model(self, training_mask: BoolArray) -> RankingModel:
        """Return a model that is fitted to the labels of only the patients in `training_mask`."""


def score_patients(counts: CountMatrix, models_and_masks: Sequence[tuple[RankingModel, BoolArray]]) -> list[FloatArray]:
    """Return each model's scores of the patients in its mask, computed in one pass over `counts`."""
    block_scores_by_model: list[list[FloatArray]] = [[] for _ in models_and_masks]
    used_features = np.unique(np.concatenate([model.feature_indices for model, _ in models_and_masks]))
    for patient_slice, block in counts.iterate_blocks():
        used_columns = block[:, used_features]
        for block_scores, (model, patient_mask) in zip(block_scores_by_model, models_and_masks, strict=True):
            row_indices = np.flatnonzero(patient_mask[patient_slice])
            column_indices = np.searchsorted(used_features, model.feature_indices)
            rows = used_columns[row_indices][:, column_indices]
            block_scores.append(model.compute_scores(rows, row_indices + patient_slice.start))
    return [np.concatenate(block_scores) for block_scores in block_scores_by_model]
