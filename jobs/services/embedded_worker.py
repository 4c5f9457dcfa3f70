"""Runs jobs without a broker: it polls the job table, and applies the Celery task in this process."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from django.conf import settings
from django.db import DatabaseError, close_old_connections
from filelock import FileLock

from jobs.models import Job
from jobs.services.celery import run_job
from jobs.services.queue import requeue_jobs, sweep_queues

logger = logging.getLogger(__name__)
POLL_INTERVAL_SECONDS = 0.2
SWEEP_INTERVAL_SECONDS = 10


def run_next_due_job(queue: str | None = None) -> bool:
    """Run the oldest due job of `queue`, or of any queue, and return whether there was one."""
    due_jobs = Job.objects.filter_due()
    if queue:
        due_jobs = due_jobs.filter(queue=queue)
    job_id = due_jobs.values_list("pk", flat=True).first()
    if job_id:
        run_job.apply([job_id])
    return job_id is not None


def run_embedded_worker() -> NoReturn:
    """Run each queue in its own thread, so that training never delays a quick job."""
    with FileLock(settings.DATA_DIR / "worker.lock"):
        # Holding the lock proves that the previous worker is dead, so its leases need not expire first.
        requeue_jobs(Job.objects.all())
        for queue in Job.Queue:
            arguments = [partial(run_next_due_job, queue), POLL_INTERVAL_SECONDS]
            threading.Thread(target=_repeat_step, args=arguments, daemon=True).start()
        _repeat_step(sweep_queues, SWEEP_INTERVAL_SECONDS)


def _repeat_step(run_step: Callable[[], bool | None], interval_seconds: float) -> NoReturn:
    """Call `run_step` for ever, and sleep for `interval_seconds` after each call that found no work."""
    while True:
        try:
            if run_step():
                continue
        except DatabaseError:
            logger.exception("The worker cannot reach the database")
            close_old_connections()
            time.sleep(SWEEP_INTERVAL_SECONDS)
        time.sleep(interval_seconds)
