"""Grants expert status, by a code or by a request that an administrator approves."""

import re
import secrets
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import F
from django.utils import timezone

from accounts.models import ExpertCode, UpgradeRequest, User, hash_secret
from accounts.services import audit
from accounts.services.access import require_administrator
from accounts.services.throttling import Throttle
from common.errors import ConflictError, DomainError

CODE_DIGIT_COUNT = 16
ACCOUNT_THROTTLE = Throttle("expert-code", "20/hour")
ADDRESS_THROTTLE = Throttle("expert-code-address", "1000/hour")


class InvalidCodeError(DomainError):
    code = "InvalidCode"


@transaction.atomic
def issue_expert_code(*, actor: User, label: str, days: int, max_uses: int) -> str:
    """Create a code that expires in `days`, and return its digits in groups of four. Only its digest is stored."""
    require_administrator(actor)
    digits = f"{secrets.randbelow(10**CODE_DIGIT_COUNT):0{CODE_DIGIT_COUNT}}"
    expires_at = timezone.now() + timedelta(days=days)
    code = ExpertCode.objects.create(label=label, digest=hash_secret(digits), expires_at=expires_at, max_uses=max_uses)
    audit.record_audit_event(actor, "expert_code.issued", code)
    return " ".join(re.findall(r"\d{4}", digits))


@transaction.atomic
def revoke_expert_code(*, code: ExpertCode, actor: User) -> None:
    require_administrator(actor)
    if ExpertCode.objects.filter(pk=code.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit.record_audit_event(actor, "expert_code.revoked", code)


@transaction.atomic
def redeem_expert_code(*, user: User, code: str, address: str) -> None:
    ACCOUNT_THROTTLE.check_limit(user.email)
    ADDRESS_THROTTLE.check_limit(address)
    matching_code = ExpertCode.objects.filter(digest=hash_secret(re.sub(r"[\s-]", "", code)))
    usable_code = matching_code.filter(revoked_at=None, expires_at__gt=timezone.now(), uses__lt=F("max_uses"))
    if not usable_code.update(uses=F("uses") + 1):
        ACCOUNT_THROTTLE.record_attempt(user.email)
        ADDRESS_THROTTLE.record_attempt(address)
        raise InvalidCodeError("That expert code is wrong, expired or used up.")
    _make_expert(user)
    audit.record_audit_event(user, "expert_code.redeemed", matching_code.get())


def create_upgrade_request(*, user: User, statement: str) -> UpgradeRequest:
    if user.is_expert:
        raise ConflictError("You already have an expert account.")
    try:
        with transaction.atomic():
            request = user.upgrade_requests.create(statement=statement)
            audit.record_audit_event(user, "upgrade.requested", request)
    except IntegrityError:
        raise ConflictError("Your earlier request is still waiting for an administrator.") from None
    return request


@transaction.atomic
def decide_upgrade(*, request: UpgradeRequest, actor: User, approve: bool, reply: str = "") -> None:
    require_administrator(actor)
    state = UpgradeRequest.State.APPROVED if approve else UpgradeRequest.State.DECLINED
    pending_request = UpgradeRequest.objects.filter(pk=request.pk, state=UpgradeRequest.State.PENDING)
    if not pending_request.update(state=state, reply=reply):
        raise ConflictError("This request has already been decided.")
    if approve:
        _make_expert(request.user)
    audit.record_audit_event(actor, f"upgrade.{state}", request)


def _make_expert(user: User) -> None:
    user.is_expert = True
    user.save(update_fields=["is_expert"])
    user.upgrade_requests.filter(state=UpgradeRequest.State.PENDING).update(state=UpgradeRequest.State.APPROVED)
