"""Matches a patient's findings to a candidate's profiles, and suggests the findings to check next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from common.numeric.arrays import BoolArray, FloatArray
from common.numeric.sparse_matrices import get_row_indices
from diagnosis.core.features import compute_patient_weights
from diagnosis.core.knowledge_base import KnowledgeBase
from diagnosis.core.matrices import count_row_entries, scale_rows
from diagnosis.core.patients import Patient
from diagnosis.core.profiles import propagate_frequencies

# A broader or related term matches only if it retains more than this fraction of the finding's information.
MIN_CLOSENESS = 0.4
MAX_COMPARED_CANDIDATES = 5
MAX_SUGGESTIONS = 6
# A term that more than a third of all diseases have is too general to suggest.
MIN_SUGGESTION_INFORMATION = np.log(3)
MIN_SUGGESTION_GAIN_BITS = 0.01
# Frequencies are clipped to this range, since no finding is certain or impossible.
FREQUENCY_RANGE = (0.02, 0.95)


class ProfileSource(StrEnum):
    HPOA = "hpoa"
    CROWD = "crowd"
    CLASS = "class"  # Orphanet's entry for the disease's parent class.
    COHORT = "cohort"
    MINED = "mined"


class TermRelation(StrEnum):
    """The relation of a profile's term to a finding, in descending order of closeness."""

    EXACT = "exact"
    NARROWER = "narrower"
    BROADER = "broader"
    RELATED = "related"


class FindingMatch(NamedTuple):
    relation: TermRelation
    profile_term_index: int
    closeness: float  # The fraction of the finding's information that the two terms share.
    sources: tuple[ProfileSource, ...] = ()

    @property
    def sort_key(self) -> tuple[float, int]:
        """A key that is greater for a better match."""
        return self.closeness, -list(TermRelation).index(self.relation)


class Explanation(NamedTuple):
    """The matches are keyed by the finding's term id. An observed finding with no match is unexplained."""

    observed_matches: dict[str, FindingMatch]
    excluded_matches: dict[str, FindingMatch]
    sources: list[ProfileSource]


class SuggestedFinding(NamedTuple):
    term_index: int
    information_gain: float  # In bits.
    frequencies: list[float]  # In each of the top candidates.


