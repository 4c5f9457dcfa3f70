"""Edits that reached the server after a draft had closed. They count only if staff accept them."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet

from annotations.models import Annotation
from annotations.services.drafts import set_draft_deadline
from common.errors import ConflictError, PermissionDeniedError
from courses.core.differences import FindingsDiff, compute_findings_diff
from courses.core.marks import compute_days_late
from courses.models import Membership, Participation, Task
from courses.services.assignments.submissions import collect_drafts
from courses.services.audit import record_course_event
from courses.services.locking import lock_assignment

HAS_LATE_EDITS = Q(is_counted=True, annotation__late_at__isnull=False)


@dataclass(frozen=True)
class LateEdits:
    task: Task
    at: datetime  # The time of the last late edit.
    changes: FindingsDiff  # Relative to the draft at its closing time.

    @property
    def days_late(self) -> int:
        return compute_days_late(self.at, self.task.participation.due_at)

    @property
    def follows_feedback(self) -> bool:
        """Whether the student could have seen the standard before the last edit."""
        assignment = self.task.participation.assignment
        released_at = assignment.feedback_released_at
        return released_at is not None and self.at > max(released_at, assignment.closes_at)


def filter_edited_late(participations: QuerySet[Participation]) -> QuerySet[Participation]:
    """Return those of `participations` that have late edits and are not excused."""
    participation_ids = Task.objects.filter(HAS_LATE_EDITS).values("participation")
    return participations.filter(pk__in=participation_ids, is_excused=False)


def list_late_edits(participation: Participation) -> list[LateEdits]:
    """Return the late edits of each task of `participation`, oldest first. An excused student has none."""
    tasks = participation.tasks.filter(HAS_LATE_EDITS, participation__is_excused=False)
    late_edits = []
    for task in tasks.select_related("annotation__disease").order_by("annotation__late_at"):
        draft = task.annotation
        late_content = draft.late_content
        if draft.late_at is None or late_content is None:
            raise ValueError(f"Annotation {draft.pk} must have both late_at and late_draft.")
        changes = compute_findings_diff(draft.content.findings, late_content.findings)
        late_edits.append(LateEdits(task, draft.late_at, changes))
    return late_edits


@transaction.atomic
def accept_late_edits(*, participation: Participation, staff: Membership, seen_at: datetime) -> int:
    """Collect a student's drafts with their late edits, and return the number of submissions created.

    `seen_at` is the time of the last edit that `staff` reviewed. The drafts stay closed, and each submission is dated
    at its last edit.
    """
    assignment = lock_assignment(participation.assignment_id)
    if assignment.is_finished and not staff.is_instructor:
        raise PermissionDeniedError("Feedback is released, so only an instructor can accept late edits.")
    drafts = _lock_late_drafts(participation)
    late_edits = list_late_edits(participation)
    if not late_edits or late_edits[-1].at != seen_at:
        raise ConflictError("The late edits have changed since you opened them. Look at them again.")

    # Moving the deadline to `seen_at` merges the late edits into the drafts.
    set_draft_deadline(drafts, seen_at)
    for task_edits in late_edits:
        record_course_event(staff, "work.late_edits_accepted", task_edits.task)
    participations = assignment.participations.filter(pk=participation.pk)
    return collect_drafts(assignment=assignment, participations=participations, staff=staff, include_revised=True)


def _lock_late_drafts(participation: Participation) -> QuerySet[Annotation]:
    """Lock the drafts of `participation` that have late edits, and return a queryset of exactly those rows."""
    drafts = Annotation.objects.filter(pk__in=participation.tasks.filter(HAS_LATE_EDITS).values("annotation"))
    locked_ids = list(drafts.select_for_update().values_list("pk", flat=True))
    return Annotation.objects.filter(pk__in=locked_ids)
