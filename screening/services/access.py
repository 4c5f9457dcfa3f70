"""Authorisation for an extract and its studies, by grant. Administrators have no implicit access."""

from typing import Any

from django.db import transaction
from django.db.models import Model, QuerySet

from accounts.models import User
from accounts.services.grants import list_eligible_grantees
from annotations.services.withheld_diseases import require_not_withheld
from common.errors import ConflictError, DomainError, NotFoundError, PermissionDeniedError
from screening.models import Candidate, Case, Extract, Grant, Run, Study
from screening.services.access_log import record_extract_event

Role = Grant.Role
EXTRACT_LOOKUPS: dict[type[Model], str] = {
    Study: "extract",
    Case: "study__extract",
    Run: "study__extract",
    Candidate: "run__study__extract",
}
# A missing object and a missing grant have the same message, so that it reveals neither.
NOT_FOUND_MESSAGE = "Nothing is here, or you have no grant on it."


def list_active_grants(user: User) -> QuerySet[Grant]:
    """Return the grants of `user`. They are inactive while the user is not an expert."""
    return Grant.objects.filter(user=user, user__is_expert=True).select_related("extract").order_by("-extract_id")


def get_role(user: User, extract: Extract) -> str:
    """Return the role of `user` on `extract`, or an empty string if they have no active grant."""
    return list_active_grants(user).filter(extract=extract).values_list("role", flat=True).first() or ""


def is_blind_reviewer(user: User, extract: Extract) -> bool:
    """Return whether the model's features, scores and ranks must be hidden from `user`."""
    return get_role(user, extract) == Role.REVIEWER


def get_extract(user: User, pk: int, required_role: Role) -> Extract:
    """Return the extract `pk`, if `user` has at least `required_role` on it."""
    extract = Extract.objects.filter(pk=pk).first()
    if extract is None:
        raise NotFoundError(NOT_FOUND_MESSAGE)
    _require_role(user, extract, required_role)
    return extract


def get_study_object[M: Model](model: type[M], user: User, pk: int, required_role: Role) -> M:
    """Return the `Study`, `Case`, `Run` or `Candidate` with `pk`, if `user` has at least `required_role` for it.

    A study's features reveal the profile of its disease, so the disease must not be withheld from `user`.
    """
    instance: Any = model._default_manager.select_related(EXTRACT_LOOKUPS[model]).filter(pk=pk).first()
    if instance is None:
        raise NotFoundError(NOT_FOUND_MESSAGE)
    study = instance if isinstance(instance, Study) else instance.study
    _require_role(user, study.extract, required_role)
    if study.disease_id:
        require_not_withheld(user, study.disease_id)
    return instance


@transaction.atomic
def grant_extract_access(*, extract: Extract, user: User, role: str, actor: User) -> Grant:
    """Create the grant of `user` on `extract`, or change its role."""
    if not list_eligible_grantees().filter(pk=user.pk).exists():
        raise DomainError("Only an expert can be given access to an extract.")
    if role != Role.OWNER:
        _require_not_last_owner(extract, user)
    grant, _ = extract.grants.update_or_create(user=user, defaults={"role": role})
    record_extract_event(actor, "access_granted", grant, extract, holder=user.pk, role=role)
    return grant


@transaction.atomic
def revoke_extract_access(*, extract: Extract, user_id: int, actor: User) -> None:
    # A primary-key lookup returns no rows for an out-of-range `user_id`, where a foreign-key lookup would overflow.
    grant = extract.grants.filter(user__in=User.objects.filter(pk=user_id)).first()
    if grant is None:
        raise NotFoundError("That person has no grant on this extract.")
    _require_not_last_owner(extract, grant.user)
    record_extract_event(actor, "access_revoked", grant, extract, holder=user_id)
    grant.delete()


def _require_role(user: User, extract: Extract, required_role: Role) -> None:
    role = get_role(user, extract)
    if not role:
        raise NotFoundError(NOT_FOUND_MESSAGE)
    if Role.values.index(role) < Role.values.index(required_role):
        raise PermissionDeniedError(f"This needs an {required_role.value}’s grant on the extract. Yours is: {role}.")


def _require_not_last_owner(extract: Extract, user: User) -> None:
    """Lock the owners' grants, and raise `ConflictError` if `user` is an owner and no other owner is eligible."""
    owner_ids = set(extract.grants.select_for_update().filter(role=Role.OWNER).values_list("user", flat=True))
    other_owners = list_eligible_grantees().filter(pk__in=owner_ids - {user.pk})
    if user.pk in owner_ids and not other_owners.exists():
        raise ConflictError("An extract needs an owner. Make someone else an owner first.")
