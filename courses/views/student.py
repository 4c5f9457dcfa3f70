"""A student's pages. Staff reach the same pages by previewing an assignment."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest
from annotations.presentation.annotator import build_annotator_context
from common.web.forms import bind_form, catch_form_errors
from common.web.scheduling import get_arrival_time
from courses.core.marks import compute_days_late
from courses.forms.grading import RegradeRequestForm
from courses.models import Assignment, AssignmentDisease, Membership
from courses.services.access import (
    MEMBER_ROLES,
    STAFF_ROLES,
    get_assignment,
    get_assignment_disease,
    get_or_not_found,
    get_user_submission,
    get_user_task,
    get_user_tasks,
)
from courses.services.assignments import allocation, submissions
from courses.services.grading import reviews
from courses.services.grading.feedback import compare_with_standard, get_task_feedback
from courses.services.grading.results import compute_result


def render_student_assignment(
    request: AuthenticatedRequest, assignment: Assignment, membership: Membership
) -> HttpResponse:
    """Render the tasks of `membership` in `assignment`, with the grade once it is released."""
    participation = get_or_not_found(assignment.participations.select_related("membership"), membership=membership)
    # Tasks are sorted by name, so that their order does not reveal which disease is scored.
    tasks = (
        get_user_tasks(request.user)
        .filter(participation=participation)
        .exclude(assignment_disease__role=AssignmentDisease.Role.PRACTICE)
        .order_by("assignment_disease__disease__name")
    )
    context = {
        "assignment": assignment,
        "participation": participation,
        "tasks": list(tasks),
        "practice_diseases": allocation.get_practice_diseases(assignment, membership),
        "result": compute_result(participation) if participation.has_feedback else None,
        "is_closed": not membership.is_staff and participation.closes_at < timezone.now(),
    }
    return render(request, "courses/student/assignment.html", context)


def preview_assignment(request: AuthenticatedRequest, assignment_id: int) -> HttpResponse:
    """Show a member of staff the student's page. A POST first creates the tasks of that preview."""
    assignment, staff = get_assignment(request.user, assignment_id, STAFF_ROLES)
    if request.method == "POST":
        allocation.start_preview(assignment=assignment, staff=staff)
        return redirect("courses:preview", assignment_id)
    return render_student_assignment(request, assignment, staff)


@require_POST
def start_practice(request: AuthenticatedRequest, assignment_disease_id: int) -> HttpResponse:
    assignment_disease, membership = get_assignment_disease(request.user, assignment_disease_id, MEMBER_ROLES)
    task = allocation.start_practice(assignment_disease=assignment_disease, membership=membership)
    return redirect(task)


def show_task(request: AuthenticatedRequest, task_id: int) -> HttpResponse:
    """Show the annotator for the task's draft."""
    task = get_user_task(request.user, task_id)
    participation = task.participation
    annotator_context = build_annotator_context(
        task.annotation,
        submit_url=reverse("courses:submit", args=[task_id]),
        submit_label="Check my work" if task.assignment_disease.is_practice else "Submit",
        require_references=True,
        allow_text=participation.assignment.allow_text,
    )
    is_late = task.is_counted and participation.due_at < timezone.now() <= participation.closes_at
    context = {"task": task, "participation": participation, "annotator": annotator_context, "is_late": is_late}
    return render(request, "courses/student/task.html", context)


@require_POST
def submit_task(request: AuthenticatedRequest, task_id: int) -> HttpResponse:
    """Submit the task's draft as of the request's arrival. Redirect to the receipt, or to a practice's feedback."""
    arrival_time = get_arrival_time(request)
    task = get_user_task(request.user, task_id)
    submission = submissions.submit_task(task=task, received_at=arrival_time)
    if task.assignment_disease.is_practice:
        return redirect("courses:feedback", task_id)
    return redirect(submission)


def show_receipt(request: AuthenticatedRequest, submission_id: int) -> HttpResponse:
    submission = get_user_submission(request.user, submission_id)
    task = submission.task
    unsubmitted_tasks = (
        get_user_tasks(request.user)
        .filter(participation=task.participation, latest=None)
        .exclude(assignment_disease__role=AssignmentDisease.Role.PRACTICE)
    )
    context = {
        "submission": submission,
        "task": task,
        "participation": task.participation,
        "comparison": compare_with_standard(task, submission.revision, with_standard=False),
        "days_late": compute_days_late(submission.received_at, task.participation.due_at) if task.is_counted else 0,
        "next_task": unsubmitted_tasks.first(),
    }
    return render(request, "courses/student/receipt.html", context)


def show_feedback(request: AuthenticatedRequest, task_id: int) -> HttpResponse:
    """Show the task's feedback once it is released. A POST requests a regrade."""
    task = get_user_task(request.user, task_id)
    form = bind_form(request, RegradeRequestForm)
    if form.is_valid():
        with catch_form_errors(form):
            reviews.request_regrade(task=task, text=form.cleaned_data["text"])
            messages.success(request, "Your request has gone to the course’s staff.")
            return redirect("courses:feedback", task_id)
    regrade_requests = list(task.regrade_requests.all())
    has_open_request = any(not regrade_request.answered_at for regrade_request in regrade_requests)
    context = {
        "task": task,
        "participation": task.participation,
        "feedback": get_task_feedback(task),
        "regrade_requests": regrade_requests,
        "form": form,
        "can_request_regrade": task.is_counted and not has_open_request,
    }
    return render(request, "courses/student/feedback.html", context)
