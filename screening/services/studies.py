"""Creating, updating and deleting a study, and running the job that finds its cases and filters its features."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import F

from accounts.models import User
from annotations.services.withheld_diseases import get_withheld_disease_ids, require_not_withheld
from common.errors import ConflictError, DomainError
from common.files.progress import ProgressCallback
from jobs.services.queue import enqueue_job
from ontology.models import Disease
from screening.core.analysis import StudyAnalysis
from screening.core.queries import find_cases
from screening.core.searches import parse_searches
from screening.models import Case, Extract, Study
from screening.services import disease_metadata
from screening.services.access_log import record_extract_event
from screening.services.cases import is_included_case, replace_matched_cases
from screening.services.extracts import TransactionFactory, cancel_unfinished_jobs, require_imported
from screening.services.features import replace_features
from screening.services.study_versions import invalidate_filter_and_runs

SEARCH_FIELDS = ("definition", "mentions", "tests")
# A change to one of these fields of `Study` invalidates the filter's result.
FILTER_INPUT_FIELDS = ("disease", *SEARCH_FIELDS, "confirmed_only")
MAX_NAME_LENGTH = 200


def start_study(*, extract: Extract, actor: User, **field_values: Any) -> Study:
    """Create a study with `field_values`, and enqueue its filter job."""
    study = build_study(extract=extract, actor=actor, **field_values)
    with transaction.atomic():
        study.save()
        record_extract_event(actor, "study_started", study, extract)
        start_filter(study=study, actor=actor)
    return study


def build_study(*, extract: Extract, actor: User, **field_values: Any) -> Study:
    """Return a validated, unsaved study. Its default disease is the one with the name of its defining codes."""
    require_imported(extract)
    study = Study(extract=extract, **field_values)
    # The queries below share this connection.
    with extract.store.open_database():
        if study.disease is None:
            study.disease = _infer_disease(study, actor)
        _clean_study(study, actor)
    return study


def update_study(*, study: Study, actor: User, **field_values: Any) -> Study:
    """Save `field_values` on `study`, and enqueue its filter job if one of `FILTER_INPUT_FIELDS` changed."""
    previous_filter_inputs = _get_filter_inputs(study)
    for field_name, value in field_values.items():
        setattr(study, field_name, value)
    with study.extract.store.open_database():
        _clean_study(study, actor)
    with transaction.atomic():
        study.save(update_fields=["name", "prevalence_denominator", *FILTER_INPUT_FIELDS])
        record_extract_event(actor, "study_changed", study, study.extract)
        if _get_filter_inputs(study) != previous_filter_inputs:
            invalidate_filter_and_runs(study)
            start_filter(study=study, actor=actor)
    return study


@transaction.atomic
def delete_study(*, study: Study, actor: User) -> None:
    cancel_unfinished_jobs(key_prefix=study.job_prefix, actor=actor)
    record_extract_event(actor, "study_deleted", study, study.extract)
    study.delete()


@transaction.atomic
def start_filter(*, study: Study, actor: User) -> None:
    study.job = enqueue_job(
        "screening.filter_study",
        title="Find cases and filter features",
        owner=actor,
        key=f"{study.job_prefix}filter-{study.cases_version}",
        study_id=study.pk,
    )
    study.save(update_fields=["job"])


def filter_study_features(
    study: Study, *, report_progress: ProgressCallback, transaction_factory: TransactionFactory
) -> None:
    """Find and save the cases and features of `study`. Raise `ConflictError` if its cases change concurrently."""
    store = study.extract.store
    report_progress(0.05, "Finding the cases")
    matches = find_cases(store, parse_searches(study.definition, store))
    report_progress(0.4, "Filtering the features and looking for leaks")
    analysis = build_study_analysis(study, {match.patient_index: match.diagnosis_date for match in matches})
    feature_statistics = analysis.examine_features()
    with transaction_factory():
        updated_count = Study.objects.filter(pk=study.pk, cases_version=study.cases_version).update(
            filtered_version=study.cases_version, version=F("version") + 1
        )
        if not updated_count:
            raise ConflictError("The cases changed while the filter ran. Run it again.")
        replace_matched_cases(study, matches)
        replace_features(study, feature_statistics)
    study.refresh_from_db(fields=["version", "filtered_version"])


def build_study_analysis(study: Study, diagnosis_dates: Mapping[int, date | None]) -> StudyAnalysis:
    """Return the analysis of `study`. `diagnosis_dates` has every matched patient index, before saved decisions."""
    decisions = dict(study.cases.values_list("patient", "decision"))
    included_dates = {
        patient_index: diagnosis_date
        for patient_index, diagnosis_date in diagnosis_dates.items()
        if is_included_case(study, decisions.get(patient_index, Case.Decision.UNREVIEWED))
    }
    return disease_metadata.build_analysis(
        study.extract.store,
        diagnosis_dates=included_dates,
        rejected_patient_indices=diagnosis_dates.keys() - included_dates.keys(),
        definition=study.definition,
        mentions=study.mentions,
        tests=study.tests,
        disease=study.disease,
    )


def _infer_disease(study: Study, actor: User) -> Disease | None:
    """Return the disease with the name of the study's defining codes, unless it is withheld from `actor`."""
    code_names = disease_metadata.list_disease_names(None, study.extract.store, study.definition)
    disease = disease_metadata.find_disease_by_names(code_names)
    if disease is None or disease.pk in get_withheld_disease_ids(actor):
        return None
    return disease


def _clean_study(study: Study, actor: User) -> None:
    """Validate and normalise the searches of `study`, and set its `mentions` and `name` if they are empty."""
    store = study.extract.store
    for field_name in SEARCH_FIELDS:
        searches = parse_searches(getattr(study, field_name), store)
        setattr(study, field_name, [search.raw_text for search in searches])
    if not study.definition and study.disease is None:
        raise DomainError("Give a code or search that marks known cases, or a disease whose profile can replace them.")
    if study.disease:
        require_not_withheld(actor, study.disease.pk)
    disease_names = disease_metadata.list_disease_names(study.disease, store, study.definition)
    if not study.mentions:
        study.mentions = disease_metadata.build_default_mentions(store, study.definition, disease_names)
    if not study.name:
        default_name = disease_names[0] if disease_names else study.definition[0]
        study.name = default_name[:MAX_NAME_LENGTH]


def _get_filter_inputs(study: Study) -> list[Any]:
    return [getattr(study, field_name) for field_name in FILTER_INPUT_FIELDS]
