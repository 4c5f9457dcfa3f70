"""Scores against a standard, and the subsampling curve."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from composite.core.estimates import Estimate
from composite.core.evaluation import (
    Scores,
    SubsampleResult,
    compute_subsample_sizes,
    evaluate_estimate,
    find_sufficient_student_count,
    label_candidates,
)
from composite.core.hierarchy import Hierarchy
from composite.core.methods import build_composite
from tests.support.calibration import compute_calibration_error


def test_scores_count_non_candidate_terms_as_false_negatives(ontology):
    true_positive_id, false_positive_id, excluded_id, non_candidate_id = ontology.systems[:4]
    hierarchy = Hierarchy.from_term_ids(ontology, [true_positive_id, false_positive_id, excluded_id])
    estimate = Estimate(hierarchy, np.array([0.9, 0.6, 0.2]), fixed_threshold=0.5)

    scores = evaluate_estimate(estimate, [true_positive_id, excluded_id, non_candidate_id])

    assert scores == Scores(precision=0.5, recall=1 / 3, f1=0.4, jaccard=0.25, specific_f1=0.4, auroc=0.5)
    assert evaluate_estimate(estimate, [non_candidate_id]).auroc is None


def test_auroc_equals_normalised_mann_whitney_statistic_with_ties(ontology, simulated_class):
    estimate = build_composite(ontology, simulated_class.annotations).estimate
    estimate = replace(estimate, probabilities=estimate.probabilities.round(1))
    labels = label_candidates(estimate, simulated_class.target_standard)
    statistic = mannwhitneyu(estimate.probabilities[labels], estimate.probabilities[~labels]).statistic

    auroc = evaluate_estimate(estimate, simulated_class.target_standard).auroc

    assert auroc == pytest.approx(statistic / (labels.sum() * (~labels).sum()))


def test_calibration_error_is_gap_weighted_by_bin_size():
    probabilities = np.array([0.25] * 4 + [1.0] * 4)
    labels = np.array([1, 0, 0, 0, 1, 1, 0, 0], bool)

    assert compute_calibration_error(probabilities, labels) == 0.25


def test_subsample_sizes_are_tenths_of_class():
    assert compute_subsample_sizes(70) == list(range(7, 71, 7))


def test_sufficient_student_count_ignores_peak_before_dip():
    f1_by_size = {3: 0.5, 6: 0.79, 9: 0.7, 12: 0.78, 15: 0.8}
    curve = [SubsampleResult(size, [f1]) for size, f1 in f1_by_size.items()]

    assert find_sufficient_student_count(curve) == 12
