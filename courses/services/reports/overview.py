"""Summaries of a course: a student's results, and each assignment's progress for staff."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from courses.models import Assignment, Membership, Participation, RegradeRequest, Task
from courses.services.access import get_visible_students
from courses.services.grading.results import StudentResult, compute_results


@dataclass(frozen=True)
class AssignmentProgress:
    assignment: Assignment
    student_count: int  # Students who have tasks and are not excused.
    submitted_count: int  # Those who have submitted every task.
    regrade_request_count: int  # Unanswered requests.


def compute_student_results(memberships: Sequence[Membership]) -> list[StudentResult]:
    """Return the results of `memberships` in published assignments, unfinished first and then by deadline.

    A mark that is held or not released is replaced with None.
    """
    course_ids = [membership.course_id for membership in memberships]
    assignments = Assignment.objects.filter(course__in=course_ids).exclude(published_at=None).select_related("course")
    results = compute_results(Participation.objects.filter(membership__in=memberships), assignments)
    for result in results:
        if result.is_held or not result.assignment.is_finished:
            result.mark = None
    return sorted(results, key=lambda result: (result.assignment.is_finished, result.due_at))


def compute_assignment_progress(staff: Membership) -> list[AssignmentProgress]:
    """Return each assignment's progress among the students that `staff` has access to, latest deadline first."""
    students = get_visible_students(staff).filter_active()
    tasks = Task.objects.filter(
        is_counted=True, participation__membership__in=students, participation__is_excused=False
    )
    counts_by_assignment = _count_students(tasks)
    open_requests = RegradeRequest.objects.filter(task__participation__membership__in=students, answered_at=None)
    request_counts = dict(open_requests.values_list("task__participation__assignment").order_by().annotate(Count("pk")))

    progress = []
    for assignment in staff.course.assignments.order_by("-due_at", "pk"):
        student_count, submitted_count = counts_by_assignment.get(assignment.pk, (0, 0))
        request_count = request_counts.get(assignment.pk, 0)
        progress.append(AssignmentProgress(assignment, student_count, submitted_count, request_count))
    return progress


def _count_students(tasks: QuerySet[Task]) -> dict[int, tuple[int, int]]:
    """Return the number of students with any of `tasks`, and of those who submitted all, by assignment id."""
    rows = tasks.values_list("participation__assignment").annotate(
        student_count=Count("participation", distinct=True),
        incomplete_count=Count("participation", distinct=True, filter=Q(latest=None)),
    )
    return {
        assignment_id: (student_count, student_count - incomplete_count)
        for assignment_id, student_count, incomplete_count in rows
    }