@dataclass(frozen=True, eq=False)
class Explainer:
    knowledge_base: KnowledgeBase
    sources: frozenset[ProfileSource]  # The sources that the ranking used.
    is_pruned: bool = False

    @cached_property
    def _cohort_frequencies(self) -> csr_array:
        patients = self.knowledge_base.patients
        return compute_patient_weights(patients) @ patients.terms

    @cached_property
    def _term_information(self) -> list[float]:
        return self.knowledge_base.disease_matrices.background.information.tolist()

    def _iter_profiles(self, disease_index: int) -> Iterator[tuple[ProfileSource, list[int]]]:
        """Yield each of `sources` that has terms for the candidate, with the indices of those terms."""
        matrices = self.knowledge_base.disease_matrices
        terms_by_source = {
            ProfileSource.CROWD: get_row_indices(self.knowledge_base.crowd_frequencies, disease_index).tolist(),
            ProfileSource.COHORT: get_row_indices(self._cohort_frequencies, disease_index).tolist(),
            ProfileSource.MINED: get_row_indices(self.knowledge_base.mined_frequencies, disease_index).tolist(),
        }
        if disease_index < len(matrices.diseases):
            hpoa_entries = {matrices.catalogue.index[disease_id] for disease_id in matrices.diseases.ids[disease_index]}
            secondary_entries = set(get_row_indices(matrices.secondary_entry_weights, disease_index).tolist())
            terms_by_source[ProfileSource.HPOA] = self._list_entry_terms(hpoa_entries)
            terms_by_source[ProfileSource.CLASS] = self._list_entry_terms(secondary_entries - hpoa_entries)
        for source in ProfileSource:
            term_indices = terms_by_source.get(source, [])
            if self.is_pruned:
                term_indices = sorted(set(term_indices) & set(terms_by_source[ProfileSource.COHORT]))
            if term_indices and source in self.sources:
                yield source, term_indices

    def _list_entry_terms(self, entry_indices: set[int]) -> list[int]:
        frequencies = self.knowledge_base.disease_matrices.entry_frequencies
        return [term for entry_index in entry_indices for term in get_row_indices(frequencies, entry_index).tolist()]

    def explain_candidate(self, patient: Patient, disease_index: int) -> Explanation:
        """Return the best match of each of the patient's findings among the candidate's profiles."""
        ontology = self.knowledge_base.ontology
        explanation = Explanation({}, {}, [])
        for source, term_indices in self._iter_profiles(disease_index):
            explanation.sources.append(source)
            stated_by_implied = self._map_implied_terms(term_indices)
            for term_id in patient.observed:
                match = self._match_finding(ontology.index[term_id], stated_by_implied)
                _update_best_match(explanation.observed_matches, term_id, match, source)
            if source in (ProfileSource.COHORT, ProfileSource.MINED):
                continue
            for term_id in patient.excluded:
                if ontology.index[term_id] in stated_by_implied:
                    match = self._match_finding(ontology.index[term_id], stated_by_implied)
                    _update_best_match(explanation.excluded_matches, term_id, match, source)
        return explanation

    def _map_implied_terms(self, stated_indices: list[int]) -> dict[int, int]:
        """Map each implied term to a stated term that implies it. A stated term maps to itself."""
        ancestors = self.knowledge_base.ontology.phenotype_ancestors
        stated_by_ancestor = {
            ancestor: term for term in stated_indices for ancestor in get_row_indices(ancestors, term).tolist()
        }
        return stated_by_ancestor | {term: term for term in stated_indices}

    def _match_finding(self, term_index: int, stated_by_implied: dict[int, int]) -> FindingMatch | None:
        """Match a finding to a profile through their most informative common ancestor."""
        if term_index in stated_by_implied:
            profile_term = stated_by_implied[term_index]
            relation = TermRelation.EXACT if profile_term == term_index else TermRelation.NARROWER
            return FindingMatch(relation, profile_term, 1.0)
        ancestors = self.knowledge_base.ontology.phenotype_ancestors
        information = self._term_information
        common_ancestors = [
            term for term in get_row_indices(ancestors, term_index).tolist() if term in stated_by_implied
        ]
        best_ancestor = max(common_ancestors, key=information.__getitem__, default=None)
        if best_ancestor is None or information[best_ancestor] <= MIN_CLOSENESS * information[term_index]:
            return None
        profile_term = stated_by_implied[best_ancestor]
        is_stated = profile_term == best_ancestor
        is_organ_system = len(get_row_indices(ancestors, best_ancestor)) == 1
        if is_organ_system and not is_stated:
            return None
        closeness = min(information[best_ancestor] / information[term_index], 0.99)
        return FindingMatch(TermRelation.BROADER if is_stated else TermRelation.RELATED, profile_term, closeness)

    def suggest_findings(
        self, patient: Patient, disease_indices: Sequence[int], scores: Sequence[float]
    ) -> list[SuggestedFinding]:
        """Return the findings with the highest information gain about the first of the ranked `disease_indices`.

        No suggestion is an ancestor of another.
        """
        knowledge_base = self.knowledge_base
        ontology = knowledge_base.ontology
        top_indices = list(disease_indices[:MAX_COMPARED_CANDIDATES])
        if len(top_indices) < 2:
            return []
        stated = knowledge_base.primary_stated[top_indices].maximum(knowledge_base.secondary_stated[top_indices])
        # Cohort records include incidental findings, so they are used only for a disease with no profile.
        stated += scale_rows(self._cohort_frequencies[top_indices], count_row_entries(stated) == 0)
        is_uninformative = self._compute_uninformative_mask(patient)
        term_indices = np.unique(stated.indices[~is_uninformative[stated.indices]])
        frequencies = propagate_frequencies(stated, ontology)[:, term_indices].toarray()
        gains = _compute_information_gains(frequencies, scores[:MAX_COMPARED_CANDIDATES])
        suggestions: list[SuggestedFinding] = []
        for column in np.argsort(-gains, kind="stable").tolist():
            if len(suggestions) == MAX_SUGGESTIONS or gains[column] < MIN_SUGGESTION_GAIN_BITS:
                break
            term_index = int(term_indices[column])
            if not is_uninformative[term_index]:
                suggestions.append(SuggestedFinding(term_index, float(gains[column]), frequencies[:, column].tolist()))
                is_uninformative[get_row_indices(ontology.ancestors, term_index)] = True
                is_uninformative[get_row_indices(ontology.descendants, term_index)] = True
        return suggestions

    def _compute_uninformative_mask(self, patient: Patient) -> BoolArray:
        """Return whether each term is too general to suggest, or is determined by the findings of `patient`."""
        ontology = self.knowledge_base.ontology
        is_uninformative = self.knowledge_base.disease_matrices.background.information < MIN_SUGGESTION_INFORMATION
        is_uninformative[ontology.compute_closure_indices(patient.observed)] = True
        is_uninformative[ontology.descendants[ontology.get_term_indices(patient.excluded)].indices] = True
        return is_uninformative


def _update_best_match(
    best_matches: dict[str, FindingMatch], term_id: str, match: FindingMatch | None, source: ProfileSource
) -> None:
    """Store `match` if it is better than `best_matches[term_id]`. If they tie, add `source` to the stored match."""
    if match is None:
        return
    best_match = best_matches.get(term_id)
    if best_match is None or match.sort_key > best_match.sort_key:
        best_matches[term_id] = match._replace(sources=(source,))
    elif match.sort_key == best_match.sort_key:
        best_matches[term_id] = best_match._replace(sources=(*best_match.sources, source))


def _compute_information_gains(frequencies: FloatArray, scores: Sequence[float]) -> FloatArray:
    """Return the mutual information, in bits, of each term and the diagnosis. `frequencies` is candidates by terms."""
    # The square root flattens the prior, so that the other candidates still count when one dominates.
    prior = np.sqrt(np.maximum(scores, 1e-12))
    prior /= prior.sum()
    clipped_frequencies = frequencies.clip(*FREQUENCY_RANGE)
    return _compute_binary_entropy(prior @ clipped_frequencies) - prior @ _compute_binary_entropy(clipped_frequencies)


def _compute_binary_entropy(probabilities: FloatArray) -> FloatArray:
    return -(probabilities * np.log2(probabilities) + (1 - probabilities) * np.log2(1 - probabilities))
