"""Exports or erases one user's data in this app. A cohort's patients are not part of its owner's data."""

from typing import Any

from accounts.models import User
from common.errors import ConflictError


def export_personal_data(user: User) -> dict[str, Any]:
    return {
        "saved_cases": list(user.saved_cases.values("name", "observed", "excluded", "sex", "updated_at")),
        "own_cohorts": list(user.cohorts.values("name", "created_at")),
        "granted_cohorts": list(user.granted_cohorts.values_list("name", flat=True)),
    }


def erase_personal_data(user: User) -> None:
    if cohort_names := ", ".join(f"“{cohort}”" for cohort in user.cohorts.all()):
        raise ConflictError(
            f"This account owns cohorts that nobody else could manage: {cohort_names}. Delete them first."
        )
    user.saved_cases.all().delete()
    user.granted_cohorts.clear()
