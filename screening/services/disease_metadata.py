"""Applying a disease's names and phenotype profile, from the rest of Phenotate, to an extract."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from pathlib import Path

from django.conf import settings

from annotations.services.profiles import get_profile
from common.errors import DomainError
from common.files.archives import CorruptArchiveError
from common.files.input_files import InputFile
from ontology.core.disease_equivalence import normalise_disease_name
from ontology.core.ontology import Ontology
from ontology.models import Disease, Release
from ontology.services.queries import get_current_release
from screening.core.analysis import StudyAnalysis
from screening.core.mention_queries import suggest_mention_searches
from screening.core.phecodes import read_phecode_archive, read_phecode_maps, write_phecode_archive
from screening.core.profiles import ProfileSign, match_profile_features
from screening.core.queries import find_defining_codes
from screening.core.searches import parse_searches
from screening.core.store import ExtractStore

MAX_DISEASE_NAMES = 5


def load_phecode_maps(input_files: Sequence[InputFile]) -> dict[str, list[str]]:
    """Store the ICD codes of each HPO term from `input_files` in the data directory, and return them."""
    icd_codes_by_term = read_phecode_maps(input_files)
    write_phecode_archive(_get_phecode_archive_path(), icd_codes_by_term)
    return icd_codes_by_term


def list_disease_names(disease: Disease | None, store: ExtractStore, definition: Sequence[str]) -> list[str]:
    """Return the name of `disease`, if there is one, followed by the names of the most frequent defining codes."""
    names = [disease.name] if disease else []
    defining_codes = find_defining_codes(store, parse_searches(definition, store))
    names += dict.fromkeys(code.name for code in defining_codes)
    return names[:MAX_DISEASE_NAMES]


def find_disease_by_names(names: Sequence[str]) -> Disease | None:
    """Return the catalogue's disease with the one normalised name that all `names` share, or None."""
    normalised_names = {normalise_disease_name(name.removesuffix(" (disorder)")) for name in names}
    if len(normalised_names) != 1:
        return None
    (normalised_name,) = normalised_names
    if not normalised_name:
        return None
    longest_word = max(normalised_name.split(), key=len)
    for disease in Disease.objects.filter(name__icontains=longest_word).order_by("pk"):
        if normalise_disease_name(disease.name) == normalised_name:
            return disease
    return None


def build_default_mentions(store: ExtractStore, definition: Sequence[str], disease_names: Sequence[str]) -> list[str]:
    """Return the wildcard and note searches of `definition`, followed by a search for each of `disease_names`."""
    searches = parse_searches(definition, store)
    text_fields = store.manifest.text_fields
    mentions = [search.pattern for search in searches if search.has_wildcard or search.field in text_fields]
    defining_features = {code.feature_index for code in find_defining_codes(store, searches)}
    hpo_labels = get_current_release().ontology.labels
    mentions += suggest_mention_searches(store, disease_names, defining_features, hpo_labels)
    return list(dict.fromkeys(mentions))


def build_analysis(
    store: ExtractStore,
    *,
    diagnosis_dates: Mapping[int, date | None],
    rejected_patient_indices: Collection[int],
    definition: Sequence[str],
    mentions: Sequence[str],
    tests: Sequence[str],
    disease: Disease | None,
) -> StudyAnalysis:
    """Return the analysis of a study. The caller must check that `disease` is not withheld from the user."""
    return StudyAnalysis(
        store=store,
        diagnosis_dates=diagnosis_dates,
        definition_searches=parse_searches(definition, store),
        mention_searches=parse_searches(mentions, store),
        test_searches=parse_searches(tests, store),
        disease_names=list_disease_names(disease, store, definition),
        profile_signs=_match_disease_profile(disease, store) if disease else {},
        rejected_patient_indices=rejected_patient_indices,
    )


def _match_disease_profile(disease: Disease, store: ExtractStore) -> dict[int, ProfileSign]:
    release = get_current_release()
    frequencies_by_term = _collect_term_frequencies(disease, release)
    return match_profile_features(store, frequencies_by_term, release.ontology, _read_icd_codes(release.ontology))


def _collect_term_frequencies(disease: Disease, release: Release) -> dict[str, float | None]:
    """Return each term's first known frequency in HPOA or a published composite, over `disease` and its equivalents."""
    frequencies: dict[str, float | None] = {}
    for source_disease in (disease, *disease.equivalent_diseases):
        profile = get_profile(source_disease, release, viewer=None)
        for term in profile.to_json()["present"]:
            if frequencies.get(term["id"]) is None:
                frequencies[term["id"]] = term["frequency"]
    return frequencies


def _read_icd_codes(ontology: Ontology) -> dict[str, list[str]]:
    """Return the ICD codes by current term id in `ontology`. The result is empty if no phecode maps are loaded."""
    path = _get_phecode_archive_path()
    if not path.exists():
        return {}
    try:
        stored_codes = read_phecode_archive(path)
    except CorruptArchiveError as error:
        raise DomainError("The phecode maps in the data directory are damaged. Run load_phecodes again.") from error
    icd_codes_by_term: dict[str, list[str]] = defaultdict(list)
    # The maps predate the release, which may have merged two of their terms.
    for term_id, icd_codes in stored_codes.items():
        icd_codes_by_term[ontology.resolve_term_id(term_id).id or ""] += icd_codes
    return icd_codes_by_term


def _get_phecode_archive_path() -> Path:
    return settings.DATA_DIR / "phecodes.npz"
