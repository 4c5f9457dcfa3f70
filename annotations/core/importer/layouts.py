"""Detection of an imported file's layout: a table with a header, HPO rows without one, or a plain list."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from annotations.core.hpo_files import SUBMISSION_COLUMNS
from annotations.core.importer.plain_lists import parse_list_lines
from annotations.core.importer.rows import COLUMN_ALIASES, IGNORED_LINE_PATTERN, NOTE_COLUMN, TERM_HEADINGS, ImportRow
from annotations.core.importer.term_resolver import TermResolver
from common.errors import FileFormatError
from common.files.input_files import InputFile
from common.files.tables import (
    DELIMITERS,
    HEADER_SEARCH_ROW_COUNT,
    Grid,
    ParsedTable,
    find_table,
    is_workbook,
    normalise_heading,
    read_grid,
)
from ontology.core.hpoa import HPOA_COLUMNS
from ontology.core.identifiers import TERM_ID_PATTERN, parse_disease_id

# Columns of HPO's formats that the importer does not need, and so does not report as unread.
IGNORED_HEADINGS = {"", "diseasename", "onsetname", "aspect", "biocuration"}
MAX_REPORTED_HEADINGS = 20
HPO_HEADERS_BY_TERM_ID_INDEX = {3: list(HPOA_COLUMNS), 2: list(SUBMISSION_COLUMNS)}
VERBATIM_COLUMNS = {"quote", "evidence", "reference", NOTE_COLUMN}


def read_import_rows(source: InputFile, resolver: TermResolver) -> tuple[Iterator[ImportRow], list[str]]:
    """Return a lazy iterator over the rows of `source`, and notices about the whole file."""
    grid = _read_source_grid(source)
    if not any(cell.strip() for cells in grid.rows for cell in cells):
        raise FileFormatError(source.name, "the file is empty.")
    for cells in grid.rows[:HEADER_SEARCH_ROW_COUNT]:
        if _is_header(cells):
            return _read_table(grid, inserted_line_count=0)
        if header := _get_hpo_header(cells):
            return _read_table(replace(grid, rows=[header, *grid.rows]), inserted_line_count=1)
    lines = ["\t".join(cells) for cells in grid.rows] if is_workbook(source) else source.read_text().split("\n")
    return parse_list_lines(lines, resolver), []


def _read_source_grid(source: InputFile) -> Grid:
    """Return the cells of `source`. HPO's formats and plain lists need not be valid CSV."""
    if is_workbook(source):
        return read_grid(source)
    delimiters = "\t" if _is_hpo_format(source) else DELIMITERS
    try:
        return read_grid(source, delimiters=delimiters)
    except FileFormatError:
        # Those formats have no quoting, so a quotation mark in them is text.
        grid = read_grid(source, delimiters=delimiters, quoted=False)
        is_table = any(_is_header(cells) or _get_hpo_header(cells) for cells in grid.rows[:HEADER_SEARCH_ROW_COUNT])
        if is_table and grid.delimiter != "\t":
            raise
        return grid


def _is_header(cells: list[str]) -> bool:
    """Return whether `cells` are two or more headings, of which one names a term column."""
    has_term_heading = any(normalise_heading(cell) in TERM_HEADINGS for cell in cells)
    headings = [cell for cell in cells if cell.strip()]
    return has_term_heading and len(headings) > 1


def _get_hpo_header(cells: list[str]) -> list[str] | None:
    """Return the header of the HPO format of which `cells` are a data row, or None."""
    if cells and parse_disease_id(cells[0]):
        for term_id_index, header in HPO_HEADERS_BY_TERM_ID_INDEX.items():
            if len(cells) > term_id_index + 1 and TERM_ID_PATTERN.fullmatch(cells[term_id_index].strip()):
                return header
    return None


def _is_hpo_format(source: InputFile) -> bool:
    """Return whether `source` is in one of HPO's formats, which are tab-separated by definition."""
    lines = source.read_text().split("\n", HEADER_SEARCH_ROW_COUNT)[:HEADER_SEARCH_ROW_COUNT]
    return any(_get_hpo_header(line.split("\t")) for line in lines)


def _read_table(grid: Grid, inserted_line_count: int) -> tuple[Iterator[ImportRow], list[str]]:
    """Return the rows and notices of `grid`, whose first `inserted_line_count` lines are not in the file."""
    table = find_table(grid, COLUMN_ALIASES)
    return _iterate_table_rows(table, inserted_line_count), _describe_unread_columns(table)


def _iterate_table_rows(table: ParsedTable, inserted_line_count: int) -> Iterator[ImportRow]:
    for row in table.rows:
        if IGNORED_LINE_PATTERN.match(row.cells[0]):
            continue
        stripped_cells = [cell.strip() for cell in row.cells]
        has_extra_cells = any(stripped_cells[len(table.header) :])
        yield ImportRow(
            line_number=row.line - inserted_line_count,
            text=" · ".join(filter(None, stripped_cells)),
            cells={column: _normalise_cell(column, row[column]) for column in table.columns},
            error_message="The row has more cells than the header." if has_extra_cells else "",
        )


def _normalise_cell(column: str, cell: str) -> str:
    if column in VERBATIM_COLUMNS:
        return cell
    return " ".join(unicodedata.normalize("NFKC", cell).split())


def _describe_unread_columns(table: ParsedTable) -> list[str]:
    """Return one notice that names the unrecognised columns of `table`, or an empty list if there are none."""
    unread_headings = [
        f"“{heading[:40]}”"
        for index, heading in enumerate(table.header)
        if index not in table.columns.values() and normalise_heading(heading) not in IGNORED_HEADINGS
    ]
    if not unread_headings:
        return []
    return [f"These columns were not read: {', '.join(unread_headings[:MAX_REPORTED_HEADINGS])}."]
