"""Parsing and importing rosters."""

import base64

import pytest
from hypothesis import given, strategies

from common.errors import DomainError, FileFormatError
from common.files.input_files import InputFile
from common.files.tables import Grid, read_grid, write_workbook
from courses.core.roster import MAX_ROSTER_FILE_BYTES, parse_roster
from courses.services.enrolment.memberships import join_course
from courses.services.enrolment.roster_import import import_roster
from tests.courses.lms_exports import EMPTY_EXPORTS
from tests.support.course_factories import enrol_student, make_uploaded_file, post_form, reverse_course_url
from tests.support.factories import make_user

ROSTER_CSV = (
    "Name,Email,Student number,Section\nAda Adler,ada@example.org,0042,A\nÉmile Brun,emile@example.org,0043,B\n"
)


def parse_roster_rows(content):
    """Return the `RosterRow`s of a file with `content`, which is bytes or text."""
    data = content if isinstance(content, bytes) else content.encode()
    return parse_roster(read_grid(InputFile("roster", data))).rows


def import_roster_text(staff, text):
    return import_roster(staff=staff, source=InputFile("roster.csv", text.encode()))


def list_active_students(course):
    """Return the name, student number and section names of each active student of `course`."""
    students = course.memberships.filter_students().filter_active().order_by("student_number", "pk")
    return [
        (student.name, student.student_number, [section.name for section in student.sections.all()])
        for student in students
    ]


@pytest.mark.parametrize("system", EMPTY_EXPORTS)
def test_lms_export_yields_only_student_rows(system):
    rows = parse_roster_rows(EMPTY_EXPORTS[system])

    assert [row.person.student_number for row in rows] == ["0042", "0043", "0044"]


def test_canvas_sections_are_split_on_and():
    assert parse_roster_rows(EMPTY_EXPORTS["Canvas"])[1].sections == ("Lab 1", "Lab 2")


def test_section_name_containing_and_is_not_split():
    rows = parse_roster_rows("Name,ID,Section\nA,1,Genes and Health 1\nB,2,Genes and Health 1 and Genes and Health 2\n")

    assert [row.sections for row in rows] == [("Genes and Health 1",), ("Genes and Health 1", "Genes and Health 2")]


def test_import_matches_username_entered_when_joining(course, staff, student):
    join_course(user=student, code=course.code, identifier="AAdler")

    import_roster_text(staff, "Name,Username,Student number\nAda Adler,aadler,0042\n")

    assert list_active_students(course) == [("Ada Adler", "0042", [])]


@pytest.mark.parametrize(
    "content",
    [
        ROSTER_CSV.replace(",", ";").encode("cp1252"),
        f"Class list\n\n{ROSTER_CSV}\n,,,\n".replace("Student number", "STUDENT_ID"),
        write_workbook(line.split(",") for line in ROSTER_CSV.splitlines()),
    ],
    ids=["semicolons", "title", "workbook"],
)
def test_file_format_does_not_affect_parsed_rows(content):
    expected_rows = [(row.person, row.sections) for row in parse_roster_rows(ROSTER_CSV)]

    assert [(row.person, row.sections) for row in parse_roster_rows(content)] == expected_rows


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("Name,Section\nAda,A\n", "no column identifies the students"),
        ("Name,Email\n", "lists no students"),
        ('Name,ID,Note\nA,1,"oops\nB,2,\nC,3,\n', "line 2: a quotation mark is not closed"),
        (f"Name,ID\n{'A' * 201},1\n", "line 2: the name is longer than 200"),
        (f"ID,Section\n1,{'A' * 256}\n", "line 2: a student can be in 20 sections"),
        (f"ID,Section\n1,{';'.join(map(str, range(21)))}\n", "line 2: a student can be in 20 sections"),
        ("ID,Section\n" + "".join(f"{number},{number}\n" for number in range(201)), "at most 200 sections"),
        ("Name,ID\n" + "A,1\n" * 10_001, "more than 10,000"),
        ("Name,Student ID\nAda,1.23457E+11\n", "line 2: a spreadsheet has rounded"),
        (f"{ROSTER_CSV}Someone Else,else@example.org,42,A\n", "line 4: Someone Else shares"),
        (f"{ROSTER_CSV}Ada Adler,ada@example.org,0043,A\n", "line 4: this row has details of both"),
    ],
    ids=lambda text: text[:40],
)
def test_invalid_roster_imports_no_rows(staff, text, expected_message):
    with pytest.raises(DomainError, match=expected_message):
        import_roster_text(staff, text)

    assert list_active_students(staff.course) == []


