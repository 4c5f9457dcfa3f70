"""Export and erasure of an account's screening data. Patient records and review text belong to the extract."""

from typing import Any

from accounts.models import User
from common.errors import ConflictError
from screening.models import ChartReview
from screening.services.access import revoke_extract_access


def export_personal_data(user: User) -> dict[str, Any]:
    grants = user.extract_grants.select_related("extract").order_by("pk")
    return {
        "grants": [{"extract": grant.extract.name, "role": grant.role} for grant in grants],
        "charts_reviewed": ChartReview.objects.filter(reviewer=user).count(),
    }


def erase_personal_data(user: User) -> None:
    """Revoke every grant of `user`. Their reviews and audit events remain, as part of the extract."""
    for grant in user.extract_grants.select_related("extract"):
        try:
            revoke_extract_access(extract=grant.extract, user_id=user.pk, actor=user)
        except ConflictError as error:
            raise ConflictError(
                f"This account is the only owner of the extract “{grant.extract.name}”. "
                "Make someone else an owner, or delete the extract."
            ) from error
