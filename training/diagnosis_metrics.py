"""Ranks of known diagnoses, for measuring a fitted ranker."""

from collections.abc import Sequence

import numpy as np

from common.numeric.arrays import FloatArray
from diagnosis.core.likelihood import LikelihoodRanker, compute_ranks
from diagnosis.core.patients import Patient


def compute_true_disease_ranks(
    ranker: LikelihoodRanker, patients: Sequence[Patient], disease_indices: Sequence[int]
) -> FloatArray:
    """Return the rank that `ranker` gives to `disease_indices[i]` for `patients[i]`."""
    scores = ranker.score_patients(patients).scores
    rows = np.arange(len(patients))
    true_scores = scores[rows, disease_indices]
    scores[rows, disease_indices] = -np.inf
    return compute_ranks(true_scores, scores)
