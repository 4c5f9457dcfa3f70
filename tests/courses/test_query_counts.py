"""The number of queries of each list does not depend on the size of the course."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from courses.services.courses import ensure_sections
from courses.services.grading.reviews import claim_task, request_regrade, review_submission
from tests.support.course_factories import (
    appoint_staff,
    enrol_student,
    finish_assignment,
    get_student_task,
    make_assignment,
    reverse_course_url,
    submit_pair,
)
from tests.support.factories import ARACHNODACTYLY, SEIZURE

COURSE_URL_NAMES = [
    "course",
    "students",
    "staff",
    "gradebook",
    "log",
    "api-students",
    "api-gradebook",
    "api-assignments",
    "api-log",
]
ASSIGNMENT_URL_NAMES = [
    "assignment",
    "queue",
    "setup",
    "policy",
    "statistics",
    "similarity",
    "api-results",
    "api-grades",
]


def add_reviewed_assignment(staff, standard, student, *, new_student_count):
    """Enrol new students in a new section, and return a finished assignment that they and `student` submitted.

    Each new student's submission is reviewed, is claimed by a new assistant, and has a regrade request.
    """
    course = staff.course
    new_students = [enrol_student(course) for _ in range(new_student_count)]
    section_name = f"Section of {new_student_count}"
    section = ensure_sections(course, [section_name])[section_name]
    section.members.add(*course.memberships.filter_students())
    assignment = make_assignment(course, [standard])
    for user in [student, *new_students]:
        submit_pair(assignment, user, [ARACHNODACTYLY, SEIZURE], [SEIZURE])
    finish_assignment(assignment)
    for user in new_students:
        task = get_student_task(assignment, user)
        review_submission(task=task, staff=staff, submission=task.latest_id, version=0, comment="Read.")
        claim_task(task=task, grader=appoint_staff(course))
        request_regrade(task=task, text="Again, please.")
    return assignment


def count_queries(client, url):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(url).status_code == 200
    return len(queries)


def count_list_queries(assignment, instructor_client, student_client):
    """Return the number of queries of each list page and API list, by a description of it."""
    course = assignment.course
    instructor_urls = {name: reverse_course_url(name, course) for name in COURSE_URL_NAMES}
    instructor_urls |= {name: reverse_course_url(name, assignment) for name in ASSIGNMENT_URL_NAMES}
    instructor_urls["standard"] = reverse_course_url("standard", assignment.diseases.first())
    instructor_urls["list"] = reverse_course_url("list")
    instructor_urls["dashboard"] = "/"
    query_counts = {name: count_queries(instructor_client, url) for name, url in instructor_urls.items()}
    query_counts["student's course"] = count_queries(student_client, reverse_course_url("course", course))
    query_counts["api-tasks"] = count_queries(student_client, reverse_course_url("api-tasks"))
    return query_counts


def test_list_query_counts_are_independent_of_course_size(staff, standard, student, instructor_client, student_client):
    enrol_student(staff.course, student)
    small_assignment = add_reviewed_assignment(staff, standard, student, new_student_count=1)
    expected_counts = count_list_queries(small_assignment, instructor_client, student_client)

    large_assignment = add_reviewed_assignment(staff, standard, student, new_student_count=4)

    assert count_list_queries(large_assignment, instructor_client, student_client) == expected_counts
