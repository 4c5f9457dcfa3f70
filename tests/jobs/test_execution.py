from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from common.errors import ConflictError
from jobs.models import Job
from jobs.services.execution import JobAttempt, LeaseLostError, execute_job
from jobs.services.queue import cancel_job, enqueue_job, retry_job, sweep_queues
from tests.jobs import job_functions
from tests.support.jobs import run_pending_jobs

pytestmark = [pytest.mark.django_db, pytest.mark.postgresql]


def enqueue_test_job(function="record_attempt", **options):
    return enqueue_job(f"tests.{function}", title="A test", **options)


def claim_with_expired_lease(job):
    """Return an attempt at `job`, as a worker that claimed it and then stopped responding would hold."""
    Job.objects.filter(pk=job.pk).update(state="running", attempt=job.attempt + 1, lease_expires_at=timezone.now())
    job.refresh_from_db()
    return JobAttempt(job)


def test_a_job_delivered_twice_runs_once():
    job = enqueue_test_job()
    execute_job(job.pk)
    execute_job(job.pk)
    assert (job_functions.list_recorded_attempts(), Job.objects.get().state) == ([1], "done")


def test_a_key_is_shared_only_while_its_job_is_unfinished():
    first = enqueue_test_job(key="same")
    assert enqueue_test_job(key="same") == first
    run_pending_jobs()
    assert enqueue_test_job(key="same") != first


def test_a_delayed_job_waits():
    enqueue_test_job(delay=timedelta(minutes=5))
    run_pending_jobs()
    assert job_functions.list_recorded_attempts() == []
    with time_machine.travel(timezone.now() + timedelta(minutes=6)):
        run_pending_jobs()
    assert job_functions.list_recorded_attempts() == [1]


def test_a_worker_that_lost_its_lease_cannot_save():
    stale_attempt = claim_with_expired_lease(enqueue_test_job())
    sweep_queues()
    run_pending_jobs()
    with pytest.raises(LeaseLostError):
        job_functions.record_attempt(stale_attempt)
    assert job_functions.list_recorded_attempts() == [2]


def test_a_job_that_keeps_killing_its_worker_fails():
    job = enqueue_test_job()
    states = []
    for _ in range(4):
        claim_with_expired_lease(job)
        sweep_queues()
        states.append(Job.objects.get().state)
    assert states == ["queued", "queued", "queued", "failed"]


@pytest.mark.parametrize(
    ("is_domain_error", "expected_error"), [(True, "Too few students."), (False, "unexpectedly (KeyError)")]
)
def test_a_failure_saves_nothing_and_names_its_cause(is_domain_error, expected_error):
    enqueue_test_job("fail_while_saving", is_domain_error=is_domain_error)
    run_pending_jobs()
    job = Job.objects.get()
    assert (job.state, job_functions.list_recorded_attempts()) == ("failed", [])
    assert expected_error in job.error
    assert "patient" not in job.error


def test_a_cancelled_job_stops_and_can_be_run_again():
    attempt = claim_with_expired_lease(enqueue_test_job())
    cancel_job(job=attempt.job, actor=None)
    with pytest.raises(LeaseLostError):
        attempt.report_progress(0.5, "Half way")
    retry_job(job=attempt.job, actor=None)
    run_pending_jobs()
    assert job_functions.list_recorded_attempts() == [2]
    with pytest.raises(ConflictError):
        retry_job(job=attempt.job, actor=None)


def test_only_routine_jobs_are_deleted(expert):
    retained_jobs = [enqueue_test_job(), enqueue_test_job(queue=Job.Queue.LIGHT, owner=expert)]
    enqueue_test_job(queue=Job.Queue.LIGHT)
    run_pending_jobs()
    with time_machine.travel(timezone.now() + timedelta(hours=1)):
        sweep_queues()
    assert list(Job.objects.order_by("pk")) == retained_jobs


def test_a_job_with_an_unknown_name_fails_with_that_name():
    enqueue_job("os.remove", title="A test", path="file")
    run_pending_jobs()
    assert Job.objects.get().error == "This version of Phenotate has no job named “os.remove”."
