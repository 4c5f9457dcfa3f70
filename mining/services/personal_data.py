"""Export and erase a user's mining data. Patient data in notes is not the user's personal data."""

from typing import Any

from accounts.models import User
from mining.models import Run
from mining.services.runs import delete_run


def export_personal_data(user: User) -> dict[str, Any]:
    return {"runs": list(Run.objects.filter(owner=user).values("kind", "name", "stage", "created_at"))}


def erase_personal_data(user: User) -> None:
    """Delete the notes runs of `user` that have no cohort. The other runs are shared, and only lose their owner."""
    for run in Run.objects.filter(owner=user, kind=Run.Kind.NOTES, cohort=None):
        delete_run(run=run, actor=user)
    Run.objects.filter(owner=user).update(owner=None)
