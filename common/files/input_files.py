"""A user's file, from a path or an upload, as bytes, text or JSON records."""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Self

from common.errors import FileFormatError
from common.files.decoding import NOT_TEXT_MESSAGE, detect_encoding, translate_decode_errors
from common.files.decompression import MEGABYTE, format_size_error, open_decompressed
from common.files.json_records import read_json_records

DEFAULT_MAX_BYTES = 256 * MEGABYTE
HEAD_BYTES = 64 * 1024


@dataclass(frozen=True)
class InputFile:
    name: str
    data: bytes
    max_bytes: int = field(default=DEFAULT_MAX_BYTES, compare=False)  # It also bounds the text of a workbook.

    @classmethod
    def from_file(cls, file: Path | IO[bytes], *, name: str | None = None, max_bytes: int = DEFAULT_MAX_BYTES) -> Self:
        """Read a plain or compressed file. `max_bytes` applies to the decompressed size."""
        name = name or (str(file) if isinstance(file, Path) else Path(getattr(file, "name", "upload")).name)
        if not isinstance(file, Path):
            if len(compressed_data := file.read(max_bytes + 1)) > max_bytes:
                raise FileFormatError(name, format_size_error(max_bytes))
            file = io.BytesIO(compressed_data)
        with open_decompressed(file, name, limit=max_bytes) as stream:
            return cls(name, stream.read(max_bytes + 1), max_bytes)

    @classmethod
    def from_file_head(cls, path: Path) -> Self:
        """Return the first `HEAD_BYTES` bytes of the file at `path`, decompressed."""
        with open_decompressed(path, path.name) as stream:
            return cls(path.name, stream.read(HEAD_BYTES))

    def decode_text(self, *, is_complete: bool = True) -> tuple[str, str]:
        """Return the text, with its original line ends, and its codec name.

        With `is_complete=False`, the data may end inside a character, which is omitted.
        """
        encoding = detect_encoding(io.BytesIO(self.data), self.name)
        with translate_decode_errors(self.name):
            text = codecs.getincrementaldecoder(encoding)().decode(self.data, final=is_complete)
        if "\0" in text:
            raise FileFormatError(self.name, NOT_TEXT_MESSAGE)
        return text, encoding

    def read_text(self) -> str:
        return self.decode_text()[0].replace("\r\n", "\n").replace("\r", "\n")

    def iter_json_records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield each object with its line number, from JSON Lines, indented objects or one array of objects."""
        yield from read_json_records(self.name, self.read_text())
