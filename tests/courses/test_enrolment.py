"""Joining a course, roster links, dropping, staff invitations and personal data."""

import pytest

from common.errors import ConflictError, DomainError, RateLimitError
from courses.models import Course, Submission
from courses.services import courses
from courses.services.enrolment.memberships import JoinCourseError, add_student, join_course, set_membership_dropped
from courses.services.personal_data import erase_personal_data, export_personal_data
from tests.support.course_factories import (
    add_days_to_now,
    appoint_staff,
    enrol_student,
    finish_assignment,
    get_student_task,
    make_assignment,
    post_form,
    reverse_course_url,
    submit_terms,
    update_task_participation,
)
from tests.support.factories import ARACHNODACTYLY, ATAXIA, FRIEDREICH, MARFAN, SEIZURE, make_user

STUDENT_NUMBER = "7"


def add_roster_row(staff):
    """Return a new roster row with `STUDENT_NUMBER` and no account."""
    return add_student(staff=staff, name="On, Roster", student_number=STUDENT_NUMBER)


def grant_extension(client, roster_row):
    """Extend the one assignment of `roster_row` through the API, and return the new deadline."""
    extended_to = add_days_to_now(9)
    url = reverse_course_url("api-participation", roster_row.participations.get())
    client.patch(url, {"extended_to": extended_to, "version": 0})
    return extended_to


def test_expert_creates_course_and_student_joins_with_class_code(expert, student_client, create_api_client):
    course_data = {"title": "Genetics", "time_zone": "Europe/London"}
    post_form(create_api_client(expert), reverse_course_url("new"), course_data)
    course = Course.objects.filter_taught_by(expert).get()

    response = post_form(student_client, reverse_course_url("join"), {"code": f" {course.formatted_code.lower()} "})

    assert response.url == course.get_absolute_url()
    (joined_course,) = student_client.get(reverse_course_url("api-courses")).json()["results"]
    assert joined_course["role"] == "student"
    assert "code" not in joined_course


def test_joining_twice_allocates_one_pair(task, course):
    enrol_student(course, task.student)

    assert task.student.tasks.count() == 2


def test_instructor_who_enters_class_code_stays_instructor(course, staff):
    assert join_course(user=staff.user, code=course.code).is_instructor


def test_rotating_class_code_invalidates_old_code(course, instructor_client, student):
    new_code = instructor_client.post(reverse_course_url("api-code", course), {"days": 1}).json()["code"]

    with pytest.raises(DomainError, match="No course has this code"):
        join_course(user=student, code=course.code)
    assert join_course(user=student, code=new_code).course == course


def test_join_rejects_expired_code(staff, student):
    courses.rotate_class_code(staff=staff, days=0)

    with pytest.raises(DomainError, match="expired"):
        enrol_student(staff.course, student)


def test_invalid_codes_are_rate_limited_per_user(course, student):
    for _ in range(10):
        with pytest.raises(JoinCourseError):
            join_course(user=student, code="AAAAAAAA")

    with pytest.raises(RateLimitError):
        enrol_student(course, student)
    assert enrol_student(course).memberships.exists()


def test_email_on_roster_grants_no_access_without_class_code(course, staff, student, student_client):
    roster_row = add_student(staff=staff, name="On, Roster", email=student.email.upper())

    assert student_client.get(reverse_course_url("course", course)).status_code == 404
    assert join_course(user=student, code=course.code) == roster_row


def test_roster_only_course_admits_one_account_per_row(course, staff, student):
    courses.update_course(staff=staff, roster_only=True)
    roster_row = add_student(staff=staff, name="On, Roster", student_number="000123")

    with pytest.raises(DomainError, match="not on this course’s roster"):
        join_course(user=student, code=course.code, identifier="124")
    assert join_course(user=student, code=course.code, identifier="123") == roster_row
    with pytest.raises(DomainError, match="not free"):
        join_course(user=make_user(), code=course.code, identifier="123")


@pytest.mark.postgresql
def test_linking_account_to_roster_row_preserves_tasks_and_extension(task, staff, instructor_client):
    roster_row = add_roster_row(staff)
    extended_to = grant_extension(instructor_client, roster_row)

    post_form(instructor_client, reverse_course_url("link", task.participation.membership), {"row": roster_row.pk})

    task.refresh_from_db()
    membership = staff.course.memberships.filter_students().get()
    assert membership.user_id == task.student_id
    assert membership.student_number == STUDENT_NUMBER
    assert task.annotation.editable_until == extended_to


def test_linking_merges_extension_of_roster_row_with_hold_of_account(task, staff, instructor_client):
    roster_row = add_roster_row(staff)
    extended_to = grant_extension(instructor_client, roster_row)
    participation = update_task_participation(task, is_held=True)

    post_form(instructor_client, reverse_course_url("link", participation.membership), {"row": roster_row.pk})

    participation.refresh_from_db()
    assert participation.extended_to == extended_to
    assert participation.is_held


def test_unlinked_roster_row_can_be_claimed_by_another_account(course, staff, instructor_client, student):
    add_roster_row(staff)
    membership = join_course(user=student, code=course.code, identifier=STUDENT_NUMBER)

    post_form(instructor_client, reverse_course_url("link", membership))

    assert join_course(user=make_user(), code=course.code, identifier=STUDENT_NUMBER).name == "On, Roster"
    assert student.memberships.get().student_number == ""


