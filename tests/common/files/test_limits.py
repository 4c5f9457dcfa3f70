import gzip
import io
import json
import lzma
import subprocess
import sys

import pytest

from common.errors import FileFormatError
from common.files import decompression, json_records
from common.files.input_files import MEGABYTE, InputFile
from common.files.tables import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, read_grid
from tests.common.files.oversized_workbooks import build_repeated_string_workbook, build_sparse_workbook, build_workbook

MEMORY_LIMITED_SCRIPT = """
import resource, sys
from common.errors import FileFormatError
from common.files.input_files import MEGABYTE, InputFile
from common.files.tables import read_grid
resource.setrlimit(resource.RLIMIT_DATA, (600 * MEGABYTE,) * 2)
try:
    source = InputFile.from_file(sys.stdin.buffer, max_bytes=int(sys.argv[2]) * MEGABYTE)
    print(len(read_grid(source).rows) if sys.argv[1] == "table" else next(source.iter_json_records()))
except FileFormatError as error:
    print(error)
"""
OVERSIZED_FILES = {
    "sparse sheet": ("table", 10, lambda: build_sparse_workbook("CU", 1_000_000), "stray cell"),
    "last cell of all": ("table", 10, lambda: build_sparse_workbook("XFD", 1_048_576), "stray cell"),
    "sheet just too wide": (
        "table",
        1,
        lambda: build_sparse_workbook("K", 100_000),
        "limit of 1 MB, counting its empty",
    ),
    "repeated string": ("table", 10, lambda: build_repeated_string_workbook(30_000, 100_000), "limit of 10 MB"),
    "string just too often": ("table", 1, lambda: build_repeated_string_workbook(1000, 1100), "limit of 1 MB"),
    "packed sheet": ("table", 1, lambda: build_workbook(" " * 11 * MEGABYTE), "unpacks to more than 10 MB"),
    "empty lines": ("table", 64, lambda: b"a,b\n" + b"\n" * 30_000_000, "more than 1,000,000 rows"),
    "one long row": ("table", 64, lambda: b"a,b\n" * 60 + b"ab," * (MAX_CELLS + 1), "more than 20,000,000 cells"),
    "gzip": ("table", 10, lambda: gzip.compress(bytes(MEGABYTE)) * 4000, "limit of 10 MB"),
    "long array": ("json", 64, lambda: b"[" + b"{}," * 15_000_000 + b"{}]", "(1, {})"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux holds a process to a memory cap.")
@pytest.mark.parametrize(
    ("reader", "limit", "build_file", "expected_output"), OVERSIZED_FILES.values(), ids=OVERSIZED_FILES
)
def test_an_oversized_file_is_handled_within_a_memory_limit(reader, limit, build_file, expected_output):
    child = subprocess.run(
        [sys.executable, "-c", MEMORY_LIMITED_SCRIPT, reader, str(limit)], input=build_file(), capture_output=True
    )
    assert expected_output in child.stdout.decode(), child.stderr


@pytest.mark.parametrize(
    ("unit", "limit", "cause"),
    [(b"\n", MAX_ROWS, "rows"), (b",", MAX_COLUMNS - 1, "columns"), (b"x", 131_072, "a cell is longer than 131,072")],
)
def test_a_table_is_read_up_to_each_limit_and_no_further(unit, limit, cause):
    head = b"" if unit == b"\n" else b"a,b\n" * 60
    assert read_grid(InputFile("a.csv", head + unit * limit)).rows
    with pytest.raises(FileFormatError, match=cause):
        read_grid(InputFile("a.csv", head + unit * (limit + 1)))


def test_a_sheet_with_a_distant_cell_is_read_within_the_limit():
    rows = read_grid(InputFile("a.xlsx", build_sparse_workbook("C", 5000))).rows
    assert (len(rows), rows[0], rows[-1]) == (5000, ["1", "", ""], ["", "", "2"])


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress])
def test_damage_inside_a_compressed_file_is_named(compress):
    compressed_data = compress(json.dumps(list(range(5000))).encode())
    with pytest.raises(FileFormatError, match="cut short or damaged"):
        InputFile.from_file(io.BytesIO(compressed_data[:40] + b"\xff" * 30 + compressed_data[70:]))


def test_a_streamed_file_is_limited_by_its_expansion_ratio(tmp_path, monkeypatch):
    monkeypatch.setattr(decompression, "EXPANSION_CHECK_MIN_BYTES", 1000)
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(bytes(MEGABYTE)))
    with (
        pytest.raises(FileFormatError, match="more than 200 times"),
        decompression.open_decompressed(path, "a.gz") as stream,
    ):
        stream.read()


def test_json_record_is_read_up_to_size_limit_at_any_window_offset(monkeypatch):
    record = {"a": [True, None, -1.5e10, "é😀\\u0000\n", float("-inf")], "b": {}}
    text = json.dumps(record)
    monkeypatch.setattr(json_records, "MAX_RECORD_LENGTH", len(text))
    for margin in range(10, 3 * len(text)):
        monkeypatch.setattr(json_records, "WINDOW_MARGIN", margin)
        assert list(InputFile("a", f"{text}\n".encode() * 5).iter_json_records()) == [
            (line, record) for line in range(1, 6)
        ]
        for oversized in (f"{{ {text[1:]}", json.dumps({"a": "x" * 1000}), json.dumps({"a": [True] * 1000})):
            with pytest.raises(FileFormatError, match="line 2: one record is longer than the limit"):
                list(InputFile("a", f"{text}\n{oversized}".encode()).iter_json_records())
