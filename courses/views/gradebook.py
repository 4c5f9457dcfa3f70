"""Pages that list, download and export grades."""

from pathlib import PurePath
from typing import Any

from django.http.response import HttpResponseBase
from django.shortcuts import render

from accounts.services.access import AuthenticatedRequest
from common.web.downloads import build_file_response, build_table_response
from common.web.forms import bind_form, catch_form_errors
from common.web.pagination import get_page
from courses.core.lms import read_lms_export
from courses.forms.uploads import ExportGradesForm, encode_uploaded_file
from courses.services.access import INSTRUCTOR_ROLES, STAFF_ROLES, get_assignment, get_membership
from courses.services.grading import gradebook


def show_gradebook(request: AuthenticatedRequest, course_id: int) -> HttpResponseBase:
    staff = get_membership(request.user, course_id, STAFF_ROLES)
    visible_assignments, hidden_assignments = gradebook.partition_gradebook_assignments(staff)
    students = gradebook.get_gradebook_students(staff).filter_by_search_text(request.GET.get("q", ""))
    page = get_page(request, students)
    context = {
        "staff": staff,
        "assignments": visible_assignments,
        "hidden_assignments": hidden_assignments,
        "page": page,
        "rows": gradebook.build_gradebook_rows(list(page), visible_assignments),
        "uncollected_count": gradebook.count_uncollected_drafts(staff, visible_assignments),
    }
    return render(request, "courses/course/gradebook.html", context)


def download_gradebook(request: AuthenticatedRequest, course_id: int, suffix: str) -> HttpResponseBase:
    staff = get_membership(request.user, course_id, STAFF_ROLES)
    return build_table_response(gradebook.iter_gradebook_table(staff), f"{staff.course} grades", suffix)


def export_grades(request: AuthenticatedRequest, assignment_id: int) -> HttpResponseBase:
    """Preview the grades to write into an uploaded LMS export. Once confirmed, return the filled file."""
    assignment, staff = get_assignment(request.user, assignment_id, INSTRUCTOR_ROLES)
    form = bind_form(request, ExportGradesForm)
    context: dict[str, Any] = {"staff": staff, "assignment": assignment, "form": form}
    if form.is_valid():
        with catch_form_errors(form):
            export = read_lms_export(form.read_input_file())
            column = gradebook.select_export_column(
                export, assignment, form.cleaned_data["column"], allow_fuzzy_match=not form.is_confirmed
            )
            fill_plan = gradebook.plan_gradebook_fill(
                export=export, column=column, assignment=assignment, staff=staff, points=form.cleaned_data["points"]
            )
            if form.is_confirmed:
                filled_content = export.fill_column(column, fill_plan.values)
                return build_file_response(filled_content, PurePath(export.source.name).name)
            context |= {
                "export": export,
                "fill_plan": fill_plan,
                "previewed_file": encode_uploaded_file(export.source),
                "uncollected_count": gradebook.count_uncollected_drafts(staff, [assignment]),
            }
    return render(request, "courses/assignment/export.html", context)
