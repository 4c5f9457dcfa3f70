"""The grading queue, and the page on which a grader reviews one submission."""

from dataclasses import dataclass
from typing import Any, cast

from django.contrib import messages
from django.db import transaction
from django.db.models import QuerySet
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest
from annotations.services.citations import describe_references
from common.web.forms import bind_form, catch_form_errors
from common.web.pagination import get_page
from courses.forms.filters import QUEUE_FILTER_LABELS, ListFilters, parse_list_filters
from courses.forms.grading import ReviewForm
from courses.models import Assignment, AssignmentDisease, Membership, Submission, Task
from courses.services.access import STAFF_ROLES, get_assignment, get_graded_task, is_limited_to_sections
from courses.services.assignments.deadlines import update_participation
from courses.services.grading import reviews
from courses.services.grading.feedback import compare_with_standard, compute_curved_accuracy
from courses.services.grading.results import compute_result
from courses.services.reports.audit_display import list_task_audit_entries
from courses.views.conflicts import replace_form_data

MAX_EARLIER_SUBMISSIONS = 10


@dataclass(frozen=True)
class QueueNavigation:
    """A task's position in the grading queue, counted from 1, and links that preserve the queue's filters."""

    position: int
    task_count: int
    previous_url: str | None
    next_url: str | None
    queue_url: str


def _get_latest_submission(task: Task) -> Submission:
    """Return the last submission of `task`. A task from `get_graded_task` always has one."""
    return cast(Submission, task.latest)


def _get_queue(staff: Membership, assignment: Assignment, filters: ListFilters) -> QuerySet[Task]:
    """Return the grading queue for the disease and section in `filters`. Its `queue_filter` is not applied."""
    return reviews.get_grading_queue(
        staff, assignment, disease=filters.assignment_disease_id, section=filters.section_id
    )


def show_queue(request: AuthenticatedRequest, assignment_id: int) -> HttpResponse:
    assignment, staff = get_assignment(request.user, assignment_id, STAFF_ROLES)
    filters = parse_list_filters(request.GET)
    _, queue_condition = reviews.QUEUE_FILTERS[filters.queue_filter]
    queue = _get_queue(staff, assignment, filters).filter(queue_condition)
    assignment_diseases = assignment.diseases.exclude(role=AssignmentDisease.Role.PRACTICE).select_related("disease")
    context = {
        "staff": staff,
        "assignment": assignment,
        "page": get_page(request, reviews.prefetch_queue_details(queue)),
        "filter_labels": QUEUE_FILTER_LABELS,
        "assignment_diseases": assignment_diseases,
        "sections": [] if assignment.hides_names else staff.course.sections.all(),
        "now": timezone.now(),
    }
    return render(request, "courses/assignment/queue.html", context)


def review_submission(request: AuthenticatedRequest, task_id: int) -> HttpResponse:
    """Compare the task's last submission with its standard. A POST saves the grader's review."""
    task, staff = get_graded_task(request.user, task_id)
    navigation = _build_queue_navigation(request, task, staff)
    form = bind_form(request, ReviewForm, initial=model_to_dict(_get_latest_submission(task).grade))
    if form.is_valid():
        with catch_form_errors(form):
            _save_review(task, staff, form.cleaned_data)
            return _redirect_after_review(request, navigation)
        # The review was rejected, possibly because the grade or the submission changed, so both are reloaded.
        task, staff = get_graded_task(request.user, task_id)
        submission = _get_latest_submission(task)
        replace_form_data(form, version=submission.grade.version, submission=submission.pk)
    return _render_review_page(request, task, staff, form, navigation)


def _build_queue_navigation(request: AuthenticatedRequest, task: Task, staff: Membership) -> QueueNavigation:
    assignment = task.participation.assignment
    filters = parse_list_filters(request.GET)
    queue = _get_queue(staff, assignment, filters)
    previous_id, next_id, position, task_count = reviews.get_queue_navigation(
        task, queue, filters.queue_filter, request.user
    )
    return QueueNavigation(
        position=position,
        task_count=task_count,
        previous_url=reverse("courses:grade", args=[previous_id], query=request.GET) if previous_id else None,
        next_url=reverse("courses:grade", args=[next_id], query=request.GET) if next_id else None,
        queue_url=reverse("courses:queue", args=[assignment.pk], query=request.GET),
    )


@transaction.atomic
def _save_review(task: Task, staff: Membership, cleaned_data: dict[str, Any]) -> None:
    """Save the `cleaned_data` of a `ReviewForm`, and add its comment to the saved comments if that is requested."""
    review_fields = dict(cleaned_data)
    is_comment_reusable = review_fields.pop("is_comment_reusable")
    if is_comment_reusable and review_fields["comment"]:
        reviews.save_comment(staff=staff, text=review_fields["comment"])
    reviews.review_submission(task=task, staff=staff, **review_fields)


def _redirect_after_review(request: AuthenticatedRequest, navigation: QueueNavigation) -> HttpResponse:
    """Redirect to the same task or, after “Save and next”, to the next task or to the queue."""
    if "next" not in request.POST:
        messages.success(request, "Saved.")
        return redirect(request.get_full_path())
    if navigation.next_url:
        return redirect(navigation.next_url)
    messages.success(request, "Saved. That was the last one.")
    return redirect(navigation.queue_url)


def _render_review_page(
    request: AuthenticatedRequest, task: Task, staff: Membership, form: ReviewForm, navigation: QueueNavigation
) -> HttpResponse:
    submission = _get_latest_submission(task)
    content = submission.revision.content
    result = compute_result(task.participation)
    regrade_requests = list(task.regrade_requests.all())
    earlier_submissions = task.submissions.exclude(pk=submission.pk).select_related("grade").order_by("-pk")
    context = {
        "staff": staff,
        "assignment": task.participation.assignment,
        "task": task,
        "grade": submission.grade,
        "result": result,
        "task_result": next(task_result for task_result in result.task_results if task_result.task_id == task.pk),
        "curved_accuracy": compute_curved_accuracy(task),
        "comparison": compare_with_standard(task, submission.revision),
        "notes": content.notes,
        "references": describe_references(content.references),
        "can_accept_terms": task.assignment_disease.standard_id and not is_limited_to_sections(staff),
        "form": form,
        "is_version_stale": request.POST.get("version") != str(submission.grade.version),
        "regrade_requests": regrade_requests,
        "has_open_request": any(not regrade_request.answered_at for regrade_request in regrade_requests),
        "earlier_submissions": earlier_submissions[:MAX_EARLIER_SUBMISSIONS],
        "log_entries": list_task_audit_entries(task),
        "navigation": navigation,
    }
    return render(request, "courses/review.html", context)


@require_POST
def claim_task(request: AuthenticatedRequest, task_id: int) -> HttpResponse:
    """Record that the user has the task open. Return an htmx fragment that warns if another grader has it open."""
    task, _ = get_graded_task(request.user, task_id)
    other_grader = reviews.claim_task(task=task, grader=request.user)
    return render(request, "courses/review.html#claim-warning", {"other_grader": other_grader})


@require_POST
def set_feedback_hold(request: AuthenticatedRequest, task_id: int) -> HttpResponse:
    """Hold the student's feedback if the POST data has `hold`, or else lift the hold.

    The response is an htmx fragment with only the button, so that an unsaved comment on the page is not lost.
    """
    task, staff = get_graded_task(request.user, task_id)
    participation = task.participation
    is_held = "hold" in request.POST
    update_participation(participation=participation, staff=staff, version=participation.version, is_held=is_held)
    return render(request, "courses/review.html#hold-button", {"task": task})
