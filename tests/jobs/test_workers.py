"""Real worker processes, killed with SIGKILL in the middle of a job."""

import sys
from datetime import timedelta

import pytest
from django.utils import timezone

from jobs.models import Job
from jobs.services.queue import enqueue_job
from tests.jobs import job_functions
from tests.support.processes import get_free_port, run_background_process, wait_until
from tests.support.servers import run_redis_server

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("release"), pytest.mark.postgresql]
# The `worker` command, in a process that has registered the tests' job functions.
WORKER_SCRIPT = """
import os, sys, django, django.core.management
os.environ["DJANGO_SETTINGS_MODULE"] = "phenotate.settings"
django.setup()
import tests.jobs.job_functions
django.core.management.call_command("worker", *sys.argv[1:])
"""
WORKER_COMMAND = [sys.executable, "-c", WORKER_SCRIPT]


def start_hanging_job():
    # This process has no broker, so for a Celery worker the job stands for one whose message was lost.
    enqueue_job("tests.hang_on_first_attempt", title="A test", delay=timedelta(hours=-1))
    wait_until(Job.objects.filter(message="Hanging").exists)


def test_the_next_embedded_worker_finishes_a_killed_job_once():
    with run_background_process(WORKER_COMMAND):
        start_hanging_job()
        light_job = enqueue_job("tests.record_attempt", title="A light job", queue=Job.Queue.LIGHT)
        wait_until(Job.objects.filter(pk=light_job.pk, state="done").exists)
    with run_background_process(WORKER_COMMAND):
        wait_until(lambda: not Job.objects.filter_unfinished().exists())
    assert sorted(job_functions.list_recorded_attempts()) == [1, 2]


def test_with_redis_the_sweeper_passes_a_killed_job_to_another_worker():
    with (
        run_redis_server(get_free_port()) as url,
        run_background_process([*WORKER_COMMAND, "--queue=light"], REDIS_URL=url),
    ):
        with run_background_process([*WORKER_COMMAND, "--queue=heavy"], REDIS_URL=url):
            start_hanging_job()
        Job.objects.update(lease_expires_at=timezone.now())
        with run_background_process([*WORKER_COMMAND, "--queue=heavy"], REDIS_URL=url):
            wait_until(Job.objects.filter(state="done").exists)
    assert job_functions.list_recorded_attempts() == [2]
