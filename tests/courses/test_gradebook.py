"""The gradebook's downloads, and filling an LMS export with grades."""

import csv
import io
import zipfile

import pytest
from hypothesis import assume, given, strategies
from openpyxl import load_workbook

from common.errors import FileFormatError
from common.files.input_files import MEGABYTE, InputFile
from common.files.tables import read_grid, write_workbook
from courses.core.lms import read_lms_export
from courses.services.enrolment.memberships import join_course
from tests.courses.lms_exports import EMPTY_EXPORTS, build_lms_export
from tests.support.course_factories import (
    change_assignment,
    close_assignment,
    get_student_task,
    make_assignment,
    make_uploaded_file,
    post_form,
    reverse_course_url,
    submit_pair,
    update_task_participation,
)
from tests.support.factories import SEIZURE, make_user

FORMULA_NAME = '=HYPERLINK("x")'
WORKBOOK_ROWS = [["Name", "Student ID", "Grade"], ["Ada", "0042", None]]


@pytest.fixture
def tasks_by_name(assignment, course):
    """Three students' tasks in a closed assignment that is worth 20 points.

    Ada has 87.5%, and Émile is excused. The third student, whom no export lists, submitted nothing.
    """
    tasks_by_name = {}
    for name, student_number in {"Ada Adler": "42", "Émile Brun": "0043", FORMULA_NAME: "0099"}.items():
        membership = join_course(user=make_user(name=name), code=course.code, identifier=student_number)
        tasks_by_name[name] = get_student_task(assignment, membership.user)
    update_task_participation(tasks_by_name["Ada Adler"], mark_override=87.5)
    update_task_participation(tasks_by_name["Émile Brun"], is_excused=True)
    close_assignment(assignment)
    change_assignment(assignment, points=20)
    return tasks_by_name


@pytest.fixture
def post_export(tasks_by_name, assignment, instructor_client):
    """`post_export(content, **options)` uploads an LMS export to the API, and returns the response."""

    def post_export(content, **options):
        form_data = {"file": make_uploaded_file(content, "grades.csv"), **options}
        return post_form(instructor_client, reverse_course_url("api-export", assignment), form_data)

    return post_export


def load_active_sheet(response):
    return load_workbook(io.BytesIO(response.getvalue())).active


@pytest.mark.parametrize("system", EMPTY_EXPORTS)
def test_export_is_returned_unchanged_except_for_filled_column(post_export, system):
    preview = post_export(EMPTY_EXPORTS[system], preview=True).json()
    filled_content = post_export(EMPTY_EXPORTS[system], column=preview["column"]).getvalue()

    assert preview["system"] == system
    assert len(preview["unmatched_rows"]) == 1
    assert preview["unmatched_students"] == [FORMULA_NAME]
    excused_value = "EX" if system == "Canvas" else ""
    assert filled_content == build_lms_export(system, "17.50", excused_value)


def test_export_with_several_grade_columns_requires_column(post_export):
    assert "Name the column" in post_export(EMPTY_EXPORTS["Canvas"]).json()["detail"]


def test_export_rejects_duplicate_column_heading(post_export):
    response = post_export("Name,Student ID,Essay,Essay\nAda,42,7,\n", column="Essay")

    assert "2 columns are headed “Essay”" in response.json()["detail"]


def test_grades_are_scaled_to_column_points_in_number_format_of_file(post_export):
    template = "Student;ID;SIS User ID;SIS Login ID;Work (7)\nPoints Possible;;;;1.000,00\nAda;7;0042;a;{}\n"

    assert post_export(template.format("")).getvalue().decode() == template.format("875,00")


def test_filled_workbook_preserves_ids_as_text(post_export):
    sheet = load_active_sheet(post_export(write_workbook(WORKBOOK_ROWS)))

    assert [cell.value for cell in sheet[2]] == ["Ada", "0042", 17.5]


def test_export_skips_held_grades_and_ambiguous_rows(tasks_by_name, post_export):
    update_task_participation(tasks_by_name["Ada Adler"], is_held=True)

    preview = post_export("Name,Student ID,Grade\nAda,42,\nOne,99,\nTwo,099,\n", preview=True).json()

    assert preview["filled"] == []
    ambiguous_reason = f"several rows match {FORMULA_NAME}"
    assert [row["reason"] for row in preview["left"]] == ["the grade is held", ambiguous_reason, ambiguous_reason]


