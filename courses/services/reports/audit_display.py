"""Formatting a course's audit events for display."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Model, QuerySet

from accounts.models import AuditEvent
from accounts.services import audit
from courses.models import Assignment, Membership, Participation, Task

# The label for each action prefix that the log can be filtered by.
AUDIT_EVENT_FILTERS = {
    "": "Everything",
    "grade": "Grades",
    "standard": "Standards",
    "student.arranged": "Extensions, excuses and holds",
    "work": "Submissions",
    "assignment": "Assignments",
    "feedback": "Releases of feedback",
}
FIELD_LABELS = {"override": "adjusted accuracy", "due_at": "deadline", "mark_override": "final grade"}


@dataclass(frozen=True)
class AuditLogEntry:
    at: datetime
    actor: str
    action: str
    subject: str
    details: str


def list_task_audit_entries(task: Task) -> list[AuditLogEntry]:
    course_events = audit.list_audit_events(task.participation.assignment.course)
    task_events = course_events.filter(subject=audit.format_object_reference(task))
    return describe_audit_events(list(task_events))


def describe_audit_events(events: Sequence[AuditEvent]) -> list[AuditLogEntry]:
    """Return an entry for each of `events`. While names are hidden, events about a student's work use the alias."""
    tasks = Task.objects.select_related("participation__membership", "participation__assignment", "assignment_disease")
    subjects_by_reference = {
        **_load_subjects(Membership.objects.all(), events),
        **_load_subjects(Assignment.objects.all(), events),
        **_load_subjects(Participation.objects.select_related("membership", "assignment"), events),
        **_load_subjects(tasks, events),
    }
    entries = []
    for event in events:
        subject = subjects_by_reference.get(event.subject)
        entry = AuditLogEntry(
            at=event.at,
            actor=_format_actor(event, subject),
            action=event.action.replace(".", " ").replace("_", " ").capitalize(),
            subject=_format_subject(event, subject),
            details=_format_details(event.details),
        )
        entries.append(entry)
    return entries


def _load_subjects(queryset: QuerySet[Any], events: Sequence[AuditEvent]) -> dict[str, Model]:
    """Return the rows of `queryset` that are subjects of `events`, by their "app.model:pk" reference."""
    prefix = f"{queryset.model._meta.label_lower}:"
    subject_ids = [event.subject.removeprefix(prefix) for event in events if event.subject.startswith(prefix)]
    return {audit.format_object_reference(subject): subject for subject in queryset.filter(pk__in=subject_ids)}


def _format_actor(event: AuditEvent, subject: Model | None) -> str:
    if isinstance(subject, Task) and event.actor_id == subject.student_id:
        return subject.participation.label
    return str(event.actor or "A former user")


def _format_subject(event: AuditEvent, subject: Model | None) -> str:
    if isinstance(subject, Task):
        participation = subject.participation
        return f"{participation.label}, {subject.assignment_disease.disease_id} in {participation.assignment}"
    if isinstance(subject, Participation):
        is_about_work = "is_held" in event.details.get("changes", ())
        student = subject.label if is_about_work else subject.membership
        return f"{student}, in {subject.assignment}"
    return "" if subject is None else str(subject)


def _format_details(details: dict[str, Any]) -> str:
    parts = [f"{name}: {value}" for name, value in details.items() if name != "changes"]
    for field_name, values in details.get("changes", {}).items():
        default_label = field_name.removeprefix("is_").replace("_", " ")
        label = FIELD_LABELS.get(field_name, default_label)
        if values:
            transition = " → ".join(_format_value(value) for value in values)
            parts.append(f"{label}: {transition}")
        else:
            parts.append(f"{label} edited")
    # The parts are sorted because PostgreSQL does not preserve the key order of a JSON object.
    return "; ".join(sorted(parts))


def _format_value(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in (None, ""):
        return "none"
    if isinstance(value, float):
        return f"{value:g}"
    return str(value)
