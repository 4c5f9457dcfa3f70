"""Converts a workbook's first sheet to CSV.

calamine allocates every cell between the first and the last, and a copy of a shared string for each cell that uses it.
A file of a few kilobytes can therefore need gigabytes, and a failed allocation ends the process. So calamine runs
in a child process with a memory limit.
"""

import io
import subprocess
import sys
import zipfile

from common.errors import FileFormatError
from common.files import workbook_subprocess
from common.files.input_files import DEFAULT_MAX_BYTES, MEGABYTE, InputFile

ZIP_SIGNATURE = b"PK\x03\x04"
XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
# A sheet's XML is about this many times the size of its CSV, and takes about as much memory to read.
XML_TO_CSV_SIZE_RATIO = 10
BASE_MEMORY_BYTES = 100 * MEGABYTE
TIMEOUT_SECONDS = 120


def is_workbook(source: InputFile) -> bool:
    return source.data.startswith((ZIP_SIGNATURE, XLS_SIGNATURE))


def convert_workbook_to_csv(source: InputFile) -> InputFile:
    """Return the first sheet of `source` as CSV of at most `source.max_bytes`, with every row padded to one width."""
    max_uncompressed_bytes = min(XML_TO_CSV_SIZE_RATIO * source.max_bytes, DEFAULT_MAX_BYTES)
    if source.data.startswith(ZIP_SIGNATURE) and _get_uncompressed_size(source) > max_uncompressed_bytes:
        cause = f"the workbook unpacks to more than {max_uncompressed_bytes // MEGABYTE} MB. Save it as CSV."
        raise FileFormatError(source.name, cause)
    command = [
        sys.executable,
        "-P",
        workbook_subprocess.__file__,
        str(source.max_bytes),
        str(BASE_MEMORY_BYTES + 4 * max_uncompressed_bytes),
    ]
    try:
        child = subprocess.run(command, input=source.data, capture_output=True, timeout=TIMEOUT_SECONDS, check=False)
    except subprocess.TimeoutExpired as error:
        raise FileFormatError(source.name, "the workbook takes too long to open. Save it as CSV.") from error
    error_output = child.stderr.decode(errors="backslashreplace")
    if child.returncode == workbook_subprocess.TOO_LARGE_EXIT_STATUS or "memory allocation" in error_output:
        size_message = (
            f"the sheet is larger than the limit of {source.max_bytes // MEGABYTE} MB, counting its empty cells."
        )
        raise FileFormatError(source.name, f"{size_message} Delete any stray cell far below or beside the table.")
    if child.returncode:
        is_explained = child.returncode == workbook_subprocess.UNREADABLE_EXIT_STATUS
        raise _build_open_error(source, error_output[:200] if is_explained else "it is damaged")
    return InputFile(source.name, child.stdout, source.max_bytes)


def _get_uncompressed_size(source: InputFile) -> int:
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            return sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise _build_open_error(source, "it is cut short or damaged") from error


def _build_open_error(source: InputFile, cause: str) -> FileFormatError:
    return FileFormatError(source.name, f"this workbook cannot be opened ({cause}).")
