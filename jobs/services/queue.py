"""Enqueues, cancels and retries jobs, and returns interrupted ones to the queue."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from accounts.models import User
from accounts.services.audit import record_audit_event
from common.errors import ConflictError
from jobs.models import Job, Upload
from jobs.services.uploads import discard_expired_uploads

MAX_INTERRUPTIONS = 3
MAX_TITLE_LENGTH = 200
RESEND_DELAY = timedelta(seconds=10)
RESEND_BATCH_SIZE = 20
ROUTINE_JOB_RETENTION = timedelta(minutes=10)


def enqueue_job(
    kind: str,
    *,
    title: str,
    owner: User | None = None,
    key: str = "",
    queue: Job.Queue = Job.Queue.HEAVY,
    delay: timedelta = timedelta(),
    uploads: Iterable[Upload] = (),
    **arguments: Any,
) -> Job:
    """Create a job that calls the function registered as `kind` with `arguments`, and return it.

    Call this inside the transaction of the change that needs the work, and pass ids, not data. While a job with the
    same `key` is unfinished, that job is returned instead. `uploads` are deleted when the job no longer needs them.
    """
    fields: dict[str, Any] = {
        "kind": kind,
        "title": title[:MAX_TITLE_LENGTH],
        "owner": owner,
        "queue": queue,
        "arguments": arguments,
        "not_before": timezone.now() + delay,
    }
    if key:
        job, is_created = Job.objects.filter_unfinished().get_or_create(key=key, defaults=fields)
    else:
        job = Job.objects.create(**fields)
        is_created = True
    job.uploads.add(*uploads)
    if is_created:
        _send_on_commit(job)
    return job


def _send_on_commit(job: Job) -> None:
    # If the broker is down, the row waits for `sweep_queues`, and the user's change still succeeds.
    if settings.REDIS_URL:
        transaction.on_commit(lambda: _send_to_broker(job), robust=True)


def _send_to_broker(job: Job) -> None:
    from jobs.services.celery import run_job  # noqa: PLC0415 - slow import

    eta = job.not_before if job.not_before > timezone.now() else None
    run_job.apply_async([job.pk], queue=job.queue, eta=eta)


@transaction.atomic
def requeue_jobs(interrupted_jobs: QuerySet[Job]) -> None:
    """Queue the running ones of `interrupted_jobs` again, or fail those that exceed `MAX_INTERRUPTIONS`."""
    running_jobs = interrupted_jobs.filter(state=Job.State.RUNNING)
    error = f"The worker stopped {MAX_INTERRUPTIONS + 1} times during this job. It may have run out of memory."
    running_jobs.filter(interruptions__gte=MAX_INTERRUPTIONS).update(
        state=Job.State.FAILED, error=error, finished_at=timezone.now()
    )
    for job in running_jobs:
        _send_on_commit(job)
    running_jobs.update(state=Job.State.QUEUED, interruptions=F("interruptions") + 1, message="Starting again")


def sweep_queues() -> None:
    """Resend overdue jobs, requeue those whose lease has expired, and delete expired rows and uploads.

    No broker redelivers promptly after a worker is killed, so leases detect that.
    """
    now = timezone.now()
    for queue in Job.Queue:
        # Their messages may be lost. Only the oldest are resent, so that a long queue cannot flood the broker.
        overdue_jobs = Job.objects.filter_due().filter(queue=queue, not_before__lt=now - RESEND_DELAY)
        for job in overdue_jobs[:RESEND_BATCH_SIZE]:
            _send_on_commit(job)
    requeue_jobs(Job.objects.filter(lease_expires_at__lt=now))
    discard_expired_uploads(now)
    _delete_routine_jobs(now)
    SessionStore.clear_expired()


def _delete_routine_jobs(now: datetime) -> None:
    """Delete finished light jobs with no owner, such as reference look-ups, which would fill the list of jobs."""
    routine_jobs = Job.objects.filter(owner=None, queue=Job.Queue.LIGHT, state=Job.State.DONE)
    routine_jobs.filter(finished_at__lt=now - ROUTINE_JOB_RETENTION).delete()


@transaction.atomic
def cancel_job(*, job: Job, actor: User | None) -> None:
    unfinished_job = Job.objects.filter_unfinished().filter(pk=job.pk)
    if not unfinished_job.update(state=Job.State.CANCELLED, finished_at=timezone.now()):
        raise ConflictError("This job has already ended.")
    record_audit_event(actor, "job.cancelled", job)


@transaction.atomic
def retry_job(*, job: Job, actor: User | None) -> None:
    stopped_job = Job.objects.filter_failed_or_cancelled().filter(pk=job.pk)
    try:
        updated_count = stopped_job.update(
            state=Job.State.QUEUED, interruptions=0, error="", message="", finished_at=None
        )
    except IntegrityError:
        raise ConflictError("The same work is already waiting or running.") from None
    if not updated_count:
        raise ConflictError("Only a failed or cancelled job can be run again.")
    record_audit_event(actor, "job.retried", job)
    _send_on_commit(job)
