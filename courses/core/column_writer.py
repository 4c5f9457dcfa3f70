"""Writing one column of an uploaded table, and leaving the rest of the file unchanged."""

import codecs
import io
import math
import re
import zipfile
from collections.abc import Mapping

from common.errors import FileFormatError
from common.files.input_files import MEGABYTE, InputFile
from common.files.tables import Grid

MAX_WORKBOOK_BYTES = 8 * MEGABYTE
MAX_MERGED_CELLS = 50_000
CELL_RANGE_PATTERN = re.compile(rb"""<(?:\w{1,20}:)?(?:mergeCell|hyperlink)\s[^<>]*?\bref\s*=\s*["']([^"'<>]*)""")
ENCODING_BY_BOM = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def write_text_column(source: InputFile, grid: Grid, column_index: int, texts_by_line: Mapping[int, str]) -> bytes:
    """Return the delimited text file `source` with `texts_by_line` in one column, and every other byte unchanged.

    `grid` supplies the delimiter and the encoding that `source` was read with.
    """
    bom = next((bom for bom in ENCODING_BY_BOM if source.data.startswith(bom)), b"")
    encoding = ENCODING_BY_BOM.get(bom, grid.encoding)
    text, _ = source.decode_text()
    # A double-byte code page has two byte sequences for some characters, so decoding is not always reversible.
    if bom + text.encode(encoding) != source.data:
        raise FileFormatError(source.name, "some of its characters are damaged. Export it again.")
    return bom + _replace_cells(text, grid.delimiter, column_index, texts_by_line).encode(encoding)


def _replace_cells(text: str, delimiter: str, column_index: int, texts_by_line: Mapping[int, str]) -> str:
    """Return `text` with one column's cells replaced. The csv module would change the quoting and the line endings."""
    cell_pattern = re.compile(rf'((?:"[^"]*")*[^{delimiter}\r\n]*)({delimiter}|\r\n|\r|\n|\Z)')
    output_rows: list[str] = []
    cells: list[str] = []
    for match in cell_pattern.finditer(text):
        cell, terminator = match.groups()
        cells.append(cell)
        if terminator == delimiter:
            continue
        line = len(output_rows) + 1
        if line in texts_by_line:
            _set_cell(cells, column_index, texts_by_line[line], delimiter)
        output_rows.append(delimiter.join(cells) + terminator)
        cells = []
    return "".join(output_rows)


def _set_cell(cells: list[str], column_index: int, text: str, delimiter: str) -> None:
    """Set `cells[column_index]`, padding a short row. `text` is quoted if it needs to be or if every cell is."""
    needs_quotes = delimiter in text or all(cell.startswith('"') for cell in cells)
    cells.extend([""] * (column_index + 1 - len(cells)))
    cells[column_index] = f'"{text}"' if needs_quotes else text


def write_workbook_column(source: InputFile, column_index: int, values_by_line: Mapping[int, float | str]) -> bytes:
    """Return the .xlsx file `source` with `values_by_line` in one column of its first sheet."""
    from openpyxl import load_workbook  # noqa: PLC0415 - slow import

    if b"xl/workbook.xml" not in source.data:
        cause = "only CSV, text and .xlsx files can be filled in. Export it as one of those."
        raise FileFormatError(source.name, cause)
    output = io.BytesIO()
    try:
        _check_workbook_size(source)
        workbook = load_workbook(io.BytesIO(source.data))
        for line, value in values_by_line.items():
            workbook.worksheets[0].cell(line, column_index + 1, value)
        workbook.save(output)
    except FileFormatError:
        raise
    except Exception as error:  # openpyxl has no exception class for a damaged part or for a merged cell.
        cause = "this workbook is damaged, or has merged cells in that column. Save it as CSV."
        raise FileFormatError(source.name, cause) from error
    return output.getvalue()


def _check_workbook_size(source: InputFile) -> None:
    """Raise `FileFormatError` if loading `source` would take too much memory.

    openpyxl creates an object for every cell on every sheet, including empty cells in merged or linked ranges.
    """
    from openpyxl.worksheet.cell_range import CellRange  # noqa: PLC0415 - slow import

    cell_count = 0
    with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            cause = f"a workbook to fill can unpack to {MAX_WORKBOOK_BYTES // MEGABYTE} MB at most. Save it as CSV."
            raise FileFormatError(source.name, cause)
        for member_name in archive.namelist():
            for range_reference in CELL_RANGE_PATTERN.findall(archive.read(member_name)):
                cell_range = CellRange(range_reference.decode())
                cell_count += math.prod(cell_range.size.values())
    if cell_count > MAX_MERGED_CELLS:
        raise FileFormatError(source.name, f"it merges or links more than {MAX_MERGED_CELLS:,} cells. Save it as CSV.")
