"""Features that are recomputed in each round from the previous round's probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from common.numeric.arrays import FloatArray
from composite.core.features.inputs import FeatureColumn, TermProbabilities, VoteStatistics, compute_clipped_log_odds

# Each student's rates are shrunk towards the class's rate, with the weight of this many observations.
PRIOR_OBSERVATION_COUNT = 10
# Co-occurrence is measured among the most annotated terms only, so that its cost is linear in the class size.
MAX_COOCCURRENCE_TERMS = 256


@dataclass(frozen=True, eq=False)
class StudentRates:
    """Each student's two parameters in the model of Dawid and Skene (1979)."""

    sensitivities: FloatArray
    false_positive_rates: FloatArray

    @property
    def log_odds_ratios(self) -> FloatArray:
        """Each student's log odds ratio of annotating a true term rather than a false one."""
        return logit(self.sensitivities) - logit(self.false_positive_rates)


def estimate_student_rates(statistics: VoteStatistics, probabilities: TermProbabilities) -> StudentRates:
    """Estimate the rates from both diseases. The known disease has half weight, because it is not the target."""
    true_positive_counts = statistics.target.closed @ probabilities.closure
    true_candidate_count = probabilities.closure.sum()
    sensitivities = _compute_shrunk_rates(
        event_counts=statistics.known_true_positive_counts / 2 + true_positive_counts,
        trial_counts=statistics.known_true_candidate_counts / 2 + true_candidate_count,
        student_weights=statistics.student_weights,
    )
    known_false_positive_counts = statistics.known_closure_sizes - statistics.known_true_positive_counts
    false_positive_rates = _compute_shrunk_rates(
        event_counts=known_false_positive_counts / 2 + statistics.target.closure_sizes - true_positive_counts,
        trial_counts=statistics.known_false_candidate_counts / 2 + len(statistics.hierarchy) - true_candidate_count,
        student_weights=statistics.student_weights,
    )
    return StudentRates(sensitivities, np.minimum(false_positive_rates, sensitivities - 0.005))


def _compute_shrunk_rates(
    *, event_counts: FloatArray, trial_counts: FloatArray, student_weights: FloatArray
) -> FloatArray:
    class_rate = (student_weights @ event_counts) / (student_weights @ trial_counts + 1e-9)
    rates = (event_counts + PRIOR_OBSERVATION_COUNT * class_rate) / (trial_counts + PRIOR_OBSERVATION_COUNT)
    return np.clip(rates, 0.01, 0.99)


def compute_weighted_vote_features(statistics: VoteStatistics, probabilities: TermProbabilities) -> list[FloatArray]:
    """Return vote shares weighted by each student's reliability, then the traits of each term's voters."""
    closed_votes = statistics.closed_votes_by_term
    exact_votes = statistics.exact_votes_by_term
    exact_counts = statistics.target.exact_counts

    rates = estimate_student_rates(statistics, probabilities)
    reliability_weights = statistics.student_weights * rates.log_odds_ratios
    no_vote_log_ratios = np.log((1 - rates.sensitivities) / (1 - rates.false_positive_rates))
    no_vote_log_ratio = statistics.student_weights @ no_vote_log_ratios
    known_precisions = (statistics.known_true_positive_counts + 1) / (statistics.known_closure_sizes + 2)
    target_precisions = (statistics.target.exact @ probabilities.closure + 1) / (exact_counts + 2)
    precision_weights = statistics.student_weights * (known_precisions * target_precisions) ** 2
    columns = [
        closed_votes @ reliability_weights / reliability_weights.sum(),
        (closed_votes @ reliability_weights + no_vote_log_ratio) / reliability_weights.sum(),
        np.sqrt(exact_votes @ reliability_weights / reliability_weights.sum()),
        np.sqrt(closed_votes @ precision_weights / precision_weights.sum()),
        np.sqrt(exact_votes @ precision_weights / precision_weights.sum()),
    ]

    # Precise and imprecise students annotate true terms equally often, but false terms come from imprecise ones.
    target_exact_match_counts = statistics.target.exact @ probabilities.exact
    student_traits = (
        known_precisions,
        (statistics.known_exact_match_counts + 1) / (statistics.known_exact_counts + 3),
        target_precisions,
        (target_exact_match_counts + 1) / (exact_counts + 3),
        np.log(exact_counts),
        target_exact_match_counts / (probabilities.exact.sum() + 1e-9),
    )
    for trait_values in student_traits:
        columns += _compute_voter_trait_features(statistics, trait_values)
    return columns


