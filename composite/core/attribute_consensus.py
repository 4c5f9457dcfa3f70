"""Combine the frequencies and onsets that students report for one term.

The number of students who annotate a term measures the class's confidence, not how many patients have it.
Frequency comes only from what students copied from their sources, and each source counts once.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ontology.core.frequency import Frequency, parse_frequency, pool_frequencies
from ontology.core.ontology import ONSET_ID, Ontology


class StudentFinding(NamedTuple):
    """The fields of a student's finding that a composite uses."""

    term_id: str
    is_present: bool = True
    frequency: str = ""
    onset: str = ""
    references: Sequence[str] = ()


class WeightedFinding(NamedTuple):
    finding: StudentFinding
    weight: float  # The student's independence.


class FrequencyReport(NamedTuple):
    """One frequency that some students cite from the same sources. It is stored as a list in this field order."""

    frequency: str
    sources: Sequence[str]
    student_count: int
    weight: float  # The students' total independence.


class _ParsedReport(NamedTuple):
    frequency: Frequency
    sources: Sequence[str]


def build_frequency_reports(weighted_findings: Iterable[WeightedFinding]) -> list[FrequencyReport]:
    """Group findings by frequency and sources, and return the groups by descending weight."""
    weights_by_key = defaultdict(list)
    for finding, weight in weighted_findings:
        if finding.frequency:
            sources = tuple(sorted(finding.references))
            weights_by_key[finding.frequency, sources].append(weight)
    reports = (
        FrequencyReport(frequency, sources, len(weights), round(sum(weights), 3))
        for (frequency, sources), weights in weights_by_key.items()
    )
    return sorted(reports, key=lambda report: (-report.weight, report))


def compute_consensus_frequency(reports: Iterable[FrequencyReport]) -> tuple[str, list[str]]:
    """Return the frequency, with patient counts pooled as HPO pools them, and the sources that it comes from."""
    selected_reports = _select_one_report_per_source(reports)
    if counted_reports := [report for report in selected_reports if report.frequency.count]:
        selected_reports = counted_reports
    elif selected_reports:
        # Bands and percentages cannot be summed, and their mean would overstate their precision.
        selected_reports.sort(key=lambda report: report.frequency.value)
        median_report = selected_reports[len(selected_reports) // 2]
        selected_reports = [median_report]

    # Equal counts are summed only under different PMIDs, because one paper may also be cited by DOI or by title.
    pubmed_frequencies = [
        report.frequency for report in selected_reports if any(key.startswith("PMID:") for key in report.sources)
    ]
    other_frequencies = {report.frequency for report in selected_reports}.difference(pubmed_frequencies)
    pooled_frequency = pool_frequencies([*pubmed_frequencies, *other_frequencies])
    if not pooled_frequency or not pooled_frequency.value:
        return "", []
    return pooled_frequency.text, [source for report in selected_reports for source in report.sources]


def _select_one_report_per_source(reports: Iterable[FrequencyReport]) -> list[_ParsedReport]:
    """Return the report with the highest weight for each source.

    A report with several sources is selected only if none of them is used already, and a report with no source
    only if nothing else is selected.
    """
    used_sources: set[str] = set()
    selected_reports: list[_ParsedReport] = []
    for report in sorted(reports, key=lambda report: (not report.sources, len(report.sources), -report.weight)):
        frequency = parse_frequency(report.frequency)
        if frequency and used_sources.isdisjoint(report.sources) and (report.sources or not selected_reports):
            used_sources.update(report.sources)
            selected_reports.append(_ParsedReport(frequency, report.sources))
    return selected_reports


def compute_consensus_onset(ontology: Ontology, weighted_findings: Iterable[WeightedFinding]) -> str:
    """Return the narrowest onset that subsumes more than half of the reported onsets by weight, or "".

    For example, infantile onset and childhood onset give paediatric onset.
    """
    weight_by_onset: defaultdict[str, float] = defaultdict(float)
    for finding, weight in weighted_findings:
        if finding.onset:
            weight_by_onset[finding.onset] += weight
    if not weight_by_onset:
        return ""
    consensus_id = ""
    while child_id := _find_majority_child(ontology, consensus_id or ONSET_ID, weight_by_onset):
        consensus_id = child_id
    return consensus_id


def _find_majority_child(ontology: Ontology, parent_id: str, weight_by_onset: Mapping[str, float]) -> str | None:
    half_weight = sum(weight_by_onset.values()) / 2
    for child_id in ontology.get_child_ids(parent_id):
        subsumed_weight = sum(weight for onset, weight in weight_by_onset.items() if ontology.is_a(onset, child_id))
        if subsumed_weight > half_weight:
            return child_id
    return None
