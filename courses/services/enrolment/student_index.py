"""Looking up a course's students by their identifiers."""

from collections.abc import Mapping

from courses.core.people import Person, PersonIndex
from courses.models import Course, Membership


def get_students_by_id(course: Course) -> dict[int, Membership]:
    """Return the student memberships of `course`, including dropped ones, by id."""
    return {student.pk: student for student in course.memberships.filter_students().select_related("user")}


def build_student_index(students_by_id: Mapping[int, Membership]) -> PersonIndex:
    """Return an index of the students' roster details, and of each account email address that no one else has."""
    index = PersonIndex({student_id: student.person for student_id, student in students_by_id.items()})
    for student_id, student in students_by_id.items():
        if student.user:
            account_details = Person(email=student.user.email)
            if not index.find_ids(account_details):
                index.add_person(student_id, account_details)
        if not student.on_roster:
            # The identifier that a student enters on joining is stored as a number, but can be a username.
            index.add_person(student_id, Person(username=student.student_number))
    return index
