"""The check of whether a user may see a disease's terms.

Every page, API path and export that reveals them (a profile, standard, expert annotation, composite or ranking)
calls this module first. The courses app decides what is withheld. It is a higher layer, so the setting
`WITHHOLDING_RULE` names its function. If that cannot be imported, every check raises and nothing is revealed.
"""

from django.conf import settings
from django.utils.module_loading import import_string

from accounts.models import User
from common.errors import PermissionDeniedError
from ontology.services.queries import include_equivalent_diseases

WITHHELD_MESSAGE = "What is known about this disease is withheld while it is set as coursework."


class DiseaseWithheldError(PermissionDeniedError):
    code = "Withheld"


def get_withheld_disease_ids(user: User | None) -> frozenset[str]:
    """Return the ids of the diseases that are withheld from `user`, including their equivalents.

    `user` is None in a management command. Nothing is withheld from its operator, who can read the data directory.
    """
    if user is None:
        return frozenset()
    list_disease_ids = import_string(settings.WITHHOLDING_RULE)
    disease_ids = set(list_disease_ids(user))
    return include_equivalent_diseases(disease_ids) if disease_ids else frozenset()


def require_not_withheld(user: User | None, *disease_ids: str) -> None:
    """Raise `DiseaseWithheldError` if any of `disease_ids` is withheld from `user`."""
    if not get_withheld_disease_ids(user).isdisjoint(disease_ids):
        raise DiseaseWithheldError(WITHHELD_MESSAGE)
