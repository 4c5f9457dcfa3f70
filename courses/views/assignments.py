"""Pages that create, configure, publish and delete an assignment."""

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest
from common.web.forms import bind_form, catch_form_errors
from courses.forms.assignments import AssignmentDiseaseForm, AssignmentForm
from courses.services.access import (
    INSTRUCTOR_ROLES,
    STAFF_ROLES,
    get_assignment,
    get_assignment_disease,
    get_membership,
)
from courses.services.assignments import lifecycle
from courses.services.assignments.setup_checks import check_assignment_setup
from courses.views.progress import render_progress
from courses.views.student import render_student_assignment


def show_assignment(request: AuthenticatedRequest, assignment_id: int) -> HttpResponse:
    """Show students their tasks, and staff the class's progress or, before publication, the diseases."""
    assignment, membership = get_assignment(request.user, assignment_id)
    if not membership.is_staff:
        return render_student_assignment(request, assignment, membership)
    if not assignment.published_at:
        return redirect("courses:setup", assignment_id)
    return render_progress(request, assignment, membership)


def create_assignment(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    staff = get_membership(request.user, course_id, INSTRUCTOR_ROLES)
    with timezone.override(staff.course.zone_info):
        form = bind_form(request, AssignmentForm)
        if form.is_valid():
            with catch_form_errors(form):
                assignment = lifecycle.create_assignment(staff=staff, **form.cleaned_data)
                return redirect("courses:setup", assignment.pk)
        return render(request, "courses/assignment/new.html", {"staff": staff, "form": form})


def edit_assignment(request: AuthenticatedRequest, assignment_id: int) -> HttpResponse:
    assignment, staff = get_assignment(request.user, assignment_id, INSTRUCTOR_ROLES)
    with timezone.override(staff.course.zone_info):
        saved_settings = model_to_dict(assignment, lifecycle.ASSIGNMENT_SETTING_FIELDS)
        form = bind_form(request, AssignmentForm, initial=saved_settings)
        if form.is_valid():
            with catch_form_errors(form):
                lifecycle.update_assignment(assignment=assignment, staff=staff, **form.cleaned_data)
                messages.success(request, "The settings are saved.")
                return redirect(assignment)
            # The rejected update has changed the instance's attributes.
            assignment.refresh_from_db()
        context = {"staff": staff, "assignment": assignment, "form": form}
        return render(request, "courses/assignment/settings.html", context)


def edit_diseases(request: AuthenticatedRequest, assignment_id: int) -> HttpResponse:
    """List the assignment's diseases for all staff. An instructor's POST adds a disease."""
    allowed_roles = INSTRUCTOR_ROLES if request.method == "POST" else STAFF_ROLES
    assignment, staff = get_assignment(request.user, assignment_id, allowed_roles)
    form = None
    if staff.is_instructor:
        form = bind_form(request, AssignmentDiseaseForm, user=request.user)
        if form.is_valid():
            with catch_form_errors(form):
                lifecycle.add_disease(assignment=assignment, staff=staff, **form.cleaned_data)
                return redirect("courses:setup", assignment_id)
    context = {"staff": staff, "assignment": assignment, "form": form, "setup": check_assignment_setup(assignment)}
    return render(request, "courses/assignment/setup.html", context)


@require_POST
def remove_disease(request: AuthenticatedRequest, assignment_disease_id: int) -> HttpResponse:
    assignment_disease, staff = get_assignment_disease(request.user, assignment_disease_id, INSTRUCTOR_ROLES)
    lifecycle.remove_disease(assignment_disease=assignment_disease, staff=staff)
    return redirect("courses:setup", assignment_disease.assignment_id)


@require_POST
def publish_assignment(request: AuthenticatedRequest, assignment_id: int) -> HttpResponse:
    """Publish the assignment, or unpublish it if the POST data has `withdraw`."""
    assignment, staff = get_assignment(request.user, assignment_id, INSTRUCTOR_ROLES)
    if "withdraw" in request.POST:
        lifecycle.unpublish_assignment(assignment=assignment, staff=staff)
        messages.success(request, "Students no longer see the assignment.")
    else:
        lifecycle.publish_assignment(assignment=assignment, staff=staff)
        messages.success(request, "The assignment is published, and its diseases are withheld from students.")
    return redirect(assignment)


@require_POST
def release_feedback(request: AuthenticatedRequest, assignment_id: int) -> HttpResponse:
    """Release the assignment's feedback, or unrelease it if the POST data has `withdraw`."""
    assignment, staff = get_assignment(request.user, assignment_id, INSTRUCTOR_ROLES)
    is_released = "withdraw" not in request.POST
    lifecycle.set_feedback_released(assignment=assignment, staff=staff, is_released=is_released)
    if assignment.is_finished:
        messages.success(request, "Students can now see their grades and feedback, unless theirs is held.")
    elif assignment.feedback_released_at:
        messages.success(request, "Feedback will appear as soon as the last student’s time has run out.")
    return redirect(assignment)


@require_POST
def delete_assignment(request: AuthenticatedRequest, assignment_id: int) -> HttpResponse:
    assignment, staff = get_assignment(request.user, assignment_id, INSTRUCTOR_ROLES)
    lifecycle.delete_assignment(assignment=assignment, staff=staff)
    messages.success(request, f"“{assignment}” is deleted.")
    return redirect(staff.course)
