"""Training a study's model, and reviewing the trained model's features for leaks."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import User
from common.errors import ConflictError
from common.files.progress import ProgressCallback
from jobs.services.queue import enqueue_job
from screening.core.ranking import rank_patients
from screening.core.study import TrainingOptions, validate_sample_size
from screening.models import BULK_BATCH_SIZE, Candidate, Feature, Run, Study
from screening.services.access_log import record_extract_event
from screening.services.cases import count_cases, list_matched_cases
from screening.services.extracts import TransactionFactory
from screening.services.features import add_missing_features, list_excluded_features, save_feature_decisions
from screening.services.reports import render_evaluation_charts
from screening.services.studies import build_study_analysis


def list_runs(study: Study) -> QuerySet[Run]:
    """Return the runs of `study`, newest first, with their large JSON fields deferred."""
    return study.runs.select_related("job", "checked_by").defer("features", "charts").order_by("-pk")


@transaction.atomic
def start_run(*, study: Study, actor: User, **option_values: Any) -> Run:
    """Create a run and enqueue its training job. `option_values` are fields of `TrainingOptions`."""
    options = TrainingOptions(**option_values)
    _require_filtered(study)
    profile_features = study.features.exclude(sign="")
    validate_sample_size(
        options.method,
        case_count=count_cases(study).included_count,
        patient_count=study.extract.store.manifest.patient_count,
        has_profile=any(not feature.is_excluded for feature in profile_features),
    )
    run = study.runs.create(options=asdict(options))
    run.job = enqueue_job(
        "screening.train",
        title=f"Train {options.method} for a screening study",
        owner=actor,
        key=f"{study.job_prefix}run-{run.pk}",
        run_id=run.pk,
    )
    run.save(update_fields=["job"])
    record_extract_event(actor, "run_started", run, study.extract, method=options.method)
    return run


def train_screening_model(
    run: Run, *, report_progress: ProgressCallback, transaction_factory: TransactionFactory
) -> None:
    """Train the model of `run`, save its results and candidates, and make it the study's active run."""
    study = run.study
    _require_filtered(study)
    leaks = list_excluded_features(study)
    analysis = build_study_analysis(study, {case.patient: case.diagnosed for case in list_matched_cases(study)})
    ranking = rank_patients(analysis, leaks, TrainingOptions(**run.options), report_progress)

    # Rows are inserted in patient order, so that primary keys do not reveal ranks to a blind reviewer.
    candidate_rows = sorted(ranking.candidates, key=lambda row: row["patient"])
    candidates = [Candidate(run=run, **row) for row in candidate_rows]
    run.version = study.version
    run.results = ranking.results
    run.features = ranking.features
    run.charts = render_evaluation_charts(ranking.results)
    with transaction_factory():
        run.save(update_fields=["version", "results", "features", "charts"])
        Candidate.objects.bulk_create(candidates, BULK_BATCH_SIZE)
        # The model may use features that the filter did not select, and an expert must be able to exclude those too.
        add_missing_features(study, ranking.features)
        Study.objects.filter(pk=study.pk).update(run=run)


@transaction.atomic
def review_run_features(*, run: Run, leak_indices: Collection[int], actor: User) -> Run:
    """Approve and return `run` if `leak_indices` is empty. Otherwise return a new run without those features."""
    _require_trained(run)
    if leak_indices:
        decisions = dict.fromkeys(leak_indices, Feature.Decision.LEAK)
        save_feature_decisions(study=run.study, decisions=decisions, actor=actor)
        return start_run(study=run.study, actor=actor, **run.options)
    run.checked_by = actor
    run.save(update_fields=["checked_by"])
    record_extract_event(actor, "run_checked", run, run.study.extract)
    return run


@transaction.atomic
def activate_run(*, run: Run, actor: User) -> None:
    """Use the candidates of `run` as its study's lists."""
    _require_trained(run)
    Study.objects.filter(pk=run.study_id).update(run=run)
    record_extract_event(actor, "run_chosen", run, run.study.extract)


def _require_filtered(study: Study) -> None:
    if not study.is_filtered:
        raise ConflictError(
            "The filter has not run since the cases last changed. Run it, and review the leaks, before training."
        )


def _require_trained(run: Run) -> None:
    if run.results is None:
        raise ConflictError("This run has not finished.")
