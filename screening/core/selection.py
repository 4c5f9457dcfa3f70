"""The univariate filter of Cohen et al. (2020), PLOS ONE 15(7): e0235574."""

from dataclasses import dataclass

import numpy as np
import scipy  # SciPy imports `special` on first use, so a process that does no screening never loads it.
from scipy import sparse

from common.numeric.arrays import BoolArray, FloatArray, IntArray
from screening.core.counts import CountMatrix, count_patients_by_feature

MAX_FEATURES_PER_FIELD = 100
SIGNIFICANCE_LEVEL = 0.01
MIN_CASES = 4


@dataclass(frozen=True)
class Associations:
    """The association of each feature with case status. Every array has one element per feature."""

    case_counts: IntArray
    odds_ratios: FloatArray
    p_values: FloatArray

    @property
    def is_enriched(self) -> BoolArray:
        return (self.odds_ratios > 1) & (self.p_values < SIGNIFICANCE_LEVEL)


def compute_associations(counts: CountMatrix, case_rows: sparse.csr_array) -> Associations:
    """Return each feature's 2 × 2 odds ratio and Wald test: the closed form of univariate logistic regression.

    Every patient outside `case_rows` is a control. A table with an empty cell gets Haldane's correction.
    """
    total_case_count = case_rows.shape[0]
    total_control_count = counts.patient_count - total_case_count
    case_counts = count_patients_by_feature(case_rows)
    control_counts = counts.feature_patient_counts - case_counts
    cells = np.array(
        [case_counts, total_case_count - case_counts, control_counts, total_control_count - control_counts], float
    )
    has_empty_cell = (cells == 0).any(axis=0)
    cells += np.where(has_empty_cell, 0.5, 0)
    exposed_cases, unexposed_cases, exposed_controls, unexposed_controls = cells
    odds_ratios = exposed_cases * unexposed_controls / (unexposed_cases * exposed_controls)
    z_scores = np.log(odds_ratios) / np.sqrt((1 / cells).sum(axis=0))
    return Associations(case_counts, odds_ratios, 2 * scipy.special.ndtr(-np.abs(z_scores)))


def select_features(associations: Associations, field_indices: IntArray, is_allowed: BoolArray) -> IntArray:
    """Return the ascending indices of each field's highest odds ratios, among enriched features with `MIN_CASES`."""
    is_eligible = associations.is_enriched & (associations.case_counts >= MIN_CASES) & is_allowed
    features = np.flatnonzero(is_eligible)
    sorted_features = features[np.lexsort((-associations.odds_ratios[features], field_indices[features]))]
    sorted_fields = field_indices[sorted_features]
    ranks_in_field = np.arange(len(sorted_features)) - np.searchsorted(sorted_fields, sorted_fields)
    return np.sort(sorted_features[ranks_in_field < MAX_FEATURES_PER_FIELD])
