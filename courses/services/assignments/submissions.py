"""Submitting a task, and collecting drafts that were not submitted before they closed."""

from collections import defaultdict
from datetime import datetime

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from annotations.models import Revision
from annotations.services.revisions import freeze_draft
from common.errors import ConflictError
from courses.models import Assignment, Membership, Participation, Submission, Task
from courses.services.audit import record_course_event
from courses.services.grading.scoring import save_automatic_scores, score_submissions
from courses.services.locking import acquire_shared_assignment_lock, lock_assignment, select_with_drafts_for_update


class DeadlinePassedError(ConflictError):
    code = "DeadlinePassed"


@transaction.atomic
def submit_task(*, task: Task, received_at: datetime) -> Submission:
    """Freeze the draft of `task`, score it and return the submission. An unchanged draft returns its last one.

    `received_at` is the request's arrival time, so time spent in a queue makes no submission late. The submission is
    dated at the later of that and the draft's last edit, so an edit cannot use an earlier request's time. This also
    makes it safe to accept a queued request after feedback is released: both times precede the release.
    """
    _lock_and_refresh_task(task)
    submitted_at = max(received_at, task.annotation.updated_at)
    if task.latest and not task.has_unsubmitted_changes:
        _retain_earliest_time(task.latest, submitted_at)
        return task.latest
    if not task.accepts_work_at(submitted_at):
        raise DeadlinePassedError("The deadline has passed. Your draft is kept, and your instructor can collect it.")

    revision = freeze_draft(task.annotation, require_references=True)
    submission = _create_submission(task, revision, submitted_at)
    scores = score_submissions([submission], task.assignment_disease.standard, task.annotation.release)
    save_automatic_scores(scores)
    if task.is_counted:
        record_course_event(task.participation.membership, "work.handed_in", task)
    return submission


def _lock_and_refresh_task(task: Task) -> None:
    """Lock `task` and its draft, and reload it in place with the rows that `submit_task` reads.

    The shared lock excludes regrades, collection and deadline changes, but not other students' submissions.
    """
    acquire_shared_assignment_lock(task.participation.assignment_id)
    # `latest` is not joined: after waiting for a row lock, PostgreSQL does not re-read the unlocked joined rows.
    tasks = Task.objects.select_related(
        "annotation__release",
        "assignment_disease__standard__revision",
        "participation__assignment",
        "participation__membership__course",
        "participation__membership__user",
    )
    task.refresh_from_db(from_queryset=select_with_drafts_for_update(tasks))


def _retain_earliest_time(submission: Submission, submitted_at: datetime) -> None:
    """Date `submission` at `submitted_at` if that is earlier, since duplicate requests can run out of arrival order."""
    if submitted_at < submission.received_at:
        submission.received_at = submitted_at
        submission.save(update_fields=["received_at"])


def _create_submission(
    task: Task, revision: Revision, received_at: datetime, *, is_collected: bool = False
) -> Submission:
    """Create and return a submission of `revision`, and make it `task.latest`."""
    submission = task.submissions.create(revision=revision, received_at=received_at, is_collected=is_collected)
    task.latest = submission
    task.save(update_fields=["latest"])
    return submission


def get_unsubmitted_drafts(participations: QuerySet[Participation], *, include_revised: bool = False) -> QuerySet[Task]:
    """Return the counted tasks with a closed, non-empty draft and no submission, except those of excused students.

    With `include_revised`, also return those whose draft was edited after the latest submission.
    """
    tasks = Task.objects.filter(
        participation__in=participations.filter(is_excused=False),
        is_counted=True,
        annotation__editable_until__lt=timezone.now(),
        annotation__draft__findings__0__isnull=False,
    )
    is_unsubmitted = Q(latest=None)
    if include_revised:
        is_unsubmitted |= Q(annotation__version__gt=F("latest__revision__draft_version"))
    return tasks.filter(is_unsubmitted)


@transaction.atomic
def collect_drafts(
    *, assignment: Assignment, participations: QuerySet[Participation], staff: Membership, include_revised: bool = False
) -> int:
    """Submit and score the drafts from `get_unsubmitted_drafts`, and return their number.

    References are not required. Each submission is dated at its draft's last edit.
    """
    assignment = lock_assignment(assignment.pk)
    tasks = select_with_drafts_for_update(get_unsubmitted_drafts(participations, include_revised=include_revised))
    submissions_by_disease: dict[int, list[Submission]] = defaultdict(list)
    for task in tasks:
        revision = freeze_draft(task.annotation, validate=False)
        submission = _create_submission(task, revision, task.annotation.updated_at, is_collected=True)
        submissions_by_disease[task.assignment_disease_id].append(submission)
        record_course_event(staff, "work.collected", task)

    collected_diseases = assignment.diseases.filter(pk__in=submissions_by_disease).select_related("standard__revision")
    for assignment_disease in collected_diseases:
        submissions = submissions_by_disease[assignment_disease.pk]
        scores = score_submissions(submissions, assignment_disease.standard, assignment.release)
        save_automatic_scores(scores)
    return sum(len(submissions) for submissions in submissions_by_disease.values())
