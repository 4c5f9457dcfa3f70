"""Creates, finds, shares and deletes cohorts."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError, transaction
from django.db.models import FETCH_PEERS

from accounts.models import User
from accounts.services import audit
from common.errors import ConflictError, DomainError, NotFoundError
from diagnosis.core.cohort import build_cohort
from diagnosis.core.neighbours import NO_INDEX, DocumentIndex
from diagnosis.core.patients import PatientRecord, sanitise_text
from diagnosis.core.similarity import MEASURES
from diagnosis.models import Cohort
from diagnosis.services.import_report import build_import_report
from diagnosis.services.ranking_engine import clear_engine_cache, load_cohort_patients
from jobs.models import Job
from jobs.services.queue import cancel_job, enqueue_job
from jobs.services.uploads import stage_upload
from ontology.services.queries import get_current_release

IMPORT_JOB_NAME = "diagnosis.import_cohort"
MAX_NAME_LENGTH = 100
MAX_ORIGIN_LENGTH = 200
MAX_ID_DIGITS = 9
MAX_NAMES_IN_MESSAGE = 20


def require_unique_cohort_name(name: str, owner: User | None) -> None:
    if not 0 < len(name.strip()) <= MAX_NAME_LENGTH:
        raise DomainError(f"A cohort’s name needs 1 to {MAX_NAME_LENGTH} characters.")
    if Cohort.objects.filter(owner=owner, name=name.strip()).exists():
        raise ConflictError(f"There is already a cohort named “{name}”. Choose another name, or delete that one first.")


def create_cohort(
    *,
    name: str,
    records: Iterable[PatientRecord],
    owner: User | None,
    origin: str = "",
    skipped_files: Sequence[str] = (),
    replaced_cohort: Cohort | None = None,
    transaction_factory: Callable[[], AbstractContextManager[Any]] = transaction.atomic,
) -> Cohort:
    """Atomically store the `records` that have a diagnosis and an observed phenotype, and return the cohort.

    `records` is read outside any transaction. The row is created inside `transaction_factory`, for which a job
    passes `attempt.commit_result`. The new cohort inherits the grants of `replaced_cohort`, which is deleted.
    """
    if replaced_cohort is None:
        require_unique_cohort_name(name, owner)
    release = get_current_release()
    patients, import_counts = build_cohort(records, release.ontology)
    report = build_import_report(patients, import_counts, skipped_files, release)
    cohort = Cohort(name=name.strip(), owner=owner, origin=sanitise_text(origin)[:MAX_ORIGIN_LENGTH], report=report)
    try:
        patients.save(cohort.path)
        with transaction_factory():
            grantees = list(replaced_cohort.grantees.all()) if replaced_cohort else []
            if replaced_cohort:
                delete_cohort(cohort=replaced_cohort, actor=owner)
            cohort.save()
            cohort.grantees.set(grantees)
            audit.record_audit_event(owner, "cohort.created", cohort)
    except BaseException as error:
        shutil.rmtree(cohort.directory, ignore_errors=True)
        if isinstance(error, IntegrityError):
            # A concurrent import may have used the name.
            require_unique_cohort_name(name, owner)
        raise
    return cohort


def format_origin(paths: Sequence[Path]) -> str:
    """Return the `Cohort.origin` text for an import of `paths`."""
    return paths[0].resolve().name if len(paths) == 1 else f"{len(paths):,} files"


def start_cohort_import(*, name: str, files: Sequence[UploadedFile], actor: User) -> Job:
    require_unique_cohort_name(name, actor)
    with stage_upload(files) as upload:
        return enqueue_job(
            IMPORT_JOB_NAME, title="Import a cohort", owner=actor, uploads=[upload], name=name, upload_id=upload.pk
        )


def get_cohort_by_name(name_or_id: str) -> Cohort:
    """Return the cohort for a command argument: an ownerless one by name, or else any by name, or else any by id."""
    matches = Cohort.objects.filter(name=name_or_id, owner=None) or Cohort.objects.filter(name=name_or_id)
    if not matches and name_or_id.isdecimal() and len(name_or_id) <= MAX_ID_DIGITS:
        matches = Cohort.objects.filter(pk=name_or_id)
    if len(matches) > 1:
        choices = ", ".join(f"{cohort.pk} ({cohort.owner})" for cohort in matches.all().fetch_mode(FETCH_PEERS))
        raise ConflictError(f"Several cohorts are named “{name_or_id}”. Give one’s number instead: {choices}.")
    if not matches:
        names = ", ".join(f"“{cohort}”" for cohort in Cohort.objects.all()[:MAX_NAMES_IN_MESSAGE])
        raise NotFoundError(f"No cohort is named “{name_or_id}”. Loaded: {names or 'none; use load_cohort'}.")
    return matches[0]


def find_cohort_neighbours(cohort: Cohort, measure_name: str, neighbour_count: int) -> Iterator[dict[str, Any]]:
    """Yield each patient of `cohort` with its `neighbour_count` most similar other patients."""
    patients = load_cohort_patients(cohort)
    documents = DocumentIndex(patients.build_term_matrix(get_current_release().ontology))
    index_rows, similarity_rows = documents.find_all_nearest(MEASURES[measure_name], neighbour_count)
    for patient_id, indices, similarities in zip(patients.ids, index_rows, similarity_rows.round(4), strict=True):
        neighbours = [
            {"id": patients.ids[index], "similarity": similarity}
            for index, similarity in zip(indices.tolist(), similarities.tolist(), strict=True)
            if index != NO_INDEX
        ]
        yield {"id": patient_id, "neighbours": neighbours}


@transaction.atomic
def grant_cohort_access(*, cohort: Cohort, user: User, actor: User | None) -> None:
    cohort.grantees.add(user)
    audit.record_audit_event(actor, "cohort.granted", cohort, user=user.pk)


@transaction.atomic
def revoke_cohort_access(*, cohort: Cohort, user: User, actor: User | None) -> None:
    cohort.grantees.remove(user)
    audit.record_audit_event(actor, "cohort.revoked", cohort, user=user.pk)


@transaction.atomic
def delete_cohort(*, cohort: Cohort, actor: User | None) -> None:
    """Delete `cohort` and its evaluations, cancel their jobs, and delete its files after the commit."""
    for job in Job.objects.filter_unfinished().filter(pk__in=cohort.evaluations.values("job")):
        cancel_job(job=job, actor=actor)
    audit.record_audit_event(actor, "cohort.deleted", cohort)
    cohort.delete()
    transaction.on_commit(partial(shutil.rmtree, cohort.directory, ignore_errors=True))
    transaction.on_commit(clear_engine_cache)
