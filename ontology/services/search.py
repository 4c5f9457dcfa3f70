"""Term and disease search over the loaded releases."""

from functools import lru_cache
from typing import NamedTuple, Self

from ontology import snapshots
from ontology.core.search import Hit, SearchIndex, build_disease_index, build_term_index
from ontology.models import Disease, Release
from ontology.services.encoder_storage import get_encoder_and_vectors
from ontology.services.queries import get_current_mondo_release, get_current_release


def find_terms(release: Release, query: str, limit: int = 10) -> list[Hit]:
    """Return up to `limit` terms of `release` for `query`, using the sentence encoder if it is loaded."""
    index = get_term_index(release.checksum)
    if encoder_and_vectors := get_encoder_and_vectors(release):
        encoder, vectors = encoder_and_vectors
        index = index.copy_with_encoder(encoder.encode_texts, vectors)
    return index.find_hits(query, limit)


def find_diseases(query: str, limit: int = 10) -> list[Hit]:
    return get_disease_index().find_hits(query, limit)


@lru_cache(maxsize=snapshots.MAX_CACHED_RELEASE_COUNT)
def get_term_index(checksum: str) -> SearchIndex:
    """Return the term index of the release with `checksum`, building and saving it if necessary."""

    def build_index() -> SearchIndex:
        return build_term_index(snapshots.get_ontology(checksum), snapshots.get_catalogue(checksum))

    path = snapshots.get_release_directory(checksum) / "term-search.npz"
    return snapshots.load_or_build_snapshot(path, SearchIndex.load, build_index)


class DiseaseListVersion(NamedTuple):
    """The inputs that determine the disease names, and so the cache key of anything derived from them."""

    checksum: str
    mondo_checksum: str
    disease_count: int

    @classmethod
    def from_current_releases(cls) -> Self:
        mondo_release = get_current_mondo_release()
        mondo_checksum = mondo_release.checksum if mondo_release else ""
        return cls(get_current_release().checksum, mondo_checksum, Disease.objects.count())

    @property
    def cache_key(self) -> str:
        return f"{self.checksum[:8]}-{self.mondo_checksum[:8]}-{self.disease_count}"

    def get_disease_names(self) -> dict[str, list[str]]:
        """Return the names of each disease, label first. Diseases whose id is an equivalence group's id come first."""
        other_names = snapshots.get_catalogue(self.checksum).other_names
        rows = Disease.objects.values_list("pk", "name", "twin_group", named=True)
        sorted_rows = sorted(rows, key=lambda row: (row.pk != row.twin_group, row.pk))
        names_by_id = {row.pk: [row.name, *other_names.get(row.pk, [])] for row in sorted_rows}
        if self.mondo_checksum:
            mondo = snapshots.get_mondo(self.mondo_checksum)
            for disease_id in names_by_id.keys() & mondo.concept_by_disease_id.keys():
                concept_id = mondo.concept_by_disease_id[disease_id]
                mondo_names = [mondo.names[concept_id], *mondo.synonyms[concept_id]]
                # A concept without a name has its id as its name.
                names_by_id[disease_id] += [name for name in mondo_names if name != concept_id]
        return names_by_id


def get_disease_index() -> SearchIndex:
    """Return the disease index of the current releases, building and saving it if necessary."""
    return _load_disease_index(DiseaseListVersion.from_current_releases())


@lru_cache(maxsize=1)
def _load_disease_index(version: DiseaseListVersion) -> SearchIndex:
    def build_index() -> SearchIndex:
        return build_disease_index(version.get_disease_names())

    path = snapshots.get_release_directory(version.checksum) / f"disease-search-{version.cache_key}.npz"
    return snapshots.load_or_build_snapshot(path, SearchIndex.load, build_index)
