"""Ranking by a likelihood ratio against patients with similar utilisation. docs/screening-models.md derives it.

Each feature either is not a sign of the disease, or is a sign with one of several effect sizes. The known cases, each
compared with its utilisation bin, determine the posterior over those hypotheses. The disease's profile is the prior.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # SciPy imports `special` on first use, so a process that does no screening never loads it.
from scipy import sparse

from common.numeric.arrays import BoolArray, FloatArray, IntArray
from screening.core.counts import compute_row_indices, count_patients_by_feature
from screening.core.estimators import TrainingData
from screening.core.utilisation import (
    compute_utilisation,
    count_features_by_bin,
    count_patients_by_bin,
    sum_values_by_bin,
)

SMOOTHING_PSEUDOCOUNT = 5.0
# A sign either multiplies the odds of a feature, or causes it in a fixed proportion of cases at any background rate.
ODDS_RATIOS = np.array([2.0, 4, 8, 16, 32])
PENETRANCES = np.array([0.05, 0.1, 0.2, 0.4, 0.8])
EFFECT_SIZE_PRIOR = np.array([0.18] * len(ODDS_RATIOS) + [0.02] * len(PENETRANCES))
BASE_SIGN_PRIOR = 0.003
# The limit on the prior expected number of signs in one field, which may have millions of bigrams.
MAX_EXPECTED_SIGNS_PER_FIELD = 30
RECURRENCE_PRIOR = 0.3
SHIFT_PRIOR_STANDARD_DEVIATION = 0.7
MIN_POSTERIOR = 0.02
MAX_FEATURES = 500
# A smaller correlation in the sample is treated as noise.
MIN_CORRELATION = 0.05


@dataclass(frozen=True, eq=False)
class LikelihoodModel:
    feature_indices: IntArray
    weights: FloatArray
    settings: dict[str, Any]
    modalities: IntArray  # By feature.
    bins: IntArray  # By modality and patient.
    baseline_scores: FloatArray  # By patient: the score with none of the features.
    score_increments: FloatArray  # By recurrence (0 for once, 1 for more than once), bin and feature.

    def compute_contributions(self, rows: sparse.csr_array, patient_indices: IntArray) -> sparse.csr_array:
        bins = self.bins[self.modalities[rows.indices], patient_indices[compute_row_indices(rows)]]
        recurrence_indices = (rows.data > 1).astype(np.intp)
        increments = self.score_increments[recurrence_indices, bins, rows.indices]
        return sparse.csr_array((increments, rows.indices, rows.indptr), rows.shape)

    def compute_scores(self, rows: sparse.csr_array, patient_indices: IntArray) -> FloatArray:
        return self.baseline_scores[patient_indices] + self.compute_contributions(rows, patient_indices).sum(axis=1)


class LikelihoodEstimator:
    """The constructor computes the bins and background rates, which use no labels, once for all folds."""

    def __init__(self, data: TrainingData) -> None:
        counts = data.counts
        self.data = data
        # The feature axis of every other attribute is restricted to these features.
        self.feature_indices = np.flatnonzero(data.is_allowed & _is_eligible(data.case_rows, data.profile_priors))
        self.modalities = counts.is_text[self.feature_indices].astype(np.int8)
        self.case_rows = data.case_rows[:, self.feature_indices]
        self.sample_rows = counts.sample[:, self.feature_indices]
        self.profile_priors = data.profile_priors[self.feature_indices]

        field_sizes = np.bincount(counts.field_indices)[counts.field_indices[self.feature_indices]]
        base_priors = np.minimum(BASE_SIGN_PRIOR, MAX_EXPECTED_SIGNS_PER_FIELD / field_sizes)
        self.sign_priors = np.maximum(base_priors, self.profile_priors)

        self.utilisation = compute_utilisation(counts, data.is_allowed)
        self.background_presence, self.background_recurrence = self._estimate_background_rates()

    def _estimate_background_rates(self) -> tuple[FloatArray, FloatArray]:
        """Return, by bin and feature, the population's rate of presence and its rate of recurrence given presence."""
        counts = self.data.counts
        bins = self.utilisation.bins
        amounts = self.utilisation.amounts
        bin_sizes = count_patients_by_bin(bins, self.modalities)
        total_counts = np.zeros((2, *bin_sizes.shape), int)
        for patient_slice, block in counts.iterate_blocks():
            rows = block[:, self.feature_indices]
            total_counts += count_features_by_bin(rows, bins[:, patient_slice], self.modalities)
        presence_counts, recurrence_counts = total_counts

        # A rare feature's rate in a bin shrinks towards the rate that the bin's mean utilisation predicts.
        overall_presence = (presence_counts.sum(axis=0) + 0.5) / (counts.patient_count + 1)
        bin_mean_amounts = sum_values_by_bin(amounts + 0.1, bins, self.modalities) / bin_sizes.clip(min=1)
        relative_utilisation = bin_mean_amounts / (amounts.mean(axis=1) + 0.1)[self.modalities]
        predicted_presence = 1 - (1 - overall_presence) ** relative_utilisation
        overall_recurrence = (recurrence_counts.sum(axis=0) + 0.5) / (presence_counts.sum(axis=0) + 1)
        return (
            _smooth_rates(presence_counts, bin_sizes, predicted_presence),
            _smooth_rates(recurrence_counts, presence_counts, overall_recurrence),
        )

    def fit_model(self, training_mask: BoolArray) -> LikelihoodModel:
        is_training_case = training_mask[self.data.case_indices]
        case_indices = self.data.case_indices[is_training_case]
        case_rows = self.case_rows[np.flatnonzero(is_training_case)]
        case_bins = self.utilisation.bins[:, case_indices]
        presence_counts, recurrence_counts = count_features_by_bin(case_rows, case_bins, self.modalities)
        bin_sizes = count_patients_by_bin(case_bins, self.modalities)

        sign_posteriors, case_presence = _compute_posterior(
            presence_counts, bin_sizes, self.background_presence, self.sign_priors
        )
        columns = _select_columns(np.where(_is_eligible(case_rows, self.profile_priors), sign_posteriors, 0))
        sign_posteriors = sign_posteriors[columns]
        modalities = self.modalities[columns]
        presence_log_ratios, absence_log_ratios = _compute_log_ratios(
            case_presence[:, columns], self.background_presence[:, columns]
        )

        background_recurrence = self.background_recurrence[:, columns]
        recurrence_posteriors, case_recurrence = _compute_posterior(
            recurrence_counts[:, columns],
            presence_counts[:, columns],
            background_recurrence,
            RECURRENCE_PRIOR * sign_posteriors,
        )
        recurrent_log_ratios, single_log_ratios = _compute_log_ratios(case_recurrence, background_recurrence)

        discounts = 1 / self._compute_redundancy(case_rows, columns, np.maximum(sign_posteriors, recurrence_posteriors))
        log_odds_ratios = presence_log_ratios - absence_log_ratios
        score_increments = (log_odds_ratios + np.array([single_log_ratios, recurrent_log_ratios])) * discounts

        # Utilisation is evidence too, in proportion to the shift of the known cases' normal scores.
        shift = _estimate_shift(self.utilisation.normal_scores[case_indices])
        baseline_scores = shift * self.utilisation.normal_scores - shift**2 / 2
        for modality, bins in enumerate(self.utilisation.bins):
            modality_discounts = np.where(modalities == modality, discounts, 0)
            baseline_scores += (absence_log_ratios @ modality_discounts)[bins]

        # A weight is the mean over the cases' bins, or over the population's if there is no case.
        if not len(case_indices):
            bin_sizes = count_patients_by_bin(self.utilisation.bins, self.modalities)
        bin_weights = bin_sizes[:, columns]
        return LikelihoodModel(
            feature_indices=self.feature_indices[columns],
            weights=(log_odds_ratios * bin_weights).sum(axis=0) / bin_weights.sum(axis=0) * discounts,
            settings={"utilisation_shift": round(shift, 2)},
            modalities=modalities,
            bins=self.utilisation.bins,
            baseline_scores=baseline_scores,
            score_increments=score_increments,
        )

    def _compute_redundancy(
        self, case_rows: sparse.csr_array, columns: IntArray, sign_posteriors: FloatArray
    ) -> FloatArray:
        """Return the effective number of copies of each sign in `columns`, such as a code, its word and its bigram.

        For k signs with equal correlation r this is 1 + (k − 1)r, the divisor in generalised least squares.
        Correlations are computed within bins and within the cases, so neither utilisation nor the disease adds any.
        """
        control_indices = np.setdiff1d(np.arange(self.sample_rows.shape[0]), self.data.case_indices)
        control_bins = self.utilisation.bins[:, control_indices][self.modalities[columns]].T
        expected_presence = self.background_presence[control_bins, columns].astype(np.float32)
        control_presence = self.sample_rows[:, columns][control_indices].toarray() > 0
        case_presence = case_rows[:, columns].toarray() > 0
        mean_case_presence = case_presence.sum(axis=0) / max(len(case_presence), 1)
        residuals = np.vstack(
            [control_presence - expected_presence, case_presence - mean_case_presence], dtype=np.float32
        )
        covariance = residuals.T @ residuals
        standard_deviations = np.sqrt(covariance.diagonal() + 0.1)
        correlation = covariance / np.outer(standard_deviations, standard_deviations)
        np.fill_diagonal(correlation, 0)
        return 1 + np.where(correlation > MIN_CORRELATION, correlation, 0) @ sign_posteriors


