"""Prepare a run for execution in a command's processes, which share its jobs with the site's workers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.db import transaction

from accounts.models import User
from common.errors import ConflictError
from jobs.services.queue import requeue_jobs
from mining.models import Run
from mining.services import runs
from mining.services.progress import compute_run_progress


def resume_interrupted_run(
    *, kind: str, name: str, owner: User | None, paths: Sequence[Path], options: dict[str, Any]
) -> Run | None:
    """Requeue and return the unfinished run that the same command started, or return None if a new run is needed.

    An unfinished run with other `paths` or `options` is deleted if `options["replace"]`, and otherwise is a conflict.
    """
    run = Run.objects.filter(kind=kind, name=name.strip(), owner=owner).exclude(stage__in=Run.FINAL_STAGES).first()
    if run is None:
        return None
    if run.is_active and _has_same_input(run, paths, options):
        requeue_jobs(run.pending_jobs)
        if compute_run_progress(run).is_stopped:
            runs.resume_run(run=run, actor=None)
        return run
    if not options["replace"]:
        raise ConflictError(
            f"An unfinished run named “{run.name}” has other files or options. Add --replace to start again."
        )
    runs.delete_run(run=run, actor=None)
    return None


@transaction.atomic
def raise_concurrency(run: Run, process_count: int) -> None:
    """Allow `run` to have at least `process_count` shards in the queue."""
    run = runs.lock_run(run.pk)
    run.max_queued_shards = max(run.max_queued_shards, process_count)
    run.save(update_fields=["max_queued_shards"])
    if run.stage == Run.Stage.MINING:
        runs.enqueue_next_jobs(run)


def _has_same_input(run: Run, paths: Sequence[Path], options: dict[str, Any]) -> bool:
    """Return whether `run` has `options`, ignoring "replace", and `paths`, which are unmodified since it started."""
    has_same_paths = run.paths == [str(path.absolute()) for path in paths]
    has_same_options = (run.options | {"replace": options["replace"]}) == options
    is_unmodified = all(path.exists() and path.stat().st_mtime < run.created_at.timestamp() for path in paths)
    return has_same_paths and has_same_options and is_unmodified
