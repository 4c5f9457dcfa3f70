"""Submitting, deadlines, extensions and the collection of drafts."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from annotations.core.content import FindingData
from annotations.services.drafts import DraftClosedError
from common.web.scheduling import ARRIVAL_TIME_KEY
from courses.models import Submission
from courses.services.assignments.submissions import DeadlinePassedError, submit_task
from courses.services.reports.overview import compute_assignment_progress
from tests.courses.terms import MYOPIA, SCOLIOSIS, STANDARD_TERMS
from tests.support.course_factories import (
    add_days_to_now,
    appoint_staff,
    change_assignment,
    close_assignment,
    compute_student_result,
    enrol_student,
    finish_assignment,
    get_student_task,
    post_form,
    reverse_course_url,
    submit_pair,
    submit_terms,
    update_task_participation,
)
from tests.support.factories import ARACHNODACTYLY, SEIZURE, fill_draft

SUBMIT_URL_NAMES = ["submit", "api-submit"]
QUEUE_DELAY = timedelta(minutes=5)


def compute_state_and_grade(task):
    result = compute_student_result(task)
    return result.state, result.mark


def post_queued_submission(client, url_name, task, arrival_time):
    """Submit `task` in a request that the server stamps with `arrival_time`, and handles `QUEUE_DELAY` later."""
    with time_machine.travel(arrival_time + QUEUE_DELAY):
        return client.post(reverse_course_url(url_name, task), **{ARRIVAL_TIME_KEY: arrival_time})


def test_submission_is_scored_immediately_and_receipt_omits_score(task, student_client):
    absent_seizure = FindingData(SEIZURE, present=False, references=("x",))
    fill_draft(task.annotation, ARACHNODACTYLY, MYOPIA, SCOLIOSIS, absent_seizure)

    receipt_page = student_client.post(reverse_course_url("submit", task), follow=True).text

    assert Submission.objects.filter_counted().get().grade.score == 15 / 38
    assert "On time" in receipt_page
    assert "0.39" not in receipt_page


def test_submit_rejects_term_without_reference(task, student_client):
    fill_draft(task.annotation, FindingData(SEIZURE))

    response = student_client.post(reverse_course_url("api-submit", task))

    assert response.status_code == 400
    assert "Seizure" in response.json()["detail"]
    assert not Submission.objects.exists()


@pytest.mark.postgresql
def test_only_last_submission_is_counted(task):
    submit_terms(task, SEIZURE)
    last_submission = submit_terms(task, *STANDARD_TERMS)

    assert list(Submission.objects.filter_counted()) == [last_submission]


def test_submit_task_accepts_deadline_and_rejects_later_time(task, assignment):
    assert submit_terms(task, SEIZURE, received_at=assignment.due_at).received_at == assignment.due_at
    with pytest.raises(DeadlinePassedError):
        submit_terms(task, *STANDARD_TERMS, received_at=assignment.due_at + timedelta(microseconds=1))


@pytest.mark.parametrize("url_name", SUBMIT_URL_NAMES)
def test_request_that_arrives_before_deadline_is_on_time_despite_queue_delay(
    task, assignment, student_client, url_name
):
    fill_draft(task.annotation, SEIZURE)
    arrival_time = assignment.due_at - timedelta(seconds=1)

    post_queued_submission(student_client, url_name, task, arrival_time)

    assert Submission.objects.get().received_at == arrival_time
    assert compute_student_result(task).task_results[0].days_late == 0


@pytest.mark.parametrize("url_name", SUBMIT_URL_NAMES)
def test_request_that_arrives_after_close_is_rejected(task, assignment, student_client, url_name):
    fill_draft(task.annotation, SEIZURE)

    response = post_queued_submission(student_client, url_name, task, assignment.due_at + timedelta(seconds=1))

    assert response.status_code == 409
    assert not Submission.objects.exists()


@pytest.mark.parametrize("url_name", SUBMIT_URL_NAMES)
def test_request_that_arrives_in_late_period_is_late(task, assignment, student_client, url_name):
    change_assignment(assignment, late_days=1)
    fill_draft(task.annotation, SEIZURE)
    arrival_time = assignment.due_at + timedelta(seconds=1)

    post_queued_submission(student_client, url_name, task, arrival_time)

    assert Submission.objects.get().received_at == arrival_time
    assert compute_student_result(task).task_results[0].days_late == 1


def test_resubmitting_unchanged_draft_after_deadline_returns_first_submission(task, assignment):
    first_submission = submit_terms(task, SEIZURE)
    change_assignment(assignment, late_days=2)

    assert submit_task(task=task, received_at=assignment.due_at + timedelta(hours=1)) == first_submission


def test_late_penalty_applies_per_day_until_extension_covers_submission(task, assignment):
    change_assignment(assignment, due_at=timezone.now() - timedelta(hours=30), late_days=3)
    submit_pair(assignment, task.student, STANDARD_TERMS, [SEIZURE])
    assert compute_state_and_grade(task) == ("late", 80)

    update_task_participation(task, extended_to=add_days_to_now(1))

    assert compute_state_and_grade(task) == ("handed in", 100)


def test_pages_label_submission_states_as_submitted(task, assignment, instructor_client):
    progress_url = reverse_course_url("assignment", assignment)
    submit_terms(task, SEIZURE)
    # Each state appears in its filter link and in the student's row.
    assert instructor_client.get(progress_url).text.count(">Partly submitted<") == 2

    submit_terms(get_student_task(assignment, task.student, "target"), SEIZURE)

    assert instructor_client.get(progress_url, {"state": "handed in"}).text.count(">Submitted<") == 2


def test_extension_applies_to_one_student_and_is_hidden_from_others(
    task, assignment, student_client, create_api_client
):
    other_task = get_student_task(assignment, enrol_student(assignment.course))
    other_client = create_api_client(other_task.student)
    close_assignment(assignment)
    extended_to = add_days_to_now(400)
    extension_date = extended_to.date().isoformat()

    update_task_participation(task, extended_to=extended_to)

    assert submit_terms(task, SEIZURE)
    assert extension_date in student_client.get(reverse_course_url("assignment", assignment)).text
    with pytest.raises(DraftClosedError):
        fill_draft(other_task.annotation, SEIZURE)
    for url in [
        reverse_course_url("assignment", assignment),
        reverse_course_url("api-assignment", assignment),
        reverse_course_url("api-assignments", assignment.course),
        reverse_course_url("api-tasks"),
        reverse_course_url("task", other_task),
    ]:
        assert extension_date not in other_client.get(url).text, url


def test_later_deadline_reopens_assignment_and_supersedes_earlier_extension(task, assignment):
    close_assignment(assignment)
    update_task_participation(task, extended_to=add_days_to_now(1))

    change_assignment(assignment, due_at=add_days_to_now(5))

    assert submit_terms(task, SEIZURE, received_at=add_days_to_now(4))


def test_grade_without_submission_is_none_until_close_then_zero_unless_excused(task, assignment):
    assert compute_state_and_grade(task) == ("not started", None)

    close_assignment(assignment)
    assert compute_state_and_grade(task) == ("missing", 0)

    update_task_participation(task, is_excused=True)
    assert compute_state_and_grade(task) == ("excused", None)


@pytest.mark.postgresql
def test_closed_nonempty_draft_is_collected_once_without_validation(task, assignment, instructor_client):
    uncited_findings = [FindingData(term) for term in STANDARD_TERMS]
    fill_draft(task.annotation, *uncited_findings)
    fill_draft(get_student_task(assignment, task.student, "target").annotation)
    collect_url = reverse_course_url("api-collect", assignment)
    assert instructor_client.post(collect_url).json() == {"collected": 0}

    close_assignment(assignment)

    assert instructor_client.post(collect_url).json() == {"collected": 1}
    assert instructor_client.post(collect_url).json() == {"collected": 0}
    result = compute_student_result(task)
    assert result.task_results[0].days_late == 0
    assert result.mark == 75


@pytest.mark.postgresql
def test_draft_edited_after_submission_is_collected_only_per_student(task, assignment, instructor_client):
    submit_terms(task, SEIZURE)
    fill_draft(task.annotation, *STANDARD_TERMS)
    close_assignment(assignment)

    post_form(instructor_client, reverse_course_url("collect", assignment))
    assert Submission.objects.filter_counted().get().grade.score == 0

    post_form(instructor_client, reverse_course_url("collect-student-drafts", task.participation))
    assert Submission.objects.filter_counted().get().grade.score == 1


def test_only_instructor_can_extend_after_feedback_release(task, assignment, instructor_client, create_api_client):
    finish_assignment(assignment)
    assistant_client = create_api_client(appoint_staff(assignment.course))
    url = reverse_course_url("api-participation", task.participation)
    request_data = {"extended_to": add_days_to_now(1), "version": 0}

    assert assistant_client.patch(url, request_data).status_code == 403
    assert instructor_client.patch(url, request_data).status_code == 200


def test_extension_rejects_out_of_range_date(task, instructor_client):
    url = reverse_course_url("api-participation", task.participation)

    response = instructor_client.patch(url, {"extended_to": "9999-12-31T23:59", "version": 0})

    assert "Check the date" in response.json()["detail"]


@pytest.mark.postgresql
def test_out_of_range_assignment_id_returns_404(instructor_client):
    assert instructor_client.get(reverse_course_url("assignment", 10**30)).status_code == 404


def test_participation_form_rejects_stale_version(task, instructor_client):
    extended_to = add_days_to_now(9)
    update_task_participation(task, extended_to=extended_to)
    url = reverse_course_url("participation", task.participation)

    response = post_form(instructor_client, url, {"is_excused": "on", "version": 0})

    assert "Someone else changed" in response.text
    result = compute_student_result(task)
    assert not result.is_excused
    assert result.extended_to == extended_to


def test_progress_excludes_excused_student(task, staff):
    assert compute_assignment_progress(staff)[0].student_count == 1

    update_task_participation(task, is_excused=True)

    assert compute_assignment_progress(staff)[0].student_count == 0


def test_hold_does_not_increment_version_during_anonymous_grading(task, assignment):
    change_assignment(assignment, is_anonymous=True)

    assert update_task_participation(task, is_held=True).version == 0
    assert update_task_participation(task, is_excused=True).version == 1
