import gzip
import io
import tracemalloc

import pytest

from common.errors import FileFormatError
from common.files import decoding
from common.files.input_files import MEGABYTE, InputFile
from common.files.large.database import connect_duckdb
from common.files.large.tables import open_table
from common.files.tables import find_table, read_grid

POLISH_NAMES = ["Łukasz Wałęsa", "Małgorzata Żak", "Paweł Dąbrowski", "Michał Wiśniewski", "Anna Woźniak"]
ENCODED_NAMES = [
    ("utf-8", ["Behçet disease"]),
    ("utf-16", POLISH_NAMES),
    ("utf-16-le", POLISH_NAMES),
    ("utf-16-be", POLISH_NAMES),
    ("cp1250", POLISH_NAMES),
    ("cp1250", ["Jiří Dvořák", "Tomáš Černý", "Zdeněk Růžička", "Kateřina Němcová"]),
    ("cp1251", ["Иван Петров", "Анна Смирнова", "Олег Кузнецов", "Мария Попова"]),
    ("cp1252", ["Behçet disease"]),
    ("cp1252", ["Hélène Lefèvre", "François Côté", "Zoë Noël"]),
    ("cp1252", ["Søren Kjær", "Åse Løkke", "Bjørn Næss"]),
    ("cp1254", ["Ayşe Yılmaz", "Çağrı Öztürk", "İbrahim Şahin", "Gül Doğan"]),  # noqa: RUF001
    ("cp932", ["山田 太郎", "佐藤 花子", "鈴木 一郎", "高橋 美咲"]),
]


def build_table_text(names):
    return "Name,Email\r\n" + "".join(f"{name},student{index}@example.org\r\n" for index, name in enumerate(names))


def read_names_in_memory(path):
    return [row["name"] for row in find_table(read_grid(InputFile.from_file(path)), {"name": []}).rows]


def read_names_with_duckdb(path):
    with connect_duckdb(path.parent) as database:
        table = open_table(database, path, {"name": []}, required_columns=["name"], scratch_directory=path.parent)
        return [name for (name,) in database.sql(f"FROM {table.relation}").fetchall()]


@pytest.mark.parametrize("read_names", [read_names_in_memory, read_names_with_duckdb])
@pytest.mark.parametrize("ascii_row_count", [0, 12_000])
@pytest.mark.parametrize(("encoding", "names"), ENCODED_NAMES, ids=[encoding for encoding, _ in ENCODED_NAMES])
def test_table_is_decoded_after_ascii_prefix_of_any_length(tmp_path, encoding, names, ascii_row_count, read_names):
    expected = ["Ann Smith"] * ascii_row_count + names
    path = tmp_path / "roster.csv"
    path.write_bytes(build_table_text(expected).encode(encoding))
    assert read_names(path) == expected


def test_compressed_large_table_is_decoded_after_ascii_prefix(tmp_path):
    expected = ["Ann Smith"] * 12_000 + ["Behçet disease"]
    path = tmp_path / "roster.csv.gz"
    path.write_bytes(gzip.compress(build_table_text(expected).encode()))
    assert read_names_with_duckdb(path) == expected


@pytest.mark.parametrize("read_names", [read_names_in_memory, read_names_with_duckdb])
def test_undecodable_bytes_after_sample_are_rejected(tmp_path, monkeypatch, read_names):
    monkeypatch.setattr(decoding, "MAX_SAMPLE_BYTES", 1000)
    path = tmp_path / "roster.csv"
    path.write_bytes(build_table_text(["Zoë"] * 5000).encode() + "Zoë,zoe@example.org\r\n".encode("cp1252"))
    with pytest.raises(FileFormatError, match="mixes encodings"):
        read_names(path)


def test_truncated_utf16_is_rejected():
    with pytest.raises(FileFormatError):
        InputFile("a.txt", "Behçet disease".encode("utf-16")[:-1]).read_text()


@pytest.mark.parametrize("line", ["Marfan syndrome\n", "Behçet disease\n"])
def test_detect_encoding_uses_bounded_memory(line):
    stream = io.BytesIO((line * 2_000_000 + "Ménière disease\n").encode())
    # The first call loads chardet's models.
    decoding.detect_encoding(io.BytesIO("Ménière".encode()), "a.txt")
    tracemalloc.start()
    try:
        encoding = decoding.detect_encoding(stream, "a.txt")
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert encoding == "utf-8"
    assert peak_bytes < 10 * MEGABYTE
