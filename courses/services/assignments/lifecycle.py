"""Creating, configuring, publishing and deleting an assignment, and releasing its feedback."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import User
from annotations.models import Annotation, Standard
from annotations.services.drafts import set_draft_deadline
from annotations.services.standards import get_or_create_hpoa_standard, get_visible_standards
from annotations.services.withheld_diseases import require_not_withheld
from common.errors import ConflictError, DomainError, NotFoundError
from courses.models import Assignment, AssignmentDisease, Membership, Task
from courses.services.assignments.allocation import allocate_diseases, require_possible_pairs
from courses.services.assignments.deadlines import sync_deadlines
from courses.services.audit import apply_changes, record_course_event
from courses.services.grading.scoring import pin_standard
from courses.services.locking import lock_and_refresh_assignment, lock_assignment
from ontology.models import Disease
from ontology.services.queries import get_current_release

Role = AssignmentDisease.Role

HPOA_STANDARD_CHOICE = "hpoa"
MAX_DISEASES = 100
ASSIGNMENT_SETTING_FIELDS = [
    "title",
    "instructions",
    "opens_at",
    "due_at",
    "late_days",
    "late_penalty",
    "points",
    "allow_text",
    "is_anonymous",
]
POLICY_FIELDS = ["completion_share", "by_specificity", "curve", "expert_accuracy", "zero_at", "full_at"]


def validate_assignment_settings(assignment: Assignment) -> None:
    """Raise `DomainError` if the fields of `assignment` are inconsistent with each other."""
    if assignment.opens_at and assignment.opens_at >= assignment.due_at:
        raise DomainError("The assignment must open before its deadline.")
    if assignment.is_allocated and not assignment.has_opened:
        raise DomainError("Students already have their diseases, so the opening cannot move into the future.")
    if assignment.zero_at >= assignment.full_at:
        raise DomainError("The score that earns everything must be above the one that earns nothing.")


@transaction.atomic
def create_assignment(*, staff: Membership, **settings: Any) -> Assignment:
    """Create and return an unpublished assignment in the course of `staff`, pinned to the current release."""
    assignment = Assignment(course=staff.course, release=get_current_release(), due_at=settings["due_at"])
    apply_changes(assignment, settings)
    validate_assignment_settings(assignment)
    assignment.closes_at = assignment.compute_closing_time(extended_to=None)
    assignment.save()
    record_course_event(staff, "assignment.created", assignment)
    return assignment


@transaction.atomic
def update_assignment(*, assignment: Assignment, staff: Membership, **settings: Any) -> None:
    """Update any of `ASSIGNMENT_SETTING_FIELDS` and `POLICY_FIELDS`. A deadline in the future reopens the drafts."""
    lock_and_refresh_assignment(assignment)
    changes = apply_changes(assignment, settings)
    if changes:
        validate_assignment_settings(assignment)
        assignment.save()
        sync_deadlines(assignment)
        record_course_event(staff, "assignment.changed", assignment, changes=changes)


def resolve_standard_choice(choice: str, assignment_disease: AssignmentDisease, actor: User) -> Standard | None:
    """Return the standard that `choice` selects for `assignment_disease`.

    `choice` is the id of a standard that `actor` can see, `HPOA_STANDARD_CHOICE`, or "" for the default, which is no
    standard for a target and HPOA's profile otherwise.
    """
    disease = assignment_disease.disease
    if not choice and assignment_disease.role == Role.TARGET:
        return None
    if choice in ("", HPOA_STANDARD_CHOICE):
        return get_or_create_hpoa_standard(disease=disease, release=assignment_disease.assignment.release, actor=actor)
    is_id = choice.isascii() and choice.isdecimal()
    standard = get_visible_standards(actor).filter(pk=choice).first() if is_id else None
    if standard is None:
        raise NotFoundError("That standard is neither yours nor shared.")
    if standard.disease.twin_group != disease.twin_group:
        raise DomainError(f"That standard describes {standard.disease}, not {disease}.")
    return standard


@transaction.atomic
def add_disease(
    *, assignment: Assignment, staff: Membership, disease: Disease, role: str, standard: str = ""
) -> AssignmentDisease:
    """Add `disease` to `assignment` and return the new row. `standard` is a choice for `resolve_standard_choice`."""
    actor = staff.get_user()
    require_not_withheld(actor, disease.pk)
    assignment = lock_assignment(assignment.pk)
    existing_diseases = list(assignment.diseases.select_related("disease"))
    _validate_new_disease(disease, role, existing_diseases)
    assignment_disease = AssignmentDisease(assignment=assignment, disease=disease, role=role)
    pin_standard(assignment_disease, resolve_standard_choice(standard, assignment_disease, actor))
    if assignment.published_at:
        require_possible_pairs([*existing_diseases, assignment_disease])
    record_course_event(staff, "disease.added", assignment, disease=disease.pk, role=role)
    return assignment_disease


def _validate_new_disease(disease: Disease, role: str, existing_diseases: Sequence[AssignmentDisease]) -> None:
    if len(existing_diseases) >= MAX_DISEASES:
        raise DomainError(f"An assignment has at most {MAX_DISEASES} diseases.")
    for existing in existing_diseases:
        if existing.disease.twin_group != disease.twin_group:
            continue
        if existing.role == role:
            raise ConflictError(f"{existing.disease} is already a {role} disease here.")
        if Role.PRACTICE in (role, existing.role):
            raise DomainError(f"{disease.name} cannot be both practice and coursework: practice shows the standard.")


@transaction.atomic
def remove_disease(*, assignment_disease: AssignmentDisease, staff: Membership) -> None:
    """Delete `assignment_disease` with its practice and preview tasks, unless it is allocated to a student."""
    assignment = lock_assignment(assignment_disease.assignment_id)
    disease = assignment_disease.disease
    if assignment_disease.tasks.filter(is_counted=True).exists():
        raise ConflictError(f"Students have been given {disease.name}. Unpublish the assignment first.")
    _delete_tasks(assignment_disease.tasks.all())
    assignment_disease.delete()
    if assignment.published_at:
        require_possible_pairs(list(assignment.diseases.select_related("disease")))
    record_course_event(staff, "disease.removed", assignment, disease=disease.pk, role=assignment_disease.role)


@transaction.atomic
def publish_assignment(*, assignment: Assignment, staff: Membership) -> None:
    """Make `assignment` visible to students, which also withholds its diseases."""
    lock_and_refresh_assignment(assignment)
    if assignment.published_at:
        return
    if assignment.due_at <= timezone.now():
        raise DomainError("The deadline has passed. Set a new one before you publish.")
    require_possible_pairs(list(assignment.diseases.select_related("disease")))
    assignment.published_at = timezone.now()
    assignment.save()
    allocate_diseases(assignment)
    record_course_event(staff, "assignment.published", assignment)


@transaction.atomic
def unpublish_assignment(*, assignment: Assignment, staff: Membership) -> None:
    """Hide `assignment` and delete its unedited tasks. Raise `ConflictError` if a counted draft has been edited."""
    lock_and_refresh_assignment(assignment)
    tasks = Task.objects.filter(participation__assignment=assignment)
    counted_tasks = tasks.filter(is_counted=True)
    if counted_tasks.filter(annotation__version__gt=0).exists():
        raise ConflictError(
            "Students have started work, so the assignment stays. Move its deadline or excuse them instead."
        )
    _delete_tasks(counted_tasks)
    _delete_tasks(tasks.filter(annotation__version=0))
    assignment.published_at = None
    assignment.feedback_released_at = None
    assignment.is_allocated = False
    assignment.save()
    record_course_event(staff, "assignment.unpublished", assignment)


@transaction.atomic
def delete_assignment(*, assignment: Assignment, staff: Membership) -> None:
    """Delete `assignment` and its tasks. Raise `ConflictError` if a counted draft has been edited."""
    unpublish_assignment(assignment=assignment, staff=staff)
    _delete_tasks(Task.objects.filter(participation__assignment=assignment))
    record_course_event(staff, "assignment.deleted", staff.course, title=assignment.title)
    assignment.delete()


@transaction.atomic
def set_feedback_released(*, assignment: Assignment, staff: Membership, is_released: bool) -> None:
    """Release or unrelease the feedback of `assignment`. A release takes effect once the last extension has ended."""
    lock_and_refresh_assignment(assignment)
    if not assignment.published_at:
        raise DomainError("The assignment has not been published.")
    was_released = assignment.feedback_released_at is not None
    if is_released != was_released:
        assignment.feedback_released_at = timezone.now() if is_released else None
        assignment.save()
        record_course_event(staff, "feedback.released" if is_released else "feedback.withdrawn", assignment)


def _delete_tasks(tasks: QuerySet[Task]) -> None:
    """Delete `tasks`, and close their drafts, which are retained."""
    set_draft_deadline(Annotation.objects.filter(task__in=tasks), timezone.now())
    tasks.delete()
