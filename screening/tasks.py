"""The background jobs of screening. Their registered names and argument names are stored in the job table."""

from django.db.models import Model

from common.errors import NotFoundError
from jobs.services.execution import JobAttempt
from jobs.services.registry import register_job
from screening.models import Extract, Run, Study
from screening.services import extracts, runs, studies


@register_job("screening.split")
def split_extract(attempt: JobAttempt, *, extract_id: int) -> None:
    extracts.split_into_shards(
        _get_instance(Extract, extract_id),
        job_owner=attempt.job.owner,
        report_progress=attempt.report_progress,
        transaction_factory=attempt.commit_result,
    )


@register_job("screening.count")
def count_shard(attempt: JobAttempt, *, extract_id: int, shard_index: int) -> None:
    extract = _get_instance(Extract, extract_id)
    attempt.report_progress(extract.shards_counted / extract.shards, "Counting codes and words")
    extracts.count_shard(extract, shard_index, job_owner=attempt.job.owner, transaction_factory=attempt.commit_result)


@register_job("screening.merge")
def merge_shards(attempt: JobAttempt, *, extract_id: int) -> None:
    extract = _get_instance(Extract, extract_id)
    extracts.merge_shards(extract, report_progress=attempt.report_progress, transaction_factory=attempt.commit_result)


@register_job("screening.filter_study")
def filter_study(attempt: JobAttempt, *, study_id: int) -> None:
    study = _get_instance(Study, study_id)
    studies.filter_study_features(
        study, report_progress=attempt.report_progress, transaction_factory=attempt.commit_result
    )


@register_job("screening.train")
def train_model(attempt: JobAttempt, *, run_id: int) -> None:
    run = _get_instance(Run, run_id)
    runs.train_screening_model(run, report_progress=attempt.report_progress, transaction_factory=attempt.commit_result)


def _get_instance[M: Model](model: type[M], pk: int) -> M:
    """Return the instance `pk` of `model`. Raise `NotFoundError` if it was deleted after the job was enqueued."""
    instance = model._default_manager.filter(pk=pk).first()
    if instance is None:
        raise NotFoundError(f"The {model._meta.verbose_name} has been deleted.")
    return instance
