"""Read tables of notes, and partition their rows into shards by patient."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from common.errors import FileFormatError
from common.files.input_files import MEGABYTE
from common.files.large.database import DuckDBConnection, connect_duckdb
from common.files.large.dates import build_date_sql, detect_date_order
from common.files.large.files import list_table_files, require_no_duplicate_files
from common.files.large.tables import (
    SourceTable,
    build_error_sql,
    open_table,
    strip_decimal_suffix_sql,
    translate_duckdb_errors,
)
from common.files.progress import ProgressCallback, ignore_progress
from mining.core.shards import ShardRow, write_shards

HEADINGS_BY_COLUMN = {
    "patient": ["patient_id", "person_id", "subject_id", "pat_id", "mrn", "patient_number", "person"],
    "date": ["note_date", "note_datetime", "chartdate", "charttime", "visit_date", "encounter_date", "datetime"],
    "text": ["note_text", "note", "notes", "section_text", "report_text", "body", "content"],
    "section": ["section_name", "section_title", "heading"],
}
REQUIRED_COLUMNS = ["patient", "date", "text"]
NOTE_TABLE_NAMES = ("note", "notes", "noteevents")
SHARD_BYTES = 16 * MEGABYTE
MAX_SHARDS = 4096
FETCH_BATCH_SIZE = 500
PROGRESS_NOTE_STEP = 10_000
DUCKDB_MEMORY_LIMIT = "400MB"


class Note(NamedTuple):
    patient_id: str
    day: int | None  # The value of `date.toordinal`.
    text: str | None
    section_title: str | None


def list_note_files(path: Path) -> list[Path]:
    """Return `path` if it is a file, the note table of an OMOP directory, or all the tables of another directory."""
    if path.is_file():
        return [path]
    paths_by_table = list_table_files(path)
    for table_name in NOTE_TABLE_NAMES:
        if table_name in paths_by_table:
            return paths_by_table[table_name]
    return list(chain.from_iterable(paths_by_table.values()))


def split_notes(
    paths: Sequence[Path],
    output_directory: Path,
    *,
    date_order: str = "",
    shard_bytes: int | None = None,
    report_progress: ProgressCallback = ignore_progress,
) -> list[Path]:
    """Write the notes in `paths` to shards in `output_directory`, and return those. A patient is in only one shard.

    `date_order` is "day-first" or "month-first". Without it, ambiguous dates raise `AmbiguousDateError`.
    """
    require_no_duplicate_files(list(paths))
    with (
        TemporaryDirectory(dir=output_directory.parent) as scratch_name,
        connect_duckdb(Path(scratch_name), DUCKDB_MEMORY_LIMIT) as database,
    ):
        tables = [
            open_table(
                database,
                path,
                HEADINGS_BY_COLUMN,
                required_columns=REQUIRED_COLUMNS,
                scratch_directory=Path(scratch_name),
            )
            for path in paths
        ]
        date_order = date_order or detect_date_order(database, [(table, "date") for table in tables])
        total_bytes = sum(table.size_bytes for table in tables)
        shard_count = min(total_bytes // (shard_bytes or SHARD_BYTES) + 1, MAX_SHARDS)
        batches = chain.from_iterable(_iter_note_batches(database, table, date_order) for table in tables)
        shard_paths = write_shards(_assign_shards(batches, shard_count, total_bytes, report_progress), output_directory)
    if not shard_paths:
        raise FileFormatError(paths[0].name, "there are no notes under the header.")
    return shard_paths


def _assign_shards(
    batches: Iterable[list[tuple]], shard_count: int, total_bytes: int, report_progress: ProgressCallback
) -> Iterator[ShardRow]:
    note_count = 0
    processed_bytes = 0
    for batch in batches:
        rounded_count = note_count // PROGRESS_NOTE_STEP * PROGRESS_NOTE_STEP
        message = f"Read {rounded_count:,} notes" if rounded_count else "Reading"
        report_progress(min(processed_bytes / total_bytes, 1), message)
        for row in batch:
            patient_id, _, text, _ = row
            text_length = len(text or "")
            yield zlib.crc32(patient_id.encode()) % shard_count, text_length, row
            processed_bytes += text_length
        note_count += len(batch)


def _iter_note_batches(database: DuckDBConnection, table: SourceTable, date_order: str) -> Iterator[list[tuple]]:
    """Yield batches of the rows of `table`, each with the fields of `Note`."""
    missing_patient_sql = build_error_sql("'a note has no patient. Fill in its id, or remove the row.'")
    day_sql = f"({build_date_sql('date', date_order, allow_year_only=False)}) - DATE '0001-01-01' + 1"
    query = f"""
        SELECT coalesce({strip_decimal_suffix_sql("patient")}, {missing_patient_sql}), {day_sql}, text, section
        FROM {table.relation} WHERE patient IS NOT NULL OR text IS NOT NULL"""
    with translate_duckdb_errors(table.name):
        database.execute(query)
        while batch := database.fetchmany(FETCH_BATCH_SIZE):
            yield batch
