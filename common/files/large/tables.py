"""One table of an extract as a SQL relation of text columns. Only its head passes through Python."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from uuid import uuid4

from common.errors import FileFormatError
from common.files.decoding import detect_encoding, translate_decode_errors
from common.files.decompression import CORRUPT_FILE_MESSAGE, open_decompressed
from common.files.dialects import detect_dialect
from common.files.input_files import HEAD_BYTES, MEGABYTE, InputFile
from common.files.large.database import DuckDBConnection, build_file_list_sql, build_parquet_sql, quote_sql_literal
from common.files.tables import HEADER_SEARCH_ROW_COUNT, Grid, ParsedTable, find_table
from common.files.workbooks import convert_workbook_to_csv, is_workbook

MAX_ROW_BYTES = 4 * MEGABYTE
ROW_TOO_LONG_MESSAGE = f"a row is longer than the limit of {MAX_ROW_BYTES // MEGABYTE} MB."
# Quoted values need one thread. DuckDB rejects mixed line ends and lines of spaces.
SERIAL_READ_MARKERS = (b'"', b"\r", b"\n ")
BLANK_LINE_PATTERN = re.compile(r"\n +(?=\n|\Z)")
DELIMITERS = ",\t;|"
# Parquet unpacks to about this many times its size.
PARQUET_EXPANSION_RATIO = 5
# Starts the message of an error that `build_error_sql` raises inside a query.
QUERY_ERROR_PREFIX = "Rejected: "

type HeadingAliases = Mapping[str, Collection[str]]


@dataclass(frozen=True)
class SourceTable:
    """`relation` has one trimmed column for each heading asked for, which is NULL where the file has nothing."""

    name: str
    relation: str
    size_bytes: int
    missing_columns: frozenset[str] = frozenset()  # Headings that the file lacks.


def strip_decimal_suffix_sql(column: str) -> str:
    """Return SQL for `column` without a final ".0", which a data frame adds to the ids of a column with gaps."""
    return f"CASE WHEN ends_with({column}, '.0') THEN {column}[:-3] ELSE {column} END"


def build_error_sql(cause: str) -> str:
    """Return SQL that fails the query. `translate_duckdb_errors` reports the value of the expression `cause`."""
    return f"error({quote_sql_literal(QUERY_ERROR_PREFIX)} || {cause})"


@contextmanager
def translate_duckdb_errors(name: str) -> Iterator[None]:
    """Raise DuckDB's errors as `FileFormatError` for the file `name`. Their messages, which quote rows, are dropped."""
    import duckdb  # noqa: PLC0415 - slow import

    try:
        yield
    except (duckdb.InvalidInputException, duckdb.OperationalError, duckdb.ConversionException) as error:
        text = str(error)
        line = re.search(r"CSV Error on Line: (\d+)", text)
        raise FileFormatError(name, _describe_duckdb_error(text), line=int(line[1]) if line else None) from None


def _describe_duckdb_error(text: str) -> str:
    if QUERY_ERROR_PREFIX in text.partition("\n")[0]:
        return text.partition("\n")[0].partition(QUERY_ERROR_PREFIX)[2]
    if cells := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", text):
        actual_count = "more" if int(cells[2]) > int(cells[1]) else cells[2]
        hint = " Check its quotation marks." if actual_count == "more" else ""
        return f"the header has {cells[1]} columns, but this row has {actual_count}.{hint}"
    causes = {
        "unterminated quote": "a quotation mark is not closed, or is not doubled inside a quoted value.",
        "Invalid unicode": "the text is not UTF-8. Save the file as UTF-8.",
        "Maximum line size": ROW_TOO_LONG_MESSAGE,
        "state machine reached an invalid state": "its line ends or quotation marks are inconsistent.",
        "Out of Memory": "reading it takes more memory than is allowed. Split it, or shorten its longest values.",
        "No space left": "the server’s disk is full.",
    }
    return next((cause for fragment, cause in causes.items() if fragment in text), CORRUPT_FILE_MESSAGE)


def open_table(
    database: DuckDBConnection,
    path: Path,
    headings: HeadingAliases,
    *,
    required_columns: Sequence[str],
    scratch_directory: Path,
    is_quoted: bool = True,
) -> SourceTable:
    """Return the table at `path`, with a column for each key of `headings`.

    `is_quoted=False` is for OHDSI's vocabulary files, which are tab-separated and treat quotation marks as text.
    """
    name = path.name
    if path.suffix.lower() == ".parquet":
        with translate_duckdb_errors(name):
            names = database.sql(f"FROM {build_parquet_sql(path)}").columns
        table = find_table(Grid(name, [names]), headings, required_columns=required_columns)
        source = f"{build_parquet_sql(path)} AS source({', '.join(f'c{index}' for index in range(len(names)))})"
        size_bytes = PARQUET_EXPANSION_RATIO * path.stat().st_size
    else:
        source, table, size_bytes = _open_text_table(path, headings, required_columns, scratch_directory, is_quoted)
    cells = {key: f"c{table.columns[key]}::VARCHAR" if key in table.columns else "NULL::VARCHAR" for key in headings}
    columns = ", ".join(f'{_build_normalised_cell_sql(cell)} AS "{key}"' for key, cell in cells.items())
    heading = quote_sql_literal(table.header[table.columns[required_columns[0]]])
    relation = f"(SELECT {columns} FROM {source} WHERE {cells[required_columns[0]]} IS DISTINCT FROM {heading})"
    return SourceTable(name, relation, size_bytes, frozenset(headings) - set(table.columns))


