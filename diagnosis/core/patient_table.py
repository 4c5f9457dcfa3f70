"""Reads patients from a long table (one row per finding) or a wide table (one row per patient)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from common.errors import FileFormatError
from common.files.tables import Grid, ParsedTable, TableRow, find_table, normalise_heading
from diagnosis.core.patient_fields import (
    FALSE_VALUES,
    FIELD_ALIASES,
    LOOSE_TERM_ID_PATTERN,
    MISSING_VALUES,
    PRESENT_VALUES,
    TRUE_VALUES,
    RawFinding,
    parse_diagnoses,
    parse_presence,
    partition_findings,
    split_findings,
)
from diagnosis.core.patients import PatientRecord
from ontology.core.identifiers import TERM_ID_PATTERN, parse_disease_id

NUMBERED_TERM_HEADING_PATTERN = re.compile(r"(?:hpo|term|phenotype)(?:id|term)?\d{1,3}")
PRESENT_HEADINGS = ("observed", "present")
ABSENT_HEADINGS = (*FIELD_ALIASES["excluded"], "excluded")


class _PresenceColumn(NamedTuple):
    """The column of a long table that states whether the row's term is present."""

    column_index: int
    is_true_present: bool


class _FindingColumns(NamedTuple):
    term_list_indices: set[int]  # Columns whose cells list terms.
    term_id_by_index: dict[int, str]  # Columns that have a term id as heading, and presence values as cells.
    presence_column: _PresenceColumn | None


@dataclass
class _PatientAccumulator:
    """The values from one patient's rows so far."""

    findings: dict[RawFinding, None] = field(default_factory=dict)  # An ordered set.
    diagnoses: dict[str, str] = field(default_factory=dict)
    sex: str = ""


def read_patient_table(grid: Grid) -> Iterator[PatientRecord]:
    table = find_table(grid, FIELD_ALIASES, required_columns=["patient"])
    columns = _detect_finding_columns(table)
    id_prefix = _detect_disease_id_prefix(table)
    patients: dict[tuple[str, str], _PatientAccumulator] = {}
    last_group_by_patient: dict[str, str] = {}
    for row in table.rows:
        findings = list(_iter_row_findings(table, row, columns))
        patient_id = row["patient"]
        if not any(map(str.isalnum, patient_id)):
            if findings:
                raise FileFormatError(table.name, "this row has findings but no patient id.", line=row.line)
            continue
        # Two publications may each have a "Patient 1", and a long table may name the publication on one row only.
        if row["group"] and (patient_id, "") in patients:
            patients[patient_id, row["group"]] = patients.pop((patient_id, ""))
        group = row["group"] or last_group_by_patient.get(patient_id, "")
        last_group_by_patient[patient_id] = group
        patient = patients.setdefault((patient_id, group), _PatientAccumulator())
        patient.findings |= dict.fromkeys(findings)
        patient.diagnoses |= _parse_row_diagnoses(table, row, id_prefix)
        patient.sex = patient.sex or row["sex"]
    for (patient_id, group), patient in patients.items():
        observed_ids, excluded_ids = partition_findings(patient.findings)
        yield PatientRecord(patient_id, observed_ids, excluded_ids, patient.sex, patient.diagnoses, group)


def _detect_finding_columns(table: ParsedTable) -> _FindingColumns:
    headings = [normalise_heading(cell) for cell in table.header]
    term_id_by_index = {
        index: match[0] for index, cell in enumerate(table.header) if (match := TERM_ID_PATTERN.search(cell))
    }
    term_list_indices = {
        index for index, heading in enumerate(headings) if NUMBERED_TERM_HEADING_PATTERN.fullmatch(heading)
    }
    for alias in map(normalise_heading, ("observed", *FIELD_ALIASES["observed"])):
        if alias in headings and not _has_presence_values(table, headings.index(alias)):
            term_list_indices.add(headings.index(alias))
            break
    if not (term_id_by_index or term_list_indices):
        cause = "no column is headed “observed”, “HPO id” or “HPO terms”, or with an HPO id."
        raise FileFormatError(table.name, cause, line=table.header_line)
    return _FindingColumns(term_list_indices, term_id_by_index, _find_presence_column(table, headings))


