"""Updating a course's assignments after its memberships change."""

from courses.models import Course
from courses.services.assignments.allocation import allocate_course_diseases
from courses.services.assignments.deadlines import sync_deadlines
from courses.services.locking import lock_assignment


def sync_enrolment(course: Course) -> None:
    """Update the pairs, draft deadlines and closing times of `course` to match its active students."""
    allocate_course_diseases(course)
    for assignment_id in course.assignments.order_by("pk").values_list("pk", flat=True):
        sync_deadlines(lock_assignment(assignment_id))