def _build_normalised_cell_sql(cell: str) -> str:
    """Return SQL for `cell` trimmed, in Unicode NFC, and without null characters, which PostgreSQL cannot store.

    Testing whether a cell needs that is much faster than normalising every cell.
    """
    needs_normalising_sql = (
        f"{cell} LIKE ' %' OR {cell} LIKE '% ' OR contains({cell}, chr(0)) OR strlen({cell}) > length({cell})"
    )
    normalised_sql = f"trim(nfc_normalize(replace(replace({cell}, chr(0), ''), chr(160), ' ')))"
    error_sql = build_error_sql(quote_sql_literal(ROW_TOO_LONG_MESSAGE))
    return f"""CASE WHEN strlen({cell}) > {MAX_ROW_BYTES} THEN {error_sql}
        WHEN {needs_normalising_sql} THEN nullif({normalised_sql}, '') WHEN {cell} != '' THEN {cell} END"""


def _open_text_table(
    path: Path, headings: HeadingAliases, required: Sequence[str], scratch_directory: Path, is_quoted: bool
) -> tuple[str, ParsedTable, int]:
    """Return the SQL that reads the text table or workbook at `path`, its header, and its size as UTF-8."""
    utf8_path = _ensure_utf8_file(path, scratch_directory)
    is_copy = utf8_path != path
    with translate_decode_errors(path.name), utf8_path.open(encoding="utf-8") as stream:
        head = stream.read(HEAD_BYTES)
    delimiter = detect_dialect(head, DELIMITERS).delimiter
    first_rows = list(islice(csv.reader(io.StringIO(head), delimiter=delimiter), HEADER_SEARCH_ROW_COUNT))
    table = find_table(Grid(path.name, first_rows, delimiter), headings, required_columns=required)
    size_bytes = utf8_path.stat().st_size
    quote = '"' if is_quoted or delimiter != "\t" else ""
    if quote and is_copy:
        _append_quoted_header(utf8_path, table.header, delimiter)
    types = ", ".join(f"'c{index}': 'VARCHAR'" for index in range(len(table.header)))
    options = (
        f"auto_detect = false, header = false, skip = {table.header_line}, columns = {{{types}}}, "
        f"delim = {quote_sql_literal(delimiter)}, quote = '{quote}', escape = '{quote}', "
        f"nullstr = ['', 'NULL', '\\N'], "
        f"max_line_size = {MAX_ROW_BYTES}, buffer_size = {4 * MAX_ROW_BYTES}, hive_partitioning = false, "
        f"compression = 'none', parallel = {not is_copy}"
    )
    return f"read_csv({build_file_list_sql([utf8_path])}, {options})", table, size_bytes


def _ensure_utf8_file(path: Path, scratch_directory: Path) -> Path:
    """Return `path` if DuckDB can read it in parallel, or else a copy in `scratch`: UTF-8 with LF line ends.

    DuckDB reads Windows code pages only with an extension, and decompresses without a size limit.
    """
    head = InputFile.from_file_head(path)
    copy_path = scratch_directory / f"{uuid4().hex}.csv"
    if is_workbook(head):
        copy_path.write_bytes(
            convert_workbook_to_csv(InputFile.from_file(path, name=path.name)).data.replace(b"\r\n", b"\n")
        )
        return copy_path
    with open_decompressed(path, path.name) as stream:
        encoding = detect_encoding(stream, path.name)
    if encoding in ("ascii", "utf-8") and _supports_parallel_read(path, head):
        return path
    with (
        translate_decode_errors(path.name),
        open_decompressed(path, path.name) as stream,
        io.TextIOWrapper(stream, encoding) as text,
        copy_path.open("w", encoding="utf-8", newline="") as copy,
    ):
        while chunk := text.read(MEGABYTE) + text.readline(MEGABYTE):
            copy.write(BLANK_LINE_PATTERN.sub("\n", f"\n{chunk}")[1:])
    return copy_path


def _supports_parallel_read(path: Path, head: InputFile) -> bool:
    """Return whether the file at `path` is uncompressed and has one row of bounded length on each line.

    DuckDB's threads guess where rows start, so they fail on multiline values, and drop an overlong last row.
    """
    with path.open("rb") as stream:
        if stream.read(len(head.data)) != head.data:
            return False
        stream.seek(0)
        while chunk := stream.read(MAX_ROW_BYTES):
            is_overlong = len(chunk) == MAX_ROW_BYTES and b"\n" not in chunk
            if is_overlong or any(sequence in chunk for sequence in SERIAL_READ_MARKERS):
                return False
    return True


def _append_quoted_header(copy: Path, header: list[str], delimiter: str) -> None:
    """On one thread, DuckDB silently drops all that follows an unclosed quotation mark, unless another one comes.

    A quoted header at the end makes that an error. In a sound file it is left out, like any repeat of the header.
    """
    with copy.open("a", encoding="utf-8", newline="") as stream:
        stream.write("\n")
        csv.writer(stream, delimiter=delimiter, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow(header)
