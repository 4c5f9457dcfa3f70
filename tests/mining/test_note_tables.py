"""Parsing and sharding of note tables."""

import gzip
from datetime import date

import pytest

from common.errors import FileFormatError
from common.files.large.database import connect_duckdb, quote_sql_literal
from common.files.large.dates import AmbiguousDateError
from common.files.tables import write_workbook
from mining.core import shards
from mining.core.notes.tables import list_note_files, split_notes

EXPECTED_DAY = date(2020, 4, 3).toordinal()
EXPECTED_ROWS = [["7", EXPECTED_DAY, "Dx: ataxia,\nmild", None]]


def split_and_read(tmp_path, data, name="notes.csv", **options):
    (tmp_path / name).write_bytes(data)
    paths = split_notes([tmp_path / name], tmp_path / "shards", **options)
    return [row for path in paths for row in shards.iter_shard_rows(path)]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("notes.csv", b'patient,date,text\n7,2020-04-03,"Dx: ataxia,\nmild"\n,,\n'),
        (
            "note.csv",
            b'note_id,person_id,note_date,note_title,note_text\n1,7.0,2020-04-03 09:00,x,"Dx: ataxia,\nmild"\n',
        ),
        ("notes.csv", b'Export;;\nPatient ID;Text;Note Date\n7;"Dx: ataxia,\nmild";3 Apr 2020\n'),
        ("notes.csv.gz", gzip.compress(b'patient,date,text\n7,20200403,"Dx: ataxia,\nmild"\n', mtime=0)),
        ("notes.txt", 'patient\tdate\ttext\n7\t2020-04-03\t"Dx: ataxia,\nmild"\n'.encode("utf-16")),
        ("notes.xlsx", write_workbook([["patient", "date", "text"], [7, "2020-04-03", "Dx: ataxia,\nmild"]])),
    ],
    ids=["plain", "omop", "title and semicolons", "gzip", "utf-16", "excel"],
)
def test_split_notes_reads_common_table_formats(tmp_path, name, data):
    assert split_and_read(tmp_path, data, name) == EXPECTED_ROWS


def test_split_notes_reads_parquet(tmp_path):
    with connect_duckdb(tmp_path) as database:
        row = "SELECT 7 AS person_id, DATE '2020-04-03' AS note_date, e'Dx: ataxia,\\nmild' AS note_text"
        database.execute(f"COPY ({row}) TO {quote_sql_literal(tmp_path / 'source.parquet')}")
    assert split_and_read(tmp_path, (tmp_path / "source.parquet").read_bytes(), "note.parquet") == EXPECTED_ROWS


@pytest.mark.parametrize("day", ["", "1900-01-01", "9999-12-31", "infinity"])
def test_placeholder_date_is_null(tmp_path, day):
    assert split_and_read(tmp_path, f"patient,date,text\n7,{day},x\n".encode()) == [["7", None, "x", None]]


def test_multiline_notes_that_resemble_rows_are_intact_in_large_file(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    note = "\n".join(["nausea, vomiting, pain", "Review in a week"] * 100)
    rows = split_and_read(tmp_path, b"patient,date,text\n" + f'7,2020-04-03,"{note}"\n'.encode() * 5000)
    assert len(rows) == 5000
    assert {row[2] for row in rows} == {note}


def test_overlong_last_row_is_rejected(tmp_path):
    with pytest.raises(FileFormatError, match="line 3: a row is longer than the limit"):
        split_and_read(tmp_path, b"patient,date,text\n7,2020-04-03,x\n8,2020-04-03," + b"x" * 20_000_000 + b"\n")


def test_ambiguous_dates_raise_error(tmp_path):
    with pytest.raises(AmbiguousDateError, match="03/04/2020"):
        split_and_read(tmp_path, b"patient,date,text\n7,03/04/2020,x\n")


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (b"7,03/04/2020,x\n", {"date_order": "day-first"}),
        (b"7,04/03/2020,x\n", {"date_order": "month-first"}),
        (b"7,03/04/2020,x\n7,13/04/2020,y\n", {}),
    ],
)
def test_date_order_is_specified_or_detected_from_other_dates(tmp_path, rows, options):
    assert split_and_read(tmp_path, b"patient,date,text\n" + rows, **options)[0][1] == EXPECTED_DAY


@pytest.mark.parametrize(
    ("data", "expected_message"),
    [
        (b"patient,text\n7,x\n", "no column is headed with any of “date”"),
        (b"patient,date,text\n", "no notes"),
        (b"patient,date,text\n,2020-04-03,x\n", "has no patient"),
        (b"patient,date,text\n7,2020,x\n", "“2020” is not"),
        (b"patient,date,text\n7,2020-04-03,x,y\n", "line 2"),
        (b'patient,date,text\n7,2020-04-03,x\n7,2020-04-03,"cut short', "line 3: a quotation mark is not closed"),
        (b',patient,date,text\n1,7,2020-04-03,x\n2,7,2020-04-03,"x\n3,7,2020-04-03,y\n', "line 3"),
    ],
)
def test_invalid_table_raises_error_with_cause(tmp_path, data, expected_message):
    with pytest.raises(FileFormatError, match=expected_message):
        split_and_read(tmp_path, data)


def test_split_notes_assigns_each_patient_to_one_shard(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "MAX_BUFFER_BYTES", 5000)
    lines = [f"P{index % 40},2020-04-03,t{index}\n" for index in range(400)]
    (tmp_path / "notes.csv").write_text("patient,date,text\n" + "".join(lines))
    paths = split_notes([tmp_path / "notes.csv"], tmp_path / "shards", shard_bytes=2000)
    rows_by_shard = [list(shards.iter_shard_rows(path)) for path in paths]
    assert len(rows_by_shard) > 2
    assert sorted(row[2] for rows in rows_by_shard for row in rows) == sorted(f"t{index}" for index in range(400))
    assert sum(len({row[0] for row in rows}) for rows in rows_by_shard) == 40


def test_list_note_files_selects_note_table_of_omop_directory(tmp_path):
    for name in ("person.csv", "NOTE_1.csv", "NOTE_2.csv", "note_nlp.csv"):
        (tmp_path / name).touch()
    assert [path.name for path in list_note_files(tmp_path)] == ["NOTE_1.csv", "NOTE_2.csv"]
