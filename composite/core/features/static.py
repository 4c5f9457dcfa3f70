"""Features that are the same in every round: vote shares, ontology structure and known-disease accuracy."""

import numpy as np

from common.numeric.arrays import BoolArray, FloatArray
from composite.core.features.inputs import FeatureColumn, VoteStatistics, compute_clipped_log_odds
from composite.core.hierarchy import Hierarchy
from composite.core.votes import KnownDiseaseVotes

# The kernel regression of precision on the square root of the vote share.
SHARE_GRID = np.linspace(0, 1, 21)
KERNEL_BANDWIDTH = 0.08


def compute_static_features(statistics: VoteStatistics) -> list[FeatureColumn]:
    return [
        *_compute_vote_features(statistics),
        *_compute_ontology_features(statistics.hierarchy),
        *_compute_known_disease_features(statistics),
        *_compute_agreement_features(statistics),
    ]


def _compute_vote_features(statistics: VoteStatistics) -> list[FloatArray]:
    """Return the vote shares of each term and of its parents, siblings, children and descendants."""
    closed_shares = statistics.closed_shares
    exact_shares = statistics.exact_shares
    parent_links = statistics.hierarchy.parent_links
    ancestor_links = statistics.hierarchy.ancestor_links

    exact_vote_counts = statistics.independent_student_count * exact_shares
    annotated_indicators = np.minimum(exact_vote_counts, 1)
    min_parent_shares = parent_links.compute_min_above(closed_shares)
    max_child_exact_shares = parent_links.compute_max_below(exact_shares)
    total_child_exact_shares = parent_links.compute_sum_below(exact_shares)
    sibling_exact_shares = np.maximum(parent_links.compute_max_above(total_child_exact_shares) - exact_shares, 0)
    max_descendant_exact_shares = ancestor_links.compute_max_below(exact_shares)
    return [
        closed_shares,
        np.log(closed_shares),
        np.sqrt(exact_shares),
        np.log1p(exact_vote_counts),
        np.sqrt(min_parent_shares),
        closed_shares / min_parent_shares,
        parent_links.compute_max_below(closed_shares) / closed_shares,
        np.sqrt(parent_links.compute_max_above(exact_shares)),
        np.sqrt(max_child_exact_shares),
        np.sqrt(total_child_exact_shares),
        np.sqrt(parent_links.compute_max_above(max_child_exact_shares)),
        np.sqrt(sibling_exact_shares),
        np.sqrt(max_descendant_exact_shares),
        np.log(ancestor_links.compute_sum_below(exact_shares) / closed_shares),
        np.log(ancestor_links.compute_sum_below(annotated_indicators) + 0.1),
        np.log1p(parent_links.compute_sum_below(annotated_indicators)),
        _compute_vote_mass_above(closed_shares, closed_shares),
        _compute_vote_mass_above(exact_shares, exact_shares),
        _compute_vote_mass_above(max_descendant_exact_shares, exact_shares),
    ]


def _compute_vote_mass_above(thresholds: FloatArray, shares: FloatArray) -> FloatArray:
    """Return, for each of `thresholds`, the fraction of the sum of `shares` that comes from larger shares."""
    sorted_shares = np.sort(shares)
    cumulative_shares = np.append(0, sorted_shares.cumsum())
    ranks = sorted_shares.searchsorted(thresholds + 1e-9)
    return 1 - cumulative_shares[ranks] / sorted_shares.sum()


def _compute_ontology_features(hierarchy: Hierarchy) -> list[FloatArray]:
    """Return the log of each term's number of relatives in the whole of HPO."""
    ontology = hierarchy.ontology
    child_counts, descendant_counts, ancestor_counts, parent_counts = (
        np.diff(relation.indptr)[hierarchy.ontology_indices].astype(float)
        for relation in (ontology.children, ontology.descendants, ontology.ancestors, ontology.parents)
    )
    sibling_counts = hierarchy.parent_links.compute_max_above(child_counts)
    return [
        np.log1p(child_counts),
        np.log(descendant_counts),
        np.log(ancestor_counts),
        np.log(parent_counts),
        np.log1p(sibling_counts),
    ]


def _compute_known_disease_features(statistics: VoteStatistics) -> list[FeatureColumn]:
    """Return measures of how accurate the same students' votes were on the known disease."""
    group_weights = []
    group_closed_shares = []
    group_exact_shares = []
    group_summaries = []
    for group in statistics.known_groups:
        student_weights = statistics.student_weights[group.student_indices]
        group_weight = student_weights.sum()
        normalised_weights = student_weights / group_weight
        closed_shares = normalised_weights @ group.matrix.closed
        exact_shares = normalised_weights @ group.matrix.exact
        group_weights.append(group_weight)
        group_closed_shares.append(closed_shares)
        group_exact_shares.append(exact_shares)
        group_summaries.append(_summarise_group(group, closed_shares, exact_shares, statistics.closed_shares))

    is_correct = np.concatenate([group.is_correct for group in statistics.known_groups])
    known_closed_shares = np.concatenate(group_closed_shares)
    known_exact_shares = np.concatenate(group_exact_shares)
    is_annotated = known_exact_shares > 0
    return [
        _estimate_precision(statistics.closed_shares, known_closed_shares, is_correct),
        _estimate_precision(statistics.exact_shares, known_exact_shares[is_annotated], is_correct[is_annotated]),
        *np.average(group_summaries, axis=0, weights=group_weights),
    ]


def _summarise_group(
    group: KnownDiseaseVotes, closed_shares: FloatArray, exact_shares: FloatArray, target_shares: FloatArray
) -> FloatArray:
    """Return the recall, precision and agreement of `group`, and its annotation size relative to the target's."""
    measures = [
        closed_shares[group.is_correct].sum() / group.standard_closure_size,
        closed_shares[group.is_correct].sum() / closed_shares.sum(),
        exact_shares[group.is_exact_term].sum() / exact_shares.sum(),
        exact_shares[group.is_correct].sum() / exact_shares.sum(),
        group.is_correct.sum() / group.standard_closure_size,
        group.is_correct.mean(),
        _compute_agreement(closed_shares),
        _compute_agreement(exact_shares),
        np.log(closed_shares.sum() / target_shares.sum()),
    ]
    return np.array(measures, float)


def _estimate_precision(shares: FloatArray, known_shares: FloatArray, is_correct: BoolArray) -> FloatArray:
    """Return, for each of `shares`, the log odds that a known-disease term with a similar share was correct."""
    kernel_weights = np.exp(-0.5 * ((SHARE_GRID[:, None] - np.sqrt(known_shares)) / KERNEL_BANDWIDTH) ** 2)
    precision = (kernel_weights @ is_correct + 2 * SHARE_GRID) / (kernel_weights.sum(axis=1) + 2)
    return np.interp(np.sqrt(shares), SHARE_GRID, compute_clipped_log_odds(precision))


def _compute_agreement_features(statistics: VoteStatistics) -> list[float]:
    """Return the class's size, and its agreement and mean annotation size on the target disease."""
    closed_shares = statistics.closed_shares
    exact_shares = statistics.exact_shares
    return [
        np.log(min(statistics.independent_student_count, 100)),
        _compute_agreement(closed_shares),
        _compute_agreement(exact_shares),
        np.log(closed_shares.sum()),
        np.log(exact_shares.sum()),
        np.log(len(closed_shares) / closed_shares.sum()),
    ]


def _compute_agreement(shares: FloatArray) -> float:
    """Return the expected share of the term that a random vote is for."""
    return float(shares @ shares / shares.sum())
