"""Subprocesses share a run's shards, and are killed with SIGKILL finished_attempts it ends."""

import os
from datetime import timedelta

import pytest
from celery import Celery
from django.core.management import call_command
from django.utils import timezone

from common.files.tables import write_csv
from diagnosis.models import Cohort
from jobs.models import Job
from jobs.services.embedded_worker import run_next_due_job
from mining.core.notes import tables
from mining.models import Run, Shard
from tests.support.mining_factories import (
    EXPECTED_PATIENTS,
    NOTE_ROWS,
    filter_existing,
    get_run_directories,
    read_cohort_patients,
)
from tests.support.processes import MANAGE_COMMAND, get_free_port, run_background_process, wait_until
from tests.support.servers import run_redis_server

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("release"), pytest.mark.postgresql]
COPY_COUNT = 60
EXPECTED_COHORT = {
    f"{patient}-{copy_index}": case for patient, case in EXPECTED_PATIENTS.items() for copy_index in range(COPY_COUNT)
}


@pytest.fixture
def notes_path(tmp_path, monkeypatch):
    """Return the path of a notes file, for which a run with many small shards is queued."""
    rows = [
        [f"{patient}-{copy_index}", *note]
        for patient, *note in NOTE_ROWS
        if patient != "P-GAMMA"
        for copy_index in range(COPY_COUNT)
    ]
    path = tmp_path / "notes.csv"
    path.write_bytes(write_csv([["patient", "date", "text"], *rows]))
    os.utime(path, (0, 0))
    monkeypatch.setattr(tables, "SHARD_BYTES", 120)
    call_command("mine_notes", "Clinic", str(path), "--background")
    return path


def get_finished_attempts():
    """Return the attempt number of each finished shard's job, by job id."""
    return dict(Shard.objects.exclude(counts__isnull=True).values_list("job", "job__attempt"))


def assert_finished_without_repeating(finished_attempts, directories):
    wait_until(lambda: not Job.objects.filter_unfinished().exists())
    assert dict(Job.objects.filter(pk__in=finished_attempts).values_list("pk", "attempt")) == finished_attempts
    assert read_cohort_patients(Cohort.objects.get()) == EXPECTED_COHORT
    assert not filter_existing(directories)


def test_killed_command_resumes_when_run_again(notes_path):
    directories = get_run_directories(Run.objects.get())
    run_next_due_job()
    command = [*MANAGE_COMMAND, "mine_notes", "Clinic", str(notes_path), "--workers=2"]
    with run_background_process(command):
        wait_until(get_finished_attempts)
    finished_attempts = get_finished_attempts()
    assert 0 < len(finished_attempts) < Shard.objects.count()
    with run_background_process(command) as process:
        assert process.wait(180) == 0
    assert_finished_without_repeating(finished_attempts, directories)


def expire_jobs_and_request_sweep(redis_url):
    """Expire every lease and resend delay in the database, and ask the next worker to sweep the queues."""
    expiry_time = timezone.now() - timedelta(hours=1)
    Job.objects.update(lease_expires_at=expiry_time, not_before=expiry_time)
    with Celery(broker=redis_url, set_as_current=False) as client:
        client.send_task("sweep_jobs", queue="heavy")


def test_celery_worker_takes_over_shards_of_killed_worker(notes_path):
    directories = get_run_directories(Run.objects.get())
    Run.objects.update(max_queued_shards=4)
    run_next_due_job()
    command = [*MANAGE_COMMAND, "worker", "--queue=heavy"]
    with run_redis_server(get_free_port()) as redis_url:
        # This process has no broker, so a sweep must send the first jobs.
        expire_jobs_and_request_sweep(redis_url)
        with run_background_process(command, REDIS_URL=redis_url):
            wait_until(get_finished_attempts)
        finished_attempts = get_finished_attempts()
        assert 0 < len(finished_attempts) < Shard.objects.count()
        expire_jobs_and_request_sweep(redis_url)
        with run_background_process(command, REDIS_URL=redis_url):
            assert_finished_without_repeating(finished_attempts, directories)
