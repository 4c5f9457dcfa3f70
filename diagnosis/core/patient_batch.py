"""The patients' features in the likelihood model, computed for a batch at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from common.numeric.arrays import FloatArray
from diagnosis.core.disease_matrices import DiseaseMatrices
from diagnosis.core.features import TraitMultiplier
from diagnosis.core.matrices import (
    compute_entry_rows,
    count_row_entries,
    get_values_at_pattern,
    replace_values,
    scale_columns,
)
from diagnosis.core.patients import FEMALE, Patient

# Keys of weights.json, in the column order of `PatientBatch.finding_factors`.
FINDING_FACTOR_NAMES = ("constant", "novelty", "information", "count")


@dataclass(frozen=True, eq=False)
class PatientBatch:
    """The findings of the batch are the stored entries of `observed_terms`, in storage order."""

    patients: Sequence[Patient]
    disease_matrices: DiseaseMatrices

    @cached_property
    def observed_terms(self) -> csr_array:
        """The matrix of patients by terms."""
        return self.disease_matrices.ontology.build_term_matrix([patient.observed for patient in self.patients])

    @cached_property
    def implied_term_counts(self) -> csr_array:
        """The matrix of patients by terms with the number of findings that imply each term."""
        return replace_values(self.observed_terms, 1) @ self.disease_matrices.ontology.phenotype_ancestors

    @cached_property
    def trait_multipliers(self) -> dict[TraitMultiplier, FloatArray]:
        """Each multiplier's value for each patient."""
        return {
            TraitMultiplier.ONE: np.ones(len(self.patients), np.float32),
            TraitMultiplier.SQRT_FINDING_COUNT: np.sqrt(count_row_entries(self.observed_terms), dtype=np.float32),
            TraitMultiplier.FEMALE: np.array([patient.sex == FEMALE for patient in self.patients], np.float32),
        }

    @cached_property
    def finding_factors(self) -> FloatArray:
        """The array of findings by `FINDING_FACTOR_NAMES`. The weighted sum of a row is that finding's weight.

        Findings are not independent: n of them count as √n, and as less if they share ancestors.
        """
        background = self.disease_matrices.background
        term_indices = self.observed_terms.indices
        patient_rows = compute_entry_rows(self.observed_terms)
        ancestors = self.disease_matrices.ontology.phenotype_ancestors[term_indices]
        ancestor_information = scale_columns(ancestors, background.marginal_information)
        implying_counts = get_values_at_pattern(ancestor_information, self.implied_term_counts, patient_rows)
        shared_totals = replace_values(ancestor_information, ancestor_information.data * implying_counts).sum(axis=1)
        novelty = np.where(shared_totals > 0, ancestor_information.sum(axis=1) / np.maximum(shared_totals, 1e-9), 1)
        sqrt_counts = self.trait_multipliers[TraitMultiplier.SQRT_FINDING_COUNT][patient_rows]
        centred_information = (background.information[term_indices] - 5) / 5
        return np.column_stack(
            [
                1 / sqrt_counts,
                novelty / sqrt_counts,
                centred_information / sqrt_counts,
                np.full_like(sqrt_counts, 1 / 3),
            ]
        )
