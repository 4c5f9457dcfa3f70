"""Deadlines are judged by a submission's arrival time, however much later the request is processed."""

from datetime import datetime, timedelta

import pytest
import time_machine
from django.utils import timezone

from annotations.services.drafts import DraftClosedError, edit_draft
from courses.models import Submission
from courses.services.assignments.late_edits import list_late_edits
from courses.services.assignments.lifecycle import set_feedback_released
from courses.services.assignments.submissions import DeadlinePassedError, collect_drafts, submit_task
from tests.support.course_factories import change_assignment, compute_student_result, reverse_course_url
from tests.support.factories import (
    AORTIC_ROOT_ANEURYSM,
    ARACHNODACTYLY,
    ECTOPIA_LENTIS,
    SEIZURE,
    build_content,
    fill_draft,
)

STANDARD_TERMS = [ARACHNODACTYLY, ECTOPIA_LENTIS, AORTIC_ROOT_ANEURYSM]
SECOND = timedelta(seconds=1)
QUEUE_DELAY = timedelta(minutes=5)


@pytest.fixture
def due_at(assignment):
    return assignment.due_at


@pytest.fixture
def clock(assignment, task):
    """A stopped clock, one minute before the deadline."""
    with time_machine.travel(assignment.due_at - timedelta(minutes=1), tick=False) as traveller:
        yield traveller


def submit_after_delay(task, clock, received_at):
    """Process a request that arrived at `received_at` after `QUEUE_DELAY`, and return the stored submission."""
    clock.move_to(received_at + QUEUE_DELAY)
    submission = submit_task(task=task, received_at=received_at)
    return Submission.objects.get(pk=submission.pk)


def get_days_late(task):
    return compute_student_result(task).task_results[0].days_late


@pytest.mark.parametrize("late_days", [0, 1])
def test_submission_processed_after_deadline_is_dated_at_arrival(task, assignment, clock, due_at, late_days):
    change_assignment(assignment, late_days=late_days)
    fill_draft(task.annotation, SEIZURE)

    submission = submit_after_delay(task, clock, received_at=due_at - 10 * SECOND)

    assert submission.received_at == due_at - 10 * SECOND
    assert get_days_late(task) == 0


def test_receipt_shows_arrival_time(task, clock, due_at, create_api_client):
    fill_draft(task.annotation, SEIZURE)
    received_at = due_at - 10 * SECOND
    submission = submit_after_delay(task, clock, received_at)
    client = create_api_client(task.student)

    receipt = client.get(reverse_course_url("api-task", task)).json()["receipt"]
    page = client.get(submission.get_absolute_url()).text

    assert datetime.fromisoformat(receipt["received_at"]) == received_at
    assert "On time" in page


def test_submission_arriving_exactly_at_close_is_accepted(task, clock, due_at):
    fill_draft(task.annotation, SEIZURE)

    assert submit_after_delay(task, clock, received_at=due_at).received_at == due_at


def test_submission_arriving_one_second_after_close_is_rejected(task, clock, due_at):
    fill_draft(task.annotation, SEIZURE)

    with pytest.raises(DeadlinePassedError):
        submit_after_delay(task, clock, received_at=due_at + SECOND)

    assert not Submission.objects.exists()


def test_submission_arriving_one_second_after_deadline_is_late(task, assignment, clock, due_at):
    change_assignment(assignment, late_days=1)
    fill_draft(task.annotation, SEIZURE)

    submission = submit_after_delay(task, clock, received_at=due_at + SECOND)

    assert submission.received_at == due_at + SECOND
    assert get_days_late(task) == 1


def test_edit_after_arrival_dates_submission_at_edit(task, assignment, clock, due_at):
    change_assignment(assignment, late_days=1)
    fill_draft(task.annotation, SEIZURE)
    clock.move_to(due_at + SECOND)
    fill_draft(task.annotation, *STANDARD_TERMS)

    submission = submit_after_delay(task, clock, received_at=due_at - SECOND)

    assert submission.received_at == due_at + SECOND
    assert get_days_late(task) == 1


def test_edit_after_close_is_excluded_from_queued_submission(task, clock, due_at):
    draft = fill_draft(task.annotation, SEIZURE)
    clock.move_to(due_at + SECOND)
    with pytest.raises(DraftClosedError):
        edit_draft(annotation=draft, content=build_content(*STANDARD_TERMS), version=draft.version)

    submission = submit_after_delay(task, clock, received_at=due_at - SECOND)

    assert submission.received_at == due_at - SECOND
    assert [finding.term for finding in submission.revision.findings.all()] == [SEIZURE]
    assert len(list_late_edits(task.participation)) == 1


def test_duplicate_requests_processed_out_of_order_use_earlier_arrival(task, assignment, clock, due_at):
    change_assignment(assignment, late_days=1)
    fill_draft(task.annotation, SEIZURE)
    submit_after_delay(task, clock, received_at=due_at + SECOND)

    submit_task(task=task, received_at=due_at - SECOND)

    assert Submission.objects.get().received_at == due_at - SECOND


def test_duplicate_request_does_not_date_submission_before_last_edit(task, clock, due_at):
    edited_at = fill_draft(task.annotation, SEIZURE).updated_at
    submit_after_delay(task, clock, received_at=due_at)

    submit_task(task=task, received_at=edited_at - SECOND)

    assert Submission.objects.get().received_at == edited_at


def test_submission_processed_after_collection_returns_collected_submission(task, assignment, staff, clock, due_at):
    edited_at = fill_draft(task.annotation, *STANDARD_TERMS).updated_at
    clock.move_to(due_at + SECOND)
    collect_drafts(assignment=assignment, participations=assignment.participations.all(), staff=staff)

    submission = submit_after_delay(task, clock, received_at=due_at - SECOND)

    assert list(Submission.objects.all()) == [submission]
    assert submission.is_collected
    assert submission.received_at == edited_at
    assert submission.grade.score == 1


def test_submission_processed_after_feedback_release_is_accepted(task, assignment, staff, clock, due_at):
    fill_draft(task.annotation, *STANDARD_TERMS)
    clock.move_to(due_at + SECOND)
    set_feedback_released(assignment=assignment, staff=staff, is_released=True)

    submission = submit_after_delay(task, clock, received_at=due_at - SECOND)

    assert submission.received_at == due_at - SECOND
    assert submission.grade.score == 1


def test_submission_arriving_after_feedback_release_is_rejected(task, assignment, staff, clock, due_at):
    set_feedback_released(assignment=assignment, staff=staff, is_released=True)
    fill_draft(task.annotation, SEIZURE)
    first_submission = submit_task(task=task, received_at=timezone.now())
    fill_draft(task.annotation, *STANDARD_TERMS)

    with pytest.raises(DeadlinePassedError):
        submit_after_delay(task, clock, received_at=due_at + SECOND)

    assert list(Submission.objects.all()) == [first_submission]
