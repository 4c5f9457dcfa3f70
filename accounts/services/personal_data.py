"""Exports and erases a user's account."""

from typing import Any

from accounts.models import AuditEvent, User
from accounts.services import audit
from common.errors import ConflictError


def export_personal_data(user: User) -> dict[str, Any]:
    return {
        "name": user.name,
        "email": user.email,
        "role": user.role,
        "joined_at": user.joined_at,
        "last_sign_in": user.last_login,
        "upgrade_requests": list(user.upgrade_requests.values("statement", "state", "reply", "created_at")),
        "tokens": list(user.tokens.values("label", "created_at")),
        "actions": list(AuditEvent.objects.filter(actor=user).order_by("pk").values("action", "at")),
    }


def erase_personal_data(user: User) -> None:
    """Anonymise `user`. The row stays, because submitted work and the audit log refer to it."""
    other_administrators = User.objects.filter(is_superuser=True, is_active=True).exclude(pk=user.pk)
    if user.is_administrator and not other_administrators.exists():
        raise ConflictError("You are the only administrator. Make someone else one first.")
    user.upgrade_requests.all().delete()
    user.tokens.all().delete()
    user.name = "Deleted account"
    user.email = f"deleted-{user.pk}"
    user.last_login = None
    user.is_active = False
    user.is_superuser = False
    user.set_unusable_password()
    user.save()
    audit.record_audit_event(user, "account.deleted", user)
