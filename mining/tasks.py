"""The jobs of a run: one that splits its files, one for each shard, and one that merges their results."""

import shutil
from collections import Counter
from functools import partial
from pathlib import Path

from django.conf import settings

from common.files.atomic import atomic_write
from jobs.services.execution import JobAttempt
from jobs.services.registry import register_job
from mining.models import Run, Shard, get_run_directory
from mining.services import literature, notes
from mining.services.runs import enqueue_next_jobs, enter_stage
from mining.services.stage_execution import StageContext, execute_stage

# Each module defines `split_input`, `mine_shard` and `merge_results`.
PIPELINE_BY_KIND = {Run.Kind.NOTES.value: notes, Run.Kind.LITERATURE.value: literature}


@register_job("mining.split")
def split_run_input(attempt: JobAttempt, *, run_id: int) -> None:
    execute_stage(attempt, run_id, Run.Stage.READING, _create_shards)


@register_job("mining.mine")
def mine_run_shard(attempt: JobAttempt, *, run_id: int, shard_index: int) -> None:
    execute_stage(attempt, run_id, Run.Stage.MINING, partial(_process_shard, shard_index=shard_index))


@register_job("mining.merge")
def merge_run_results(attempt: JobAttempt, *, run_id: int) -> None:
    execute_stage(attempt, run_id, Run.Stage.MERGING, _merge_shards)


@register_job("mining.erase")
def erase_run_directory(attempt: JobAttempt, *, directory_name: str) -> None:
    """Delete a run's shards. Its upload belongs to this job, and so is deleted when this job succeeds."""
    shutil.rmtree(get_run_directory(directory_name), ignore_errors=True)


def _create_shards(context: StageContext) -> None:
    run = context.run
    job = context.attempt.job
    # Remove the subdirectories of an interrupted attempt. `rmtree` skips the format version, which is a file.
    for stale_path in run.directory.iterdir():
        shutil.rmtree(stale_path, ignore_errors=True)
    output_directory = run.directory / f"shards-{job.pk}-{job.attempt}"
    paths = PIPELINE_BY_KIND[run.kind].split_input(run, output_directory, context.attempt.report_progress)
    shards = [Shard(run=run, number=index, path=_serialize_path(path)) for index, path in enumerate(paths)]
    with context.commit_result():
        Shard.objects.bulk_create(shards)
        enter_stage(run, Run.Stage.MINING)
        enqueue_next_jobs(run)


def _serialize_path(path: Path) -> str:
    """Return `path` relative to the data directory if it is inside it, since a backup can be restored elsewhere."""
    return str(path.relative_to(settings.DATA_DIR) if path.is_relative_to(settings.DATA_DIR) else path)


def _process_shard(context: StageContext, shard_index: int) -> None:
    run = context.run
    shard = run.shards.get(number=shard_index)
    report_progress = partial(context.attempt.report_progress, message="Mining")
    with atomic_write(shard.result_path) as temporary_path:
        shard.counts = PIPELINE_BY_KIND[run.kind].mine_shard(shard, temporary_path, report_progress)
    with context.commit_result():
        shard.save(update_fields=["counts"])
        enqueue_next_jobs(run)


def _merge_shards(context: StageContext) -> None:
    shards = list(context.run.shards.all())
    counts = sum((Counter(shard.counts) for shard in shards), Counter[str]())
    PIPELINE_BY_KIND[context.run.kind].merge_results(context, [shard.result_path for shard in shards], counts)
