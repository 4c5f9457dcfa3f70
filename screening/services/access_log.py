"""Writing and reading an extract's access log, which consists of audit events scoped to the extract."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Model

from accounts.models import AuditEvent, User
from accounts.services.audit import record_audit_event
from screening.models import Extract

ACTION_PREFIX = "screening."


def record_extract_event(actor: User | None, action: str, subject: Model, extract: Extract, **details: Any) -> None:
    """Append an event to the log of `extract`.

    `details` must not contain a patient id or a search. Its key `patient` is an index that only the store can
    resolve, and its key `holder` is the id of the user whose grant changed.
    """
    record_audit_event(actor, f"{ACTION_PREFIX}{action}", subject, scope=extract, **details)


def serialise_events(extract: Extract, events: Sequence[AuditEvent]) -> list[dict[str, Any]]:
    """Return `events` for display to an owner, with patient indices resolved to ids and user ids to names."""
    patient_indices = {event.details["patient"] for event in events if "patient" in event.details}
    patient_ids = extract.store.read_patient_ids(patient_indices) if patient_indices else {}
    grantees = User.objects.in_bulk({event.details["holder"] for event in events if "holder" in event.details})
    return [_serialise_event(event, patient_ids, grantees) for event in events]


def _serialise_event(event: AuditEvent, patient_ids: Mapping[int, str], grantees: Mapping[int, User]) -> dict[str, Any]:
    details = dict(event.details)
    patient_index = details.pop("patient", None)
    if "holder" in details:
        details["holder"] = str(grantees.get(details["holder"], ""))
    return {
        "at": event.at,
        "actor": event.actor.name if event.actor else "",
        "action": event.action.removeprefix(ACTION_PREFIX).replace("_", " "),
        "patient_id": patient_ids.get(patient_index, ""),
        "details": details,
    }
