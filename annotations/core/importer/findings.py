"""Conversion of one imported row to a finding."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from annotations.core.attributes import ATTRIBUTE_LABELS
from annotations.core.content import FindingData
from annotations.core.importer.cells import (
    CellParseError,
    TermMatch,
    is_blank_cell,
    parse_frequency_cell,
    parse_presence_cell,
    parse_sex_cell,
    split_term_cell,
    unescape_formula,
)
from annotations.core.importer.rows import TERM_COLUMNS, ImportRow
from annotations.core.importer.term_resolver import TermResolver
from annotations.core.references import parse_references
from annotations.core.validation import MAX_QUOTE_LENGTH, validate_finding
from common.errors import DomainError
from common.files.tables import normalise_heading
from ontology.core.ontology import Ontology

EVIDENCE_CODES = {"iea", "pcs", "tas", "ice"}
CHECK_MARKS = "+✓✔"
TERM_ID_DIGIT_COUNT = 7
TERM_ID_PREFIX_PATTERN = re.compile(r"HP[:_]\d")
VALUE_SEPARATOR_PATTERN = re.compile("[;,|]")
CONFLICTING_PRESENCE_MESSAGE = "The row says both present and absent."


@dataclass
class RowDetails:
    """The data of a row besides its term. `values` are keyword arguments of `FindingData`."""

    is_present: bool = True
    values: dict[str, Any] = field(default_factory=dict)
    references: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @contextmanager
    def skip_invalid_cell(self) -> Iterator[None]:
        """Record a `DomainError` from the block as a warning, so that the row is imported without that cell."""
        try:
            yield
        except DomainError as error:
            self.warnings.append(f"{error} That cell was left out.")

    def build_finding(self, match: TermMatch, ontology: Ontology) -> FindingData:
        """Return the validated finding of the term `match` with these details."""
        is_present = self.is_present and not match.is_absent
        return validate_finding(FindingData(match.term_id, is_present, **self.values), ontology)


def parse_details(row: ImportRow, resolver: TermResolver) -> RowDetails:
    """Return the frequency, sex, attributes, references and quotation of `row`. An invalid cell adds a warning."""
    details = RowDetails()
    cells = {column: cell for column, cell in row.cells.items() if not is_blank_cell(cell)}
    if "frequency" in cells:
        with details.skip_invalid_cell():
            details.values["frequency"] = parse_frequency_cell(cells["frequency"])
    if "sex" in cells:
        with details.skip_invalid_cell():
            details.values["sex"] = parse_sex_cell(cells["sex"])
    _add_attributes(details, cells, resolver)
    _add_references(details, cells)
    _add_quote(details, cells)
    return details


def parse_finding(row: ImportRow, details: RowDetails, resolver: TermResolver) -> FindingData:
    """Return the finding of `row`, or raise a `DomainError`. Its presence and warnings are added to `details`."""
    if row.error_message:
        raise CellParseError(row.error_message)
    stated_presence = _parse_stated_presence(row.cells)
    if stated_presence is not None:
        details.is_present = stated_presence
    raw_id, name = _extract_id_and_name(row.cells)
    match, warning = resolver.resolve_term(raw_id, name)
    if match.is_absent and stated_presence:
        raise CellParseError(CONFLICTING_PRESENCE_MESSAGE)
    if warning:
        details.warnings.append(warning)
    if "present" in row.cells and stated_presence is None and not match.is_absent:
        details.warnings.append("The row says neither present nor absent, and was read as present.")
    return details.build_finding(match, resolver.ontology)


def build_suggestions(error: DomainError, details: RowDetails, ontology: Ontology) -> tuple[FindingData, ...]:
    """Return a finding for each term that `error` suggests and that is valid with `details`."""
    if not isinstance(error, CellParseError):
        return ()
    findings = []
    for match in error.suggestions:
        with suppress(DomainError):
            findings.append(details.build_finding(match, ontology))
    return tuple(findings)


def _add_attributes(details: RowDetails, cells: dict[str, str], resolver: TermResolver) -> None:
    for column in (*ATTRIBUTE_LABELS, "modifier"):
        expected_name = "" if column == "modifier" else column
        raw_values = map(str.strip, VALUE_SEPARATOR_PATTERN.split(cells.get(column, "")))
        for raw_value in filter(None, raw_values):
            with details.skip_invalid_cell():
                attribute_name, value_id = resolver.resolve_attribute(raw_value, expected_name)
                first_value_id = details.values.setdefault(attribute_name, value_id)
                if value_id != first_value_id:
                    attribute_label = ATTRIBUTE_LABELS[attribute_name].lower()
                    value_label = resolver.ontology.get_label(value_id)
                    raise CellParseError(f"A finding has one {attribute_label}, and {value_label} is a second.")


def _add_references(details: RowDetails, cells: dict[str, str]) -> None:
    for column in ("reference", "pmid", "doi"):
        for line in filter(str.strip, cells.get(column, "").splitlines()):
            with details.skip_invalid_cell():
                details.references |= parse_references(unescape_formula(line))
    details.values["references"] = tuple(details.references)


def _add_quote(details: RowDetails, cells: dict[str, str]) -> None:
    # An evidence column contains either one of HPO's evidence codes or a quotation.
    texts = [unescape_formula(cells[column]) for column in ("quote", "evidence") if column in cells]
    quote = " ".join(text for text in texts if normalise_heading(text) not in EVIDENCE_CODES)
    if len(quote) > MAX_QUOTE_LENGTH:
        details.warnings.append(f"The quotation was cut to {MAX_QUOTE_LENGTH:,} characters.")
    details.values["quote"] = quote[:MAX_QUOTE_LENGTH]


def _parse_stated_presence(cells: dict[str, str]) -> bool | None:
    """Return the presence that the `present` and `negation` cells state, or None if neither states one."""
    stated_values = set()
    # A dash under “Present” may mean absent or unknown, so it is parsed, and rejected, instead of being ignored.
    if present_cell := cells.get("present"):
        stated_values.add(parse_presence_cell(present_cell, is_negation_column=False))
    negation_cell = cells.get("negation")
    if negation_cell and (not is_blank_cell(negation_cell) or negation_cell in CHECK_MARKS):
        stated_values.add(parse_presence_cell(negation_cell, is_negation_column=True))
    if len(stated_values) > 1:
        raise CellParseError(CONFLICTING_PRESENCE_MESSAGE)
    return stated_values.pop() if stated_values else None


def _extract_id_and_name(cells: dict[str, str]) -> tuple[str, str]:
    """Return the term id and the name in the two term columns of `cells`. Either column may contain both."""
    id_cell, term_cell = (cells.get(column, "") for column in TERM_COLUMNS)
    id_cell_id, id_cell_name = split_term_cell(id_cell)
    term_cell_id, term_cell_name = split_term_cell(term_cell)
    # Beside a name, a number with fewer or more digits than an id is a row number.
    if id_cell_name.isdecimal() and (not term_cell_name or len(id_cell_name) == TERM_ID_DIGIT_COUNT):
        id_cell_id = f"HP:{id_cell_name.zfill(TERM_ID_DIGIT_COUNT)}"
        id_cell_name = ""
    raw_id = id_cell_id or term_cell_id
    name = term_cell_name or id_cell_name
    if not raw_id and not name:
        raise CellParseError("The row names no term.")
    id_count = len(TERM_ID_PREFIX_PATTERN.findall(f"{id_cell} {term_cell}"))
    max_id_count = 2 if id_cell_id == term_cell_id else 1
    if id_count > max_id_count:
        raise CellParseError("The row names several terms. Give each a row of its own.")
    return raw_id, name
