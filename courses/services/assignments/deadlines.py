"""Per-student settings such as extensions, and the draft deadlines that depend on them."""

from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from annotations.models import Annotation
from annotations.services.drafts import set_draft_deadline
from common.errors import ConflictError, DomainError, PermissionDeniedError
from courses.models import Assignment, Membership, Participation
from courses.services.audit import apply_changes, record_course_event
from courses.services.locking import lock_assignment

# While grading is anonymous, these fields are edited under the student's alias and never displayed with the name.
ANONYMOUS_FIELDS = ["is_held", "mark_override"]
EDITABLE_PARTICIPATION_FIELDS = ["extended_to", "is_excused", *ANONYMOUS_FIELDS]


def sync_deadlines(assignment: Assignment) -> None:
    """Recompute `assignment.closes_at` and the deadline of each counted draft. Close dropped students' drafts.

    Call this with `assignment` locked, in the transaction that changed a deadline, an extension or a membership.
    """
    active_participations = assignment.participations.filter(membership__dropped_at=None)
    latest_extension = active_participations.aggregate(latest=Max("extended_to"))["latest"]
    assignment.closes_at = assignment.compute_closing_time(latest_extension)
    assignment.save(update_fields=["closes_at"])

    drafts = Annotation.objects.filter(task__participation__assignment=assignment, task__is_counted=True)
    for extended_to in set(active_participations.values_list("extended_to", flat=True)):
        participations = active_participations.filter(extended_to=extended_to)
        closes_at = assignment.compute_closing_time(extended_to)
        set_draft_deadline(drafts.filter(task__participation__in=participations), closes_at)

    now = timezone.now()
    dropped_student_drafts = drafts.exclude(task__participation__in=active_participations)
    set_draft_deadline(dropped_student_drafts.filter(editable_until__gt=now), now)


@transaction.atomic
def update_participation(
    *, participation: Participation, staff: Membership, version: int, **values: Any
) -> Participation:
    """Update any of `EDITABLE_PARTICIPATION_FIELDS` on `participation` in place, and return it.

    `version` is the version that the caller read. An extension past the current time reopens closed drafts.
    """
    assignment = lock_assignment(participation.assignment_id)
    participation.refresh_from_db()
    if participation.version != version:
        raise ConflictError("Someone else changed this student’s arrangements meanwhile. Check them, then save again.")
    changes = apply_changes(participation, values)
    if not changes:
        return participation
    if "extended_to" in changes:
        _validate_extension(participation, assignment, staff)

    is_anonymous_change = assignment.hides_names and set(changes).issubset(ANONYMOUS_FIELDS)
    # `version` is displayed with the student's name, so incrementing it would identify the alias.
    if not is_anonymous_change:
        participation.version += 1
    participation.save()
    record_course_event(staff, "student.arranged", participation, changes=changes)
    if "extended_to" in changes:
        sync_deadlines(assignment)
    return participation


def _validate_extension(participation: Participation, assignment: Assignment, staff: Membership) -> None:
    if participation.extended_to and participation.extended_to <= assignment.due_at:
        raise DomainError("An extension must end after the assignment’s deadline.")
    if assignment.is_finished and not staff.is_instructor:
        raise PermissionDeniedError("Feedback is released, so only an instructor can reopen this work.")
