"""Fixtures for a course with one assignment."""

import pytest

from tests.courses.terms import STANDARD_TERMS
from tests.support.course_factories import (
    enrol_student,
    get_instructor_membership,
    get_student_task,
    make_assignment,
    make_course,
)
from tests.support.factories import make_standard


@pytest.fixture
def course(release):
    return make_course()


@pytest.fixture
def staff(course):
    """The instructor's membership."""
    return get_instructor_membership(course)


@pytest.fixture
def instructor_client(staff, create_api_client):
    return create_api_client(staff.user)


@pytest.fixture
def standard(staff):
    return make_standard(staff.user, *STANDARD_TERMS)


@pytest.fixture
def assignment(course, standard):
    """An assignment whose accuracy equals the Jaccard score, so that a test can calculate the expected grade."""
    return make_assignment(course, [standard], curve="linear", full_at=1, by_specificity=False)


@pytest.fixture
def task(assignment, student):
    """The student's task on the known disease."""
    enrol_student(assignment.course, student)
    return get_student_task(assignment, student)


@pytest.fixture
def student_client(student, create_api_client):
    return create_api_client(student)
