"""Pages about a whole class: the grading policy's preview, the statistics and the similarity report."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.services.access import AuthenticatedRequest
from common.web.charts import SvgChart, render_bar_chart
from common.web.forms import bind_form, catch_form_errors
from common.web.pagination import get_page
from courses.forms.assignments import PolicyForm
from courses.forms.filters import parse_list_filters
from courses.models import Assignment, AssignmentDisease
from courses.services.access import INSTRUCTOR_ROLES, STAFF_ROLES, get_assignment, get_visible_participations
from courses.services.assignments.lifecycle import POLICY_FIELDS, update_assignment
from courses.services.grading.policy_preview import PolicyPreview, preview_policy
from courses.services.grading.results import compute_results, filter_not_started, list_marks
from courses.services.reports.class_statistics import (
    DiseaseStatistics,
    compute_mark_histogram,
    get_disease_statistics,
)
from courses.services.reports.copy_detection import get_similarity_report

POLICY_PREVIEW_PAGE_SIZE = 25
SIMILARITY_PAGE_SIZE = 10

# The number of students in each bin, by the bin's label.
type Histogram = dict[str, int]


def _render_histograms(title: str, x_label: str, histograms: dict[str, Histogram]) -> SvgChart:
    """Return a bar chart with one series for each of `histograms`, which must all have the same bins."""
    first_histogram = next(iter(histograms.values()))
    series = {name: list(histogram.values()) for name, histogram in histograms.items()}
    return render_bar_chart(title, list(first_histogram), series, x_label=x_label, y_label="Students")


def _render_grade_chart(grades_by_series: dict[str, list[float]]) -> SvgChart:
    histograms = {name: compute_mark_histogram(grades) for name, grades in grades_by_series.items()}
    return _render_histograms("Grades", "Grade, %", histograms)


def _render_preview_chart(preview: PolicyPreview, *, is_policy_changed: bool) -> SvgChart:
    """Return a chart of the saved grades and, if `is_policy_changed`, of the previewed grades."""
    grades_by_series = {"Saved": [change.before for change in preview.marks]}
    if is_policy_changed:
        grades_by_series["Previewed"] = [change.after for change in preview.marks]
    return _render_grade_chart(grades_by_series)


def _render_disease_chart(statistics: DiseaseStatistics) -> SvgChart:
    histograms = {
        "Sensitivity": statistics.histograms["sensitivity"],
        "Specificity": statistics.histograms["specificity"],
    }
    return _render_histograms("Sensitivity and specificity", "Share", histograms)


def _bind_policy_form(request: AuthenticatedRequest, assignment: Assignment) -> PolicyForm:
    """Return the form, bound to the POST data or to a query string that has the policy's fields."""
    saved_policy = model_to_dict(assignment, POLICY_FIELDS)
    if request.method != "POST" and "curve" in request.GET:
        return PolicyForm(request.GET, initial=saved_policy)
    return bind_form(request, PolicyForm, initial=saved_policy)


def edit_policy(request: AuthenticatedRequest, assignment_id: int) -> HttpResponse:
    """Show the grades under the saved policy. A GET with the policy's fields previews them, and a POST saves them."""
    assignment, staff = get_assignment(request.user, assignment_id, INSTRUCTOR_ROLES)
    form = _bind_policy_form(request, assignment)
    preview = None
    if form.is_valid() or not form.is_bound:
        policy_fields = form.cleaned_data if form.is_bound else {}
        with catch_form_errors(form):
            preview = preview_policy(assignment=assignment, staff=staff, **policy_fields)
            if request.method == "POST":
                update_assignment(assignment=assignment, staff=staff, **policy_fields)
                messages.success(request, "The policy is saved, and every grade follows it.")
                return redirect("courses:policy", assignment_id)
    is_policy_changed = form.is_bound and form.has_changed()
    context: dict[str, Any] = {
        "staff": staff,
        "assignment": assignment,
        "form": form,
        "preview": preview,
        "is_policy_changed": is_policy_changed,
    }
    if preview and preview.marks:
        context["chart"] = _render_preview_chart(preview, is_policy_changed=is_policy_changed)
        context["page"] = get_page(request, preview.marks, POLICY_PREVIEW_PAGE_SIZE)
    return render(request, "courses/assignment/policy.html", context)


def _select_disease(
    assignment_diseases: Sequence[AssignmentDisease], requested_id: int | None
) -> AssignmentDisease | None:
    """Return the one of `assignment_diseases` with `requested_id`, or else the first, or None if there are none."""
    for assignment_disease in assignment_diseases:
        if assignment_disease.pk == requested_id:
            return assignment_disease
    return assignment_diseases[0] if assignment_diseases else None


def show_statistics(request: AuthenticatedRequest, assignment_id: int) -> HttpResponse:
    """Show the grades' histogram, the students who have not started, and the statistics of one scored disease."""
    assignment, staff = get_assignment(request.user, assignment_id, STAFF_ROLES)
    participations = get_visible_participations(staff, assignment)
    scored_diseases = list(
        assignment.diseases.exclude(role=AssignmentDisease.Role.PRACTICE)
        .exclude(standard=None)
        .select_related("disease", "standard__revision")
    )
    selected_disease = _select_disease(scored_diseases, parse_list_filters(request.GET).assignment_disease_id)
    statistics = get_disease_statistics(selected_disease, participations) if selected_disease else None
    results = compute_results(participations, [assignment])
    grades = list_marks(results)
    context = {
        "staff": staff,
        "assignment": assignment,
        "assignment_diseases": scored_diseases,
        "assignment_disease": selected_disease,
        "statistics": statistics,
        "chart": _render_disease_chart(statistics) if statistics else None,
        "grade_chart": _render_grade_chart({"Students": grades}) if grades else None,
        "not_started": filter_not_started(results),
    }
    return render(request, "courses/assignment/statistics.html", context)


def show_similarity_report(request: AuthenticatedRequest, assignment_id: int) -> HttpResponse:
    assignment, staff = get_assignment(request.user, assignment_id, STAFF_ROLES)
    report = get_similarity_report(assignment, staff)
    page = get_page(request, [*report.pairs, *report.mirrors], SIMILARITY_PAGE_SIZE)
    context = {"staff": staff, "assignment": assignment, "report": report, "page": page}
    return render(request, "courses/assignment/similarity.html", context)
