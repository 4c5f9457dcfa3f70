"""Opens a plain or compressed file as a stream with a size limit."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from common.errors import FileFormatError

MEGABYTE = 2**20
# Text compresses 5 to 30 times, and one repeated byte a thousand times or more.
MAX_EXPANSION_RATIO = 200
EXPANSION_CHECK_MIN_BYTES = 64 * MEGABYTE
BUFFER_BYTES = 64 * 1024
CORRUPT_FILE_MESSAGE = "the file is cut short or damaged."


class _BoundedReader(io.RawIOBase):
    def __init__(self, stream: Any, compressed_file: IO[bytes], name: str, limit: int | None) -> None:
        self.stream = stream
        self.compressed_file = compressed_file
        self.name = name
        self.limit = limit
        self.bytes_read = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            byte_count = self.stream.readinto(memoryview(buffer)[:MEGABYTE])
        except Exception as error:  # Each of xopen's decompressors has an error class of its own.
            cause = f"{error.strerror}." if isinstance(error, OSError) and error.strerror else CORRUPT_FILE_MESSAGE
            raise FileFormatError(self.name, cause) from error
        self.bytes_read += byte_count
        if self.limit is not None and self.bytes_read > self.limit:
            raise FileFormatError(self.name, format_size_error(self.limit))
        if (
            self.limit is None
            and self.bytes_read > EXPANSION_CHECK_MIN_BYTES
            and self.bytes_read > MAX_EXPANSION_RATIO * self.compressed_file.tell()
        ):
            cause = f"the file unpacks to more than {MAX_EXPANSION_RATIO} times its size. Unpack it first."
            raise FileFormatError(self.name, cause)
        return byte_count


def format_size_error(limit: int) -> str:
    return f"the file is larger than the limit of {limit // MEGABYTE} MB."


def open_binary_file(path: Path, name: str) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise FileFormatError(name, f"{error.strerror}.") from error


@contextmanager
def open_decompressed(file: Path | IO[bytes], name: str, *, limit: int | None = None) -> Iterator[IO[bytes]]:
    """Yield the decompressed `file`, up to `limit` bytes. With no limit, `MAX_EXPANSION_RATIO` bounds it instead."""
    with (
        open_binary_file(file, name) if isinstance(file, Path) else nullcontext(file) as compressed_file,
        xopen(compressed_file, "rb", threads=0) as stream,
    ):
        yield io.BufferedReader(_BoundedReader(stream, compressed_file, name, limit), BUFFER_BYTES)
