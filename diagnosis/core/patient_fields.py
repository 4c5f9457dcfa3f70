"""Parses the field values that patient tables and JSON records share: term lists, presence flags and diagnoses."""

import re
from collections.abc import Collection

from ontology.core.identifiers import DISEASE_ID_PATTERN

# The alternative column headings and JSON keys for each field, in order of precedence.
FIELD_ALIASES = {
    "patient": (
        "patient id",
        "individual id",
        "subject id",
        "person id",
        "case id",
        "sample id",
        "proband id",
        "id",
        "individual",
        "subject",
        "case",
        "proband",
        "sample",
    ),
    "observed": (
        "hpo id",
        "hpo ids",
        "term id",
        "term ids",
        "phenotype id",
        "hpo",
        "hpo terms",
        "hpo term",
        "observed terms",
        "terms",
        "term",
        "phenotypes",
        "phenotype",
        "features",
        "findings",
        "present",
    ),
    "excluded": ("excluded terms", "excluded hpo", "absent", "negated", "not observed"),
    "status": ("presence", "qualifier"),
    "disease id": ("diagnosis id", "disease ids", "omim", "omim id", "orpha", "mondo"),
    "disease name": ("disease label", "diagnosis name", "disease", "diagnosis", "diseases", "diagnoses"),
    "sex": ("gender",),
    "group": ("pmid", "publication", "family id", "family"),
}
TRUE_VALUES = {"1", "y", "yes", "true", "t", "x"}
FALSE_VALUES = {"0", "n", "no", "false", "f"}
PRESENT_VALUES = {"+", "present", "observed", "positive"}
ABSENT_VALUES = {"-", "−", "–", "absent", "excluded", "negated", "negative", "not", "not observed"}
MISSING_VALUES = {"", "na", "n/a", "#n/a", "nan", "null", "none", "nd", "nr", "?", ".", "unknown", "not reported"}
NON_TERM_VALUES = MISSING_VALUES | ABSENT_VALUES
# This also matches malformed ids, so that they are reported instead of skipped.
LOOSE_TERM_ID_PATTERN = re.compile(r"HPO?\s?[:_ ]?\s?\d+", re.IGNORECASE)
# A negation must be adjacent to the id: "Absent speech (HP:0001344)" and "HP:0008498 No permanent dentition" are
# observed findings.
NEGATED_ID_PATTERN = re.compile(
    rf"(?:!|\b(?:not?|excluded)[ :]) ?({LOOSE_TERM_ID_PATTERN.pattern})"
    rf"|({LOOSE_TERM_ID_PATTERN.pattern})[ :()\[\]=-]{{1,4}}"
    r"(?:excluded|absent|negated|not observed)[ )\]]{0,2}(?=[;|,\n]|$)",
    re.IGNORECASE,
)
LIST_SEPARATOR_PATTERN = re.compile(r"[;|\n]")
# A spreadsheet may format an OMIM number as 154700, 154,700 or 154700.0.
DISEASE_NUMBER_PATTERN = re.compile(r"#?(\d+|\d{1,3}(?:[,.\s]\d{3})+)(?:[.,]00?)?")

type RawFinding = tuple[str, bool]  # A raw term id, and whether the term is present.


def split_terms(text: str) -> list[str]:
    """Return the ids in the list `text`, without labels. An entry with no id is returned whole, to be reported."""
    entries = _split_list(text, NON_TERM_VALUES)
    return [raw_id for entry in entries for raw_id in LOOSE_TERM_ID_PATTERN.findall(entry) or [entry]]


def split_findings(text: str, is_present: bool = True) -> list[RawFinding]:
    """Return each term in the list `text` with `is_present`, or with False if the list negates it."""
    if LOOSE_TERM_ID_PATTERN.fullmatch(text):
        return [(text, is_present)]
    negated_ids = {prefixed_id or suffixed_id for prefixed_id, suffixed_id in NEGATED_ID_PATTERN.findall(text)}
    return [(raw_id, is_present and raw_id not in negated_ids) for raw_id in split_terms(text)]


def partition_findings(findings: Collection[RawFinding]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the observed ids and the excluded ids."""
    observed_ids = tuple(raw_id for raw_id, is_present in findings if is_present)
    excluded_ids = tuple(raw_id for raw_id, is_present in findings if not is_present)
    return observed_ids, excluded_ids


def parse_presence(text: str, is_true_present: bool = True) -> bool | None:
    """Return whether `text` marks a term as present, or None for a missing value. Raise `ValueError` otherwise.

    `is_true_present` is False for a field such as "excluded", in which a true value marks the term as absent.
    """
    value = text.casefold().removesuffix(".0")
    if value in MISSING_VALUES:
        return None
    if value in TRUE_VALUES:
        return is_true_present
    if value in FALSE_VALUES:
        return not is_true_present
    if value in PRESENT_VALUES or value in ABSENT_VALUES:
        return value in PRESENT_VALUES
    raise ValueError(f"{text!r} is not a presence value")


def parse_diagnoses(ids_text: str, names_text: str, *, id_prefix: str = "") -> dict[str, str]:
    """Return disease names by id from two lists, either of which may be empty. Bare numbers get `id_prefix`."""
    id_entries = _split_list(ids_text, MISSING_VALUES)
    names = _split_list(names_text, MISSING_VALUES)
    diagnoses: dict[str, str] = {}
    for entry in id_entries or names:
        diagnoses |= _parse_diagnosis_entry(entry, id_prefix)
    if not (id_entries and names):
        return diagnoses
    if len(diagnoses) == 1:
        return dict.fromkeys(diagnoses, names_text.strip())
    if len(diagnoses) == len(names):
        return dict(zip(diagnoses, names, strict=True))
    return diagnoses


def _parse_diagnosis_entry(entry: str, id_prefix: str) -> dict[str, str]:
    disease_ids = [match[0] for match in DISEASE_ID_PATTERN.finditer(entry)]
    if len(disease_ids) == 1:
        return {disease_ids[0]: DISEASE_ID_PATTERN.sub("", entry).strip(" ()[],-")}
    if disease_ids:
        return dict.fromkeys(disease_ids, "")
    if number := DISEASE_NUMBER_PATTERN.fullmatch(entry):
        return {id_prefix + re.sub(r"\D", "", number[1]): ""}
    return {entry: ""}


def _split_list(text: str, ignored_values: Collection[str]) -> list[str]:
    entries = map(str.strip, LIST_SEPARATOR_PATTERN.split(text))
    return [entry for entry in entries if entry.casefold() not in ignored_values]
