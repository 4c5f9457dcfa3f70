"""Exporting and erasing a user's course data."""

from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts.models import User
from common.errors import ConflictError
from courses.core.people import Person
from courses.models import Assignment, Membership, Task
from courses.services.access import get_memberships, get_user_tasks
from courses.services.enrolment.sync import sync_enrolment
from courses.services.grading.feedback import get_task_feedback
from courses.services.grading.results import StudentResult
from courses.services.reports.overview import compute_student_results

ERASED_PERSON = Person(name="Deleted account")


def export_personal_data(user: User) -> dict[str, Any]:
    """Return the course data of `user`. It includes marks and comments only once released, and never a standard."""
    memberships = user.memberships.select_related("course").prefetch_related("sections")
    student_memberships = [membership for membership in get_memberships(user) if not membership.is_staff]
    submitted_tasks = get_user_tasks(user).filter(is_counted=True).exclude(latest=None)
    return {
        "courses": [_serialize_membership(membership) for membership in memberships],
        "assignments": [_serialize_result(result) for result in compute_student_results(student_memberships)],
        "tasks": [_serialize_task(task) for task in submitted_tasks],
    }


def _serialize_membership(membership: Membership) -> dict[str, Any]:
    return {
        "course": str(membership.course),
        "role": membership.role,
        "dropped_at": membership.dropped_at,
        "sections": [section.name for section in membership.sections.all()],
        **asdict(membership.person),
    }


def _serialize_result(result: StudentResult) -> dict[str, Any]:
    return {"title": result.assignment.title, "due_at": result.due_at, "state": result.state.value, "mark": result.mark}


def _serialize_task(task: Task) -> dict[str, Any]:
    serialized_feedback = None
    if feedback := get_task_feedback(task):
        serialized_feedback = {"score": feedback.score, "accuracy": feedback.accuracy, "comment": feedback.comment}
    return {
        "assignment": task.participation.assignment.title,
        "disease": task.assignment_disease.disease_id,
        "hand_ins": list(task.submissions.values("revision", "received_at", "is_collected")),
        "feedback": serialized_feedback,
        "regrade_requests": list(task.regrade_requests.values("text", "reply", "created_at")),
    }


@transaction.atomic
def erase_personal_data(user: User) -> None:
    """Drop and anonymise the memberships of `user` that are not on a roster and have no coursework.

    The other memberships are the institution's record, and retain their name.
    """
    _require_not_sole_instructor(user)
    memberships = Membership.objects.filter(user=user)
    with_coursework = memberships.filter_students().filter(participations__tasks__annotation__version__gt=0)
    erasable_memberships = memberships.filter(on_roster=False).exclude(pk__in=with_coursework)
    erasable_memberships.filter_active().update(dropped_at=timezone.now())
    erasable_memberships.update(**asdict(ERASED_PERSON))
    for membership in erasable_memberships.filter_students().select_related("course"):
        sync_enrolment(membership.course)


def _require_not_sole_instructor(user: User) -> None:
    """Raise `ConflictError` if `user` is the only active instructor of a course with a running assignment."""
    instructors = Membership.objects.filter_active().filter(role=Membership.Role.INSTRUCTOR, user__is_active=True)
    taught_by_user = instructors.filter(user=user).values("course")
    taught_by_others = instructors.exclude(user=user).values("course")
    running_assignments = Assignment.objects.filter_running().filter(course__in=taught_by_user)
    if assignment := running_assignments.exclude(course__in=taught_by_others).first():
        raise ConflictError(
            f"You are the only instructor of {assignment.course}, where “{assignment}” is still running. "
            "Release its feedback, or invite another instructor, first."
        )
