"""Detect the format of literature files, stream their records, and partition those into shards."""

import io
import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import IO, NamedTuple

from common.errors import DomainError, FileFormatError
from common.files.decoding import detect_encoding, translate_decode_errors
from common.files.decompression import open_binary_file, open_decompressed
from common.files.input_files import MEGABYTE, InputFile
from common.files.large.files import MAX_FILES
from common.files.progress import ProgressCallback, ignore_progress
from common.files.workbooks import is_workbook
from mining.core.literature import pubmed, semmed
from mining.core.literature.records import Article, LiteratureRecord, Predication
from mining.core.shards import ROWS_PER_PROGRESS_REPORT, FractionCallback, ShardRow, iter_shard_rows, write_shards

MAX_LINE_LENGTH = 4 * MEGABYTE
SHARD_BYTES = 8 * MEGABYTE
ESTIMATED_PREDICATION_BYTES = 100
# This many files are enough to occupy every worker, so each is used as a shard without being copied.
MIN_FILES_AS_SHARDS = 32
FILE_SUFFIX_PATTERN = re.compile(r"\.(xml|nbib|medline|txt|csv|tsv)(\.gz)?$", re.IGNORECASE)
PUBMED_ELEMENT_PATTERN = re.compile(r"<Pubmed(Book)?Article(Set)?[\s/>]")
LICENCE_REQUIRED_MESSAGE = (
    "this is SemMedDB, which needs a UMLS licence. If you hold one, tick its box or add --umls-licence."
)
UNKNOWN_FORMAT_MESSAGE = (
    "this is not PubMed XML, MEDLINE text or SemMedDB’s PREDICATION table as CSV. "
    "On PubMed’s site, choose Save and then the format “PubMed”."
)


class LiteratureFormat(StrEnum):
    XML = "PubMed XML"
    MEDLINE = "MEDLINE"
    SEMMED = "SemMedDB"


class DetectedFormat(NamedTuple):
    format: LiteratureFormat
    layout: semmed.TableLayout | None = None  # Only for SemMedDB.


def list_literature_files(path: Path) -> list[Path]:
    """Return `path` if it is a file, or else its literature files by name, which is PubMed's order of revisions."""
    if path.is_file():
        return [path]
    try:
        file_paths = sorted(filter(_is_literature_file, path.iterdir()))
    except OSError as error:
        raise FileFormatError(path.name, f"{error.strerror}.") from error
    if not file_paths:
        raise FileFormatError(path.name, "the folder has no .xml, .nbib, .txt, .csv or .tsv file, plain or gzipped.")
    return file_paths


def detect_format(path: Path) -> DetectedFormat:
    """Return the format that the first lines of `path` have, or raise `FileFormatError`."""
    head = InputFile.from_file_head(path)
    if not head.data.strip():
        raise FileFormatError(path.name, "the file is empty.")
    if is_workbook(head):
        raise FileFormatError(path.name, "this is a workbook or a zip. Unpack it, or save the table as CSV.")
    text, _ = head.decode_text(is_complete=False)
    if PUBMED_ELEMENT_PATTERN.search(text) and text.lstrip().startswith("<"):
        return DetectedFormat(LiteratureFormat.XML)
    lines = text.splitlines()
    if any(line.startswith("PMID") and pubmed.MEDLINE_TAG_PATTERN.match(line) for line in lines):
        return DetectedFormat(LiteratureFormat.MEDLINE)
    if layout := semmed.detect_layout(lines):
        return DetectedFormat(LiteratureFormat.SEMMED, layout)
    raise FileFormatError(path.name, UNKNOWN_FORMAT_MESSAGE)


def validate_literature_files(paths: Sequence[Path], *, has_umls_licence: bool) -> list[LiteratureFormat]:
    """Check the number, formats and licence of `paths`, and return their distinct formats."""
    if len(paths) > MAX_FILES:
        raise DomainError(f"One run can read at most {MAX_FILES:,} files.")
    formats = [detect_format(path).format for path in paths]
    if LiteratureFormat.SEMMED in formats and not has_umls_licence:
        raise FileFormatError(paths[formats.index(LiteratureFormat.SEMMED)].name, LICENCE_REQUIRED_MESSAGE)
    return sorted(set(formats))


