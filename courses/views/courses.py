"""Pages for a course's overview, settings, saved comments and audit log."""

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.services import audit
from accounts.services.access import AuthenticatedRequest, restrict_to_experts
from common.web.forms import bind_form, catch_form_errors, get_cleaned_data
from common.web.pagination import get_page
from courses.forms.courses import ClassCodeForm, CopyCourseForm, CourseForm, JoinCourseForm
from courses.forms.grading import SavedCommentForm
from courses.models import Membership
from courses.services import course_copy, courses
from courses.services.access import (
    INSTRUCTOR_ROLES,
    STAFF_ROLES,
    get_membership,
    get_memberships,
    get_or_not_found,
    get_visible_students,
)
from courses.services.enrolment import memberships
from courses.services.grading.reviews import save_comment
from courses.services.reports import audit_display
from courses.services.reports.overview import compute_assignment_progress, compute_student_results


def list_courses(request: AuthenticatedRequest) -> HttpResponse:
    context = {"memberships": get_memberships(request.user), "form": JoinCourseForm()}
    return render(request, "courses/list.html", context)


def join_course(request: AuthenticatedRequest) -> HttpResponse:
    form = bind_form(request, JoinCourseForm)
    if form.is_valid():
        with catch_form_errors(form):
            membership = memberships.join_course(user=request.user, **form.cleaned_data)
            messages.success(request, f"You are in {membership.course}.")
            return redirect(membership.course)
    return render(request, "courses/join.html", {"form": form})


@restrict_to_experts
def create_course(request: AuthenticatedRequest) -> HttpResponse:
    form = bind_form(request, CourseForm)
    if form.is_valid():
        membership = courses.create_course(actor=request.user, **form.cleaned_data)
        return redirect(membership.course)
    return render(request, "courses/new.html", {"form": form})


def show_course(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    """Show staff the course's overview, and students their assignments."""
    membership = get_membership(request.user, course_id)
    if membership.is_staff:
        return _render_staff_overview(request, membership)
    context = {"membership": membership, "results": compute_student_results([membership])}
    return render(request, "courses/student/course.html", context)


def _render_staff_overview(request: AuthenticatedRequest, staff: Membership) -> HttpResponse:
    students = get_visible_students(staff).filter_active()
    context = {
        "staff": staff,
        "progress": compute_assignment_progress(staff),
        "student_count": students.count(),
        "joined_count": students.exclude(user=None).count(),
        "code_form": ClassCodeForm(),
    }
    return render(request, "courses/course/overview.html", context)


def edit_course(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    staff = get_membership(request.user, course_id, INSTRUCTOR_ROLES)
    saved_settings = model_to_dict(staff.course, courses.COURSE_SETTING_FIELDS)
    form = bind_form(request, CourseForm, initial=saved_settings)
    if form.is_valid():
        courses.update_course(staff=staff, **form.cleaned_data)
        messages.success(request, "The settings are saved.")
        return redirect("courses:settings", course_id)
    copy_form = CopyCourseForm(initial={"title": staff.course.title}, prefix="copy")
    return render(request, "courses/course/settings.html", {"staff": staff, "form": form, "copy_form": copy_form})


@require_POST
def rotate_class_code(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    """Replace the class code. If the POST data has `withdraw`, the new code is already expired."""
    staff = get_membership(request.user, course_id, INSTRUCTOR_ROLES)
    validity_days = 0 if "withdraw" in request.POST else get_cleaned_data(request, ClassCodeForm)["days"]
    courses.rotate_class_code(staff=staff, days=validity_days)
    messages.success(request, "The old class code no longer works. Everyone who has joined stays.")
    return redirect(staff.course)


@require_POST
def copy_course(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    staff = get_membership(request.user, course_id, INSTRUCTOR_ROLES)
    cleaned_data = get_cleaned_data(request, CopyCourseForm, prefix="copy")
    new_membership = course_copy.copy_course(staff=staff, **cleaned_data)
    messages.success(request, "This is the copy. Check each assignment’s dates, then publish it.")
    return redirect(new_membership.course)


def edit_saved_comments(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    """List the course's saved comments. A POST adds one."""
    staff = get_membership(request.user, course_id, STAFF_ROLES)
    form = bind_form(request, SavedCommentForm)
    if form.is_valid():
        with catch_form_errors(form):
            save_comment(staff=staff, text=form.cleaned_data["text"])
            return redirect("courses:comments", course_id)
    return render(request, "courses/course/comments.html", {"staff": staff, "form": form})


@require_POST
def remove_saved_comment(request: AuthenticatedRequest, course_id: int, comment_id: int) -> HttpResponse:
    staff = get_membership(request.user, course_id, STAFF_ROLES)
    comment = get_or_not_found(staff.course.saved_comments.all(), pk=comment_id)
    comment.delete()
    return redirect("courses:comments", course_id)


def show_audit_log(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    """List the course's audit events whose action starts with the `kind` parameter."""
    staff = get_membership(request.user, course_id, INSTRUCTOR_ROLES)
    action_prefix = request.GET.get("kind", "")
    events = audit.list_audit_events(staff.course).filter(action__startswith=action_prefix)
    page = get_page(request, events)
    context = {
        "staff": staff,
        "page": page,
        "log_entries": audit_display.describe_audit_events(list(page)),
        "filter_labels": audit_display.AUDIT_EVENT_FILTERS,
    }
    return render(request, "courses/course/log.html", context)
