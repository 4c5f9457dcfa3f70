"""Creating, publishing, previewing, deleting and copying assignments."""

from collections import Counter
from datetime import UTC, datetime

import pytest
from django.utils import timezone

from common.errors import ConflictError, DomainError
from courses.models import Assignment, Course, Submission, Task
from courses.services.assignments import lifecycle
from courses.services.assignments.allocation import list_allocated_pairs
from courses.services.assignments.setup_checks import check_assignment_setup
from courses.services.courses import update_course
from courses.services.grading.reviews import save_comment
from tests.support.course_factories import (
    add_days_to_now,
    change_assignment,
    enrol_student,
    get_student_task,
    make_assignment,
    post_form,
    reverse_course_url,
    submit_terms,
)
from tests.support.factories import (
    ARACHNODACTYLY,
    CORACOCLAVICULAR,
    FRIEDREICH,
    GAIT_ATAXIA,
    MARFAN,
    MARFAN_ORPHA,
    SEIZURE,
    fill_draft,
    make_standard,
)


def post_assignment_form(client, course, due_at):
    form_data = {"title": "First", "due_at": due_at, "late_days": 0, "late_penalty": 10, "points": 10}
    return post_form(client, reverse_course_url("new-assignment", course), form_data)


def test_instructor_creates_and_publishes_assignment_through_pages(course, instructor_client, student, student_client):
    enrol_student(course, student)
    post_assignment_form(instructor_client, course, "2090-01-01T12:00")
    assignment = course.assignments.get()
    setup_url = reverse_course_url("setup", assignment)
    post_form(instructor_client, setup_url, {"disease": MARFAN, "role": "known"})
    post_form(instructor_client, setup_url, {"disease": CORACOCLAVICULAR, "role": "target"})
    assert student_client.get(reverse_course_url("assignment", assignment)).status_code == 404

    post_form(instructor_client, reverse_course_url("publish", assignment))

    tasks = student_client.get(reverse_course_url("api-tasks")).json()["results"]
    assert [task["disease"] for task in tasks] == [CORACOCLAVICULAR, MARFAN]


def test_deadline_is_parsed_and_displayed_in_course_time_zone(course, staff, instructor_client):
    update_course(staff=staff, time_zone="America/Toronto")
    local_due_at = "2036-07-01T23:59"

    post_assignment_form(instructor_client, course, local_due_at)
    instructor_client.post(reverse_course_url("api-assignments", course), {"title": "Second", "due_at": local_due_at})

    expected_due_at = datetime(2036, 7, 2, 3, 59, tzinfo=UTC)
    assert [assignment.due_at for assignment in course.assignments.all()] == [expected_due_at, expected_due_at]
    settings_page = instructor_client.get(reverse_course_url("assignment-settings", course.assignments.first()))
    assert f'value="{local_due_at}"' in settings_page.text


def test_assignment_form_rejects_time_skipped_by_daylight_saving(course, staff, instructor_client):
    update_course(staff=staff, time_zone="America/Toronto")

    response = post_assignment_form(instructor_client, course, "2036-03-09T02:30")

    assert "ambiguous or it may not exist" in response.text


def test_api_rolls_back_assignment_with_unknown_disease(course, instructor_client):
    diseases = [{"disease": MARFAN, "role": "known"}, {"disease": "OMIM:1", "role": "target"}]
    request_data = {"title": "A", "due_at": add_days_to_now(1), "diseases": diseases}

    response = instructor_client.post(reverse_course_url("api-assignments", course), request_data)

    assert response.status_code == 404
    assert not course.assignments.exists()


def test_allocation_is_balanced_across_late_joiners_and_never_pairs_equivalent_diseases(course):
    for _ in range(4):
        enrol_student(course)
    assignment = make_assignment(course, [MARFAN, FRIEDREICH], [MARFAN_ORPHA, CORACOCLAVICULAR])
    for _ in range(5):
        enrol_student(course)

    student_counts_by_pair = Counter(list_allocated_pairs(assignment))
    assert list(student_counts_by_pair.values()) == [3, 3, 3]


def test_diseases_are_not_allocated_before_scheduled_opening(course, student, student_client):
    assignment = make_assignment(course, opens_at=add_days_to_now(1))
    enrol_student(course, student)
    assignment_url = reverse_course_url("assignment", assignment)
    assert "Marfan" not in student_client.get(assignment_url).text
    assert not student.annotations.exists()

    Assignment.objects.update(opens_at=timezone.now())

    assert "Marfan" in student_client.get(assignment_url).text


