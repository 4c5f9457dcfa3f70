"""Export and erase the personal data that this app stores about a user."""

from typing import Any

from accounts.models import User
from composite.models import Answer
from composite.services.publications import get_visible_publications
from composite.services.run_access import get_visible_runs


def export_personal_data(user: User) -> dict[str, Any]:
    """Return the consents, publications and review answers of `user`. The keys are public."""
    consents = [
        {
            "assignment__title": consent.assignment.title,
            "given": consent.is_granted,
            "credit": consent.credit,
            "orcid": consent.orcid,
            "decided_at": consent.decided_at,
        }
        for consent in user.consents.select_related("assignment")
    ]
    publications = get_visible_publications(user).defer("content")
    answers = Answer.objects.filter(expert=user, run__in=get_visible_runs(user).values("pk"))
    return {
        "publication_choices": consents,
        "contributed_to": [str(publication) for publication in publications.filter(run__inputs__student=user)],
        "published": [str(publication) for publication in publications.filter(publisher=user)],
        "review_answers": list(answers.values("run", "term", "verdict", "details", "answered_at")),
    }


def erase_personal_data(user: User) -> None:
    """Delete the consents of `user`, which also removes their name and ORCID iD from every publication."""
    user.consents.all().delete()
