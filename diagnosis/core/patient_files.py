"""Reads patients from phenopackets, JSON Lines or tables, and from zip files or directories of them."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePath
from typing import IO

from common.errors import FileFormatError
from common.files.input_files import DEFAULT_MAX_BYTES, MEGABYTE, InputFile
from common.files.tables import MAX_ROWS, read_grid
from common.files.workbooks import ZIP_SIGNATURE
from diagnosis.core.patient_json import parse_json_record
from diagnosis.core.patient_table import read_patient_table
from diagnosis.core.patients import MAX_FINDINGS, MalformedRecordError, PatientRecord
from diagnosis.core.phenopacket import is_phenopacket, read_phenopacket

MAX_ZIP_MEMBERS = 200_000
PATIENT_FILE_SUFFIXES = {".json", ".jsonl", ".ndjson", ".phenopacket", ".csv", ".tsv", ".xlsx", ".xls", ".ods"}
HIDDEN_FILE_PREFIXES = (".", "__MACOSX", "~$")
WORKBOOK_MEMBER_NAMES = {"[Content_Types].xml", "mimetype"}
# A brace or bracket after any byte-order mark and whitespace, in UTF-8 or UTF-16.
JSON_START_PATTERN = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*(?:\[[\s\0]*)?[{\]]")


class PatientFileReader:
    """Reads patients, and lists in `skipped_files` the directory or zip members that are not patient files."""

    def __init__(self, *, max_bytes: int = DEFAULT_MAX_BYTES, max_rows: int = MAX_ROWS) -> None:
        """`max_bytes` limits the decompressed size of each file, and `max_rows` the rows of each table."""
        self.max_bytes = max_bytes
        self.max_rows = max_rows
        self.skipped_files: list[str] = []

    def read_paths(self, paths: Iterable[Path]) -> Iterator[PatientRecord]:
        for path in paths:
            if path.is_dir():
                yield from _require_records(str(path), self.read_paths(self._iter_patient_files(path)))
            else:
                yield from self.read_file(path)

    def read_file(self, file: Path | IO[bytes], *, name: str | None = None) -> Iterator[PatientRecord]:
        return self.read_input(InputFile.from_file(file, name=name, max_bytes=self.max_bytes))

    def read_input(self, input_file: InputFile) -> Iterator[PatientRecord]:
        is_zip = input_file.data.startswith(ZIP_SIGNATURE)
        records = self._read_zip(input_file) if is_zip else self._read_json_or_table(input_file)
        return _require_records(input_file.name, records)

    def _iter_patient_files(self, directory: Path) -> Iterator[Path]:
        for path in sorted(directory.rglob("*")):
            if path.is_file() and self._check_member_path(path.relative_to(directory)):
                yield path

    def _check_member_path(self, path: PurePath) -> bool:
        """Return whether `path` names a patient file. Add any other path to `skipped_files`, unless it is hidden."""
        if any(part.startswith(HIDDEN_FILE_PREFIXES) for part in path.parts):
            return False
        if PurePath(path.name.lower().removesuffix(".gz")).suffix not in PATIENT_FILE_SUFFIXES:
            self.skipped_files.append(str(path))
            return False
        return True

    def _read_zip(self, input_file: InputFile) -> Iterator[PatientRecord]:
        try:
            with zipfile.ZipFile(io.BytesIO(input_file.data)) as archive:
                members = sorted(archive.infolist(), key=lambda member: member.filename)
                if len(members) > MAX_ZIP_MEMBERS or sum(member.file_size for member in members) > self.max_bytes:
                    limits = f"{MAX_ZIP_MEMBERS:,} files or {self.max_bytes // MEGABYTE} MB"
                    raise FileFormatError(input_file.name, f"unpacked, it exceeds the limit of {limits}.")
                if WORKBOOK_MEMBER_NAMES & set(archive.namelist()):
                    yield from self._read_json_or_table(input_file)
                    return
                remaining_bytes = self.max_bytes
                for member in members:
                    if not member.is_dir() and self._check_member_path(PurePath(member.filename)):
                        name = f"{input_file.name}/{member.filename}"
                        stream = io.BytesIO(archive.read(member))
                        member_file = InputFile.from_file(stream, name=name, max_bytes=remaining_bytes)
                        remaining_bytes -= len(member_file.data)
                        yield from self._read_json_or_table(member_file)
        except (zipfile.BadZipFile, NotImplementedError, RuntimeError, zlib.error) as error:
            raise FileFormatError(input_file.name, "the zip file is cut short, damaged or encrypted.") from error

    def _read_json_or_table(self, input_file: InputFile) -> Iterator[PatientRecord]:
        if JSON_START_PATTERN.match(input_file.data):
            return _read_json(input_file)
        return _read_table(input_file, self.max_rows)


def _require_records(file_name: str, records: Iterator[PatientRecord]) -> Iterator[PatientRecord]:
    """Yield `records`, or raise `FileFormatError` if there are none."""
    first_record = next(records, None)
    if first_record is None:
        raise FileFormatError(file_name, "it holds no patients.")
    yield first_record
    yield from records


def _read_table(input_file: InputFile, max_rows: int) -> Iterator[PatientRecord]:
    grid = read_grid(input_file)
    if len(grid.rows) > max_rows:
        raise FileFormatError(input_file.name, f"the table has more than {max_rows:,} rows.")
    for record in read_patient_table(grid):
        _check_finding_count(record, input_file.name, line=None)
        yield record


def _read_json(input_file: InputFile) -> Iterator[PatientRecord]:
    """Yield the patients in `input_file`. One with no id is named after the file and its position there."""
    record_count = 0
    for line, message in input_file.iter_json_records():
        try:
            records = read_phenopacket(message) if is_phenopacket(message) else [parse_json_record(message)]
            for record in records:
                record_count += 1
                _check_finding_count(record, input_file.name, line=line)
                yield record if record.id else replace(record, id=f"{PurePath(input_file.name).stem}-{record_count}")
        except MalformedRecordError as error:
            raise FileFormatError(input_file.name, str(error), line=line) from error
        except RecursionError as error:
            raise FileFormatError(input_file.name, "the phenopackets are nested too deeply.", line=line) from error


def _check_finding_count(record: PatientRecord, file_name: str, *, line: int | None) -> None:
    if record.has_too_many_findings:
        raise FileFormatError(file_name, f"a patient has more than {MAX_FINDINGS} findings.", line=line)
