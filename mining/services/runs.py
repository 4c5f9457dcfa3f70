"""Start, advance, resume and delete a mining run of either kind."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from accounts.models import User
from accounts.services import audit
from common.errors import ConflictError, DomainError
from diagnosis.services import cohorts
from diagnosis.services.literature import unregister_mined_literature
from jobs.models import Job
from jobs.services.execution import execute_job
from jobs.services.fan_out import DEFAULT_MAX_QUEUED_SHARDS, advance_fan_out
from jobs.services.queue import cancel_job, enqueue_job, retry_job
from jobs.services.uploads import stage_upload
from mining.models import STOPPED_JOB_STATES, Run, Shard
from ontology.services.queries import get_current_release

MAX_NAME_LENGTH = 100
MAX_ORIGIN_LENGTH = 200
DATE_ORDERS = {"day-first": "Day first: 03/04/2020 is 3 April", "month-first": "Month first: 03/04/2020 is 4 March"}


def start_run(
    kind: Run.Kind,
    *,
    name: str,
    owner: User | None,
    options: dict[str, Any],
    paths: Sequence[Path] = (),
    uploads: Sequence[UploadedFile] = (),
) -> Run:
    """Create a run of `kind` on either `paths` or `uploads`, and enqueue its first job.

    Raise `ConflictError` if `name` is in use. With `options["replace"]`, a finished result may have that name.
    """
    run = Run(
        kind=kind,
        name=_validate_name(name.strip(), kind, owner, is_replacement=options["replace"]),
        owner=owner,
        release=get_current_release(),
        options=options,
        paths=[str(path.absolute()) for path in paths],
        origin=_describe_origin(paths, uploads),
        max_queued_shards=DEFAULT_MAX_QUEUED_SHARDS if settings.REDIS_URL else 1,
    )
    with stage_upload(uploads) if uploads else nullcontext() as upload, transaction.atomic():
        run.upload = upload
        run.save()
        enter_stage(run, Run.Stage.READING)
        audit.record_audit_event(owner, "mining.started", run)
    return run


def enter_stage(run: Run, stage: Run.Stage) -> None:
    """Save `run` in `stage`, and enqueue that stage's job or erase an ended run's files. Call inside a transaction."""
    run.stage = stage
    run.job = None
    # Administrators can see a job's title and arguments, so those omit the run's name.
    if stage == Run.Stage.READING:
        run.job = enqueue_job("mining.split", title=f"Read {run.kind}", owner=run.owner, run_id=run.pk)
    elif stage == Run.Stage.MERGING:
        run.job = enqueue_job("mining.merge", title=f"Merge mined {run.kind}", owner=run.owner, run_id=run.pk)
    elif stage in Run.FINAL_STAGES:
        run.finished_at = timezone.now()
        run.shards.all().delete()
        _erase_files(run)
    run.save()


def enqueue_next_jobs(run: Run) -> None:
    """Enqueue the next shards of `run`, or its merge if all have finished. Call with the run's row locked."""
    pending_shards = run.shards.filter(counts__isnull=True)

    def enqueue_shard(shard: Shard) -> None:
        title = f"Mine {run.kind}, shard {shard.number + 1}"
        # The job has no owner, so that hundreds of shards do not fill that user's list of jobs.
        shard.job = enqueue_job("mining.mine", title=title, run_id=run.pk, shard_index=shard.number)
        shard.save(update_fields=["job"])

    advance_fan_out(
        unqueued_shards=pending_shards.filter(job=None)[: run.max_queued_shards],
        queued_count=pending_shards.exclude(job=None).count(),
        enqueue_shard=enqueue_shard,
        enqueue_merge=partial(enter_stage, run, Run.Stage.MERGING),
        max_queued_count=run.max_queued_shards,
    )


def lock_run(run_id: int) -> Run:
    """Return the run, row-locked until the current transaction ends."""
    return Run.objects.select_for_update().get(pk=run_id)


@transaction.atomic
def set_date_order(*, run: Run, date_order: str, actor: User | None) -> Run:
    """Restart a run that has ambiguous dates with `date_order`, a key of `DATE_ORDERS`. Return the updated run."""
    run = lock_run(run.pk)
    if run.stage != Run.Stage.AWAITING_DATE_ORDER:
        raise ConflictError("This run is not waiting for an answer.")
    run.options["dates"] = date_order
    run.error_message = ""
    enter_stage(run, Run.Stage.READING)
    audit.record_audit_event(actor, "mining.answered", run)
    return run


@transaction.atomic
def resume_run(*, run: Run, actor: User | None) -> None:
    """Retry the failed and cancelled jobs of `run`. Finished shards are not repeated."""
    stopped_jobs = list(run.pending_jobs.filter(state__in=STOPPED_JOB_STATES))
    if not run.is_active or not stopped_jobs:
        raise ConflictError("This run has not stopped.")
    for job in stopped_jobs:
        retry_job(job=job, actor=actor)


@transaction.atomic
def delete_run(*, run: Run, actor: User | None) -> None:
    """Cancel the jobs of `run`, and delete it with its files and pairs. A cohort that it created is retained."""
    for job in run.pending_jobs.filter_unfinished().select_for_update():
        cancel_job(job=job, actor=actor)
    run = lock_run(run.pk)
    if run.has_pairs:
        unregister_mined_literature(label=run.name, actor=actor)
    audit.record_audit_event(actor, "mining.deleted", run)
    _erase_files(run)
    run.delete()


def _validate_name(name: str, kind: Run.Kind, owner: User | None, *, is_replacement: bool) -> str:
    """Return `name` if a new run can use it.

    A literature run's name labels a source for every expert, so it is unique across the site. A notes run's name
    becomes that of a cohort, so it is unique for `owner`.
    """
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise DomainError(f"A name needs 1 to {MAX_NAME_LENGTH} characters.")
    conflicting_runs = Run.objects.filter(kind=kind, name=name).exclude(stage=Run.Stage.REJECTED)
    if kind == Run.Kind.NOTES:
        conflicting_runs = conflicting_runs.filter(owner=owner)
    if kind == Run.Kind.NOTES or is_replacement:
        conflicting_runs = conflicting_runs.exclude(stage=Run.Stage.DONE)
    if conflicting_runs.exists():
        raise ConflictError(f"There is already a run named “{name}”. Choose another name, or delete that one first.")
    if kind == Run.Kind.NOTES and not is_replacement:
        cohorts.require_unique_cohort_name(name, owner)
    return name


def _describe_origin(paths: Sequence[Path], uploads: Sequence[UploadedFile]) -> str:
    """Return the name of the only input file, or the number of files."""
    file_names = [Path(upload.name or "upload").name for upload in uploads] or [path.name for path in paths]
    return file_names[0][:MAX_ORIGIN_LENGTH] if len(file_names) == 1 else f"{len(file_names):,} files"


def _erase_files(run: Run) -> None:
    """Erase the files of `run` on commit. A job does it, so that a crash cannot leave notes on disk."""
    job = enqueue_job(
        "mining.erase",
        title="Erase a mining run’s files",
        queue=Job.Queue.LIGHT,
        uploads=[run.upload] if run.upload else [],
        directory_name=run.key.hex,
    )
    run.upload = None
    transaction.on_commit(partial(execute_job, job.pk))
