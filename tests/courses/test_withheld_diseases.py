"""Which diseases an assignment withholds, from whom, and for how long."""

import pytest

from annotations.services.withheld_diseases import get_withheld_disease_ids
from courses.services.enrolment.memberships import set_membership_dropped
from tests.support.course_factories import (
    add_days_to_now,
    appoint_staff,
    close_assignment,
    enrol_student,
    finish_assignment,
    make_assignment,
    make_course,
    reverse_course_url,
    submit_terms,
    update_task_participation,
)
from tests.support.factories import ARACHNODACTYLY, CORACOCLAVICULAR, FRIEDREICH, MARFAN, MARFAN_ORPHA, make_user

# The default assignment's known disease, the disease that is equivalent to it, and its target.
WITHHELD_DISEASE_IDS = {MARFAN, MARFAN_ORPHA, CORACOCLAVICULAR}


def test_diseases_are_withheld_only_from_non_experts_and_enrolled_experts(course, staff, student, expert):
    make_assignment(course, practice=[FRIEDREICH])
    enrolled_expert = enrol_student(course, make_user(is_expert=True, is_superuser=True))

    assert get_withheld_disease_ids(student) == WITHHELD_DISEASE_IDS
    assert get_withheld_disease_ids(enrolled_expert) == WITHHELD_DISEASE_IDS
    assert get_withheld_disease_ids(expert) == set()
    assert get_withheld_disease_ids(staff.user) == set()


def test_unpublished_assignment_withholds_nothing(course, student):
    make_assignment(course, is_published=False)

    assert get_withheld_disease_ids(student) == set()


def test_withholding_ends_after_feedback_release_and_last_extension(task, assignment):
    unenrolled_user = make_user()

    close_assignment(assignment)
    assert get_withheld_disease_ids(unenrolled_user) == WITHHELD_DISEASE_IDS

    finish_assignment(assignment)
    assert get_withheld_disease_ids(unenrolled_user) == set()

    update_task_participation(task, extended_to=add_days_to_now(1))
    assert get_withheld_disease_ids(unenrolled_user) == WITHHELD_DISEASE_IDS


def test_diseases_stay_withheld_from_dropped_expert(assignment, staff, expert):
    enrol_student(assignment.course, expert)

    set_membership_dropped(membership=expert.memberships.get(), staff=staff, is_dropped=True)

    assert get_withheld_disease_ids(expert) == WITHHELD_DISEASE_IDS


def test_released_feedback_omits_terms_while_another_course_withholds_disease(task, assignment, student_client):
    submit_terms(task, ARACHNODACTYLY)
    finish_assignment(assignment)
    feedback_url = reverse_course_url("feedback", task)
    assert "Ectopia lentis" in student_client.get(feedback_url).text

    make_assignment(make_course(), [MARFAN_ORPHA])

    page = student_client.get(feedback_url).text
    assert "Ectopia lentis" not in page
    assert "is withheld" in page
    assert "Jaccard score" in page


def test_assistant_cannot_review_disease_that_they_study_in_another_course(task, course, create_api_client):
    submit_terms(task, ARACHNODACTYLY)
    assistant = appoint_staff(course)
    assistant_client = create_api_client(assistant)
    other_course = make_course()
    make_assignment(other_course, [MARFAN_ORPHA])
    review_url = reverse_course_url("grade", task)
    assert assistant_client.get(review_url).status_code == 200

    enrol_student(other_course, assistant)

    assert assistant_client.get(review_url).status_code == 403


@pytest.mark.parametrize("role", ["known", "target", "practice"])
def test_enrolled_expert_cannot_add_withheld_disease_to_taught_course(assignment, expert, create_api_client, role):
    enrol_student(assignment.course, expert)
    taught_assignment = make_assignment(make_course(expert), known=[FRIEDREICH], targets=[], is_published=False)
    url = reverse_course_url("api-diseases", taught_assignment)

    response = create_api_client(expert).post(url, {"disease": MARFAN_ORPHA, "role": role})

    assert response.status_code == 403


def test_enrolled_expert_cannot_copy_course_with_withheld_disease(assignment, expert, create_api_client):
    taught_course = make_course(expert)
    make_assignment(taught_course, is_published=False)
    enrol_student(assignment.course, expert)

    response = create_api_client(expert).post(reverse_course_url("api-copy", taught_course))

    assert response.status_code == 403
