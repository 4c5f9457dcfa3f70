"""Validation and normalisation of draft content, for the annotator, the API and imported files."""

from collections.abc import Sized
from dataclasses import replace
from typing import Any

from annotations.core.attributes import ATTRIBUTE_ROOTS
from annotations.core.content import AnnotationContent, FindingData
from annotations.core.references import parse_references
from common.errors import DomainError
from ontology.core.ontology import ASPECTS, Ontology

MAX_FINDINGS = 2000
MAX_REFERENCES = 1000
MAX_REFERENCES_PER_FINDING = 200
MAX_NOTES = 200
MAX_QUOTE_LENGTH = 2000
MAX_NOTE_LENGTH = 500
SEXES = ("MALE", "FEMALE")
ASPECT_ROOT_IDS = {root_id for root_id, _ in ASPECTS.values()}

# The keys that each reference in a request was parsed to, by its spelling in the request.
type KeysBySpelling = dict[str, list[str]]


class InvalidContentError(DomainError):
    code = "InvalidContent"


def is_finding_term(term_id: str, ontology: Ontology) -> bool:
    """Return whether `term_id` may be the term of a finding: it belongs to an aspect, and is not its root."""
    return term_id not in ASPECT_ROOT_IDS and bool(ontology.get_aspect(term_id))


def validate_term(raw_id: str, ontology: Ontology) -> str:
    """Return the current id of `raw_id`, or raise `InvalidContentError` if it cannot be the term of a finding."""
    term_id = _resolve_term_id(raw_id, ontology)
    if not is_finding_term(term_id, ontology):
        label = ontology.get_label(term_id)
        raise InvalidContentError(f"{label} ({term_id}) is a heading or attribute, not a finding.")
    return term_id


def validate_finding(finding: FindingData, ontology: Ontology) -> FindingData:
    """Return `finding` with current term ids and its frequency in HPOA's notation. A frequency of 0 makes it absent."""
    term_id = validate_term(finding.term, ontology)
    frequency = finding.parsed_frequency
    if frequency and frequency.value and not finding.present:
        label = ontology.get_label(term_id)
        raise InvalidContentError(f"{label} is marked absent, yet has the frequency “{frequency}”.")
    if finding.sex and finding.sex not in SEXES:
        raise InvalidContentError(f"The sex “{finding.sex[:40]}” is neither MALE nor FEMALE.")
    if len(finding.references) > MAX_REFERENCES_PER_FINDING:
        raise InvalidContentError(f"A term may cite {MAX_REFERENCES_PER_FINDING} references.")
    if len(finding.quote) > MAX_QUOTE_LENGTH:
        raise InvalidContentError(f"A quotation may be {MAX_QUOTE_LENGTH:,} characters long.")
    attributes: dict[str, Any] = {
        name: _validate_attribute(name, raw_id, ontology) for name, raw_id in finding.attributes.items()
    }
    has_zero_frequency = frequency is not None and not frequency.value
    return replace(
        finding,
        term=term_id,
        present=finding.present and not has_zero_frequency,
        frequency=frequency.text if frequency else "",
        **attributes,
    )


def validate_content(content: AnnotationContent, ontology: Ontology) -> tuple[AnnotationContent, KeysBySpelling]:
    """Return `content` in its stored form, and the keys of each reference that was not already spelt as a key."""
    raw_references = dict(content.references)
    for finding in content.findings:
        for spelling in finding.references:
            raw_references.setdefault(spelling, spelling)
    _check_count(content.findings, MAX_FINDINGS, "terms")
    _check_count(raw_references, MAX_REFERENCES, "references")
    _check_count(content.notes, MAX_NOTES, "notes")

    references, keys_by_spelling = _normalise_references(raw_references)
    findings = _validate_findings(content.findings, keys_by_spelling, ontology)
    unique_notes = tuple(dict.fromkeys(content.notes))
    renamed_references = {spelling: keys for spelling, keys in keys_by_spelling.items() if keys != [spelling]}
    return AnnotationContent(findings, references, unique_notes), renamed_references


def _normalise_references(raw_references: dict[str, str]) -> tuple[dict[str, str], KeysBySpelling]:
    """Return the text of each reference by key, and the keys of each spelling in `raw_references`."""
    references: dict[str, str] = {}
    keys_by_spelling: KeysBySpelling = {}
    for spelling, pasted_text in raw_references.items():
        parsed_references = parse_references(spelling)
        keys_by_spelling[spelling] = list(parsed_references)
        has_pasted_text = bool(pasted_text) and len(parsed_references) == 1
        for key, parsed_text in parsed_references.items():
            references.setdefault(key, pasted_text if has_pasted_text else parsed_text)
        # One spelling may be a list of many identifiers, so the limit is checked again.
        _check_count(references, MAX_REFERENCES, "references")
    return references, keys_by_spelling


def _validate_findings(
    findings: tuple[FindingData, ...], keys_by_spelling: KeysBySpelling, ontology: Ontology
) -> tuple[FindingData, ...]:
    """Return the validated `findings` without exact duplicates. Two different findings of one term are an error."""
    findings_by_term: dict[str, FindingData] = {}
    for raw_finding in findings:
        unique_keys = dict.fromkeys(key for spelling in raw_finding.references for key in keys_by_spelling[spelling])
        finding = validate_finding(replace(raw_finding, references=tuple(unique_keys)), ontology)
        first_finding = findings_by_term.setdefault(finding.term, finding)
        if first_finding != finding:
            raise InvalidContentError(f"{ontology.get_label(finding.term)} ({finding.term}) is listed twice.")
    return tuple(findings_by_term.values())


def _validate_attribute(attribute_name: str, raw_id: str, ontology: Ontology) -> str:
    """Return the current id of `raw_id`, or raise `InvalidContentError` if it is not a value of the attribute."""
    value_id = _resolve_term_id(raw_id, ontology)
    root_id = ATTRIBUTE_ROOTS[attribute_name]
    if not ontology.is_a(value_id, root_id):
        attribute_label = ontology.get_label(root_id).lower()
        raise InvalidContentError(f"{ontology.get_label(value_id)} ({value_id}) is not a value of {attribute_label}.")
    return value_id


def _resolve_term_id(raw_id: str, ontology: Ontology) -> str:
    resolution = ontology.resolve_term_id(raw_id)
    if resolution.id is None:
        raise InvalidContentError(resolution.notice)
    return resolution.id


def _check_count(items: Sized, max_count: int, plural_noun: str) -> None:
    if len(items) > max_count:
        raise InvalidContentError(f"An annotation may hold {max_count:,} {plural_noun}.")