def _is_eligible(case_rows: sparse.csr_array, profile_priors: FloatArray) -> BoolArray:
    """Return whether each feature is in the profile or in two cases. A feature of only one case is probably noise."""
    return (count_patients_by_feature(case_rows) >= 2) | (profile_priors > 0)


def _select_columns(sign_posteriors: FloatArray) -> IntArray:
    """Return the ascending indices of the `MAX_FEATURES` highest `sign_posteriors` that reach `MIN_POSTERIOR`."""
    top_columns = np.argsort(-sign_posteriors, kind="stable")[:MAX_FEATURES]
    return np.sort(top_columns[sign_posteriors[top_columns] >= MIN_POSTERIOR])


def _estimate_shift(normal_scores: FloatArray) -> float:
    """Return the posterior mean of `normal_scores`. Half of the prior mass is on zero, which suppresses noise."""
    total = normal_scores.sum()
    precision = len(normal_scores) + SHIFT_PRIOR_STANDARD_DEVIATION**-2
    log_bayes_factor = total**2 / (2 * precision) - np.log(precision * SHIFT_PRIOR_STANDARD_DEVIATION**2) / 2
    return float(scipy.special.expit(log_bayes_factor) * total / precision)


def _smooth_rates(success_counts: IntArray, trial_counts: IntArray, prior_rates: FloatArray) -> FloatArray:
    """Return the rates shrunk towards `prior_rates`, with `SMOOTHING_PSEUDOCOUNT` patients on the rarer outcome."""
    prior_rates = prior_rates.clip(1e-9, 1 - 1e-3)
    prior_weights = SMOOTHING_PSEUDOCOUNT / np.minimum(prior_rates, 1 - prior_rates)
    return ((success_counts + prior_weights * prior_rates) / (trial_counts + prior_weights)).clip(1e-9, 1 - 1e-6)