def _find_presence_column(table: ParsedTable, headings: list[str]) -> _PresenceColumn | None:
    for alias in map(normalise_heading, (*PRESENT_HEADINGS, *ABSENT_HEADINGS)):
        if alias in headings and _has_presence_values(table, headings.index(alias)):
            return _PresenceColumn(headings.index(alias), is_true_present=alias in PRESENT_HEADINGS)
    if "status" in table.columns:
        return _PresenceColumn(table.columns["status"], is_true_present=True)
    return None


def _has_presence_values(table: ParsedTable, column_index: int) -> bool:
    """Return whether the column has presence values and no term ids. A heading such as "observed" allows either."""
    values = {_get_cell(row, column_index).casefold() for row in table.rows} - MISSING_VALUES
    has_term_ids = any(map(LOOSE_TERM_ID_PATTERN.search, values))
    return not has_term_ids and not values.isdisjoint(TRUE_VALUES | FALSE_VALUES | PRESENT_VALUES)


def _detect_disease_id_prefix(table: ParsedTable) -> str:
    """Return "OMIM:" or "ORPHA:" if the heading of the disease id column names that catalogue, or else ""."""
    if "disease id" not in table.columns:
        return ""
    heading = normalise_heading(table.header[table.columns["disease id"]])
    return next((f"{catalogue}:" for catalogue in ("OMIM", "ORPHA") if heading.startswith(catalogue.lower())), "")


def _parse_row_diagnoses(table: ParsedTable, row: TableRow, id_prefix: str) -> dict[str, str]:
    ids_text = row["disease id"]
    diagnoses = parse_diagnoses(ids_text, row["disease name"], id_prefix=id_prefix)
    if id_prefix and ids_text.casefold() not in MISSING_VALUES and not all(map(parse_disease_id, diagnoses)):
        cause = f"“{ids_text[:40]}” is not an {id_prefix.removesuffix(':')} number."
        raise FileFormatError(table.name, cause, line=row.line)
    return diagnoses


def _iter_row_findings(table: ParsedTable, row: TableRow, columns: _FindingColumns) -> Iterator[RawFinding]:
    presence_column = columns.presence_column
    is_row_present = _parse_row_presence(table, row, presence_column) if presence_column else True
    for column_index, cell in enumerate(row.cells):
        if column_index in columns.term_list_indices and is_row_present is not None:
            yield from split_findings(cell, is_row_present)
        elif column_index in columns.term_id_by_index:
            is_present = _parse_presence_cell(table, row, column_index, is_true_present=True)
            if is_present is not None:
                yield columns.term_id_by_index[column_index], is_present
    if not presence_column or presence_column.column_index != table.columns.get("excluded"):
        yield from split_findings(row["excluded"], is_present=False)


def _parse_row_presence(table: ParsedTable, row: TableRow, column: _PresenceColumn) -> bool | None:
    """An empty cell means "not stated" under one of `PRESENT_HEADINGS`, and "present" under any other heading."""
    if _get_cell(row, column.column_index):
        return _parse_presence_cell(table, row, column.column_index, is_true_present=column.is_true_present)
    return None if normalise_heading(table.header[column.column_index]) in PRESENT_HEADINGS else True


def _parse_presence_cell(table: ParsedTable, row: TableRow, column_index: int, *, is_true_present: bool) -> bool | None:
    cell = _get_cell(row, column_index)
    try:
        return parse_presence(cell, is_true_present)
    except ValueError:
        cause = (
            f"“{cell[:40]}” under “{table.header[column_index][:60]}” says neither present nor "
            "absent. Write yes or no, or leave the cell empty."
        )
        raise FileFormatError(table.name, cause, line=row.line) from None


def _get_cell(row: TableRow, column_index: int) -> str:
    return row.cells[column_index].strip() if column_index < len(row.cells) else ""