def test_setup_check_warns_of_small_standard_and_small_class(task, assignment):
    standard_warning, class_size_warning = check_assignment_setup(assignment).warnings

    assert "is thin, with 3 term" in standard_warning
    assert class_size_warning.startswith("Fewer than 10 students annotate Coracoclavicular")


def test_setup_check_accepts_full_standard_and_ten_students(course):
    for _ in range(10):
        enrol_student(course)
    assignment = make_assignment(course, is_published=False)

    assert check_assignment_setup(assignment).warnings == []


def test_add_disease_rejects_inaccessible_standard_and_standard_of_other_disease(
    assignment, instructor_client, standard, expert
):
    inaccessible_standard = make_standard(expert, SEIZURE, disease=FRIEDREICH)
    url = reverse_course_url("api-diseases", assignment)
    disease_data = {"disease": FRIEDREICH, "role": "known"}

    assert instructor_client.post(url, disease_data | {"standard": inaccessible_standard.pk}).status_code == 404
    assert instructor_client.post(url, disease_data | {"standard": standard.pk}).status_code == 400


def test_add_disease_rejects_practice_disease_equivalent_to_graded_disease(course):
    with pytest.raises(DomainError, match="both practice and coursework"):
        make_assignment(course, practice=[MARFAN_ORPHA])


def test_practice_gets_immediate_feedback_and_is_not_counted(course, student, student_client):
    assignment = make_assignment(course, practice=[FRIEDREICH])
    enrol_student(course, student)
    (practice_disease,) = student_client.get(reverse_course_url("api-assignment", assignment)).json()["practice"]
    task_id = student_client.post(reverse_course_url("api-practice", practice_disease["id"])).json()["id"]
    task = Task.objects.get(pk=task_id)
    fill_draft(task.annotation, GAIT_ATAXIA)

    feedback_page = student_client.post(reverse_course_url("submit", task), follow=True).text

    assert "Exact" in feedback_page
    assert "Dysarthria" in feedback_page
    assert not Submission.objects.filter_counted().exists()


def test_known_disease_cannot_be_started_as_practice(task, student_client):
    response = student_client.post(reverse_course_url("api-practice", task.assignment_disease))

    assert response.status_code == 404


def test_staff_preview_is_not_counted(assignment, staff, instructor_client):
    preview_page = instructor_client.post(reverse_course_url("preview", assignment), follow=True).text
    submit_terms(get_student_task(assignment, staff.user), ARACHNODACTYLY)

    assert "viewing this as a student" in preview_page
    assert not Submission.objects.filter_counted().exists()
    assert instructor_client.get(reverse_course_url("api-results", assignment)).json()["count"] == 0
    assert instructor_client.delete(reverse_course_url("api-assignment", assignment)).status_code == 204


def test_started_assignment_and_its_diseases_cannot_be_deleted(task, assignment, staff):
    lifecycle.unpublish_assignment(assignment=assignment, staff=staff)
    lifecycle.publish_assignment(assignment=assignment, staff=staff)
    fill_draft(get_student_task(assignment, task.student).annotation, SEIZURE)

    with pytest.raises(ConflictError, match="started work"):
        lifecycle.delete_assignment(assignment=assignment, staff=staff)
    with pytest.raises(ConflictError, match="have been given"):
        lifecycle.remove_disease(assignment_disease=task.assignment_disease, staff=staff)


def test_course_copy_preserves_settings_and_local_time_but_no_students(
    task, assignment, staff, standard, instructor_client
):
    update_course(staff=staff, time_zone="America/Toronto")
    change_assignment(assignment, due_at=datetime(2036, 3, 3, 17, tzinfo=staff.course.zone_info), completion_share=30)
    save_comment(staff=staff, text="Well cited.")

    response = instructor_client.post(reverse_course_url("api-copy", staff.course), {"term": "Next", "weeks_later": 2})

    copied_course = Course.objects.get(pk=response.json()["id"])
    copied_assignment = copied_course.assignments.get()
    assert copied_assignment.due_at == datetime(2036, 3, 17, 17, tzinfo=copied_course.zone_info)
    assert copied_assignment.completion_share == 30
    assert copied_assignment.stage == "unpublished"
    assert copied_assignment.diseases.get(role="known").standard == standard
    assert copied_course.memberships.count() == 1
    assert copied_course.saved_comments.count() == 1
    assert copied_course.code != staff.course.code
