"""Compute the overall progress of a run from its jobs and shards."""

from dataclasses import dataclass

from django.db.models import Count, Q

from jobs.models import Job
from mining.models import STOPPED_JOB_STATES, Run

# The interval of the progress bar that each stage fills.
PROGRESS_INTERVALS = {Run.Stage.READING: (0.0, 0.1), Run.Stage.MINING: (0.1, 0.95), Run.Stage.MERGING: (0.95, 1.0)}


@dataclass(frozen=True)
class RunProgress:
    fraction: float
    message: str
    shard_count: int = 0
    finished_shard_count: int = 0
    is_stopped: bool = False  # A job failed or was cancelled.


def compute_run_progress(run: Run) -> RunProgress:
    if not run.is_active:
        return RunProgress(1.0 if run.stage == Run.Stage.DONE else 0.0, run.get_stage_display())
    jobs = list(run.pending_jobs)
    shard_counts = run.shards.aggregate(total=Count("pk"), finished=Count("pk", filter=Q(counts__isnull=False)))
    stage_fraction = sum(job.progress for job in jobs)
    if run.stage == Run.Stage.MINING:
        stage_fraction = (shard_counts["finished"] + stage_fraction) / max(shard_counts["total"], 1)
        message = f"{shard_counts['finished']:,} of {shard_counts['total']:,} shards are finished"
    elif all(job.state == Job.State.QUEUED for job in jobs):
        message = "Waiting for a worker"
    else:
        message = next((job.message for job in jobs if job.message), "Starting")
    stopped_jobs = [job for job in jobs if job.state in STOPPED_JOB_STATES]
    if stopped_jobs:
        message = stopped_jobs[0].error or "One of its jobs was cancelled."
    interval_start, interval_end = PROGRESS_INTERVALS[Run.Stage(run.stage)]
    return RunProgress(
        fraction=interval_start + (interval_end - interval_start) * stage_fraction,
        message=message,
        shard_count=shard_counts["total"],
        finished_shard_count=shard_counts["finished"],
        is_stopped=bool(stopped_jobs),
    )
