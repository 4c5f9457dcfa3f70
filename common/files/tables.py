"""Tables as people save them: CSV in any dialect, or a workbook."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from common.errors import FileFormatError
from common.files.dialects import detect_dialect
from common.files.input_files import InputFile
from common.files.workbooks import convert_workbook_to_csv, is_workbook

MAX_ROWS = 1_000_000
MAX_COLUMNS = 16_384  # As in Excel.
MAX_CELLS = 20_000_000
HEADER_SEARCH_ROW_COUNT = 30
DELIMITERS = ",;\t"
CONTROL_CHARACTERS = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]")
FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")

type Cell = str | int | float | None


@dataclass(frozen=True)
class Grid:
    """Every row as it was written. `delimiter` and `encoding` are empty for a workbook."""

    name: str
    rows: list[list[str]]
    delimiter: str = ""
    encoding: str = ""


@dataclass(frozen=True)
class TableRow:
    line: int
    cells: list[str]
    columns: Mapping[str, int]

    def __getitem__(self, key: str) -> str:
        """Return the stripped cell of the column `key`, or an empty string if there is no such cell."""
        column_index = self.columns.get(key)
        return "" if column_index is None or column_index >= len(self.cells) else self.cells[column_index].strip()


@dataclass(frozen=True)
class ParsedTable:
    name: str
    header_line: int
    header: list[str]
    columns: Mapping[str, int]
    rows: list[TableRow]


def read_grid(source: InputFile, *, delimiters: str = DELIMITERS, quoted: bool = True) -> Grid:
    """Return the rows of `source`: a workbook, or text separated by one of the characters of `delimiters`.

    With `quoted=False`, quotation marks in text are ordinary characters. Otherwise, invalid quoting raises
    `FileFormatError`.
    """
    if is_workbook(source):
        return Grid(source.name, _parse_rows(convert_workbook_to_csv(source), "utf-8", ",", quoted=True))
    text, encoding = source.decode_text()
    delimiter = detect_dialect(text, delimiters).delimiter
    del text
    rows = _parse_rows(source, encoding, delimiter, quoted=quoted)
    _check_merged_rows(source.name, rows, delimiter)
    return Grid(source.name, rows, delimiter, encoding)


def _parse_rows(source: InputFile, encoding: str, delimiter: str, *, quoted: bool) -> list[list[str]]:
    if source.data.count(delimiter.encode()) + min(source.data.count(b"\n"), MAX_ROWS) > MAX_CELLS:
        raise FileFormatError(source.name, f"the table has more than {MAX_CELLS:,} cells.")
    lines = io.TextIOWrapper(io.BytesIO(source.data), encoding, newline="")
    reader = csv.reader(lines, delimiter=delimiter, quotechar='"' if quoted else None, strict=True)
    rows: list[list[str]] = []
    try:
        rows.extend(islice(reader, MAX_ROWS + 1))
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"a cell is longer than {csv.field_size_limit():,} characters, or a quotation mark is not closed."
        else:
            cause = "a quotation mark is not closed, or is not doubled inside a quoted cell."
        raise FileFormatError(source.name, cause, line=len(rows) + 1) from error
    if len(rows) > MAX_ROWS:
        raise FileFormatError(source.name, f"the table has more than {MAX_ROWS:,} rows.")
    if max(map(len, rows), default=0) > MAX_COLUMNS:
        raise FileFormatError(source.name, f"the table has more than {MAX_COLUMNS:,} columns.")
    return rows


def _check_merged_rows(name: str, rows: list[list[str]], delimiter: str) -> None:
    """Raise `FileFormatError` if two stray quotation marks have merged several rows into one, which is valid CSV."""
    column_count = 0
    for line, row in enumerate(rows, 1):
        column_count = max(column_count, len(row))
        text = "".join(row)
        is_multiline = "\n" in text or "\r" in text
        if is_multiline and column_count > 1 and _is_merged_row(row, delimiter, column_count):
            cause = "a quotation mark is not closed, so the next rows are read as part of this one."
            raise FileFormatError(name, cause, line=line)


def _is_merged_row(row: list[str], delimiter: str, column_count: int) -> bool:
    """Return whether each line of a multiline cell in `row` would have `column_count` cells without the quoting."""
    for index, cell in enumerate(row):
        cell_counts = [line.count(delimiter) + 1 for line in cell.splitlines() if line.strip()]
        if len(cell_counts) > 1:
            cell_counts[0] += index
            cell_counts[-1] += len(row) - index - 1
            # The first line has more if the cell was quoted because it contains the delimiter.
            if cell_counts[0] >= column_count and set(cell_counts[1:]) == {column_count}:
                return True
    return False


def normalise_heading(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading).casefold()


def find_table(
    grid: Grid, headings: Mapping[str, Collection[str]], *, required_columns: Sequence[str] = ()
) -> ParsedTable:
    """Return the rows of `grid` under its header, which is the early row that matches the most `headings`.

    `headings` maps each column's key to its other spellings, best first. Case, spaces and punctuation
    do not count. Empty rows and repeats of the header are dropped.
    """
    spellings = {key: [normalise_heading(name) for name in (key, *names)] for key, names in headings.items()}

    if not any(map(any, grid.rows)):
        raise FileFormatError(grid.name, "the file is empty.")
    candidates = [_match_columns(row, spellings) for row in grid.rows[:HEADER_SEARCH_ROW_COUNT]]
    columns = max(candidates, key=len)
    header_index = candidates.index(columns)
    missing_keys = [key for key in required_columns if key not in columns]
    if not columns:
        missing_keys += headings
    if missing_keys:
        names = ", ".join(f"“{name}”" for name in (missing_keys[0], *headings[missing_keys[0]]))
        cause = f"no column is headed with any of {names}."
        raise FileFormatError(grid.name, cause, line=header_index + 1 if columns else None)
    header = grid.rows[header_index]
    rows = [
        TableRow(line, cells, columns)
        for line, cells in enumerate(grid.rows[header_index + 1 :], header_index + 2)
        if cells != header and any(cell.strip() for cell in cells)
    ]
    return ParsedTable(grid.name, header_index + 1, header, columns, rows)


def _match_columns(row: list[str], spellings: Mapping[str, list[str]]) -> dict[str, int]:
    """Return the index in `row` of each key of `spellings`, by the first of its spellings that `row` has."""
    row_headings = [normalise_heading(cell) for cell in row]
    columns = {}
    for key, key_spellings in spellings.items():
        spelling = next((spelling for spelling in key_spellings if spelling in row_headings), None)
        if spelling is not None:
            columns[key] = row_headings.index(spelling)
    return columns


def escape_formula(cell: Cell) -> Cell:
    """Return `cell`, prefixed if a spreadsheet would otherwise evaluate it as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_PREFIXES) else cell


def write_csv(rows: Iterable[Sequence[Cell]], *, delimiter: str = ",") -> bytes:
    """Return `rows` as CSV in UTF-8 with a byte-order mark, without which Excel misreads accents."""
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows([escape_formula(cell) for cell in row] for row in rows)
    return buffer.getvalue().encode("utf-8-sig")


def write_workbook(rows: Iterable[Sequence[Cell]], *, title: str = "Phenotate") -> bytes:
    from xlsxwriter import Workbook  # noqa: PLC0415 - slow import

    buffer = io.BytesIO()
    # In memory, since a temporary file could leave grades or patients' data behind.
    with Workbook(buffer, {"in_memory": True, "nan_inf_to_errors": True}) as workbook:
        sheet = workbook.add_worksheet(title)
        for row_index, row in enumerate(rows):
            for column_index, value in enumerate(row):
                if isinstance(value, str) and value:
                    sheet.write_string(row_index, column_index, CONTROL_CHARACTERS.sub(" ", value))
                elif value != "":
                    sheet.write(row_index, column_index, value)
    return buffer.getvalue()