def iter_file_records(path: Path, report_progress: FractionCallback) -> Iterator[LiteratureRecord | None]:
    """Yield the records of the literature file at `path`, with None for each irrelevant predication."""
    file_format, layout = detect_format(path)
    with open_binary_file(path, path.name) as raw_stream, open_decompressed(raw_stream, path.name) as stream:
        file_bytes = path.stat().st_size
        records: Iterator[LiteratureRecord | None]
        if file_format == LiteratureFormat.XML:
            records = pubmed.iter_xml_articles(stream, path.name)
        elif layout:
            records = semmed.iter_predications(_decode_lines(stream, path), layout, path.name)
        else:
            records = pubmed.iter_medline_articles(_decode_lines(stream, path), path.name)
        for record_index, record in enumerate(records):
            if record_index % ROWS_PER_PROGRESS_REPORT == 0:
                report_progress(raw_stream.tell() / file_bytes)
            yield record


def split_literature(
    paths: Sequence[Path],
    output_directory: Path,
    *,
    shard_bytes: int | None = None,
    report_progress: ProgressCallback = ignore_progress,
) -> list[Path]:
    """Return shards in record order: `paths` if there are enough, or else new files in `output_directory`."""
    if len(paths) >= MIN_FILES_AS_SHARDS:
        return list(paths)
    return write_shards(_assign_shards(paths, shard_bytes or SHARD_BYTES, report_progress), output_directory)


def iter_shard_records(path: Path, report_progress: FractionCallback) -> Iterator[LiteratureRecord | None]:
    """Yield the records of a shard that `split_literature` wrote, with None for each irrelevant predication."""
    for row in iter_shard_rows(path, report_progress):
        if len(row) == 1:
            yield from repeat(None, row[0])
        elif len(row) == len(Article._fields):
            yield Article(*row)
        else:
            yield Predication(*row)


def _is_literature_file(path: Path) -> bool:
    is_ignored = path.name.lower().startswith((".", "readme"))
    return bool(FILE_SUFFIX_PATTERN.search(path.name)) and not is_ignored and path.is_file()


def _assign_shards(paths: Sequence[Path], shard_bytes: int, report_progress: ProgressCallback) -> Iterator[ShardRow]:
    """Yield the records of `paths` in consecutive shards, then one row with the count of irrelevant predications."""

    def report_file_progress(file_index: int, fraction: float) -> None:
        report_progress((file_index + fraction) / len(paths), "Reading")

    total_bytes = 0
    irrelevant_count = 0
    for file_index, path in enumerate(paths):
        for record in iter_file_records(path, partial(report_file_progress, file_index)):
            if record is None:
                irrelevant_count += 1
                continue
            record_bytes = ESTIMATED_PREDICATION_BYTES
            if isinstance(record, Article):
                record_bytes = len(record.title) + len(record.abstract)
            yield total_bytes // shard_bytes, record_bytes, record
            total_bytes += record_bytes
    yield max(total_bytes - 1, 0) // shard_bytes, 0, [irrelevant_count]


def _decode_lines(stream: IO[bytes], path: Path) -> Iterator[str]:
    """Yield the lines of `stream`, which is open on `path`. Encoding detection reads `path` in a separate pass."""
    with open_decompressed(path, path.name) as detection_stream:
        encoding = detect_encoding(detection_stream, path.name)
    with translate_decode_errors(path.name), io.TextIOWrapper(stream, encoding) as text_stream:
        while line := text_stream.readline(MAX_LINE_LENGTH):
            if len(line) == MAX_LINE_LENGTH:
                raise FileFormatError(
                    path.name, f"a line is longer than the limit of {MAX_LINE_LENGTH // MEGABYTE} MB."
                )
            yield line.replace("\0", "")  # PostgreSQL cannot store a null character.
