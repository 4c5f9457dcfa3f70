"""The univariate filter, both ranking methods and cross-validation, on in-memory counts."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.svm import SVC

from screening.core.estimators import score_patients
from screening.core.evaluation import cross_validate
from screening.core.likelihood import LikelihoodEstimator
from screening.core.selection import compute_associations, select_features
from screening.core.simulation.records import FIRST_BACKGROUND_INDEX, FIRST_SIGN_INDEX
from screening.core.svm import ENCODINGS, SvmEstimator, encode_counts
from tests.screening.training_data import build_simulated_training_data, build_training_data, fit_and_score_patients


class RecordingEstimator:
    """Delegates to `estimator`, and records each fitted model with the mask of its held-out patients."""

    def __init__(self, estimator):
        self.estimator = estimator
        self.models_and_masks = []

    def fit_model(self, training_mask):
        model = self.estimator.fit_model(training_mask)
        self.models_and_masks.append((model, ~training_mask))
        return model


def compute_hidden_case_auc(scores, simulation):
    undiagnosed_patients = np.setdiff1d(np.arange(len(scores)), simulation.known_cases)
    return roc_auc_score(np.isin(undiagnosed_patients, simulation.hidden_cases), scores[undiagnosed_patients])


def build_labels(data):
    return np.isin(np.arange(data.counts.patient_count), data.case_indices)


def compute_total_weight(dense_counts, case_indices):
    estimator = LikelihoodEstimator(build_training_data(dense_counts, case_indices))
    return estimator.fit_model(np.ones(len(dense_counts), bool)).weights.sum()


@pytest.fixture
def data(simulation):
    return build_simulated_training_data(simulation)


def test_odds_ratio_matches_univariate_logistic_regression(data):
    associations = compute_associations(data.counts, data.case_rows)
    feature_index = select_features(associations, data.counts.field_indices, data.is_allowed)[0]
    has_feature = data.counts.sample[:, [feature_index]].toarray() > 0
    regression = LogisticRegression(alpha=1e-9, tol=1e-10).fit(has_feature, build_labels(data))
    assert associations.odds_ratios[feature_index] == pytest.approx(np.exp(regression.coef_[0, 0]), rel=1e-3)


def test_filter_selects_top_100_per_field_with_at_least_four_cases():
    dense_counts = np.zeros((1000, 152), int)
    # The first 151 features have five cases each, and an increasing number of controls.
    for feature_index in range(151):
        control_count = feature_index // 2 + 1
        dense_counts[:5, feature_index] = 1
        dense_counts[10 : 10 + control_count, feature_index] = 1
    dense_counts[:3, 151] = 1
    data = build_training_data(dense_counts, range(10))
    field_indices = np.repeat([0, 1], [150, 2])
    associations = compute_associations(data.counts, data.case_rows)
    assert select_features(associations, field_indices, data.is_allowed).tolist() == [*range(100), 150]


@pytest.mark.parametrize("estimator_class", [LikelihoodEstimator, SvmEstimator])
def test_estimator_ranks_hidden_cases_high_without_leaks(data, simulation, estimator_class):
    scores = fit_and_score_patients(estimator_class(data), data)
    assert compute_hidden_case_auc(scores, simulation) > 0.75


def test_likelihood_ranks_hidden_cases_high_from_profile_only(data, simulation):
    profile_priors = np.zeros_like(data.profile_priors)
    profile_priors[FIRST_SIGN_INDEX:FIRST_BACKGROUND_INDEX] = 0.5
    profile_data = replace(data, case_indices=np.zeros(0, int), profile_priors=profile_priors)
    scores = fit_and_score_patients(LikelihoodEstimator(profile_data), profile_data)
    assert compute_hidden_case_auc(scores, simulation) > 0.75


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_svm_scores_match_scikit_learn(data, encoding):
    model = SvmEstimator(data, encoding, gamma=0.04).fit_model(np.ones(data.counts.patient_count, bool))
    rows = data.counts.sample[:, model.feature_indices]
    encoded_rows = encode_counts(rows, encoding, model.max_counts)
    classifier = SVC(gamma=0.04, class_weight="balanced").fit(encoded_rows, build_labels(data))
    assert model.compute_scores(rows) == pytest.approx(classifier.decision_function(encoded_rows), abs=0.01)


def test_likelihood_discounts_duplicated_sign():
    dense_counts = np.random.default_rng(0).random((3000, 60)) < 0.1
    dense_counts[:20, 0] = True
    duplicated_counts = np.hstack([dense_counts, dense_counts[:, [0, 0, 0]]])
    assert compute_total_weight(duplicated_counts, range(30)) < 1.3 * compute_total_weight(dense_counts, range(30))


@pytest.mark.parametrize(
    "build_estimator", [LikelihoodEstimator, partial(SvmEstimator, gamma=0.04)], ids=["likelihood", "svm"]
)
def test_cross_validated_auc_is_near_half_on_noise(build_estimator):
    """The AUC would be near 1 if features were selected on all cases instead of within each fold."""
    data = build_training_data(np.random.default_rng(0).random((600, 4000)) < 0.05, range(40))
    metrics = cross_validate(data, build_estimator(data))["metrics"]
    assert 0.35 < metrics["auc"]["mean"] < 0.6


def test_cross_validation_metrics_are_computed_on_held_out_halves(data):
    estimator = RecordingEstimator(LikelihoodEstimator(data))
    metrics = cross_validate(data, estimator)["metrics"]
    fold_labels = [build_labels(data)[test_mask] for _, test_mask in estimator.models_and_masks]
    fold_scores = score_patients(data.counts, estimator.models_and_masks)
    assert [np.count_nonzero(labels) for labels in fold_labels] == [10] * 10
    for metric_name, compute_metric in (("auc", roc_auc_score), ("average_precision", average_precision_score)):
        expected_values = list(map(compute_metric, fold_labels, fold_scores, strict=True))
        assert metrics[metric_name]["mean"] == pytest.approx(np.mean(expected_values))


@settings(max_examples=30)
@given(
    seed=st.integers(0, 2**32),
    patient_count=st.integers(21, 400),
    case_count=st.integers(0, 12),
    density=st.sampled_from([0, 0.02, 0.5, 1]),
)
def test_likelihood_scores_are_finite_for_any_counts(seed, patient_count, case_count, density):
    rng = np.random.default_rng(seed)
    shape = (patient_count, 9)
    dense_counts = np.where(rng.random(shape) < density, rng.integers(1, 4, shape), 0)
    data = build_training_data(dense_counts, range(case_count))
    data.profile_priors[:2] = 0.5
    assert np.isfinite(fit_and_score_patients(LikelihoodEstimator(data), data)).all()
