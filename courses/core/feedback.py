"""Comparing a student's terms with a standard's, and giving each term a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from annotations.core.content import FindingData
from common.numeric.sparse_matrices import get_row_indices
from ontology.core.ontology import Ontology


class TermVerdict(StrEnum):
    EXACT = "exact"
    TOO_BROAD = "too broad"
    TOO_NARROW = "too narrow"
    MISSED = "missed"
    NOT_IN_STANDARD = "not in the standard"
    IMPLIED = "implied"
    NOT_SCORED = "not scored"  # Absent terms, and terms that are not phenotypes, such as inheritance and onset.


# Accepting a term with one of these verdicts extends the standard's closure.
ACCEPTABLE_VERDICTS = (TermVerdict.NOT_IN_STANDARD, TermVerdict.TOO_NARROW)


@dataclass(frozen=True)
class FindingComparison:
    """A student's finding and the corresponding finding of the standard. At least one is not None."""

    verdict: TermVerdict
    student: FindingData | None
    standard: FindingData | None

    @property
    def term(self) -> str:
        return next(finding.term for finding in (self.standard, self.student) if finding)


class TermMatches(NamedTuple):
    standard_term_by_student_term: dict[str, str]
    missed_terms: list[str]


class _TermRelation(NamedTuple):
    """How one present phenotype relates to the standard."""

    verdict: TermVerdict
    related_terms: list[str]  # The standard's terms that it can match, nearest first.
    implied_terms: set[str]  # The standard's terms that are in its closure.


class TermComparator:
    """Compares terms with one standard. Each term's relation is cached, since a class repeats most terms."""

    def __init__(self, ontology: Ontology, standard_findings: Sequence[FindingData]) -> None:
        self.ontology = ontology
        self._standard_by_term = {finding.term: finding for finding in standard_findings}
        self._standard_closures = {
            finding.term: self._get_closure(finding.term) for finding in standard_findings if self._is_scored(finding)
        }
        self._standard_terms_by_ancestor: dict[str, list[str]] = {}
        for term, ancestors in self._standard_closures.items():
            for ancestor in ancestors:
                self._standard_terms_by_ancestor.setdefault(ancestor, []).append(term)
        # HPOA often lists an organ system and also its descendants. An unrelated term in that system must not count
        # as "too narrow", so that verdict considers only the most specific terms.
        self._most_specific_terms = set(ontology.filter_most_specific(self._standard_closures))
        self._relation_cache: dict[str, _TermRelation] = {}

    @property
    def scored_terms(self) -> list[str]:
        """The standard's present phenotypes."""
        return list(self._standard_closures)

    def get_verdict(self, term: str) -> TermVerdict:
        """Return the verdict on `term`, which must be a present phenotype."""
        return self._get_relation(term).verdict

    def match_terms(self, terms: Sequence[str]) -> TermMatches:
        """Match the present phenotypes `terms` to the standard's terms.

        A broad term matches only one term, so that naming an organ system does not hide the terms missed in it.
        """
        matches = {}
        broad_terms = []
        covered_terms = set()
        for term in terms:
            relation = self._get_relation(term)
            covered_terms.update(relation.implied_terms)
            if relation.verdict is TermVerdict.TOO_BROAD:
                broad_terms.append(term)
            elif relation.related_terms:
                matches[term] = relation.related_terms[0]

        matched_terms = set(matches.values())
        # Terms with the fewest candidates are matched first.
        broad_terms.sort(key=lambda term: len(self._get_relation(term).related_terms))
        for term in broad_terms:
            candidates = self._get_relation(term).related_terms
            unmatched_candidates = (candidate for candidate in candidates if candidate not in matched_terms)
            matches[term] = next(unmatched_candidates, candidates[0])
            matched_terms.add(matches[term])

        covered_terms.update(matched_terms)
        missed_terms = [term for term in self._standard_closures if term not in covered_terms]
        return TermMatches(matches, missed_terms)

    def compare_findings(self, findings: Sequence[FindingData]) -> list[FindingComparison]:
        """Return a comparison for each of `findings`, then for each missed or unmatched finding of the standard."""
        matches, missed_terms = self.match_terms([finding.term for finding in findings if self._is_scored(finding)])
        comparisons = []
        for finding in findings:
            verdict = self.get_verdict(finding.term) if self._is_scored(finding) else TermVerdict.NOT_SCORED
            standard_term = matches.get(finding.term, finding.term) if finding.present else finding.term
            comparisons.append(FindingComparison(verdict, finding, self._standard_by_term.get(standard_term)))
        for term in missed_terms:
            comparisons.append(FindingComparison(TermVerdict.MISSED, None, self._standard_by_term[term]))

        # A remaining finding is either not scored, or implied by a narrower term of the student's.
        compared_terms = {comparison.standard.term for comparison in comparisons if comparison.standard}
        for term, finding in self._standard_by_term.items():
            if term not in compared_terms:
                verdict = TermVerdict.IMPLIED if self._is_scored(finding) else TermVerdict.NOT_SCORED
                comparisons.append(FindingComparison(verdict, None, finding))
        return comparisons

    def _is_scored(self, finding: FindingData) -> bool:
        return finding.present and bool(self.ontology.is_phenotype[self.ontology.index[finding.term]])

    def _get_closure(self, term: str) -> set[str]:
        """Return `term` and its phenotype ancestors."""
        ancestor_indices = get_row_indices(self.ontology.phenotype_ancestors, self.ontology.index[term])
        return {self.ontology.ids[index] for index in ancestor_indices.tolist()}

    def _get_relation(self, term: str) -> _TermRelation:
        if term not in self._relation_cache:
            self._relation_cache[term] = self._compute_relation(term)
        return self._relation_cache[term]

    def _compute_relation(self, term: str) -> _TermRelation:
        closure = self._get_closure(term)
        if term in self._standard_closures:
            verdict = TermVerdict.EXACT
            related_terms = [term]
        elif term in self._standard_terms_by_ancestor:
            verdict = TermVerdict.TOO_BROAD
            related_terms = self._standard_terms_by_ancestor[term]
        else:
            related_terms = sorted(closure & self._most_specific_terms)
            verdict = TermVerdict.TOO_NARROW if related_terms else TermVerdict.NOT_IN_STANDARD
        # The distance between two terms is the size of the symmetric difference of their closures.
        nearest_first = sorted(related_terms, key=lambda other: len(closure ^ self._standard_closures[other]))
        return _TermRelation(verdict, nearest_first, implied_terms=closure & self._standard_closures.keys())
