"""Edits that reach the server after a draft has closed."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from annotations.services.drafts import DraftClosedError, edit_draft
from tests.courses.terms import STANDARD_TERMS
from tests.support.course_factories import (
    appoint_staff,
    change_assignment,
    close_assignment,
    compute_student_result,
    finish_assignment,
    post_form,
    reverse_course_url,
    submit_pair,
)
from tests.support.factories import ARACHNODACTYLY, SEIZURE, build_content


def edit_closed_draft(task, *terms):
    """Replace the draft of `task` with `terms`, and assert that it is stored only as a late edit."""
    annotation = task.annotation
    annotation.refresh_from_db()
    with pytest.raises(DraftClosedError):
        edit_draft(
            annotation=annotation, content=build_content(*terms), version=annotation.version, late_at=annotation.late_at
        )


def get_late_edits(client, task):
    return client.get(reverse_course_url("api-late-edits", task.participation)).json()


def post_acceptance(client, task, seen_at):
    return client.post(reverse_course_url("api-late-edits", task.participation), {"seen_at": seen_at})


@pytest.fixture
def late_task(task, assignment):
    """A task with an incorrect submission before the close, and a correct edit five minutes after it."""
    submit_pair(assignment, task.student, [SEIZURE], [SEIZURE])
    close_assignment(assignment)
    with time_machine.travel(timezone.now() + timedelta(minutes=5)):
        edit_closed_draft(task, *STANDARD_TERMS)
        yield task


def test_late_edits_are_shown_to_staff_and_change_no_grade(late_task, assignment, instructor_client):
    progress_page = instructor_client.get(reverse_course_url("assignment", assignment)).text
    participation_page = instructor_client.get(reverse_course_url("participation", late_task.participation)).text

    assert "Edits arrived after the close" in progress_page
    for expected_text in ("3 added, 1 removed", "Ectopia lentis", "5\xa0minutes after", "1 day late"):
        assert expected_text in participation_page
    assert compute_student_result(late_task).mark == 50


@pytest.mark.postgresql
def test_accepted_edits_are_graded_as_late_and_draft_stays_closed(late_task, instructor_client):
    (late_edits,) = get_late_edits(instructor_client, late_task)
    accept_url = reverse_course_url("late-edits", late_task.participation)

    post_form(instructor_client, accept_url, {"seen_at": late_edits["at"]})

    result = compute_student_result(late_task)
    assert result.state == "late"
    assert result.mark == 92.5
    assert get_late_edits(instructor_client, late_task) == []
    edit_closed_draft(late_task, SEIZURE)


def test_acceptance_rejects_stale_seen_at(late_task, instructor_client):
    (late_edits,) = get_late_edits(instructor_client, late_task)
    edit_closed_draft(late_task, ARACHNODACTYLY)

    response = post_acceptance(instructor_client, late_task, late_edits["at"])

    assert response.status_code == 409
    assert compute_student_result(late_task).mark == 50


def test_anonymous_grading_omits_disease_and_terms_of_late_edits(late_task, assignment, instructor_client):
    change_assignment(assignment, is_anonymous=True)

    (late_edits,) = get_late_edits(instructor_client, late_task)
    participation_page = instructor_client.get(reverse_course_url("participation", late_task.participation)).text

    assert late_edits.keys() == {"at", "days_late", "follows_feedback"}
    assert "3 added" in participation_page
    assert "Ectopia lentis" not in participation_page
    assert "Marfan" not in participation_page


def test_edits_after_feedback_release_are_flagged_and_require_instructor(
    late_task, assignment, instructor_client, create_api_client
):
    finish_assignment(assignment)
    assistant_client = create_api_client(appoint_staff(assignment.course))
    edit_closed_draft(late_task, ARACHNODACTYLY)

    (late_edits,) = get_late_edits(instructor_client, late_task)

    assert late_edits["follows_feedback"]
    assert post_acceptance(assistant_client, late_task, late_edits["at"]).status_code == 403
    assert post_acceptance(instructor_client, late_task, late_edits["at"]).json() == {"collected": 1}
