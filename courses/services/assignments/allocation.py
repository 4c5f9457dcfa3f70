"""Allocating a known and a target disease to each student, and creating their tasks."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import User
from annotations.services.drafts import build_annotation, bulk_create_annotations
from common.errors import DomainError, NotFoundError
from courses.core.pair_allocation import DiseasePair, allocate_pairs
from courses.models import Assignment, AssignmentDisease, Course, Membership, Participation, Task
from courses.services.locking import lock_and_refresh_assignment, lock_assignment

Role = AssignmentDisease.Role


def list_possible_pairs(assignment_diseases: Collection[AssignmentDisease]) -> list[DiseasePair]:
    """Return each known disease paired with each non-equivalent target, or alone if there are no targets."""
    known_diseases = [candidate for candidate in assignment_diseases if candidate.role == Role.KNOWN]
    target_diseases = [candidate for candidate in assignment_diseases if candidate.role == Role.TARGET]
    if not target_diseases:
        return [(known.pk,) for known in known_diseases]
    return [
        (known.pk, target.pk)
        for target in target_diseases
        for known in known_diseases
        if known.disease.twin_group != target.disease.twin_group
    ]


def require_possible_pairs(assignment_diseases: Collection[AssignmentDisease]) -> list[DiseasePair]:
    """Return `list_possible_pairs`, or raise `DomainError` if it is empty."""
    pairs = list_possible_pairs(assignment_diseases)
    if not pairs:
        raise DomainError("The assignment needs a known disease that is not its only target.")
    return pairs


def list_allocated_pairs(assignment: Assignment) -> list[DiseasePair]:
    """Return the pair of each active student who has one in `assignment`."""
    tasks = Task.objects.filter_counted().filter(participation__assignment=assignment)
    rows = tasks.order_by("assignment_disease__role").values_list("participation", "assignment_disease")
    disease_ids_by_participation = defaultdict(list)
    for participation_id, assignment_disease_id in rows:
        disease_ids_by_participation[participation_id].append(assignment_disease_id)
    return [tuple(disease_ids) for disease_ids in disease_ids_by_participation.values()]


@transaction.atomic
def allocate_diseases(assignment: Assignment) -> None:
    """Give each active student a participation in a published `assignment` and, once it has opened, a pair.

    An existing pair never changes. Allocation waits for the opening, so that no student learns their pair early.
    """
    lock_and_refresh_assignment(assignment)
    if not assignment.published_at:
        return
    students = Membership.objects.filter_active().filter_students().filter(course=assignment.course_id)
    new_students = students.exclude(pk__in=assignment.participations.values("membership"))
    Participation.objects.bulk_create(
        Participation(assignment=assignment, membership_id=membership_id)
        for membership_id in new_students.values_list("pk", flat=True)
    )
    if not assignment.has_opened:
        return
    joined_participations = assignment.participations.filter(membership__in=students.exclude(user=None))
    unallocated = list(joined_participations.exclude(tasks__is_counted=True).select_related("membership__user"))
    if unallocated:
        _create_paired_tasks(assignment, unallocated)
    assignment.is_allocated = True
    assignment.save(update_fields=["is_allocated"])


def _create_paired_tasks(assignment: Assignment, participations: list[Participation]) -> None:
    """Allocate a pair to each of `participations`, and create a task for each of its diseases."""
    # Without the shuffle, the roster order would reveal which students share a pair.
    random.SystemRandom().shuffle(participations)
    diseases_by_id = assignment.diseases.select_related("disease").in_bulk()
    possible_pairs = require_possible_pairs(diseases_by_id.values())
    pairs = allocate_pairs(possible_pairs, list_allocated_pairs(assignment), len(participations))
    allocations = [
        (participation, diseases_by_id[assignment_disease_id])
        for participation, pair in zip(participations, pairs, strict=True)
        for assignment_disease_id in pair
    ]
    # In role order, the task ids in the URLs would reveal which disease is graded.
    allocations.sort(key=lambda allocation: allocation[1].disease.name)
    _create_tasks(assignment, allocations)


def _create_tasks(assignment: Assignment, allocations: Sequence[tuple[Participation, AssignmentDisease]]) -> list[Task]:
    """Create and return a task with an empty draft for each of `allocations`."""
    tasks = []
    drafts = []
    for participation, assignment_disease in allocations:
        student = participation.membership.get_user()
        is_counted = not (participation.is_preview or assignment_disease.is_practice)
        draft = build_annotation(
            author=student,
            disease=assignment_disease.disease,
            release=assignment.release,
            is_coursework=True,
            editable_until=assignment.compute_closing_time(participation.extended_to) if is_counted else None,
        )
        task = Task(
            participation=participation,
            student=student,
            assignment_disease=assignment_disease,
            annotation=draft,
            is_counted=is_counted,
        )
        drafts.append(draft)
        tasks.append(task)
    bulk_create_annotations(drafts)
    return Task.objects.bulk_create(tasks)


def allocate_diseases_if_opened(assignment: Assignment) -> None:
    """Allocate the pairs on the first request after a scheduled opening, so that no timer is needed."""
    if assignment.has_opened and not assignment.is_allocated:
        allocate_diseases(assignment)


def allocate_opened_assignments(user: User) -> None:
    """Call `allocate_diseases_if_opened` for the assignments in the courses of `user`."""
    unallocated_assignments = Assignment.objects.filter(course__memberships__user=user, is_allocated=False)
    for assignment in unallocated_assignments.exclude(published_at=None):
        allocate_diseases_if_opened(assignment)


def allocate_course_diseases(course: Course) -> None:
    """Call `allocate_diseases` for every assignment of `course`."""
    # Unpublished assignments are included, so that `allocate_diseases` waits for a concurrent publication.
    for assignment in course.assignments.order_by("pk"):
        allocate_diseases(assignment)


@transaction.atomic
def start_preview(*, assignment: Assignment, staff: Membership) -> Participation:
    """Return the participation of `staff`, with tasks for the first pair. They are not counted and never close."""
    assignment = lock_assignment(assignment.pk)
    diseases_by_id = {row.pk: row for row in assignment.diseases.select_related("disease")}
    pair = require_possible_pairs(diseases_by_id.values())[0]
    participation, _ = Participation.objects.get_or_create(assignment=assignment, membership=staff)
    existing_ids = set(participation.tasks.values_list("assignment_disease", flat=True))
    missing_diseases = [diseases_by_id[disease_id] for disease_id in pair if disease_id not in existing_ids]
    _create_tasks(assignment, [(participation, assignment_disease) for assignment_disease in missing_diseases])
    return participation


def get_practice_diseases(assignment: Assignment, membership: Membership) -> QuerySet[AssignmentDisease]:
    """Return the practice diseases of `assignment`. A student gets none before it opens."""
    practice_diseases = assignment.diseases.filter(role=Role.PRACTICE).select_related("disease")
    return practice_diseases if assignment.has_opened or membership.is_staff else practice_diseases.none()


@transaction.atomic
def start_practice(*, assignment_disease: AssignmentDisease, membership: Membership) -> Task:
    """Return the task of `membership` for a practice disease, creating it if necessary."""
    assignment = lock_assignment(assignment_disease.assignment_id)
    if assignment_disease not in get_practice_diseases(assignment, membership):
        raise NotFoundError("There is no such practice disease.")
    participation, _ = Participation.objects.get_or_create(assignment=assignment, membership=membership)
    if existing_task := participation.tasks.filter(assignment_disease=assignment_disease).first():
        return existing_task
    return _create_tasks(assignment, [(participation, assignment_disease)])[0]
