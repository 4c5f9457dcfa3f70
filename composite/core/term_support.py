"""Aggregate, for each term, the students' votes, references, attributes and reports of absence."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from common.numeric.arrays import FloatArray
from composite.core.attribute_consensus import (
    FrequencyReport,
    StudentFinding,
    WeightedFinding,
    build_frequency_reports,
    compute_consensus_onset,
)
from composite.core.hierarchy import Hierarchy
from composite.core.votes import ClassVotes

MAX_REFERENCES = 8
# The total independence of the students who must mark a term absent. One student and a copy total 1.
MIN_ABSENCE_WEIGHT = 1.5

# Each value with the number of students who reported it, by descending count.
type ValueCounts = Sequence[tuple[str, int]]


@dataclass(frozen=True)
class TermSupport:
    """What the students reported about one term."""

    supporter_count: int = 0  # Students who annotated the term or a descendant.
    exact_supporter_count: int = 0  # Students who annotated the term itself.
    weight: float = 0.0  # The supporters' share of the method's student weights.
    dissenter_count: int = 0  # Students who marked the term or an ancestor absent.
    is_reported_absent: bool = False
    onset: str = ""
    reference_counts: ValueCounts = field(default_factory=list)
    frequency_reports: Sequence[FrequencyReport] = field(default_factory=list)
    onset_counts: ValueCounts = field(default_factory=list)
    absence_reference_counts: ValueCounts = field(default_factory=list)

    @classmethod
    def from_json(cls, text: str) -> Self:
        values = json.loads(text)
        return cls(
            supporter_count=values.get("supporters", 0),
            exact_supporter_count=values.get("choosers", 0),
            weight=values.get("weight", 0.0),
            dissenter_count=values.get("dissenters", 0),
            is_reported_absent=values.get("reported_absent", False),
            onset=values.get("onset", ""),
            reference_counts=values.get("references", []),
            frequency_reports=[FrequencyReport(*report) for report in values.get("readings", [])],
            onset_counts=values.get("onsets", []),
            absence_reference_counts=values.get("absence_references", []),
        )

    def to_json(self) -> str:
        """Return the stored JSON text, without empty values.

        A large class has thousands of terms and a page displays a few dozen, so each term is decoded separately.
        """
        values = {
            "supporters": self.supporter_count,
            "choosers": self.exact_supporter_count,
            "weight": self.weight,
            "dissenters": self.dissenter_count,
            "reported_absent": self.is_reported_absent,
            "onset": self.onset,
            "references": self.reference_counts,
            "readings": self.frequency_reports,
            "onsets": self.onset_counts,
            "absence_references": self.absence_reference_counts,
        }
        return json.dumps({key: value for key, value in values.items() if value})

    @property
    def has_conflicting_frequencies(self) -> bool:
        """Whether students reported different frequencies from the same sources."""
        source_sets = [tuple(report.sources) for report in self.frequency_reports]
        return len(set(source_sets)) < len(source_sets)


def aggregate_term_support(
    votes: ClassVotes, student_weights: FloatArray, findings_by_student: Sequence[Sequence[StudentFinding]]
) -> dict[str, TermSupport]:
    """Return the support of every candidate and every term marked absent, from the findings for the target disease."""
    aggregator = _SupportAggregator(votes, student_weights, findings_by_student)
    term_ids = dict.fromkeys([*votes.target.hierarchy.term_ids, *aggregator.absent_findings])
    return {term_id: aggregator.build_term_support(term_id) for term_id in term_ids}


class _SupportAggregator:
    """A class's findings and vote totals, indexed by term id."""

    def __init__(
        self, votes: ClassVotes, student_weights: FloatArray, findings_by_student: Sequence[Sequence[StudentFinding]]
    ) -> None:
        hierarchy = votes.target.hierarchy
        self.ontology = hierarchy.ontology
        self.present_findings: defaultdict[str, list[WeightedFinding]] = defaultdict(list)
        self.absent_findings: defaultdict[str, list[WeightedFinding]] = defaultdict(list)
        self.dissenter_indices: defaultdict[str, set[int]] = defaultdict(set)
        self._index_findings(findings_by_student, votes.independence.tolist())
        self.reference_counts = self._count_term_references(hierarchy)

        def build_term_lookup(values: FloatArray) -> dict[str, float]:
            return dict(zip(hierarchy.term_ids, values.tolist(), strict=True))

        self.supporter_counts = build_term_lookup(votes.target.closed.sum(axis=0))
        self.supporter_weights = build_term_lookup(student_weights @ votes.target.closed)
        self.independent_supporter_counts = build_term_lookup(votes.independence @ votes.target.closed)

    def build_term_support(self, term_id: str) -> TermSupport:
        present_findings = self.present_findings.get(term_id, [])
        absent_findings = self.absent_findings.get(term_id, [])
        presence_weight = self.independent_supporter_counts.get(term_id, 0.0)
        absence_weight = sum(weight for _, weight in absent_findings)
        return TermSupport(
            supporter_count=round(self.supporter_counts.get(term_id, 0)),
            exact_supporter_count=len(present_findings),
            weight=round(self.supporter_weights.get(term_id, 0.0), 4),
            dissenter_count=self._count_dissenters(term_id),
            is_reported_absent=absence_weight >= MIN_ABSENCE_WEIGHT and absence_weight > presence_weight,
            onset=compute_consensus_onset(self.ontology, present_findings),
            reference_counts=self.reference_counts[term_id].most_common(MAX_REFERENCES),
            frequency_reports=build_frequency_reports(present_findings),
            onset_counts=Counter(finding.onset for finding, _ in present_findings if finding.onset).most_common(),
            absence_reference_counts=_count_references(absent_findings).most_common(MAX_REFERENCES),
        )

    def _index_findings(self, findings_by_student: Sequence[Sequence[StudentFinding]], weights: list[float]) -> None:
        for student_index, (findings, weight) in enumerate(zip(findings_by_student, weights, strict=True)):
            for finding in findings:
                if finding.is_present:
                    self.present_findings[finding.term_id].append(WeightedFinding(finding, weight))
                elif self.ontology.is_phenotype[self.ontology.index[finding.term_id]]:
                    self.absent_findings[finding.term_id].append(WeightedFinding(finding, weight))
                    self.dissenter_indices[finding.term_id].add(student_index)

    def _count_term_references(self, hierarchy: Hierarchy) -> defaultdict[str, Counter[str]]:
        """Return each term's citation counts. A term that nobody annotated has the maxima over its descendants."""
        reference_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for term_id, findings in self.present_findings.items():
            reference_counts[term_id] = _count_references(findings)
        links = hierarchy.ancestor_links
        for lower_index, upper_index in zip(links.lower_indices.tolist(), links.upper_indices.tolist(), strict=True):
            descendant_id = hierarchy.term_ids[lower_index]
            ancestor_id = hierarchy.term_ids[upper_index]
            if descendant_id in self.present_findings and ancestor_id not in self.present_findings:
                reference_counts[ancestor_id] |= reference_counts[descendant_id]
        return reference_counts

    def _count_dissenters(self, term_id: str) -> int:
        if not self.dissenter_indices:
            return 0
        absent_ids = self.ontology.compute_closure_ids([term_id]) & self.dissenter_indices.keys()
        return len({student_index for absent_id in absent_ids for student_index in self.dissenter_indices[absent_id]})


def _count_references(weighted_findings: Iterable[WeightedFinding]) -> Counter[str]:
    return Counter(key for finding, _ in weighted_findings for key in finding.references)