def test_unlinked_roster_row_retains_extension(assignment, course, staff, instructor_client, student):
    extended_to = grant_extension(instructor_client, add_roster_row(staff))
    membership = join_course(user=student, code=course.code, identifier=STUDENT_NUMBER)

    post_form(instructor_client, reverse_course_url("link", membership))

    correct_user = join_course(user=make_user(), code=course.code, identifier=STUDENT_NUMBER).user
    assert get_student_task(assignment, correct_user).annotation.editable_until == extended_to


def test_dropped_student_loses_access_until_restored(task, course, instructor_client, student_client):
    submission = submit_terms(task, SEIZURE)
    member_url = reverse_course_url("api-member", task.participation.membership)

    instructor_client.patch(member_url, {"dropped": True})

    assert student_client.get(reverse_course_url("task", task)).status_code == 404
    assert student_client.post(reverse_course_url("api-join"), {"code": course.code}).status_code == 409
    assert not Submission.objects.filter_counted().exists()

    instructor_client.patch(member_url, {"dropped": False})

    assert list(Submission.objects.filter_counted()) == [submission]
    assert submit_terms(task, SEIZURE, ATAXIA) != submission


def test_extension_of_dropped_student_does_not_delay_feedback(task, assignment, staff):
    participation = update_task_participation(task, extended_to=add_days_to_now(30))
    finish_assignment(assignment)
    assert not assignment.is_finished

    set_membership_dropped(membership=participation.membership, staff=staff, is_dropped=True)

    assignment.refresh_from_db()
    assert assignment.is_finished


def test_invitation_is_single_use(course, instructor_client, student):
    response = instructor_client.post(reverse_course_url("api-invitations", course), {"name": "Assistant"})
    invitation_code = response.json()["code"]

    assert join_course(user=student, code=invitation_code).role == "assistant"
    with pytest.raises(JoinCourseError):
        join_course(user=make_user(), code=invitation_code)


def test_instructor_invitation_rejects_enrolled_student_and_non_expert(course, expert):
    enrol_student(course, expert)

    with pytest.raises(ConflictError, match="already in"):
        appoint_staff(course, expert, role="instructor")
    with pytest.raises(DomainError, match="expert account"):
        appoint_staff(course, role="instructor")


def test_last_instructor_cannot_be_dropped(staff):
    with pytest.raises(DomainError, match="needs an instructor"):
        set_membership_dropped(membership=staff, staff=staff, is_dropped=True)


def submit_in_section(assignment, section, student_name):
    """Enrol a new student in `section`, submit the student's known disease and return that task."""
    student = enrol_student(assignment.course, make_user(name=student_name))
    task = get_student_task(assignment, student)
    task.participation.membership.sections.add(section)
    submit_terms(task, SEIZURE)
    return task


def test_assistant_access_is_limited_to_assigned_sections(course, assignment, staff, create_api_client):
    sections = courses.ensure_sections(course, ["A", "B"])
    visible_task = submit_in_section(assignment, sections["A"], "Visible Student")
    hidden_task = submit_in_section(assignment, sections["B"], "Hidden Student")
    client = create_api_client(appoint_staff(course, sections=[sections["A"]]))
    list_urls = [reverse_course_url("download-gradebook", course, "csv")]
    for url_name in ("students", "gradebook", "api-students", "api-gradebook"):
        list_urls.append(reverse_course_url(url_name, course))
    for url_name in ("assignment", "queue", "api-grades", "api-results"):
        list_urls.append(reverse_course_url(url_name, assignment))

    for url in list_urls:
        text = client.get(url).getvalue().decode()
        assert "Visible Student" in text, url
        assert "Hidden Student" not in text, url
    assert client.get(reverse_course_url("grade", visible_task)).status_code == 200
    assert client.get(reverse_course_url("grade", hidden_task)).status_code == 404
    assert client.get(reverse_course_url("participation", hidden_task.participation)).status_code == 404
    candidates_url = reverse_course_url("api-candidates", visible_task.assignment_disease)
    assert client.post(candidates_url, {"terms": [SEIZURE]}).status_code == 403
    with pytest.raises(DomainError, match="An assistant is limited"):
        courses.remove_section(section=sections["A"], staff=staff)


def test_personal_data_export_includes_score_only_after_release(task, assignment):
    submit_terms(task, ARACHNODACTYLY)
    assert export_personal_data(task.student)["tasks"][0]["feedback"] is None

    finish_assignment(assignment)

    assert export_personal_data(task.student)["tasks"][0]["feedback"]["score"] > 0


def test_erasure_anonymises_only_members_without_submissions(task, course, staff):
    submit_terms(task, SEIZURE)
    inactive_student = enrol_student(course)
    assistant = appoint_staff(course)

    for user in (task.student, inactive_student, assistant):
        erase_personal_data(user)

    retained_membership = task.student.memberships.get()
    assert retained_membership.name == task.student.name
    assert retained_membership.dropped_at is None
    for user in (inactive_student, assistant):
        erased_membership = user.memberships.get()
        assert erased_membership.name == "Deleted account"
        assert erased_membership.dropped_at is not None


def test_erasure_rejects_only_instructor_of_running_assignment(assignment, staff):
    with pytest.raises(ConflictError, match="only instructor"):
        erase_personal_data(staff.user)


def is_known_task_first(assignment, student):
    return get_student_task(assignment, student, "known").pk < get_student_task(assignment, student, "target").pk


def test_task_id_order_does_not_reveal_known_disease(course):
    student = enrol_student(course)

    assignment = make_assignment(course, known=[MARFAN], targets=[FRIEDREICH])
    swapped_assignment = make_assignment(course, known=[FRIEDREICH], targets=[MARFAN])

    assert not is_known_task_first(assignment, student)
    assert is_known_task_first(swapped_assignment, student)
