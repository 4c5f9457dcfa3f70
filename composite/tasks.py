"""Background jobs that build, reproduce and subsample composites, and fine-tune the model."""

from django.utils import timezone

from composite.models import Run, Subsampling, Tuning
from composite.services import evaluation, runs, weights
from jobs.services.execution import JobAttempt
from jobs.services.registry import register_job
from ontology.services.queries import get_current_release


@register_job("composite.build")
def build_run(attempt: JobAttempt, *, run_id: int) -> None:
    result = runs.compute_run_result(Run.objects.get(pk=run_id), attempt.report_progress)
    with attempt.commit_result():
        Run.objects.filter(pk=run_id).update(result=result.to_json(), built_at=timezone.now())


@register_job("composite.reproduce")
def reproduce_run(attempt: JobAttempt, *, run_id: int) -> None:
    attempt.report_progress(0.2, "Building again from the recorded inputs")
    reproduction_error = runs.compute_reproduction_error(Run.objects.get(pk=run_id))
    with attempt.commit_result():
        Run.objects.filter(pk=run_id).update(reproduction_error=reproduction_error)


@register_job("composite.subsample")
def subsample_run(attempt: JobAttempt, *, subsampling_id: int) -> None:
    subsampling = Subsampling.objects.get(pk=subsampling_id)
    curve = evaluation.compute_subsampling_curve(subsampling, attempt.report_progress)
    with attempt.commit_result():
        Subsampling.objects.filter(pk=subsampling_id).update(curve=[result.to_json() for result in curve])


@register_job("composite.tune")
def tune_weights(attempt: JobAttempt, *, tuning_id: int) -> None:
    attempt.report_progress(0.0, "Collecting graded classes")
    ontology = get_current_release().ontology
    classes = weights.collect_graded_classes(ontology)
    result = weights.tune_default_weights(ontology, classes, attempt.report_progress)
    disease_ids = [disease_id for disease_id, _ in classes]
    with attempt.commit_result():
        weights.save_tuning_result(Tuning.objects.get(pk=tuning_id), result, disease_ids)
