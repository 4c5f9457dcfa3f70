"""Parsing students and their sections from an LMS export or any other table."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from common.errors import FileFormatError
from common.files.input_files import MEGABYTE
from common.files.tables import Grid, ParsedTable, TableRow, find_table, normalise_heading
from courses.core.people import IDENTIFIER_FIELDS, MAX_FIELD_LENGTHS, Person

MAX_ROSTER_FILE_BYTES = 4 * MEGABYTE
MAX_ROSTER_ROWS = 10_000
MAX_DISTINCT_SECTION_CELLS = 1000
MAX_SECTION_CELL_LENGTH = 500
MAX_SECTION_NAME_LENGTH = 255
MAX_SECTIONS_PER_STUDENT = 20

# Moodle translates its headings, so the German, French and Spanish ones are included.
HEADING_ALIASES = {
    "name": ["Student", "Student name", "Full name", "Display name"],
    "first name": ["Given name", "Given names", "Forename", "First", "Vorname", "Prénom", "Nombre"],
    "last name": ["Surname", "Family name", "Last", "Nachname", "Nom de famille", "Nom", "Apellido(s)"],
    "email": ["Email address", "Mail", "Student email", "E-Mail-Adresse", "Adresse de courriel", "Dirección de correo"],
    "student_number": [
        "SIS User ID",
        "Student ID",
        "ID number",
        "OrgDefinedId",
        "Student no",
        "Matriculation number",
        "SIS ID",
        "ID-Nummer",
        "Matrikelnummer",
        "Numéro d’identification",
        "Número de ID",
    ],
    "username": ["SIS Login ID", "Login ID", "Login", "NetID", "User ID", "Anmeldename"],
    "lms_id": ["ID"],
    "sections": ["Section", "Section name", "Groups", "Group", "Tutorial", "Gruppen", "Groupes", "Grupos"],
    "role": ["Roles"],
}
SECTION_SEPARATOR_PATTERN = r",? and |[,;] ?"
STAFF_ROLE_PATTERN = re.compile(
    r"teach|instructor|assistant|^ta\b|grader|designer|observer|manager|lecturer", re.IGNORECASE
)
SCIENTIFIC_NOTATION_PATTERN = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
NULL_VALUES = {"-", "–", "—", "n/a", "#n/a", "none", "null"}
# Canvas adds rows with these names to every export.
IGNORED_NAMES = {"points possible", "student, test", "test student"}


@dataclass(frozen=True)
class RosterRow:
    line: int
    person: Person
    sections: tuple[str, ...]


@dataclass(frozen=True)
class ParsedRoster:
    table: ParsedTable
    rows: list[RosterRow]
    skipped_rows: list[tuple[int, str]]  # A line number, and the reason why the row is not a student.
    is_canvas: bool


def parse_roster(grid: Grid) -> ParsedRoster:
    """Return the students in `grid`, and the rows that were skipped. Raise `FileFormatError` if there are none."""
    table = _find_roster_table(grid)
    is_canvas = "sisloginid" in map(normalise_heading, table.header) or bool(find_points_possible_row(table))
    sections_by_cell = _parse_section_column(table)
    roster_rows = []
    skipped_rows = []
    for row in table.rows:
        person = _parse_person(row, grid.name, is_canvas=is_canvas)
        if person.name.casefold() in IGNORED_NAMES:
            continue
        if STAFF_ROLE_PATTERN.search(row["role"]):
            skipped_rows.append((row.line, f"{person.name} is listed as {row['role'][:40]}."))
        elif person.has_identifier:
            roster_rows.append(RosterRow(row.line, person, sections_by_cell[row["sections"]]))
        elif person.name:
            skipped_rows.append((row.line, f"{person.name} has no address, number or username."))
    if not roster_rows:
        raise FileFormatError(grid.name, "the table lists no students.")
    return ParsedRoster(table, roster_rows, skipped_rows, is_canvas)


def find_points_possible_row(table: ParsedTable) -> list[str]:
    """Return the cells of the row in which Canvas gives each column's maximum, or [] if `table` has none."""
    for row in table.rows[:3]:
        if "pointspossible" in map(normalise_heading, row.cells):
            return row.cells
    return []


def _find_roster_table(grid: Grid) -> ParsedTable:
    """Return the table in `grid`, after checking its size and that it has an identifier column."""
    size_error = FileFormatError(grid.name, f"the table lists more than {MAX_ROSTER_ROWS:,} people.")
    # An approximate check comes first, because `find_table` is slow on a very large grid.
    non_empty_row_count = sum(1 for cells in grid.rows if any(cells))
    if non_empty_row_count > 2 * MAX_ROSTER_ROWS:
        raise size_error
    table = find_table(grid, HEADING_ALIASES)
    if len(table.rows) > MAX_ROSTER_ROWS:
        raise size_error
    if not any(field_name in table.columns for field_name in IDENTIFIER_FIELDS):
        cause = "no column identifies the students. Head one “Email”, “Student number” or “Username”."
        raise FileFormatError(grid.name, cause, line=table.header_line)
    return table


