"""Mapping of findings from one HPO release to another."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from annotations.core.attributes import ATTRIBUTE_LABELS, ATTRIBUTE_ROOTS
from annotations.core.content import AnnotationContent, FindingData, merge_findings
from annotations.core.validation import MAX_NOTE_LENGTH, InvalidContentError, is_finding_term, validate_content
from ontology.core.ontology import Ontology

# The author's choices, besides a term id, for a term that has no single successor.
CONVERT_TO_NOTE = "note"
REMOVE_FINDING = "remove"


@dataclass(frozen=True)
class TermChange:
    """The effect of an upgrade on one term of a draft. If `successor_id` is None, the author must choose."""

    term_id: str
    label: str
    message: str
    successor_id: str | None
    candidate_ids: tuple[str, ...] = ()


def map_findings_to_release(findings: Iterable[FindingData], ontology: Ontology) -> list[FindingData]:
    """Return `findings` with the term ids of `ontology`, omitting those whose term has no single successor."""
    findings_by_term: dict[str, FindingData] = {}
    for finding in findings:
        if term_id := ontology.resolve_term_id(finding.term).id:
            findings_by_term.setdefault(term_id, _map_finding(finding, term_id, ontology))
    return list(findings_by_term.values())


def plan_upgrade(content: AnnotationContent, old_ontology: Ontology, new_ontology: Ontology) -> list[TermChange]:
    """Return a change for each term of `content` whose id, label or attributes differ in `new_ontology`."""
    findings_by_new_id = {finding.term: finding for finding in content.findings if finding.term in new_ontology}
    changes = []
    for finding in content.findings:
        old_label = old_ontology.get_label(finding.term)
        resolution = new_ontology.resolve_term_id(finding.term)
        successor_id = resolution.id
        messages = [resolution.notice]
        if successor_id and not is_finding_term(successor_id, new_ontology):
            messages.append(f"{new_ontology.get_label(successor_id)} can no longer be a finding.")
            successor_id = None
        elif successor_id == finding.term and new_ontology.get_label(finding.term) != old_label:
            messages = [f"It is now called {new_ontology.get_label(finding.term)}."]
        elif successor_id:
            existing_finding = findings_by_new_id.setdefault(successor_id, finding)
            if existing_finding.present != finding.present:
                presence = "present" if existing_finding.present else "absent"
                messages.append(f"That term is listed too, as {presence}.")
                successor_id = None
            elif existing_finding is not finding:
                messages.append("That term is listed too, so the two are merged.")
        messages.extend(_describe_attribute_changes(finding, old_ontology, new_ontology))
        if message := " ".join(filter(None, messages)):
            candidate_ids = [term_id for term_id in resolution.candidates if is_finding_term(term_id, new_ontology)]
            changes.append(TermChange(finding.term, old_label, message, successor_id, tuple(candidate_ids)))
    return changes


def upgrade_content(
    content: AnnotationContent, old_ontology: Ontology, new_ontology: Ontology, choices: Mapping[str, str]
) -> AnnotationContent:
    """Return `content` with the term ids of `new_ontology`.

    `choices` maps each term that has no single successor to a term id, `CONVERT_TO_NOTE` or `REMOVE_FINDING`.
    """
    changes = plan_upgrade(content, old_ontology, new_ontology)
    replacements = {change.term_id: change.successor_id or choices.get(change.term_id) for change in changes}
    findings_by_term: dict[str, list[FindingData]] = {}
    notes = list(content.notes)
    for finding in content.findings:
        replacement = replacements.get(finding.term, finding.term)
        if not replacement:
            raise InvalidContentError(f"Choose what becomes of {old_ontology.get_label(finding.term)}.")
        if replacement == CONVERT_TO_NOTE:
            notes.append(_format_note(finding, old_ontology))
        elif replacement != REMOVE_FINDING:
            term_findings = findings_by_term.setdefault(replacement, [])
            # In a merge, the details of the finding whose id is unchanged take precedence.
            index = 0 if replacement == finding.term else len(term_findings)
            term_findings.insert(index, _map_finding(finding, replacement, new_ontology))
    findings = tuple(_merge_consistent_findings(group, new_ontology) for group in findings_by_term.values())
    upgraded_content, _ = validate_content(AnnotationContent(findings, content.references, tuple(notes)), new_ontology)
    return upgraded_content


def _merge_consistent_findings(term_findings: list[FindingData], ontology: Ontology) -> FindingData:
    """Merge the findings of one term, or raise `InvalidContentError` if they differ in presence."""
    if len({finding.present for finding in term_findings}) > 1:
        label = ontology.get_label(term_findings[0].term)
        raise InvalidContentError(f"{label} would be both present and absent. Choose another replacement.")
    return merge_findings(term_findings)


def _map_finding(finding: FindingData, term_id: str, ontology: Ontology) -> FindingData:
    """Return `finding` with the term `term_id` and the attribute ids of `ontology`."""
    return replace(finding, term=term_id, **_map_attributes(finding, ontology))


def _map_attributes(finding: FindingData, ontology: Ontology) -> dict[str, Any]:
    """Return the id in `ontology` of each attribute of `finding`, or an empty string if it has no valid successor."""
    attributes = {}
    for name, old_id in finding.attributes.items():
        new_id = ontology.resolve_term_id(old_id).id
        is_valid = new_id is not None and ontology.is_a(new_id, ATTRIBUTE_ROOTS[name])
        attributes[name] = new_id if is_valid else ""
    return attributes


def _describe_attribute_changes(finding: FindingData, old_ontology: Ontology, new_ontology: Ontology) -> Iterator[str]:
    """Yield a sentence for each attribute of `finding` that the upgrade replaces or clears."""
    for name, new_id in _map_attributes(finding, new_ontology).items():
        old_id = getattr(finding, name)
        if new_id != old_id:
            outcome = f"becomes {new_ontology.get_label(new_id)}" if new_id else "is no longer offered, and is cleared"
            yield f"Its {ATTRIBUTE_LABELS[name].lower()}, {old_ontology.get_label(old_id)}, {outcome}."


def _format_note(finding: FindingData, ontology: Ontology) -> str:
    """Return the label and details of `finding` as the text of a note."""
    parts = [
        ontology.get_label(finding.term),
        "" if finding.present else "absent",
        str(finding.parsed_frequency or ""),
        *map(ontology.get_label, finding.attributes.values()),
        *finding.references,
        finding.quote,
    ]
    return "; ".join(filter(None, parts))[:MAX_NOTE_LENGTH].strip()
