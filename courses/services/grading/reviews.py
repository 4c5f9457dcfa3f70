"""The grading queue, staff reviews of submissions, and students' regrade requests."""

from datetime import timedelta
from typing import Any, NamedTuple

from django.db import IntegrityError, transaction
from django.db.models import FETCH_PEERS, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Lower
from django.utils import timezone

from accounts.models import User
from common.errors import ConflictError, DomainError, PermissionDeniedError
from courses.models import Assignment, Grade, Membership, RegradeRequest, SavedComment, Task
from courses.services.access import get_visible_participations
from courses.services.audit import apply_changes, record_course_event
from courses.services.locking import lock_assignment

CLAIM_DURATION = timedelta(minutes=5)
MAX_SAVED_COMMENTS = 100
MAX_REGRADE_REQUESTS = 3
HAS_OPEN_REQUEST = Exists(RegradeRequest.objects.filter(task=OuterRef("pk"), answered_at=None))
# The label and the condition for each value of the queue's query parameter.
QUEUE_FILTERS = {
    "": ("All submissions", Q()),
    "unreviewed": ("Not yet reviewed", Q(latest__grade__reviewed_by=None)),
    "requests": ("Regrade requests", Q(HAS_OPEN_REQUEST)),
    "adjusted": ("Adjusted", Q(latest__grade__override__isnull=False)),
    "held": ("Held", Q(participation__is_held=True)),
}


class GradeChangedError(ConflictError):
    code = "GradeChanged"


class QueueNavigation(NamedTuple):
    previous_task_id: int | None
    next_task_id: int | None
    position: int  # 1-based.
    task_count: int


def get_grading_queue(
    staff: Membership, assignment: Assignment, *, disease: int | None = None, section: int | None = None
) -> QuerySet[Task]:
    """Return the submitted tasks that `staff` can grade, optionally for one assignment disease or section id.

    Tasks are grouped by disease, so that a grader works with one standard at a time.
    """
    participations = get_visible_participations(staff, assignment)
    # Filtering by a small section would identify an alias.
    if section and not assignment.hides_names:
        participations = participations.filter(membership__sections=section)
    tasks = Task.objects.filter(is_counted=True, participation__in=participations).exclude(latest=None)
    if disease:
        tasks = tasks.filter(assignment_disease=disease)
    student_order = "participation__alias" if assignment.hides_names else Lower("participation__membership__name")
    return tasks.order_by("assignment_disease__role", "assignment_disease", student_order, "pk")


def prefetch_queue_details(queue: QuerySet[Task]) -> QuerySet[Task]:
    """Return `queue` with the related rows that its list displays, and with an `is_requested` annotation."""
    tasks = queue.select_related(
        "assignment_disease__disease",
        "participation__membership",
        "latest__grade__reviewed_by",
        "latest__grade__claimed_by",
    )
    return tasks.annotate(is_requested=HAS_OPEN_REQUEST).fetch_mode(FETCH_PEERS)


def get_queue_navigation(task: Task, queue: QuerySet[Task], filter_name: str, grader: User) -> QueueNavigation:
    """Return the neighbours and the position of `task` in `queue`, under `QUEUE_FILTERS[filter_name]`.

    `task` is included even if its review has removed it from the filter. The next task skips those that someone other
    than `grader` has claimed.
    """
    if filter_name:
        _, condition = QUEUE_FILTERS[filter_name]
        queue = queue.filter(condition | Q(pk=task.pk))
    task_ids = list(queue.values_list("pk", flat=True))
    if task.pk not in task_ids:
        return QueueNavigation(previous_task_id=None, next_task_id=None, position=1, task_count=1)

    claimed_tasks = queue.filter(latest__grade__claimed_until__gt=timezone.now())
    unavailable_ids = set(claimed_tasks.exclude(latest__grade__claimed_by=grader).values_list("pk", flat=True))
    index = task_ids.index(task.pk)
    available_next_ids = (task_id for task_id in task_ids[index + 1 :] if task_id not in unavailable_ids)
    return QueueNavigation(
        previous_task_id=task_ids[index - 1] if index > 0 else None,
        next_task_id=next(available_next_ids, None),
        position=index + 1,
        task_count=len(task_ids),
    )


@transaction.atomic
def claim_task(*, task: Task, grader: User) -> User | None:
    """Move the claim of `grader` to `task` and return None, or return the other grader who has claimed it."""
    now = timezone.now()
    Grade.objects.filter(claimed_by=grader).update(claimed_by=None, claimed_until=None)
    if task.latest_id is None:
        return None
    grades = Grade.objects.filter(pk=task.latest_id)
    unclaimed_grades = grades.filter(Q(claimed_until=None) | Q(claimed_until__lte=now))
    updated_count = unclaimed_grades.update(claimed_by=grader, claimed_until=now + CLAIM_DURATION)
    if updated_count:
        return None
    grade = grades.first()
    return grade.claimed_by if grade else None


@transaction.atomic
def review_submission(
    *, task: Task, staff: Membership, submission: int, version: int, reply: str = "", **values: Any
) -> Grade:
    """Save `values` (override, reason, comment) on the latest grade of `task`, and return the grade.

    `submission` and `version` are the submission id and the grade version that `staff` read. `GradeChangedError` is
    raised if either is stale. `reply` answers an open regrade request.
    """
    lock_assignment(task.participation.assignment_id)
    grade = Grade.objects.filter(submission__latest_of=task).first()
    if grade is None or grade.pk != submission:
        raise GradeChangedError("The student has submitted again since you opened this. Look at the new work first.")
    if grade.version != version:
        raise GradeChangedError(
            f"{grade.reviewed_by} saved this grade while you had it open. Nothing of yours was saved."
        )
    changes = apply_changes(grade, values)
    if grade.override is not None and not grade.reason:
        raise DomainError("Give a reason for the adjustment, so that it can be defended later.")
    grade.version += 1
    grade.reviewed_by = staff.user
    grade.save(update_fields=[*changes, "version", "reviewed_by"])
    record_course_event(staff, "grade.reviewed", task, changes=changes)
    if reply:
        _answer_open_request(task, staff, reply)
    return grade


def _answer_open_request(task: Task, staff: Membership, reply: str) -> None:
    answered_count = task.regrade_requests.filter(answered_at=None).update(reply=reply, answered_at=timezone.now())
    if answered_count:
        record_course_event(staff, "grade.request_answered", task)


@transaction.atomic
def request_regrade(*, task: Task, text: str) -> RegradeRequest:
    """Create and return a regrade request. A task can have one open request, and `MAX_REGRADE_REQUESTS` in total."""
    if not (task.is_counted and task.latest_id and task.participation.has_feedback):
        raise PermissionDeniedError("You can ask for a regrade once you have feedback on a submission.")
    if task.regrade_requests.count() >= MAX_REGRADE_REQUESTS:
        raise ConflictError(f"You have asked {MAX_REGRADE_REQUESTS} times about this work. Speak to your instructor.")
    try:
        regrade_request = task.regrade_requests.create(text=text)
    except IntegrityError as error:
        raise ConflictError("Your earlier request has not been answered yet.") from error
    record_course_event(task.participation.membership, "grade.requested", task)
    return regrade_request


def save_comment(*, staff: Membership, text: str) -> SavedComment:
    """Return the course's saved comment with `text`, creating it if necessary."""
    comments = staff.course.saved_comments
    if comments.count() >= MAX_SAVED_COMMENTS:
        raise DomainError(f"A course keeps at most {MAX_SAVED_COMMENTS} comments. Remove one first.")
    return comments.filter(text=text).first() or comments.create(text=text)