def _compute_voter_trait_features(statistics: VoteStatistics, trait_values: FloatArray) -> list[FloatArray]:
    """Return how far the mean of `trait_values` over each term's voters is from its mean over all votes."""
    student_weights = statistics.student_weights
    exact_counts = statistics.target.exact_counts
    trait_mean = (student_weights * exact_counts) @ trait_values / (student_weights @ exact_counts)
    deviations = student_weights * (trait_values - trait_mean)
    smoothing = 1 / statistics.independent_student_count
    return [
        statistics.closed_votes_by_term @ deviations / (statistics.closed_shares + smoothing),
        statistics.exact_votes_by_term @ deviations / (statistics.exact_shares + smoothing),
    ]


def compute_neighbour_features(statistics: VoteStatistics, probabilities: TermProbabilities) -> list[FeatureColumn]:
    """Return the previous probabilities of each term and its relatives, then their totals over the class."""
    closure = probabilities.closure
    exact = probabilities.exact
    parent_links = statistics.hierarchy.parent_links
    ancestor_links = statistics.hierarchy.ancestor_links

    descendant_total = np.maximum(ancestor_links.compute_sum_below(exact) - exact, 0)
    noisy_or_below = -np.expm1(ancestor_links.compute_sum_below(np.log1p(-0.99 * exact)))
    child_total = parent_links.compute_sum_below(exact)
    sibling_total = np.maximum(parent_links.compute_max_above(child_total) - exact, 0)
    return [
        compute_clipped_log_odds(closure),
        compute_clipped_log_odds(exact),
        compute_clipped_log_odds(parent_links.compute_min_above(closure)),
        compute_clipped_log_odds(parent_links.compute_max_below(closure)),
        np.sqrt(descendant_total),
        compute_clipped_log_odds(noisy_or_below),
        parent_links.compute_max_above(exact),
        parent_links.compute_max_below(exact),
        np.sqrt(sibling_total),
        closure @ statistics.closed_shares / statistics.closed_shares.sum(),
        np.log(closure.sum() / statistics.closed_shares.sum() + 1e-3),
        np.log(exact.sum() + 0.1),
        closure @ closure / (closure.sum() + 1e-9),
    ]


@dataclass(frozen=True, eq=False)
class TermCooccurrence:
    """How far each pair of frequently annotated terms shares voters, beyond what annotation sizes explain."""

    term_indices: NDArray[np.intp]
    correlations: FloatArray

    @classmethod
    def from_statistics(cls, statistics: VoteStatistics) -> Self:
        term_indices = np.argsort(-statistics.exact_shares, kind="stable")[:MAX_COOCCURRENCE_TERMS]
        term_indices = term_indices[statistics.exact_shares[term_indices] > 0]
        exact_counts = statistics.target.exact_counts
        relative_sizes = exact_counts / (statistics.student_weights @ exact_counts)
        expected_votes = np.outer(relative_sizes, statistics.exact_shares[term_indices]).clip(0, 1)
        observed_votes = statistics.target.exact[:, term_indices].toarray()
        residuals = (observed_votes - expected_votes) * np.sqrt(statistics.student_weights)[:, None]
        norms = np.sqrt((residuals**2).sum(axis=0) + 0.5 / statistics.independent_student_count)
        normalised_residuals = (residuals / norms).astype(np.float32)
        correlations = normalised_residuals.T @ normalised_residuals
        np.fill_diagonal(correlations, 0)
        return cls(term_indices, correlations)


def compute_cooccurrence_features(
    statistics: VoteStatistics, probabilities: TermProbabilities, cooccurrence: TermCooccurrence
) -> list[FloatArray]:
    """Return measures of the terms correlated with each term, because false terms from one source co-occur."""
    term_indices = cooccurrence.term_indices
    correlations = cooccurrence.correlations
    closure = probabilities.closure[term_indices]
    vote_weights = np.sqrt(statistics.exact_shares[term_indices])

    # The fourth power of the positive correlations.
    affinities = np.maximum(correlations, 0) ** 2
    affinities *= affinities
    total_affinity = affinities @ vote_weights
    false_term_affinity = affinities @ (vote_weights * (1 - closure))
    true_weights = closure**2 * vote_weights
    false_weights = (1 - closure) ** 2 * vote_weights
    contrast = true_weights / (true_weights.sum() + 1e-9) - false_weights / (false_weights.sum() + 1e-9)
    measures = (
        correlations @ contrast,
        np.sqrt(total_affinity),
        np.sqrt(false_term_affinity),
        false_term_affinity / (total_affinity + 1e-4),
        correlations.max(axis=1),
    )

    ancestor_links = statistics.hierarchy.ancestor_links
    shares_below = ancestor_links.compute_sum_below(statistics.exact_shares)
    columns: list[FloatArray] = []
    for values in measures:
        column = np.zeros(len(statistics.hierarchy))
        column[term_indices] = values
        mean_below = ancestor_links.compute_sum_below(column * statistics.exact_shares) / shares_below
        columns += [column, mean_below]
    return columns
