"""Look up releases and diseases."""

from collections.abc import Iterable

from common.errors import NotFoundError
from ontology.core.identifiers import parse_disease_id
from ontology.models import Disease, MondoRelease, Release


def get_current_release() -> Release:
    return Release.objects.get(is_current=True)


def get_current_mondo_release() -> MondoRelease | None:
    return MondoRelease.objects.order_by("loaded_at").last()


def get_release_by_version(version: str | None) -> Release:
    """Return the release of HPO `version`, or the current release if `version` is empty."""
    if not version:
        return get_current_release()
    release = Release.objects.filter(version=version).order_by("is_current", "pk").last()
    if release is None:
        raise NotFoundError(f"HPO {version[:40]} is not loaded here.")
    return release


def get_disease(raw_id: str) -> Disease:
    """Return the disease with `raw_id`, in any common spelling, or its Mondo equivalent."""
    disease_id = parse_disease_id(raw_id)
    if disease_id is None:
        raise NotFoundError(f"“{raw_id[:80]}” is not a disease id. Ids look like OMIM:154700 or ORPHA:558.")
    disease = Disease.objects.filter(pk=disease_id).first() or _find_mondo_equivalent(disease_id)
    if disease is None:
        raise NotFoundError(f"{disease_id} is not in the catalogue of {get_current_release()}.")
    return disease


def _find_mondo_equivalent(disease_id: str) -> Disease | None:
    mondo_release = get_current_mondo_release()
    if mondo_release is None:
        return None
    concept_id = mondo_release.mondo.concept_by_disease_id.get(disease_id)
    if concept_id is None:
        return None
    equivalent_ids = [concept_id, *mondo_release.mondo.equivalents[concept_id]]
    return Disease.objects.filter(pk__in=equivalent_ids).order_by("pk").first()


def include_equivalent_diseases(disease_ids: Iterable[str]) -> frozenset[str]:
    """Return the ids of all diseases in the equivalence groups of `disease_ids`."""
    groups = Disease.objects.filter(pk__in=list(disease_ids)).values("twin_group")
    return frozenset(Disease.objects.filter(twin_group__in=groups).values_list("pk", flat=True))
