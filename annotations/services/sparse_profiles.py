"""The diseases whose HPOA profile has few terms, which the catalogue lists under “Where help is needed”."""

from dataclasses import dataclass

from django.db.models import Count

from accounts.models import User
from annotations.models import Annotation, CrowdProfile
from annotations.services.withheld_diseases import get_withheld_disease_ids
from ontology.models import Disease, Release

MAX_SPARSE_PROFILE_TERMS = 5


@dataclass(frozen=True)
class SparseProfile:
    """`has_detailed_equivalent` is true if the same disease in another catalogue has a profile that is not sparse."""

    disease_id: str
    disease_name: str
    term_count: int
    has_detailed_equivalent: bool
    has_composite: bool
    volunteer_count: int


def list_sparse_profiles(
    release: Release, *, viewer: User | None, id_prefix: str = "", query: str = ""
) -> list[SparseProfile]:
    """Return the sparse profiles that `viewer` may see, highest priority first.

    The disease's id must start with `id_prefix`, and its name must contain every word of `query`.
    """
    withheld_ids = get_withheld_disease_ids(viewer)
    query_words = query.casefold().split()
    term_counts = _count_terms_by_disease(release)
    volunteer_counts = _count_volunteers_by_disease()
    published_ids = set(CrowdProfile.objects.filter(withdrawn_at=None).values_list("disease", flat=True))
    disease_rows = list(Disease.objects.values_list("pk", "name", "twin_group"))
    detailed_groups = {
        equivalence_group
        for disease_id, _, equivalence_group in disease_rows
        if term_counts.get(disease_id, 0) > MAX_SPARSE_PROFILE_TERMS
    }
    profiles = []
    for disease_id, disease_name, equivalence_group in disease_rows:
        term_count = term_counts.get(disease_id, 0)
        if term_count > MAX_SPARSE_PROFILE_TERMS or disease_id in withheld_ids:
            continue
        if disease_id.startswith(id_prefix) and all(word in disease_name.casefold() for word in query_words):
            profile = SparseProfile(
                disease_id=disease_id,
                disease_name=disease_name,
                term_count=term_count,
                has_detailed_equivalent=equivalence_group in detailed_groups,
                has_composite=disease_id in published_ids,
                volunteer_count=volunteer_counts.get(disease_id, 0),
            )
            profiles.append(profile)
    return sorted(profiles, key=_get_sort_key)


def _count_terms_by_disease(release: Release) -> dict[str, int]:
    term_counts = release.catalogue.phenotype_matrix.sum(axis=1).tolist()
    return dict(zip(release.catalogue.ids, term_counts, strict=True))


def _count_volunteers_by_disease() -> dict[str, int]:
    return dict(Annotation.objects.filter(is_coursework=False).values_list("disease").annotate(Count("pk")))


def _get_sort_key(profile: SparseProfile) -> tuple[bool, bool, int, str]:
    """Order profiles with no composite and no detailed equivalent first, then by term count and name."""
    return profile.has_composite, profile.has_detailed_equivalent, profile.term_count, profile.disease_name.casefold()
