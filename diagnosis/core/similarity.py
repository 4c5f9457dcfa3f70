"""The four similarity measures of Shen et al. (AMIA 2017), for sets of phenotypes.

Each takes the number of shared terms, the sizes of the two sets, and the number of distinct terms in the data set.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from common.numeric.arrays import FloatArray

type Counts = Any  # Integers, or integer arrays that broadcast together.
type SimilarityMeasure = Callable[[Counts, Counts, Counts, int], FloatArray]


def compute_tanimoto(shared_count: Counts, first_size: Counts, second_size: Counts, vocabulary_size: int) -> FloatArray:
    """Compute Eq 1."""
    return shared_count / (first_size + second_size - shared_count)


def compute_overlap(shared_count: Counts, first_size: Counts, second_size: Counts, vocabulary_size: int) -> FloatArray:
    """Compute Eq 2."""
    return shared_count / np.minimum(first_size, second_size)


def compute_fager_mcgowan(
    shared_count: Counts, first_size: Counts, second_size: Counts, vocabulary_size: int
) -> FloatArray:
    """Compute Eq 3 in its standard form, since the paper misprints the penalty. The result can be negative."""
    penalty = 0.5 / np.sqrt(np.maximum(first_size, second_size))
    return shared_count / np.sqrt(first_size * second_size) - penalty


def compute_log_likelihood_similarity(
    shared_count: Counts, first_size: Counts, second_size: Counts, vocabulary_size: int
) -> FloatArray:
    """Compute Eq 6."""
    neither_count = np.maximum(vocabulary_size - first_size - second_size + shared_count, 0)
    ratio = compute_log_likelihood_ratio(
        shared_count, second_size - shared_count, first_size - shared_count, neither_count
    )
    return 1 - 1 / (1 + ratio)


def compute_log_likelihood_ratio(
    shared_count: Counts, row_only_count: Counts, column_only_count: Counts, neither_count: Counts
) -> FloatArray:
    """Compute Eq 5 for a 2×2 contingency table as Apache Mahout does: on counts, subtracting the joint entropy."""
    row_entropy = _compute_entropy(shared_count + row_only_count, column_only_count + neither_count)
    column_entropy = _compute_entropy(shared_count + column_only_count, row_only_count + neither_count)
    joint_entropy = _compute_entropy(shared_count, row_only_count, column_only_count, neither_count)
    return np.maximum(0, 2 * (row_entropy + column_entropy - joint_entropy))


def _compute_entropy(*counts: Counts) -> FloatArray:
    """Return the Shannon entropy of `counts`, multiplied by their sum."""
    return _compute_x_log_x(sum(counts)) - sum(map(_compute_x_log_x, counts))


def _compute_x_log_x(count: Counts) -> FloatArray:
    return count * np.log(np.maximum(count, 1))


MEASURES: dict[str, SimilarityMeasure] = {
    "tanimoto": compute_tanimoto,
    "overlap": compute_overlap,
    "fager-mcgowan": compute_fager_mcgowan,
    "log-likelihood": compute_log_likelihood_similarity,
}
MEASURE_LABELS = {
    "tanimoto": "Tanimoto",
    "overlap": "Overlap",
    "fager-mcgowan": "Fager-McGowan",
    "log-likelihood": "Log-likelihood",
}
