"""Reads, saves and deletes the findings that a clinician enters."""

from itertools import islice
from typing import IO, Any

from django.db import transaction

from accounts.services import audit
from common.errors import DomainError
from common.files.input_files import MEGABYTE, InputFile
from diagnosis.core.patient_files import JSON_START_PATTERN, PatientFileReader
from diagnosis.core.patients import PatientRecord, resolve_patient
from diagnosis.core.term_id_parser import parse_pasted_ids
from diagnosis.models import SavedCase
from ontology.core.ontology import Ontology
from ontology.services.queries import get_current_release
from ontology.services.serialization import serialize_term_labels

# A web process parses these files, which takes many times their size in memory.
MAX_FILE_BYTES = 5 * MEGABYTE
MAX_ROWS = 50_000
MAX_PATIENTS = 1000


def read_findings(*, file: IO[bytes] | None = None, text: str = "") -> list[dict[str, Any]]:
    """Return the serialized findings of each patient in `file`, or else in `text`, which holds ids or JSON."""
    ontology = get_current_release().ontology
    reader = PatientFileReader(max_bytes=MAX_FILE_BYTES, max_rows=MAX_ROWS)
    if file is not None:
        record_iterator = reader.read_file(file)
    elif JSON_START_PATTERN.match(text.encode()):
        record_iterator = reader.read_input(InputFile("The pasted text", text.encode()))
    else:
        return [serialize_findings(parse_pasted_ids(text, ontology), ontology)]
    records = list(islice(record_iterator, MAX_PATIENTS + 1))
    if len(records) > MAX_PATIENTS:
        raise DomainError(f"This holds more than {MAX_PATIENTS:,} patients. Import it as a cohort instead.")
    return [serialize_findings(record, ontology) for record in records]


def serialize_findings(record: PatientRecord, ontology: Ontology) -> dict[str, Any]:
    """Return the current terms of `record` with their labels, and a notice for each ignored or replaced id."""
    patient = resolve_patient(record, ontology)
    return {
        "id": patient.id,
        "sex": patient.sex,
        "observed": serialize_term_labels(ontology, patient.observed),
        "excluded": serialize_term_labels(ontology, patient.excluded),
        "notices": patient.notices,
    }


def serialize_case_findings(case: SavedCase) -> dict[str, Any]:
    record = PatientRecord(case.name, tuple(case.observed), tuple(case.excluded), case.sex)
    return serialize_findings(record, get_current_release().ontology)


@transaction.atomic
def save_case(*, case: SavedCase, **field_values: Any) -> SavedCase:
    for name, value in field_values.items():
        setattr(case, name, value)
    case.save()
    audit.record_audit_event(case.owner, "case.saved", case)
    return case


@transaction.atomic
def delete_case(case: SavedCase) -> None:
    audit.record_audit_event(case.owner, "case.deleted", case)
    case.delete()