def _compute_posterior(
    success_counts: IntArray, trial_counts: IntArray, background_rates: FloatArray, sign_priors: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return each feature's posterior probability of being a sign, and its expected rate in cases in each bin."""
    scaled_rates = ODDS_RATIOS[:, None, None] * background_rates
    odds_ratio_rates = scaled_rates / (1 - background_rates + scaled_rates)
    penetrance_rates = background_rates + PENETRANCES[:, None, None] * (1 - background_rates)
    # By hypothesis, bin and feature. Hypothesis 0 is that the feature is not a sign.
    rates = np.concatenate([[background_rates], odds_ratio_rates, penetrance_rates])
    failure_counts = trial_counts - success_counts
    log_likelihoods = (success_counts * np.log(rates) + failure_counts * np.log1p(-rates)).sum(axis=1)
    log_priors = np.log(np.vstack([1 - sign_priors, np.outer(EFFECT_SIZE_PRIOR, sign_priors)]))
    posteriors = scipy.special.softmax(log_likelihoods + log_priors, axis=0)
    return 1 - posteriors[0], np.einsum("hf,hbf->bf", posteriors, rates)


def _compute_log_ratios(case_rates: FloatArray, background_rates: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the log-likelihood ratios of an event's occurrence and of its absence."""
    return np.log(case_rates / background_rates), np.log1p(-case_rates) - np.log1p(-background_rates)
