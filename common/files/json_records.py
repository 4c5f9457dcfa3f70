"""JSON objects one at a time, so that memory is that of the largest and not of the file."""

import json
import re
from collections.abc import Iterator
from typing import Any

from common.errors import FileFormatError
from common.files.decompression import MEGABYTE

MAX_RECORD_LENGTH = 32 * MEGABYTE
# `raw_decode` has no size limit, so it is given a slice of the text: `MAX_RECORD` plus twice this margin.
WINDOW_MARGIN = 4 * MEGABYTE
WHITESPACE = re.compile(r"\s*")
WHITESPACE_OR_EMPTY_ARRAYS = re.compile(r"\s*+(?:\[\s*+\]\s*+)*+")
NULL_OR_SURROGATE_ESCAPE = re.compile(r"\\u(0000|[dD][89a-fA-F])")
# No database stores a null or a lone surrogate, so each is read as U+FFFD.
UNSTORABLE = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000|[\ud800-\udfff]")


def read_json_records(name: str, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the line number and value of each object in `text`: JSON Lines, indented objects or arrays of objects."""
    decoder = json.JSONDecoder()
    window = ""
    window_start = 0
    line = 1
    start = _skip_pattern(WHITESPACE_OR_EMPTY_ARRAYS, text, 0)
    previous_start = 0
    is_in_array = False
    while start < len(text) or is_in_array:
        if not is_in_array and text[start] == "[":
            is_in_array = True
            start = _skip_pattern(WHITESPACE, text, start + 1)
        line += text.count("\n", previous_start, start)
        previous_start = start
        if not window or start - window_start > WINDOW_MARGIN:
            window_start = start
            window = text[start : start + MAX_RECORD_LENGTH + 2 * WINDOW_MARGIN]
        try:
            record, end = decoder.raw_decode(window, start - window_start)
        except json.JSONDecodeError as error:
            index = window_start + error.pos
            is_truncated = window_start + len(window) < len(text)
            if index - start > MAX_RECORD_LENGTH or (is_truncated and error.msg.startswith("Unterminated")):
                raise _build_size_error(name, line) from None
            raise _build_syntax_error(name, error.msg.lower(), text, index) from error
        except (RecursionError, ValueError) as error:
            cause = "the JSON is nested too deeply or holds too long a number."
            raise FileFormatError(name, cause, line=line) from error
        end += window_start
        if end - start > MAX_RECORD_LENGTH:
            raise _build_size_error(name, line)
        if not isinstance(record, dict):
            raise FileFormatError(name, "expected a JSON object, in braces.", line=line)
        if NULL_OR_SURROGATE_ESCAPE.search(text, start, end):
            record = json.loads(UNSTORABLE.sub("\\1\ufffd", json.dumps(record, ensure_ascii=False)))
        yield line, record

        if is_in_array:
            end = _skip_pattern(WHITESPACE, text, end)
            if not text.startswith((",", "]"), end):
                raise _build_syntax_error(name, "expecting ',' or ']'", text, end)
            is_in_array = text[end] == ","
            end += 1
        start = _skip_pattern(WHITESPACE if is_in_array else WHITESPACE_OR_EMPTY_ARRAYS, text, end)


def _skip_pattern(pattern: re.Pattern[str], text: str, index: int) -> int:
    match = pattern.match(text, index)
    return match.end() if match else index


def _build_size_error(name: str, line: int) -> FileFormatError:
    cause = f"one record is longer than the limit of {MAX_RECORD_LENGTH // MEGABYTE} MB. Write it as several."
    return FileFormatError(name, cause, line=line)


def _build_syntax_error(name: str, message: str, text: str, index: int) -> FileFormatError:
    error = json.JSONDecodeError(message, text, index)
    return FileFormatError(name, f"this is not valid JSON ({message}, column {error.colno}).", line=error.lineno)
