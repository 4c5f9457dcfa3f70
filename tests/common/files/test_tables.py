import io

import pytest
from openpyxl import load_workbook

from common.errors import FileFormatError
from common.files.input_files import InputFile
from common.files.tables import find_table, read_grid, write_csv, write_workbook

ROWS = [
    ["E-mail Address", "Student ID", "Name"],
    ["a@example.org", "007", "Doe, Ann; B"],
    ["b@example.org", "12", "Zoë"],
]
HEADINGS = {"email": ["email address"], "id": ["student id"], "name": [], "section": []}


def read_rows(data):
    table = find_table(read_grid(InputFile("class.csv", data)), HEADINGS, required_columns=["email"])
    return [[row["email"], row["id"], row["name"], row["section"]] for row in table.rows]


@pytest.mark.parametrize("above", [[], [["Class list, spring"], []]], ids=["plain", "titled"])
@pytest.mark.parametrize("kind", [",", ";", "\t", "workbook"])
def test_a_table_reads_the_same_however_it_was_saved(kind, above):
    rows = [*above, ROWS[0], ROWS[1], ["", "", ""], ROWS[2]]
    data = write_workbook(rows) if kind == "workbook" else write_csv(rows, delimiter=kind)
    assert read_rows(data) == [[*row, ""] for row in ROWS[1:]]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"name,id\nAnn,1\n", "line 1: no column is headed with any of “email”"),
        (b'email,name\na@example.org,"Ann\nb@example.org,Bo\n', "line 2: a quotation mark is not closed"),
        (b'email,name\na@example.org,"Ann', "line 2: a quotation mark is not closed"),
        (b'email,name\na@example.org,"Ann\nb@example.org,"Bo"\n', "line 2: a quotation mark is not closed"),
        (b'email,name\na@example.org,"Ann\nb@example.org,Bo"\n', "line 2: .* the next rows are read as part"),
        (b'name,email\n"Ann,a@example.org\nBo",b@example.org\n', "line 2: .* the next rows are read as part"),
        (b"\n", "empty"),
        (b"PK\x03\x04", "workbook"),
    ],
)
def test_an_unusable_table_is_rejected_with_its_cause(data, cause):
    with pytest.raises(FileFormatError, match=cause):
        read_rows(data)


def test_multiline_cell_with_delimiters_is_one_cell():
    name = "Ann\nDoe, Jr, PhD\nLondon"
    assert read_rows(write_csv([["email", "name", "id"], ["a@example.org", name, "1"]])) == [
        ["a@example.org", "1", name, ""]
    ]


def test_text_that_looks_like_a_formula_stays_text():
    row = ["=1+1", "@SUM(A1)", -2.5]
    assert write_csv([row]).decode("utf-8-sig") == "'=1+1,'@SUM(A1),-2.5\r\n"
    cells = load_workbook(io.BytesIO(write_workbook([row]))).active[1]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), ("@SUM(A1)", "s"), (-2.5, "n")]
