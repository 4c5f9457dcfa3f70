"""Creates accounts, and changes their names and roles."""

from typing import Any

from django.core import signing
from django.db import IntegrityError, transaction
from django.urls import reverse

from accounts.models import User
from accounts.services import audit
from accounts.services.access import require_administrator
from accounts.services.experts import redeem_expert_code
from accounts.services.throttling import Throttle
from common.errors import ConflictError, NotFoundError

SETUP_SALT = "first-administrator"
SETUP_TOKEN_MAX_AGE_SECONDS = 24 * 3600
SIGN_UP_THROTTLE = Throttle("sign-up", "5000/hour")


class DuplicateEmailError(ConflictError):
    code = "AddressTaken"


@transaction.atomic
def sign_up(*, email: str, name: str, password: str, expert_code: str = "", address: str = "") -> User:
    SIGN_UP_THROTTLE.consume_attempt(address)
    user = _create_user(email, name, password)
    if expert_code:
        redeem_expert_code(user=user, code=expert_code, address=address)
    return user


def _create_user(email: str, name: str, password: str, **flags: Any) -> User:
    try:
        user = User.objects.create_user(email, name, password, **flags)
    except IntegrityError:
        raise DuplicateEmailError("An account with this address exists. Sign in, or reset its password.") from None
    audit.record_audit_event(user, "account.created", user, role=user.role)
    return user


def has_administrator() -> bool:
    return User.objects.filter(is_superuser=True, is_active=True).exists()


def build_setup_path() -> str:
    """Return the path that creates the first administrator. It is valid for a day, and only while there is none."""
    # Only this app's URLconf, since importing every view would slow each start.
    return reverse("setup", urlconf="accounts.urls", args=[signing.dumps("", salt=SETUP_SALT)])


def check_setup_token(token: str) -> None:
    try:
        signing.loads(token, salt=SETUP_SALT, max_age=SETUP_TOKEN_MAX_AGE_SECONDS)
    except signing.BadSignature:
        raise NotFoundError("This set-up link is wrong or has expired. Restart the server for a new one.") from None
    if has_administrator():
        raise NotFoundError("This set-up link has been used: the site has an administrator.")


@transaction.atomic
def create_first_administrator(*, token: str, email: str, name: str, password: str) -> User:
    check_setup_token(token)
    return _create_user(email, name, password, is_expert=True, is_superuser=True)


@transaction.atomic
def change_role(*, user: User, actor: User, role: str) -> None:
    """Give `user` the `role` non-expert, expert, administrator or suspended."""
    require_administrator(actor)
    if user == actor:
        raise ConflictError("Ask another administrator to change your own role.")
    user.is_active = role != "suspended"
    if user.is_active:
        user.is_expert = role != "non-expert"
        user.is_superuser = role == "administrator"
    user.save(update_fields=["is_active", "is_expert", "is_superuser"])
    audit.record_audit_event(actor, "account.role_changed", user, role=role)


@transaction.atomic
def rename_user(*, user: User, name: str) -> None:
    audit.record_audit_event(user, "account.renamed", user)
    user.name = name
    user.save(update_fields=["name"])
