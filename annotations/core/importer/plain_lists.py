"""Parsing of a list without a header, in which a line has several terms, or one term with its details."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress

from annotations.core.importer.cells import ABSENT_WORDS, PRESENT_WORDS, parse_frequency_cell, split_term_cell
from annotations.core.importer.rows import IGNORED_LINE_PATTERN, TERM_HEADINGS, ImportRow
from annotations.core.importer.term_resolver import TermResolver
from annotations.core.references import extract_identifier
from common.errors import DomainError
from common.files.tables import normalise_heading
from ontology.core.identifiers import TERM_ID_PATTERN

BULLET_PATTERN = re.compile(r"^(?:[-*•–·]\s*|\d{1,4}[.)]\s+)")
FIELD_SEPARATOR_PATTERN = re.compile(r"[\t;,|]")
SPACE_BETWEEN_IDS_PATTERN = re.compile(r"(?<=\d{7})\s+(?=HP[:_]\d)", re.IGNORECASE)
NEGATION_PREFIX_PATTERN = re.compile(r"(?:no|not|without)\b", re.IGNORECASE)
NUMERIC_FIELD_PATTERN = re.compile(r"[\d\s/%.-]+")
PRESENCE_WORDS = ABSENT_WORDS | PRESENT_WORDS | {"yes", "no", "true", "false"}
MAX_ROW_NUMBER_DIGITS = 4
# Each field that is tested for an exact match may need a search.
MAX_TESTED_FIELDS = 5
AMBIGUOUS_LINE_MESSAGE = "Write one term on each line, with its details."


def parse_list_lines(lines: list[str], resolver: TermResolver) -> Iterator[ImportRow]:
    """Yield the rows in `lines`, skipping blank lines, comments and headings such as “Terms”."""
    for line_number, line in enumerate(lines, 1):
        heading = normalise_heading(line)
        if heading and heading not in TERM_HEADINGS and not IGNORED_LINE_PATTERN.match(line):
            yield from _parse_line(line_number, unicodedata.normalize("NFKC", line).strip(), resolver)


def _parse_line(line_number: int, line: str, resolver: TermResolver) -> list[ImportRow]:
    """Return one row for each term in `line`."""
    text = BULLET_PATTERN.sub("", line).strip(",;\t ")
    unquoted_text = text.strip('"')
    unsplit_row = ImportRow(line_number, unquoted_text, {"term": unquoted_text})
    fields = _split_fields(text)
    id_count = len(TERM_ID_PATTERN.findall(text))
    # Term names may contain commas, so the whole line is tested as a name first.
    if len(fields) == 1 or (id_count <= 1 and _is_term_name(unquoted_text, resolver)):
        return [unsplit_row]

    fields_by_column: dict[str, list[str]] = {}
    for field in fields:
        fields_by_column.setdefault(_classify_field(field, resolver), []).append(field)
    term_fields = fields_by_column.get("term", [])
    has_single_term = id_count == 1 or (id_count == 0 and len(term_fields) == 1)
    if has_single_term:
        cells = {column: _join_fields(column, values) for column, values in fields_by_column.items()}
        return [ImportRow(line_number, unquoted_text, cells)]

    # “Fingers, long” is not a list, because none of its fields is a term.
    has_only_terms = len(term_fields) == len(fields)
    is_term_list = has_only_terms and (id_count > 0 or _has_exact_match(term_fields, resolver))
    # The scope of the negation in “no seizures, ataxia” is ambiguous, as is that of a detail after several terms.
    if is_term_list and not any(_is_negated_term(field, resolver) for field in term_fields[:-1]):
        return [ImportRow(line_number, field, {"term": field}) for field in fields]
    if len(term_fields) > 1 and (is_term_list or id_count > 0):
        return [ImportRow(line_number, unquoted_text, unsplit_row.cells, AMBIGUOUS_LINE_MESSAGE)]
    return [unsplit_row]


def _split_fields(text: str) -> list[str]:
    """Return the non-empty fields of `text`. Between two term ids, a space is also a separator."""
    raw_fields = FIELD_SEPARATOR_PATTERN.split(SPACE_BETWEEN_IDS_PATTERN.sub(",", text))
    fields = [raw_field.strip('" ') for raw_field in raw_fields]
    return [field for field in fields if field]


def _join_fields(column: str, fields: list[str]) -> str:
    separator = " " if column == "term" else ";"
    return separator.join(fields)


def _is_term_name(text: str, resolver: TermResolver) -> bool:
    """Return whether `text`, apart from a term id, is a label or synonym."""
    _, name = split_term_cell(text)
    return bool(name and resolver.find_exact_matches(name))


def _has_exact_match(fields: list[str], resolver: TermResolver) -> bool:
    return any(resolver.find_exact_matches(field) for field in fields[:MAX_TESTED_FIELDS])


def _is_negated_term(field: str, resolver: TermResolver) -> bool:
    if not NEGATION_PREFIX_PATTERN.match(field):
        return False
    return any(match.is_absent for match in resolver.find_exact_matches(field))


def _classify_field(field: str, resolver: TermResolver) -> str:
    """Return the column to which `field` belongs. The importer reads nothing from `row number`."""
    if normalise_heading(field) in PRESENCE_WORDS:
        return "present"
    if field.isdecimal() and len(field) <= MAX_ROW_NUMBER_DIGITS:
        return "row number"
    if not TERM_ID_PATTERN.search(field) and extract_identifier(field):
        return "reference"
    with suppress(DomainError):
        parse_frequency_cell(field)
        return "frequency"
    with suppress(DomainError):
        resolver.resolve_attribute(field)
        return "modifier"
    # An invalid count such as 9/7 is reported as a frequency, not as an unknown term.
    return "frequency" if NUMERIC_FIELD_PATTERN.fullmatch(field) else "term"
