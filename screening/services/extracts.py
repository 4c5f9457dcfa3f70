"""Importing and deleting an extract. One job splits it, one job per shard counts features, and a last job merges."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import F

from accounts.models import User
from accounts.services.access import require_expert
from common.errors import ConflictError, DomainError
from common.files.large.files import list_table_files
from common.files.progress import ProgressCallback
from common.web.import_paths import resolve_import_path
from jobs.models import Job, Upload
from jobs.services.fan_out import advance_fan_out
from jobs.services.queue import cancel_job, enqueue_job, retry_job
from jobs.services.uploads import discard_uploads, stage_upload
from screening.core import feature_extraction
from screening.core.sharding import split_extract
from screening.models import Extract, Grant
from screening.services.access_log import record_extract_event

# Returns the transaction in which a job saves its result.
type TransactionFactory = Callable[[], AbstractContextManager[Any]]


def import_extract(
    *, name: str, actor: User, files: Sequence[UploadedFile] = (), path: str = "", dates: str = ""
) -> Extract:
    """Create an extract from either uploaded `files` or a server `path`, and enqueue its import.

    `dates` is the date order: "day-first", "month-first", or empty to detect it.
    """
    require_expert(actor)
    if bool(files) == bool(path):
        raise DomainError("Either upload the extract’s files or name its directory on the server.")
    resolved_path = str(resolve_import_path(path)) if path else ""
    upload_context = stage_upload(files, is_flat=True) if files else nullcontext()
    with upload_context as upload, transaction.atomic():
        extract = Extract(name=name, path=resolved_path, upload=upload, dates=dates)
        # This raises for an unusable source, before a job is enqueued.
        _list_source_files(extract)
        add_extract(extract, actor)
        key = f"{extract.job_prefix}split"
        enqueue_job("screening.split", title="Read an extract", owner=actor, key=key, extract_id=extract.pk)
    return extract


def add_extract(extract: Extract, owner: User) -> None:
    """Save `extract` with a grant for `owner`."""
    extract.save()
    extract.grants.create(user=owner, role=Grant.Role.OWNER)
    record_extract_event(owner, "extract_imported", extract, extract)


def split_into_shards(
    extract: Extract,
    *,
    job_owner: User | None,
    report_progress: ProgressCallback,
    transaction_factory: TransactionFactory,
) -> None:
    """Write the shards of `extract`, enqueue the jobs that count them, and discard its upload."""
    for stale_directory in extract.directory.glob("store-*"):
        shutil.rmtree(stale_directory, ignore_errors=True)
    # An attempt whose worker lost its lease may still be writing, so each attempt has a separate directory.
    store_directory = extract.directory / f"store-{uuid4().hex}"
    try:
        store = split_extract(
            _list_source_files(extract), store_directory, date_order=extract.dates, report_progress=report_progress
        )
        shard_count = store.manifest.shard_count
    except DomainError as error:
        shutil.rmtree(store_directory, ignore_errors=True)
        Extract.objects.filter(pk=extract.pk).update(error_message=str(error))
        raise DomainError("The files were rejected. The extract’s page shows the cause.") from None
    except BaseException:
        shutil.rmtree(store_directory, ignore_errors=True)
        raise
    with transaction_factory():
        Extract.objects.filter(pk=extract.pk).update(
            store_name=store_directory.name, shards=shard_count, error_message=""
        )
        _advance_import(extract.pk, job_owner)
    _discard_upload(extract)


def count_shard(
    extract: Extract, shard_index: int, *, job_owner: User | None, transaction_factory: TransactionFactory
) -> None:
    feature_extraction.count_shard(extract.store, shard_index)
    with transaction_factory():
        # The update locks the row, so exactly one job observes that all shards are counted.
        Extract.objects.filter(pk=extract.pk).update(shards_counted=F("shards_counted") + 1)
        _advance_import(extract.pk, job_owner)


def merge_shards(
    extract: Extract, *, report_progress: ProgressCallback, transaction_factory: TransactionFactory
) -> None:
    feature_extraction.merge_shards(extract.store, report_progress)
    with transaction_factory():
        Extract.objects.filter(pk=extract.pk).update(is_ready=True)
    feature_extraction.delete_unmerged_files(extract.store)


@transaction.atomic
def retry_import(*, extract: Extract, dates: str, actor: User) -> None:
    """Retry the failed and cancelled import jobs of `extract`, with the date order `dates`."""
    stopped_jobs = extract.jobs.filter(state__in=[Job.State.FAILED, Job.State.CANCELLED])
    if extract.is_ready or not stopped_jobs:
        raise ConflictError("This import has not stopped.")
    Extract.objects.filter(pk=extract.pk).update(dates=dates, error_message="")
    for job in stopped_jobs:
        retry_job(job=job, actor=actor)


def require_imported(extract: Extract) -> None:
    if not extract.is_ready:
        raise ConflictError("The extract has not been imported yet.")


def cancel_unfinished_jobs(*, key_prefix: str, actor: User) -> None:
    for job in Job.objects.filter_unfinished().filter(key__startswith=key_prefix).select_for_update():
        cancel_job(job=job, actor=actor)


@transaction.atomic
def delete_extract(*, extract: Extract, actor: User) -> None:
    """Delete `extract` with its studies and, on commit, its files. Its access log remains."""
    cancel_unfinished_jobs(key_prefix=extract.job_prefix, actor=actor)
    record_extract_event(actor, "extract_deleted", extract, extract)
    extract.delete()
    transaction.on_commit(lambda: _discard_upload(extract))
    transaction.on_commit(lambda: shutil.rmtree(extract.directory, ignore_errors=True))


def _list_source_files(extract: Extract) -> dict[str, list[Path]]:
    """Return the source files of `extract` by table name."""
    if extract.upload:
        return list_table_files(extract.upload.directory, name="The upload")
    files_by_table = list_table_files(resolve_import_path(extract.path))
    # A symbolic link inside an allowed directory can point outside it.
    for paths in files_by_table.values():
        for path in paths:
            resolve_import_path(str(path))
    return files_by_table


def _discard_upload(extract: Extract) -> None:
    if extract.upload_id is not None:
        discard_uploads(Upload.objects.filter(pk=extract.upload_id))


def _advance_import(extract_id: int, job_owner: User | None) -> None:
    """Enqueue the next shards, or the merge after the last shard. The extract's row must be locked."""
    extract = Extract.objects.get(pk=extract_id)
    enqueued_count = extract.jobs.filter(kind="screening.count").count()

    def enqueue_shard(shard_index: int) -> None:
        enqueue_job(
            "screening.count",
            title=f"Count features in shard {shard_index + 1} of {extract.shards}",
            owner=job_owner,
            key=f"{extract.job_prefix}count-{shard_index}",
            extract_id=extract_id,
            shard_index=shard_index,
        )

    def enqueue_merge() -> None:
        enqueue_job(
            "screening.merge",
            title="Merge an extract’s features",
            owner=job_owner,
            key=f"{extract.job_prefix}merge",
            extract_id=extract_id,
        )

    advance_fan_out(
        unqueued_shards=range(enqueued_count, extract.shards),
        queued_count=enqueued_count - extract.shards_counted,
        enqueue_shard=enqueue_shard,
        enqueue_merge=enqueue_merge,
    )