def test_export_page_previews_then_downloads(tasks_by_name, assignment, instructor_client):
    url = reverse_course_url("export", assignment)

    preview = post_form(instructor_client, url, {"file": make_uploaded_file(EMPTY_EXPORTS["Moodle"])})
    form_data = {"previewed_data": preview.context["previewed_file"]["data"], "confirm": "", "points": 10}
    download = post_form(instructor_client, url, form_data)

    assert "Line 4 matches nobody" in preview.text
    assert download.getvalue() == build_lms_export("Moodle", "8.75")


@pytest.mark.postgresql
def test_gradebook_download_distinguishes_excused_from_zero_and_escapes_formulas(
    tasks_by_name, course, instructor_client
):
    csv_response = instructor_client.get(reverse_course_url("download-gradebook", course, "csv"))
    workbook_response = instructor_client.get(reverse_course_url("download-gradebook", course, "xlsx"))

    rows = csv.reader(io.StringIO(csv_response.getvalue().decode("utf-8-sig")))
    assert [row[:2] + row[5:] for row in rows] == [
        ["Name", "Student number", "Annotate (of 20)", "Annotate: status", "Total, %"],
        [f"'{FORMULA_NAME}", "0099", "0.0", "missing", "0.0"],
        ["Ada Adler", "42", "17.5", "missing", "87.5"],
        ["Émile Brun", "0043", "", "excused", ""],
    ]
    first_cells = load_active_sheet(workbook_response)[2][:2]
    assert [(cell.value, cell.data_type) for cell in first_cells] == [(FORMULA_NAME, "s"), ("0099", "s")]


def test_total_excludes_excused_assignment(tasks_by_name, course, instructor_client):
    second_assignment = make_assignment(course, completion_share=100)
    submit_pair(second_assignment, tasks_by_name["Émile Brun"].student, [SEIZURE], [SEIZURE])

    rows = instructor_client.get(reverse_course_url("api-gradebook", course)).json()["results"]

    totals_by_name = {row["student"]["name"]: row["total"] for row in rows}
    assert totals_by_name["Émile Brun"] == 100
    assert totals_by_name["Ada Adler"] == 87.5


@given(
    names=strategies.lists(strategies.text(alphabet='ab ,"\n\r;é', max_size=6), min_size=1, max_size=5),
    line_ending=strategies.sampled_from(["\n", "\r\n"]),
)
def test_fill_column_changes_no_other_cell(names, line_ending):
    # The reader rejects a cell with three commas, which it takes for rows that follow an unclosed quote.
    assume(all(name.count(",") < 3 for name in names))
    rows = [["Name", "Student ID", "Grade", "Note"]]
    rows += [[f"N{name}", str(index), "", name] for index, name in enumerate(names)]
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator=line_ending, quoting=csv.QUOTE_ALL).writerows(rows)
    export = read_lms_export(InputFile("grades.csv", buffer.getvalue().encode()))

    filled_content = export.fill_column(export.columns[0], {len(rows): 1.5})

    rows[-1][2] = "1.50"
    assert read_grid(InputFile("grades.csv", filled_content)).rows == rows


def build_workbook_with_xml(extra_xml):
    """Return a workbook of `WORKBOOK_ROWS` with `extra_xml` inserted after the sheet's cells."""
    output_buffer = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(write_workbook(WORKBOOK_ROWS))) as input_archive,
        zipfile.ZipFile(output_buffer, "w", zipfile.ZIP_DEFLATED) as output_archive,
    ):
        for member_name in input_archive.namelist():
            content = input_archive.read(member_name).replace(b"</sheetData>", f"</sheetData>{extra_xml}".encode())
            output_archive.writestr(member_name, content)
    return output_buffer.getvalue()


@pytest.mark.parametrize(
    ("extra_xml", "expected_message"),
    [
        ('<mergeCells><mergeCell ref="E1:XFD1048576"/></mergeCells>', "more than 50,000 cells"),
        ('<mergeCells><mergeCell ref="C1:C2"/></mergeCells>', "merged cells in that column"),
        (" " * 8 * MEGABYTE, "8 MB at most"),
    ],
    ids=["too many merged cells", "merged grade cell", "too large"],
)
def test_fill_column_rejects_unsupported_workbook(extra_xml, expected_message):
    export = read_lms_export(InputFile("grades.xlsx", build_workbook_with_xml(extra_xml)))

    with pytest.raises(FileFormatError, match=expected_message):
        export.fill_column(export.columns[0], {2: 1.0})


@pytest.mark.parametrize("headings", ["[" * 501, ",".join(["Grade"] * 2001)], ids=["too long", "too many"])
def test_read_lms_export_rejects_headings_over_limit(headings):
    with pytest.raises(FileFormatError, match="line 1: an export can have 2,000 columns"):
        read_lms_export(InputFile("grades.csv", f"Name,Student ID,{headings}\nAda,42\n".encode()))
