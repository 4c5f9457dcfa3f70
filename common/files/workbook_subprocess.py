"""The child process of `workbooks.py`: a workbook on standard input, its first sheet as CSV on standard output.

Its arguments are the maximum output length and the maximum memory in bytes. It imports no module of the product.
"""

import csv
import io
import sys
from contextlib import suppress

from python_calamine import CalamineError, CalamineWorkbook

UNREADABLE_EXIT_STATUS = 3
TOO_LARGE_EXIT_STATUS = 4


def _format_cell(cell: object) -> str:
    # A workbook holds every number as a float, ids included.
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).replace("\0", "")


def _write_first_sheet(remaining_characters: int) -> int:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    sheet = workbook.get_sheet_by_index(0, load_merged_cells=False)
    last_row, last_column = sheet.end or (0, 0)
    if (last_row + 1) * (last_column + 1) > remaining_characters:
        return TOO_LARGE_EXIT_STATUS
    with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False) as output:
        writer = csv.writer(output)
        for row in sheet.to_python(skip_empty_area=False):
            remaining_characters -= writer.writerow(row if row.count("") == len(row) else map(_format_cell, row))
            if remaining_characters < 0:
                return TOO_LARGE_EXIT_STATUS
    return 0


def _convert_workbook(remaining_characters: int, max_memory_bytes: int) -> int:
    # Windows has no such limits, and macOS may reject them.
    with suppress(ImportError, ValueError):
        import resource  # noqa: PLC0415 - not available on Windows

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (max_memory_bytes, max_memory_bytes))
    try:
        return _write_first_sheet(remaining_characters)
    except CalamineError as error:
        sys.stderr.write(str(error))
        return TOO_LARGE_EXIT_STATUS if "limit exceeded" in str(error) else UNREADABLE_EXIT_STATUS
    except MemoryError:
        return TOO_LARGE_EXIT_STATUS


if __name__ == "__main__":
    sys.exit(_convert_workbook(*map(int, sys.argv[1:])))
