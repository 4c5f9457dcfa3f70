"""Condition an estimate on an expert's yes and no answers, and select the most informative next question."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from common.numeric.arrays import FloatArray, IndexArray
from composite.core.estimates import Estimate
from composite.core.hierarchy import Hierarchy
from ontology.core.ontology import Ontology

# Only an answer sets a probability to 0 or 1. Every other probability is within these limits.
MIN_PROBABILITY = 0.0005
MAX_PROBABILITY = 1 - MIN_PROBABILITY
# After a no, an ancestor can still be true through a descendant that is not a candidate.
MIN_ANCESTOR_PROBABILITY = 0.02
# The prior standard deviation of the model's error for a whole class, in log odds.
CLASS_BIAS_STANDARD_DEVIATION = 0.5

# Whether the disease has each answered term, by term id.
type Answers = Mapping[str, bool]


def find_contradicted_answers(ontology: Ontology, answers: Answers, term_id: str, *, is_present: bool) -> list[str]:
    """Return the term ids in `answers` that are inconsistent with the answer `is_present` for `term_id`."""
    if is_present:
        rejected_ids = (answered_id for answered_id, was_present in answers.items() if not was_present)
        return [rejected_id for rejected_id in rejected_ids if ontology.is_a(term_id, rejected_id)]
    confirmed_ids = (answered_id for answered_id, was_present in answers.items() if was_present)
    return [confirmed_id for confirmed_id in confirmed_ids if ontology.is_a(confirmed_id, term_id)]


def apply_answers(estimate: Estimate, answers: Answers) -> Estimate:
    """Return `estimate` conditioned on `answers`, which must be consistent and may include non-candidates."""
    if not answers:
        return replace(estimate, probabilities=_clip_probabilities(estimate.probabilities))
    hierarchy = estimate.hierarchy
    probabilities = _recalibrate_probabilities(estimate, answers)
    if added_ids := [term_id for term_id in answers if term_id not in hierarchy.index_by_id]:
        hierarchy = _extend_hierarchy(hierarchy, added_ids)
        added_count = len(hierarchy) - len(probabilities)
        probabilities = np.pad(probabilities, (0, added_count), constant_values=MIN_PROBABILITY)

    links = hierarchy.ancestor_links
    for term_id, is_present in answers.items():
        term_index = hierarchy.index_by_id[term_id]
        prior = probabilities[term_index]
        is_undecided = (probabilities > 0) & (probabilities < 1)
        if not is_undecided[term_index]:
            continue
        ancestor_indices = links.upper_indices[links.lower_indices == term_index]
        descendant_indices = links.lower_indices[links.upper_indices == term_index]
        if is_present:
            if term_id not in added_ids:
                posteriors = probabilities[descendant_indices] / prior
                probabilities[descendant_indices] = np.minimum(posteriors, MAX_PROBABILITY)
            probabilities[ancestor_indices] = 1
        else:
            ancestor_indices = ancestor_indices[is_undecided[ancestor_indices]]
            posteriors = (probabilities[ancestor_indices] - prior) / (1 - prior)
            lower_bounds = np.minimum(probabilities[ancestor_indices], MIN_ANCESTOR_PROBABILITY)
            probabilities[ancestor_indices] = np.maximum(posteriors, lower_bounds)
            probabilities[descendant_indices] = 0
        probabilities = hierarchy.cap_at_ancestors(probabilities)
    return replace(estimate, hierarchy=hierarchy, probabilities=probabilities)


def _clip_probabilities(probabilities: FloatArray) -> FloatArray:
    return probabilities.clip(MIN_PROBABILITY, MAX_PROBABILITY)


def _extend_hierarchy(hierarchy: Hierarchy, term_ids: list[str]) -> Hierarchy:
    """Return `hierarchy` with `term_ids` and their missing ancestors appended."""
    closure_indices = hierarchy.ontology.compute_closure_indices(term_ids)
    new_indices = np.setdiff1d(closure_indices, hierarchy.ontology_indices)
    return Hierarchy(hierarchy.ontology, np.concatenate([hierarchy.ontology_indices, new_indices]))


def _recalibrate_probabilities(estimate: Estimate, answers: Answers) -> FloatArray:
    """Return the probabilities after one Newton step on a log-odds shift that all terms share, fitted to `answers`."""
    probabilities = _clip_probabilities(estimate.probabilities)
    index_by_id = estimate.hierarchy.index_by_id
    answered_ids = [term_id for term_id in answers if term_id in index_by_id]
    predictions = probabilities[[index_by_id[term_id] for term_id in answered_ids]]
    yes_count = sum(1 for term_id in answered_ids if answers[term_id])
    gradient = yes_count - predictions.sum()
    curvature = predictions @ (1 - predictions) + CLASS_BIAS_STANDARD_DEVIATION**-2
    return _clip_probabilities(expit(logit(probabilities) + gradient / curvature))


def select_next_question(estimate: Estimate, *, skipped_ids: Iterable[str] = ()) -> str | None:
    """Return the id of the term whose answer most reduces the expected loss over it, its ancestors and descendants.

    The result is None if every term is decided or in `skipped_ids`.
    """
    hierarchy = estimate.hierarchy
    probabilities = estimate.probabilities
    threshold = min(estimate.threshold, 0.5)
    links = hierarchy.ancestor_links
    is_proper_link = links.lower_indices != links.upper_indices

    def compute_losses(values: FloatArray) -> FloatArray:
        """Return the expected cost of the current decision, plus the variance that later answers can remove."""
        return np.minimum(values * (1 - threshold), (1 - values) * threshold) + values * (1 - values)

    def compute_link_gains(term_indices: IndexArray, posteriors: FloatArray) -> FloatArray:
        gains = compute_losses(probabilities[term_indices]) - compute_losses(posteriors.clip(0, 1))
        return np.where(is_proper_link, gains, 0)

    lower_priors = probabilities[links.lower_indices]
    upper_priors = probabilities[links.upper_indices]
    lower_posteriors_after_yes = lower_priors / np.maximum(upper_priors, MIN_PROBABILITY)
    upper_posteriors_after_no = (upper_priors - lower_priors) / np.maximum(1 - lower_priors, MIN_PROBABILITY)
    descendant_gains = compute_link_gains(links.lower_indices, lower_posteriors_after_yes)
    ancestor_gains = compute_link_gains(links.upper_indices, upper_posteriors_after_no)

    # A yes decides every ancestor and updates the descendants. A no does the reverse.
    losses = compute_losses(probabilities)
    gains_after_yes = links.compute_sum_above(losses) + np.bincount(links.upper_indices, descendant_gains)
    gains_after_no = links.compute_sum_below(losses) + np.bincount(links.lower_indices, ancestor_gains)
    expected_gains = probabilities * gains_after_yes + (1 - probabilities) * gains_after_no

    is_eligible = (probabilities > 0) & (probabilities < 1)
    skipped_indices = [hierarchy.index_by_id[term_id] for term_id in skipped_ids if term_id in hierarchy.index_by_id]
    is_eligible[skipped_indices] = False
    if not is_eligible.any():
        return None
    return hierarchy.term_ids[np.where(is_eligible, expected_gains, -np.inf).argmax()]


def compute_expected_f1(estimate: Estimate) -> float:
    """Return the F1 that the probabilities imply, which needs no standard."""
    is_included = estimate.is_included
    true_positive_count = estimate.probabilities[is_included].sum()
    total_count = is_included.sum() + estimate.probabilities.sum() + estimate.unseen_term_count
    return float(2 * true_positive_count / max(total_count, 1))
