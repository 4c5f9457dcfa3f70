"""Reading the gradebook export of a learning management system (LMS), and finding its grade columns."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from common.errors import FileFormatError
from common.files.input_files import InputFile
from common.files.tables import Grid, ParsedTable, normalise_heading, read_grid
from courses.core.column_writer import write_text_column, write_workbook_column
from courses.core.roster import ParsedRoster, find_points_possible_row, parse_roster

CANVAS = "Canvas"
MOODLE = "Moodle"
BLACKBOARD = "Blackboard"
BRIGHTSPACE = "Brightspace"
UNKNOWN_SYSTEM = "a table"

# The headings of columns that accept a grade. They exclude totals, which in Canvas have no id.
GRADE_HEADING_PATTERNS = {
    BLACKBOARD: re.compile(r"(?!(?:Weighted )?Total \[)[^[]*\[.*\]\s*\|\d+$"),
    BRIGHTSPACE: re.compile(r".* Points Grade\b"),
    CANVAS: re.compile(r".*\(\d+\)$"),
    MOODLE: re.compile(r"(?!.*\btotal \().*\((?:Real|Percentage|Punkte|Prozentsatz|Brut|Pourcentage|Porcentaje)\)$"),
}
SYSTEM_BY_UNIQUE_HEADING = {"End-of-Line Indicator": BRIGHTSPACE, "Last downloaded from this course": MOODLE}
MAX_POINTS_PATTERN = re.compile(r"(?:Total Pts: (?:up to )?|MaxPoints:)\s*(\d[\d.,]*)")
PERCENTAGE_HEADING_PATTERN = re.compile(r"\((?:Percentage|Prozentsatz|Pourcentage|Porcentaje)\)$")
DECIMAL_NUMBER_PATTERN = re.compile(r"\s*\d+(?P<separator>[.,])\d{1,2}\s*%?")
MAX_COLUMNS = 2000
MAX_HEADING_LENGTH = 500


@dataclass(frozen=True)
class GradeColumn:
    index: int
    heading: str
    max_points: float | None  # None if the file does not state it.


@dataclass(frozen=True)
class LmsExport:
    source: InputFile
    grid: Grid
    roster: ParsedRoster
    system: str
    columns: list[GradeColumn]

    def get_cell(self, line: int, column: GradeColumn) -> str:
        """Return the text in `column` at the 1-based `line`, or "" if the row is shorter."""
        cells = self.grid.rows[line - 1]
        return cells[column.index] if column.index < len(cells) else ""

    def fill_column(self, column: GradeColumn, values_by_line: Mapping[int, float | str]) -> bytes:
        """Return the file's bytes with `values_by_line` written into `column`."""
        if not self.grid.delimiter:
            return write_workbook_column(self.source, column.index, values_by_line)
        decimal_separator = self._detect_decimal_separator()
        texts_by_line = {line: _format_grade(value, decimal_separator) for line, value in values_by_line.items()}
        return write_text_column(self.source, self.grid, column.index, texts_by_line)

    def _detect_decimal_separator(self) -> str:
        """Return the separator of the first decimal grade. If there is none, a semicolon delimiter implies a comma."""
        for row in self.roster.table.rows:
            grade_cells = (row.cells[column.index] for column in self.columns if column.index < len(row.cells))
            for cell in grade_cells:
                if match := DECIMAL_NUMBER_PATTERN.fullmatch(cell):
                    return match["separator"]
        return "," if self.grid.delimiter == ";" else "."


def read_lms_export(source: InputFile) -> LmsExport:
    """Parse `source`. Raise `FileFormatError` if it has no students or no grade column."""
    grid = read_grid(source)
    roster = parse_roster(grid)
    headings_by_index = _get_non_roster_headings(roster.table, source.name)
    system = _detect_system(roster, headings_by_index.values())
    points_row = find_points_possible_row(roster.table)
    columns = []
    for index, heading in headings_by_index.items():
        if system == UNKNOWN_SYSTEM or GRADE_HEADING_PATTERNS[system].match(heading):
            points_cell = points_row[index] if index < len(points_row) else ""
            columns.append(GradeColumn(index, heading, _parse_max_points(heading, points_cell)))
    if not columns:
        cause = "no column takes a grade. Create the assignment in your LMS first, then export the gradebook again."
        raise FileFormatError(source.name, cause, line=roster.table.header_line)
    return LmsExport(source, grid, roster, system, columns)


def _get_non_roster_headings(table: ParsedTable, file_name: str) -> dict[int, str]:
    """Return the non-empty headings of the columns that hold no roster field, by column index."""
    roster_indices = set(table.columns.values())
    headings = {
        index: heading.strip()
        for index, heading in enumerate(table.header)
        if heading.strip() and index not in roster_indices
    }
    if len(headings) > MAX_COLUMNS or any(len(heading) > MAX_HEADING_LENGTH for heading in headings.values()):
        cause = f"an export can have {MAX_COLUMNS:,} columns, with headings of up to {MAX_HEADING_LENGTH} characters."
        raise FileFormatError(file_name, cause, line=table.header_line)
    return headings


def _detect_system(roster: ParsedRoster, non_roster_headings: Collection[str]) -> str:
    if roster.is_canvas:
        return CANVAS
    normalised_headings = {normalise_heading(heading) for heading in roster.table.header}
    for unique_heading, system in SYSTEM_BY_UNIQUE_HEADING.items():
        if normalise_heading(unique_heading) in normalised_headings:
            return system
    for system in (BLACKBOARD, BRIGHTSPACE, MOODLE):
        if any(GRADE_HEADING_PATTERNS[system].match(heading) for heading in non_roster_headings):
            return system
    return UNKNOWN_SYSTEM


def _parse_max_points(heading: str, points_cell: str) -> float | None:
    """Return a column's maximum from its `heading`, or else from Canvas's `points_cell`. Return None for zero."""
    if PERCENTAGE_HEADING_PATTERN.search(heading):
        return 100.0
    match = MAX_POINTS_PATTERN.search(heading)
    number_text = match[1] if match else points_cell.strip()
    # A separator before exactly three digits groups thousands: no system writes points with three decimals.
    number_text = re.sub(r"[.,](?=\d{3}(?!\d))", "", number_text).replace(",", ".")
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", number_text):
        return None
    return float(number_text) or None


def _format_grade(value: float | str, decimal_separator: str) -> str:
    if isinstance(value, str):
        return value
    return f"{value:.2f}".replace(".", decimal_separator)