def _parse_person(row: TableRow, file_name: str, *, is_canvas: bool) -> Person:
    values = {field_name: _parse_identifier(row[field_name]) for field_name in IDENTIFIER_FIELDS}
    if SCIENTIFIC_NOTATION_PATTERN.fullmatch(values["student_number"]):
        cause = f"a spreadsheet has rounded the student number to {values['student_number']}. Export the file again."
        raise FileFormatError(file_name, cause, line=row.line)
    if not is_canvas and "student_number" not in row.columns:
        # Outside Canvas, an “ID” column with no other number column holds the student number.
        values["student_number"] = values["lms_id"]
        values["lms_id"] = ""
    values["name"] = _parse_name(row)
    for field_name, value in values.items():
        max_length = MAX_FIELD_LENGTHS[field_name]
        if len(value) > max_length:
            cause = f"the {field_name.replace('_', ' ')} is longer than {max_length} characters."
            raise FileFormatError(file_name, cause, line=row.line)
    return Person(**values)


def _parse_identifier(cell: str) -> str:
    """Return `cell` without the prefixes and suffixes that exporting programs add."""
    if cell.casefold() in NULL_VALUES:
        return ""
    # Brightspace prefixes ids with #. Phenotate's exports prefix text that resembles a formula with an apostrophe.
    identifier = cell.removeprefix("#").removeprefix("'").strip()
    # A data frame writes 1043 as 1043.0 if its column has a missing value.
    return re.sub(r"^(\d+)[.,]0$", r"\1", identifier)


def _parse_name(row: TableRow) -> str:
    """Return the name in `row`, as "Last, First" if the parts have separate columns."""
    name_parts = [row["last name"] or row["name"], row["first name"]]
    name = ", ".join(part for part in name_parts if part)
    name = " ".join(name.split())
    # The apostrophe is the formula escape of Phenotate's exports.
    return re.sub(r"^'(?=[=+@-])", "", name)


def _parse_section_column(table: ParsedTable) -> dict[str, tuple[str, ...]]:
    """Return the section names in each distinct cell of the section column."""
    first_line_by_cell = {row["sections"]: row.line for row in reversed(table.rows)}
    if len(first_line_by_cell) > MAX_DISTINCT_SECTION_CELLS:
        cause = f"the section column has more than {MAX_DISTINCT_SECTION_CELLS:,} different values."
        raise FileFormatError(table.name, cause)
    text_by_cell = {cell: " ".join(cell.split()) for cell in first_line_by_cell}
    distinct_texts = {text for text in text_by_cell.values() if text}
    candidate_names = sorted(distinct_texts, key=lambda name: (len(name), name))

    sections_by_cell = {}
    for cell, text in text_by_cell.items():
        names = _split_section_names(text, candidate_names) if len(text) <= MAX_SECTION_CELL_LENGTH else (text,)
        if len(names) > MAX_SECTIONS_PER_STUDENT or any(len(name) > MAX_SECTION_NAME_LENGTH for name in names):
            cause = (
                f"a student can be in {MAX_SECTIONS_PER_STUDENT} sections, with names of up to "
                f"{MAX_SECTION_NAME_LENGTH} characters each and {MAX_SECTION_CELL_LENGTH} in all."
            )
            raise FileFormatError(table.name, cause, line=first_line_by_cell[cell])
        sections_by_cell[cell] = tuple(dict.fromkeys(names))
    return sections_by_cell


def _split_section_names(text: str, candidate_names: Collection[str]) -> tuple[str, ...]:
    """Split `text` into section names, at semicolons and next to any of `candidate_names`.

    Canvas writes several sections as “A, B, and C”, but a section name can itself contain “and” or a comma.
    `candidate_names` are therefore the texts that fill a whole cell in some row.
    """
    for name in candidate_names:
        if text.startswith(name):
            suffix = text.removeprefix(name)
            if separator := re.match(SECTION_SEPARATOR_PATTERN, suffix):
                return (name, *_split_section_names(suffix[separator.end() :], candidate_names))
        if text.endswith(name):
            prefix = text.removesuffix(name)
            if separator := re.search(f"(?:{SECTION_SEPARATOR_PATTERN})$", prefix):
                return (*_split_section_names(prefix[: separator.start()], candidate_names), name)
    return tuple(name.strip() for name in text.split(";") if name.strip())
