"""Enqueue the build of each app's indexes of the current release, so that no request blocks on it."""

from django.dispatch import Signal

from jobs.models import Job
from jobs.services.queue import enqueue_job

# Each app that derives files from the current HPO or Mondo release enqueues its build when this is sent.
release_activated = Signal()


def prepare_derived_files() -> None:
    """Enqueue the build of every derived file. Call it after activating a release, and when the site starts."""
    enqueue_derived_file_job("ontology.build_disease_index", title="Prepare disease search")
    release_activated.send(sender=None)


def enqueue_derived_file_job(kind: str, *, title: str) -> None:
    enqueue_job(kind, title=title, key=kind, queue=Job.Queue.LIGHT)
