"""Runs one job so that its result is saved once, however often its worker dies."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, connection, transaction
from django.db.models import F
from django.utils import timezone

from common.errors import DomainError
from common.web.server_errors import DATABASE_DOWN, describe_infrastructure_error
from jobs.models import Job, JobQuerySet
from jobs.services.queue import requeue_jobs
from jobs.services.registry import get_job_handler
from jobs.services.uploads import discard_uploads

logger = logging.getLogger(__name__)
LEASE_DURATION = timedelta(seconds=30)
MIN_PROGRESS_INTERVAL_SECONDS = 0.25
MAX_MESSAGE_LENGTH = 200
POLL_INTERVAL_SECONDS = 0.1


class LeaseLostError(BaseException):
    """The job was cancelled, or claimed by another attempt. It is no `Exception`, so no handler can swallow it."""


class JobAttempt:
    """One claim on a job. Compute outside a transaction, and save the result inside `commit_result`."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._last_report_time = 0.0
        self._last_message = ""

    def _update_job(self, **changes: Any) -> None:
        """Apply `changes` to the job's row, or raise `LeaseLostError` if this attempt is no longer current."""
        claimed_job = Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, attempt=self.job.attempt)
        if not claimed_job.update(**changes):
            raise LeaseLostError

    def renew_lease(self) -> None:
        self._update_job(lease_expires_at=timezone.now() + LEASE_DURATION)

    def report_progress(self, progress: float, message: str) -> None:
        """Record `progress`, from 0 to 1. It is cheap to call often, and is where a cancelled job stops."""
        now = time.monotonic()
        if message != self._last_message or now - self._last_report_time > MIN_PROGRESS_INTERVAL_SECONDS:
            self._last_report_time = now
            self._last_message = message
            self._update_job(progress=progress, message=message[:MAX_MESSAGE_LENGTH])

    @contextmanager
    def commit_partial_result(self) -> Iterator[None]:
        """Open a transaction that commits only while this attempt is the current one."""
        with transaction.atomic():
            self.renew_lease()
            yield

    @contextmanager
    def commit_result(self) -> Iterator[None]:
        """Open the transaction that saves the result and marks the job as done."""
        with self.commit_partial_result():
            yield
            self._update_job(state=Job.State.DONE, progress=1, message="", finished_at=timezone.now())

    def record_failure(self, error_message: str) -> None:
        with suppress(LeaseLostError):
            self._update_job(state=Job.State.FAILED, error=error_message, finished_at=timezone.now())


def execute_job(job_id: int) -> None:
    """Claim the job `job_id` and run it. A second delivery of the same job does nothing."""
    attempt = _claim_job(job_id)
    if attempt is None:
        return
    job = attempt.job
    try:
        with _renew_lease_periodically(attempt), suppress(LeaseLostError):
            get_job_handler(job.kind)(attempt, **job.arguments)
            with attempt.commit_result():
                pass  # Marks the job as done if its function had nothing to save.
    except DomainError as error:
        attempt.record_failure(str(error))
        # The input was rejected, so a retry could not use it either.
        discard_uploads(job.uploads.filter(job__state=Job.State.FAILED))
    except Exception as error:
        logger.exception("Job %s (%s) failed", job_id, job.kind)
        cause = describe_infrastructure_error(error)
        # Without a database the job stays claimed, and is run again once its lease has expired.
        if cause != DATABASE_DOWN:
            default_cause = f"The job stopped unexpectedly ({type(error).__name__}). The server’s log says more."
            attempt.record_failure(cause or default_cause)
    else:
        discard_uploads(job.uploads.filter(job__state=Job.State.DONE))


def execute_next_job(jobs: JobQuerySet) -> None:
    """Run the first due job of `jobs` in this process. If none is due, requeue expired ones and wait briefly."""
    if job_id := jobs.filter_due().values_list("pk", flat=True).first():
        execute_job(job_id)
        return
    expired_jobs = jobs.filter_unfinished().filter(lease_expires_at__lt=timezone.now())
    if expired_jobs.exists():
        requeue_jobs(expired_jobs)
    time.sleep(POLL_INTERVAL_SECONDS)


@transaction.atomic
def _claim_job(job_id: int) -> JobAttempt | None:
    """Return a new attempt at the job `job_id`, or None if it is not queued."""
    queued_job = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    lease_expires_at = timezone.now() + LEASE_DURATION
    if not queued_job.update(state=Job.State.RUNNING, attempt=F("attempt") + 1, lease_expires_at=lease_expires_at):
        return None
    return JobAttempt(Job.objects.get(pk=job_id))


@contextmanager
def _renew_lease_periodically(attempt: JobAttempt) -> Iterator[None]:
    stop_event = threading.Event()

    def renew_until_stopped() -> None:
        with suppress(LeaseLostError):
            while not stop_event.wait(LEASE_DURATION.total_seconds() / 3):
                with suppress(DatabaseError):
                    attempt.renew_lease()
                connection.close()
        connection.close()

    threading.Thread(target=renew_until_stopped, daemon=True).start()
    try:
        yield
    finally:
        stop_event.set()
