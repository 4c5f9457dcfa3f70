"""Disease profiles as frequency matrices, and the information content of each term."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from common.numeric.arrays import FloatArray
from diagnosis.core.matrices import replace_values, scale_columns
from ontology.core.frequency import Frequency
from ontology.core.ontology import Ontology

DEFAULT_FREQUENCY = 0.5
MAX_FREQUENCY = 0.99


def compute_expected_frequency(frequency: Frequency | None) -> float:
    """Return `frequency` as a probability. A count is smoothed by Laplace's rule, so 1/1 is lower than 30/30."""
    if frequency is None:
        return DEFAULT_FREQUENCY
    if not frequency.count:
        return frequency.value
    affected_count, examined_count = frequency.count
    return (affected_count + 1) / (examined_count + 2)


def propagate_frequencies(stated: csr_array, ontology: Ontology) -> csr_array:
    """Return the probability of each term or any descendant, if the `stated` terms are independent (noisy-OR)."""
    log_absence_probabilities = replace_values(stated, np.log1p(-np.minimum(stated.data, MAX_FREQUENCY)))
    implied = log_absence_probabilities @ ontology.phenotype_ancestors
    implied.data = -np.expm1(implied.data)
    return implied


@dataclass(frozen=True, eq=False)
class TermBackground:
    """Each term's mean frequency over all diseases, and its information content."""

    stated_frequencies: FloatArray
    implied_frequencies: FloatArray
    information: FloatArray  # −ln of `implied_frequencies`.
    marginal_information: FloatArray  # The excess over the term's most informative parent.

    @classmethod
    def from_profiles(cls, stated: csr_array, implied: csr_array, ontology: Ontology) -> Self:
        implied_frequencies = _compute_smoothed_column_means(implied)
        information = np.where(ontology.is_phenotype, -np.log(implied_frequencies), 0)
        parent_information = scale_columns(ontology.parents, information).max(axis=1).toarray().ravel()
        marginal_information = np.maximum(information - parent_information, 0)
        return cls(_compute_smoothed_column_means(stated), implied_frequencies, information, marginal_information)


def _compute_smoothed_column_means(frequencies: csr_array) -> FloatArray:
    return (1 + frequencies.sum(axis=0)) / (frequencies.shape[0] + 1)
