"""Submitting in Chromium while the assignment closes."""

import pytest
from playwright.sync_api import expect

from courses.models import Submission
from courses.services.assignments.submissions import collect_drafts
from tests.support.annotator_page import add_term, click_submit_button, wait_until_ready
from tests.support.course_factories import (
    close_assignment,
    enrol_student,
    get_instructor_membership,
    get_student_task,
    make_assignment,
    make_course,
)
from tests.support.factories import ATAXIA, SEIZURE, fill_draft

DRAFT_API_PATTERN = "**/api/v1/annotations/*/"
SUBMIT_PATTERN = "**/hand-in/"
REJECTION_MESSAGE = "The deadline has passed. Your draft is kept"


@pytest.fixture
def task(create_user_page):
    """A task with a saved draft, in the live server's database."""
    assignment = make_assignment(make_course(), targets=[])
    task = get_student_task(assignment, enrol_student(assignment.course))
    fill_draft(task.annotation, ATAXIA)
    return task


@pytest.fixture
def page(task, create_user_page):
    """The task's annotator."""
    page = create_user_page(task.student)
    page.goto(task.get_absolute_url())
    wait_until_ready(page)
    return page


def close_before_next_request(page, task, url_pattern):
    """Close the assignment of `task` just before the next request to `url_pattern` reaches the server."""

    def close_assignment_and_continue(route):
        close_assignment(task.participation.assignment)
        route.continue_()

    page.route(url_pattern, close_assignment_and_continue, times=1)


def collect_submitted_terms(task):
    """Collect the closed draft of `task` as the instructor, and return the terms of the only submission."""
    assignment = task.participation.assignment
    staff = get_instructor_membership(assignment.course)
    assert collect_drafts(assignment=assignment, participations=assignment.participations.all(), staff=staff) == 1
    return Submission.objects.get().revision.content.present_terms


def test_submission_that_arrives_after_close_is_rejected_and_draft_can_be_collected(page, task):
    close_before_next_request(page, task, SUBMIT_PATTERN)
    click_submit_button(page, "Submit")

    expect(page.get_by_text(REJECTION_MESSAGE)).to_be_visible()
    assert collect_submitted_terms(task) == [ATAXIA]


def test_edit_that_arrives_after_close_is_reported_and_excluded_from_collected_draft(page, task):
    close_before_next_request(page, task, DRAFT_API_PATTERN)
    paused_routes = []
    page.route(DRAFT_API_PATTERN, lambda route: paused_routes.append(route), times=1)
    add_term(page, SEIZURE)
    page.get_by_role("button", name="Submit", exact=True).click()

    paused_routes[0].fallback()

    expect(page.get_by_role("dialog")).to_contain_text("Added Seizure")
    assert collect_submitted_terms(task) == [ATAXIA]


def test_submission_of_saved_draft_does_not_wait_for_stalled_read(page, task):
    page.route(DRAFT_API_PATTERN, lambda route: None)

    click_submit_button(page, "Submit")

    assert "/receipts/" in page.url
    assert Submission.objects.get().revision.content.present_terms == [ATAXIA]
