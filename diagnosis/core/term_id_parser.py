"""Parses pasted HPO ids in any layout, with or without labels and negations."""

import re

from diagnosis.core.patient_fields import LIST_SEPARATOR_PATTERN, LOOSE_TERM_ID_PATTERN, split_terms
from diagnosis.core.patients import MAX_FINDINGS, PatientRecord
from ontology.core.ontology import Ontology

HEADING_PATTERN = re.compile(
    r"\s*(?:observed|present|(?P<negation>excluded|absent|not observed))(?: \w+)?\s*:(?!\d)", re.IGNORECASE
)
ENTRY_SEPARATOR_PATTERN = re.compile(
    r",|(?<=[\d)\]])\.?\s++(?:(?:and|but)\s++)?(?=(?:(?:not?|without)\s++|!)?[(\[]?HP)", re.IGNORECASE
)
# "Absent speech" is a finding, so "absent" is a negation only if nothing but the id follows it.
NEGATION_PATTERN = re.compile(r"^\s*!|\b(?:not?|excluded|without)\b|\babsent\W*(?:HP|$)", re.IGNORECASE)


def parse_pasted_ids(text: str, ontology: Ontology) -> PatientRecord:
    """Return the ids in `text`. An id is excluded if its entry has a negation or follows a heading like "Excluded:"."""
    observed_ids: list[str] = []
    excluded_ids: list[str] = []
    is_excluded_section = False
    for line in LIST_SEPARATOR_PATTERN.split(text):
        if heading := HEADING_PATTERN.match(line):
            is_excluded_section = bool(heading["negation"])
            line = line[heading.end() :]
        for entry in ENTRY_SEPARATOR_PATTERN.split(_remove_term_names(line, ontology)):
            if is_excluded_section or NEGATION_PATTERN.search(entry):
                excluded_ids += split_terms(entry)
            else:
                observed_ids += split_terms(entry)
    return PatientRecord("", tuple(observed_ids), tuple(excluded_ids))


def _remove_term_names(line: str, ontology: Ontology) -> str:
    """Remove the labels and synonyms of the ids in `line`, since a comma or "no" within a name is not syntax."""
    for raw_id in LOOSE_TERM_ID_PATTERN.findall(line)[:MAX_FINDINGS]:
        if term_id := ontology.resolve_term_id(raw_id).id:
            names = [ontology.get_label(term_id), *(synonym.text for synonym in ontology.get_synonyms(term_id))]
            for name in sorted(names, key=len, reverse=True):
                line = line.replace(name, "").replace(name.lower(), "")
    return line
