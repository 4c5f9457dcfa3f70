"""Findings with their labels and links resolved, for `annotations/findings.html` and other pages that list them."""

from collections.abc import Iterable
from dataclasses import dataclass

from annotations.core.content import FindingData
from annotations.core.references import build_reference_url, format_reference_key
from ontology.core.ontology import Ontology
from ontology.services.serialization import group_by_organ_system


@dataclass(frozen=True)
class FindingDisplay:
    """The display text of `finding`. `references` are pairs of a text and a URL, which may be empty."""

    finding: FindingData
    label: str
    frequency: str
    onset: str
    modifiers: list[str]
    references: list[tuple[str, str]]


def build_finding_display(finding: FindingData, ontology: Ontology) -> FindingDisplay:
    modifier_labels = [ontology.get_label(modifier_id) for modifier_id in finding.modifiers]
    if finding.sex:
        modifier_labels.append(f"{finding.sex.title()}s")
    return FindingDisplay(
        finding=finding,
        label=ontology.get_label(finding.term),
        frequency=str(finding.parsed_frequency or ""),
        onset=ontology.get_label(finding.onset) if finding.onset else "",
        modifiers=modifier_labels,
        references=[(format_reference_key(key), build_reference_url(key)) for key in finding.references],
    )


def build_displays_by_system(findings: Iterable[FindingData], ontology: Ontology) -> dict[str, list[FindingDisplay]]:
    """Return the displays of `findings` by the name of their organ system."""
    displays = [build_finding_display(finding, ontology) for finding in findings]
    return group_by_organ_system(ontology, displays, lambda display: display.finding.term)
