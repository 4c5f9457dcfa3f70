"""Writes and reads the audit log."""

from typing import Any

from django.db.models import Model, QuerySet

from accounts.models import AuditEvent, User


def format_object_reference(row: Model) -> str:
    return f"{row._meta.label_lower}:{row.pk}"


def record_audit_event(
    actor: User | None, action: str, subject: Model, *, scope: Model | None = None, **details: Any
) -> None:
    """Record that `actor`, or None for a command or job, did `action` to `subject`.

    Call it inside the transaction of the change. The staff of `scope` can read the event.
    """
    AuditEvent.objects.create(
        actor=actor,
        action=action,
        subject=format_object_reference(subject),
        scope=format_object_reference(scope) if scope else "",
        details=details,
    )


def list_audit_events(scope: Model) -> QuerySet[AuditEvent]:
    return AuditEvent.objects.filter(scope=format_object_reference(scope)).select_related("actor").order_by("-pk")
