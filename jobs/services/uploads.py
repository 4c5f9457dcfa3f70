"""Stores uploaded files in the data directory until a job has read them."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Exists, ManyToOneRel, OuterRef, Q, QuerySet

from common.errors import DomainError
from jobs.models import Job, Upload

UPLOADS_DIRECTORY_NAME = "uploads"
MAX_FILENAME_LENGTH = 100
# For this long after a job has failed or was cancelled, it can be retried with its upload.
RETRY_PERIOD = timedelta(hours=1)
# A directory with no row belongs to a request that was killed, or that is still writing.
ORPHAN_MIN_AGE = timedelta(days=1)


@contextmanager
def stage_upload(files: Iterable[UploadedFile], *, is_flat: bool = False) -> Iterator[Upload]:
    """Copy `files` into the data directory, and yield their `Upload` inside a transaction.

    If the block raises, the row and the files are removed. Each file gets a numbered subdirectory, which preserves
    their order and allows equal names. With `is_flat` they share one directory, and equal names are rejected.
    """
    parent_directory = settings.DATA_DIR / UPLOADS_DIRECTORY_NAME
    parent_directory.mkdir(exist_ok=True)
    directory = Path(tempfile.mkdtemp(dir=parent_directory))
    try:
        for index, file in enumerate(files):
            _copy_file(file, directory if is_flat else directory / f"{index:06}")
        with transaction.atomic():
            yield Upload.objects.create(path=f"{UPLOADS_DIRECTORY_NAME}/{directory.name}")
    except BaseException:
        shutil.rmtree(directory, ignore_errors=True)
        raise


def _copy_file(file: UploadedFile, output_directory: Path) -> None:
    path = output_directory / Path(file.name or "upload").name[-MAX_FILENAME_LENGTH:]
    if path.exists():
        raise DomainError(f"Two of the files are named {path.name}.")
    output_directory.mkdir(exist_ok=True)
    with path.open("wb") as output_file:
        output_file.writelines(file.chunks())


def list_uploaded_files(upload_id: int | None) -> list[Path]:
    """Return the files of the upload `upload_id`, in their original order and with their original names."""
    upload = Upload.objects.filter(pk=upload_id).first() if upload_id else None
    paths = sorted(path for path in upload.directory.rglob("*") if path.is_file()) if upload else []
    if not paths:
        raise DomainError("The uploaded files are gone. Upload them again.")
    return paths


def discard_uploads(uploads: QuerySet[Upload]) -> None:
    """Delete the files and rows of `uploads`. Call it after the commit that made them unnecessary."""
    for upload in uploads:
        shutil.rmtree(upload.directory, ignore_errors=True)
        upload.delete()


def discard_expired_uploads(now: datetime) -> None:
    """Delete the uploads that no job or other row needs, and old directories that have no row."""
    is_past_retry = Q(job__state__in=[Job.State.FAILED, Job.State.CANCELLED], job__finished_at__lt=now - RETRY_PERIOD)
    discard_uploads(Upload.objects.filter(Q(job__state=Job.State.DONE) | is_past_retry))
    discard_uploads(_list_unreferenced_uploads())

    known_directories = {upload.directory for upload in Upload.objects.all()}
    orphan_cutoff = (now - ORPHAN_MIN_AGE).timestamp()
    for directory in (settings.DATA_DIR / UPLOADS_DIRECTORY_NAME).glob("*"):
        with suppress(FileNotFoundError):
            if directory not in known_directories and directory.stat().st_mtime < orphan_cutoff:
                shutil.rmtree(directory, ignore_errors=True)


def _list_unreferenced_uploads() -> QuerySet[Upload]:
    """Return the uploads with no job to which no row refers, as after a crash between a deletion and its clean-up."""
    uploads = Upload.objects.filter(job=None)
    for relation in Upload._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel):
            referring_rows = relation.field.model._base_manager.filter(**{relation.field.name: OuterRef("pk")})
            uploads = uploads.exclude(Exists(referring_rows))
    return uploads
