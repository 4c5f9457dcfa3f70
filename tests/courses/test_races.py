"""Concurrent requests, each on its own database connection."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.utils import timezone

from courses.models import AssignmentDisease, Submission
from courses.services.access import get_user_task
from courses.services.assignments.submissions import submit_task
from courses.services.grading.regrades import replace_standard
from tests.support.factories import SEIZURE, fill_draft, make_standard

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.postgresql]

THREAD_COUNT = 4
# The time that the submitting thread gets to reach the assignment's lock.
LOCK_WAIT_SECONDS = 0.5


def submit_in_thread(task):
    """Reload and submit `task` on the calling thread's connection, then close that connection."""
    try:
        return submit_task(task=get_user_task(task.student, task.pk), received_at=timezone.now())
    finally:
        connection.close()


def test_concurrent_submissions_of_one_draft_create_one_submission(task):
    fill_draft(task.annotation, SEIZURE)

    with ThreadPoolExecutor(THREAD_COUNT) as executor:
        submissions = list(executor.map(submit_in_thread, [task] * THREAD_COUNT))

    assert submissions == [Submission.objects.get()] * THREAD_COUNT


def test_submission_during_regrade_is_scored_against_new_standard(task, staff):
    fill_draft(task.annotation, SEIZURE)
    assignment_disease = AssignmentDisease.objects.get(tasks=task)
    new_standard = make_standard(staff.user, SEIZURE)

    with ThreadPoolExecutor() as executor, transaction.atomic():
        replace_standard(assignment_disease=assignment_disease, staff=staff, standard_choice=str(new_standard.pk))
        executor.submit(submit_in_thread, task)
        time.sleep(LOCK_WAIT_SECONDS)

    assert Submission.objects.get().grade.score == 1
