"""Writing a course's audit log. It stores no terms or comments, because Django admin also displays it."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from django.db.models import Model

from accounts.services import audit
from common.errors import DomainError
from courses.models import Membership

VALID_YEARS = range(2000, 2200)
FREE_TEXT_FIELDS = {"comment", "reason", "instructions"}


def record_course_event(actor: Membership, action: str, subject: Model, **details: Any) -> None:
    """Add an event to the audit log of the course that `actor` belongs to."""
    audit.record_audit_event(actor.user, action, subject, scope=actor.course, **details)


def apply_changes(instance: Model, values: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Set `values` on `instance` without saving it, and return the changes in the audit log's format.

    Each changed field maps to its old and new value, or to [] if it is one of `FREE_TEXT_FIELDS`.
    """
    changes: dict[str, list[Any]] = {}
    for field_name, new_value in values.items():
        _validate_value(field_name, new_value)
        old_value = getattr(instance, field_name)
        if old_value == new_value:
            continue
        setattr(instance, field_name, new_value)
        if field_name in FREE_TEXT_FIELDS:
            changes[field_name] = []
        else:
            changes[field_name] = [_serialize_value(old_value), _serialize_value(new_value)]
    return changes


def _validate_value(field_name: str, value: Any) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise DomainError(f"The {field_name.replace('_', ' ')} must be a number.")
    if isinstance(value, datetime) and value.year not in VALID_YEARS:
        raise DomainError(f"The year {value.year} is not from {VALID_YEARS[0]} to {VALID_YEARS[-1]}. Check the date.")


def _serialize_value(value: Any) -> Any:
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    return value
