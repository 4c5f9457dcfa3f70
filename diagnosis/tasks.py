"""The jobs of the diagnosis app."""

from collections.abc import Iterator
from pathlib import Path

from common.errors import DomainError
from diagnosis.core.patient_files import PatientFileReader
from diagnosis.core.patients import PatientRecord
from diagnosis.models import Evaluation
from diagnosis.services.cohorts import create_cohort, format_origin
from diagnosis.services.evaluations import run_cohort_evaluation
from diagnosis.services.ranking_engine import RankingInputs
from jobs.services.execution import JobAttempt
from jobs.services.registry import register_job
from jobs.services.uploads import list_uploaded_files

PATIENTS_PER_PROGRESS_UPDATE = 5000


@register_job("diagnosis.import_cohort")
def import_cohort(attempt: JobAttempt, *, name: str, upload_id: int) -> None:
    paths = list_uploaded_files(upload_id)
    reader = PatientFileReader()
    create_cohort(
        name=name,
        records=_read_with_progress(reader, paths, attempt),
        owner=attempt.job.owner,
        origin=format_origin(paths),
        skipped_files=reader.skipped_files,
        transaction_factory=attempt.commit_result,
    )


def _read_with_progress(reader: PatientFileReader, paths: list[Path], attempt: JobAttempt) -> Iterator[PatientRecord]:
    for file_index, path in enumerate(paths):
        progress = file_index / len(paths)
        attempt.report_progress(progress, "Reading the files")
        for patient_count, record in enumerate(reader.read_file(path, name=path.name), 1):
            if patient_count % PATIENTS_PER_PROGRESS_UPDATE == 0:
                attempt.report_progress(progress, f"Read {patient_count:,} patients")
            yield record


@register_job("diagnosis.evaluate_cohort")
def evaluate_cohort(attempt: JobAttempt) -> None:
    evaluation = Evaluation.objects.filter(job=attempt.job).select_related("cohort").first()
    if evaluation is None:
        raise DomainError("The cohort has been deleted.")
    evaluation.report = run_cohort_evaluation(evaluation.cohort, attempt.report_progress)
    with attempt.commit_result():
        evaluation.save(update_fields=["report"])


@register_job("diagnosis.build_matrices")
def build_disease_matrices(attempt: JobAttempt) -> None:
    """Build the file of disease matrices for the current releases, unless it exists."""
    RankingInputs.from_current_data().load_disease_matrices()