@given(strategies.lists(strategies.lists(strategies.text(max_size=12), max_size=5), max_size=6))
def test_parse_roster_returns_identified_rows_or_raises_file_format_error(cells):
    try:
        roster = parse_roster(Grid("roster", [["Name", "Email", "ID", "Section"], *cells]))
    except FileFormatError:
        return

    for row in roster.rows:
        assert str(row.person)
        assert any(row.person.iter_identifiers())


def test_roster_page_imports_only_after_confirmation(course, instructor_client):
    url = reverse_course_url("roster", course)
    preview = post_form(instructor_client, url, {"file": make_uploaded_file(ROSTER_CSV)})
    assert list_active_students(course) == []

    post_form(instructor_client, url, {"previewed_data": preview.context["previewed_file"]["data"], "confirm": ""})

    assert list_active_students(course) == [("Ada Adler", "0042", ["A"]), ("Émile Brun", "0043", ["B"])]


@pytest.mark.postgresql
def test_reimport_matches_joined_students_updates_sections_and_drops_absent(course, staff, instructor_client):
    joined_user = enrol_student(course, make_user(email="ada@example.org"))
    import_roster_text(staff, ROSTER_CSV)
    updated_csv = "Name,Student number,Section\nAda Adler,42,B\nAda Adler,42,C\nNew Comer,0050,B\n"
    form_data = {"file": make_uploaded_file(updated_csv), "drop_absent": True}

    response = post_form(instructor_client, reverse_course_url("api-roster", course), form_data)

    assert response.json()["absent"] == ["Émile Brun"]
    assert list_active_students(course) == [("Ada Adler", "0042", ["B", "C"]), ("New Comer", "0050", ["B"])]
    assert joined_user.memberships.get().name == "Ada Adler"
    assert import_roster_text(staff, updated_csv).unchanged == 2


def test_import_skips_staff_rows(staff):
    plan = import_roster_text(staff, "Name,Email,Role\nAda,ada@example.org,Student\nTom,tom@example.org,Teacher\n")

    assert plan.skipped_lines == ["Line 3: Tom is listed as Teacher."]
    assert staff.course.memberships.count() == 2


def test_import_rejects_existing_email_with_different_student_number(staff):
    import_roster_text(staff, ROSTER_CSV)

    with pytest.raises(FileFormatError, match="line 2: Ada Adler is on the roster"):
        import_roster_text(staff, "Name,Email,Student number\nSomeone Else,ada@example.org,99\n")


@pytest.mark.postgresql
def test_long_section_names_with_common_prefix_stay_distinct(staff):
    prefix = "Human Genetics and Genomics " * 4

    import_roster_text(staff, f"Name,ID,Section\nA,1,{prefix}T1\nB,2,{prefix}T2\n")

    assert list_active_students(staff.course) == [("A", "1", [f"{prefix}T1"]), ("B", "2", [f"{prefix}T2"])]


def test_placeholder_value_is_not_an_identifier(staff):
    import_roster_text(staff, "Name,Email,Student ID\nA,a@example.org,N/A\nB,b@example.org,N/A\n")

    assert list_active_students(staff.course) == [("A", "", []), ("B", "", [])]


def test_oversized_previewed_file_is_rejected_not_truncated(course, instructor_client):
    oversized_content = ROSTER_CSV.encode() + b" " * MAX_ROSTER_FILE_BYTES
    form_data = {"previewed_data": base64.b64encode(oversized_content).decode(), "confirm": ""}

    response = post_form(instructor_client, reverse_course_url("roster", course), form_data)

    assert "limit of 4 MB" in response.text


def test_student_number_with_decimal_suffix_matches_existing_student(staff):
    import_roster_text(staff, "Name,Student ID\nAda,1043\n")

    assert import_roster_text(staff, "Name,Student ID\nAda,1043.0\n").unchanged == 1
