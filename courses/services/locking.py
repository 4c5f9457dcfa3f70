"""Row locks. Each lasts until the current transaction ends.

A transaction takes them in the order course, assignment, task, so that two transactions cannot deadlock.
"""

from django.db import connection
from django.db.models import QuerySet

from courses.models import Assignment, Course, Task


def lock_course(course_id: int) -> Course:
    """Return the course, locked exclusively. This serialises changes to its memberships."""
    return Course.objects.select_for_update(no_key=True).get(pk=course_id)


def lock_assignment(assignment_id: int) -> Assignment:
    """Return the assignment, locked exclusively."""
    return Assignment.objects.select_for_update(no_key=True).get(pk=assignment_id)


def lock_and_refresh_assignment(assignment: Assignment) -> None:
    """Lock `assignment` exclusively and reload it in place, for a service that updates its caller's instance."""
    assignment.refresh_from_db(from_queryset=Assignment.objects.select_for_update(no_key=True))


def acquire_shared_assignment_lock(assignment_id: int) -> None:
    """Take a lock that conflicts with `lock_assignment`, but not with other shared locks.

    `select_for_update` has no shared mode. SQLite needs no lock, because it allows one writer at a time.
    """
    if connection.features.has_select_for_update:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM courses_assignment WHERE id = %s FOR SHARE", [assignment_id])


def select_with_drafts_for_update(tasks: QuerySet[Task]) -> QuerySet[Task]:
    """Return a queryset that loads `tasks` with their annotations, and locks both when it is evaluated."""
    return tasks.select_related("annotation").select_for_update(of=["self", "annotation"], no_key=True)
