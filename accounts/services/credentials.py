"""Passwords, reset links and API tokens."""

import secrets

from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from accounts.models import ApiToken, User, hash_secret
from accounts.services import audit
from accounts.services.access import require_administrator
from common.errors import ConflictError

MAX_TOKENS = 50


@transaction.atomic
def set_password(*, user: User, password: str) -> None:
    """Set the password of `user` and revoke their tokens, which anyone who knew the old password could have made."""
    user.set_password(password)
    user.save(update_fields=["password"])
    user.tokens.all().delete()
    audit.record_audit_event(user, "password.changed", user)


def issue_reset_path(*, user: User, actor: User) -> str:
    require_administrator(actor)
    audit.record_audit_event(actor, "password.reset_link_issued", user)
    arguments = [urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
    return reverse("accounts:reset-confirm", args=arguments)


@transaction.atomic
def create_token(*, user: User, label: str) -> str:
    """Create an API token for `user` and return its key, which is not stored."""
    if user.tokens.count() >= MAX_TOKENS:
        raise ConflictError(f"An account can hold {MAX_TOKENS} tokens. Revoke one on your account page.")
    key = secrets.token_urlsafe(32)
    token = user.tokens.create(label=label, digest=hash_secret(key))
    audit.record_audit_event(user, "token.created", token)
    return key


@transaction.atomic
def revoke_token(*, token: ApiToken) -> None:
    audit.record_audit_event(token.user, "token.revoked", token)
    token.delete()
