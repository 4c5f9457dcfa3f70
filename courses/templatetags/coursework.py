"""Template filters and tags for course pages and the dashboard."""

from dataclasses import dataclass

from django import template
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.html import format_html

from accounts.models import User
from courses.models import Assignment, Membership, Participation
from courses.services.access import get_memberships
from courses.services.grading.results import StudentResult
from courses.services.reports.overview import compute_student_results

register = template.Library()

MAX_DASHBOARD_ASSIGNMENTS = 8
# A status is a student's submission state, an assignment's stage, a disease's role or a term's verdict.
STATUSES_BY_CSS_CLASS = {
    "good": {"exact", "handed in", "released"},
    "accent": {"open", "draft", "partly handed in", "known"},
    "warn": {"too broad", "too narrow", "late", "grading"},
    "bad": {"missed", "missing"},
    "crowd": {"not in the standard", "excused", "target"},
}
CSS_CLASSES_BY_STATUS = {
    status: css_class for css_class, statuses in STATUSES_BY_CSS_CLASS.items() for status in statuses
}
# The statuses whose label on a page differs from their value in the API and in exports.
STATUS_LABELS = {"handed in": "Submitted", "partly handed in": "Partly submitted"}


@dataclass(frozen=True)
class DashboardCoursework:
    memberships: list[Membership]
    student_results: list[StudentResult]  # In the courses that the user studies.
    running_assignments: QuerySet[Assignment]  # In the courses that the user teaches.


@register.filter
def format_status(status: str) -> str:
    """Return the label of `status`."""
    return STATUS_LABELS.get(status, status.capitalize())


@register.filter
def render_status_tag(status: str) -> str:
    """Return the label of `status` in a coloured `<span>`."""
    css_class = CSS_CLASSES_BY_STATUS.get(status, "")
    return format_html('<span class="tag {}">{}</span>', css_class, format_status(status))


@register.filter
def format_number(value: float | str | None, decimal_count: int = 1) -> str:
    """Return `value` with `decimal_count` decimals, or a dash if it is None or an undefined template variable."""
    if value is None or isinstance(value, str):
        return "—"
    return f"{value:.{decimal_count}f}"


@register.filter
def get_student_assignment_url(participation: Participation) -> str:
    """Return the URL of the assignment's student page, which for a member of staff is the preview."""
    url_name = "courses:preview" if participation.is_preview else "courses:assignment"
    return reverse(url_name, args=[participation.assignment_id])


@register.simple_tag
def get_dashboard_coursework(user: User) -> DashboardCoursework:
    memberships = list(get_memberships(user))
    student_memberships = [membership for membership in memberships if not membership.is_staff]
    taught_course_ids = [membership.course_id for membership in memberships if membership.is_staff]
    running_assignments = (
        Assignment.objects.filter_running()
        .filter(course__in=taught_course_ids)
        .select_related("course")
        .order_by("due_at")
    )
    return DashboardCoursework(
        memberships=memberships,
        student_results=compute_student_results(student_memberships)[:MAX_DASHBOARD_ASSIGNMENTS],
        running_assignments=running_assignments[:MAX_DASHBOARD_ASSIGNMENTS],
    )
