"""Manages the disease classifications that an evaluation's relaxed matchings use."""

from collections.abc import Mapping

from django.db import transaction

from accounts.models import User
from accounts.services import audit
from common.files.input_files import InputFile
from common.files.tables import read_grid
from diagnosis.core.matching import CATEGORY, RELATED, ClassificationScheme, read_parents
from diagnosis.models import Hierarchy
from ontology.services.queries import get_current_mondo_release

MAX_NAME_LENGTH = 200


def load_hierarchy(*, kind: str, input_file: InputFile, actor: User | None) -> Hierarchy:
    """Store the table in `input_file`, replacing any hierarchy of the same `kind`."""
    parents = read_parents(read_grid(input_file), kind)
    name = input_file.name[:MAX_NAME_LENGTH]
    with transaction.atomic():
        remove_hierarchy(kind=kind, actor=actor)
        hierarchy = Hierarchy.objects.create(kind=kind, name=name, size=len(parents), parents=parents)
        audit.record_audit_event(actor, "hierarchy.loaded", hierarchy)
    return hierarchy


@transaction.atomic
def remove_hierarchy(*, kind: str, actor: User | None) -> None:
    for hierarchy in Hierarchy.objects.filter(kind=kind).only("pk"):
        audit.record_audit_event(actor, "hierarchy.removed", hierarchy)
        hierarchy.delete()


def find_classification_scheme(kind: str) -> ClassificationScheme | None:
    """Return the scheme for the matching `kind`: the imported hierarchy, or else Mondo, or else None."""
    mondo_release = get_current_mondo_release()
    mondo = mondo_release.mondo if mondo_release else None
    if hierarchy := Hierarchy.objects.filter(kind=kind).first():
        return ClassificationScheme(kind, hierarchy.name, hierarchy.parents, mondo)
    return ClassificationScheme(kind, str(mondo_release), mondo=mondo) if mondo_release else None


def get_classification_schemes() -> dict[str, ClassificationScheme]:
    """Return the available schemes, by matching kind."""
    return {kind: scheme for kind in (RELATED, CATEGORY) if (scheme := find_classification_scheme(kind))}


def get_disease_categories(names_by_id: Mapping[str, str]) -> dict[str, list[str]]:
    """Return each disease's category names: the imported ones, or else Mondo's top-level groups, or else none."""
    scheme = find_classification_scheme(CATEGORY)
    if scheme is None:
        return {disease_id: [] for disease_id in names_by_id}
    mondo_names = scheme.mondo.names if scheme.mondo else {}
    return {
        disease_id: sorted(mondo_names.get(key, key) for key in scheme.find_classes([disease_id], name))
        for disease_id, name in names_by_id.items()
    }
