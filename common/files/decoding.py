"""Character encoding detection by chardet, for byte streams of any size."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import chardet

from common.errors import FileFormatError
from common.files.decompression import MEGABYTE

# What Windows and Excel write. Each further candidate makes chardet misread more short Windows-1252 files: the DOS, Mac
# and ISO code pages do, and so does Windows-1257.
ENCODINGS = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-be",
    "utf-16-le",
    "cp1250",
    "cp1251",
    "cp1252",
    "cp1253",
    "cp1254",
    "cp1255",
    "cp1256",
    "cp932",
    "cp949",
    "gb18030",
)
# Even, so that omitting a block keeps UTF-16 code units aligned. With larger blocks, the ASCII around an accented
# letter outweighs it in chardet's scores; with smaller ones, too little of its language is left.
BLOCK_BYTES = 64
MAX_SAMPLE_BYTES = MEGABYTE
NOT_TEXT_MESSAGE = "this is not a text file, or holds a null. Save it as UTF-8 text."


def detect_encoding(stream: IO[bytes], name: str) -> str:
    """Consume `stream` and return its codec name. Raise `FileFormatError` for file `name` if it is binary."""
    encoding = chardet.detect(
        _read_sample(stream),
        max_bytes=MAX_SAMPLE_BYTES,
        include_encodings=ENCODINGS,
        prefer_superset=False,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise FileFormatError(name, NOT_TEXT_MESSAGE)
    return encoding


def _read_sample(stream: IO[bytes]) -> bytes:
    """Return the first block of `stream` and its non-ASCII blocks, stopping once they exceed `MAX_SAMPLE_BYTES`.

    chardet ranks code pages on 16 kB of the first 256 kB, whatever `max_bytes` is, and buffers all of its input.
    Omitting the ASCII blocks lets it score characters at any offset, in bounded memory.
    """
    sample = bytearray(stream.read(BLOCK_BYTES))
    while len(sample) <= MAX_SAMPLE_BYTES and (chunk := stream.read(64 * BLOCK_BYTES)):
        # After a non-ASCII lead byte, the trail byte of a double-byte character can be in the ASCII range.
        if chunk.isascii() and sample[-1:].isascii():
            continue
        for offset in range(0, len(chunk), BLOCK_BYTES):
            block = chunk[offset : offset + BLOCK_BYTES]
            if not (block.isascii() and sample[-1:].isascii()):
                sample += block
    return bytes(sample)


@contextmanager
def translate_decode_errors(name: str) -> Iterator[None]:
    """Raise `FileFormatError` for file `name` in place of a `UnicodeError`, which holds the file's content."""
    try:
        yield
    except UnicodeError:
        raise FileFormatError(name, "the text mixes encodings or is truncated. Save the file as UTF-8.") from None
