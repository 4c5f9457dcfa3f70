"""Resolve the inputs that both pipelines share: files, disease lists and the mention extractor."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

from django.core.files.uploadedfile import UploadedFile

from common.errors import DomainError, NotFoundError
from common.web.import_paths import resolve_import_path
from jobs.services.uploads import list_uploaded_files
from mining.core.extraction import MentionExtractor
from mining.core.rare_diseases import DiseaseLexicon
from mining.models import Run
from ontology import snapshots
from ontology.core.identifiers import parse_disease_id
from ontology.models import Disease, Release
from ontology.services.queries import get_disease
from ontology.services.search import DiseaseListVersion
from recognition.services import get_recogniser

MAX_RARITY_OVERRIDES = 20_000


def get_disease_lexicon(release: Release) -> DiseaseLexicon:
    return _load_disease_lexicon(release.checksum, DiseaseListVersion.from_current_releases())


def build_extractor(run: Run) -> MentionExtractor:
    """Return an extractor for the release and the rarity overrides of `run`."""
    recogniser = get_recogniser(run.release)
    lexicon = get_disease_lexicon(run.release)
    return MentionExtractor(recogniser, lexicon, rare=run.options["rare"], common=run.options["common"])


def build_rarity_options(rare_ids: Sequence[str], common_ids: Sequence[str]) -> dict[str, list[str]]:
    """Validate a user's `rare_ids` and `common_ids`, and return them as run options with canonical ids."""
    if len(rare_ids) + len(common_ids) > MAX_RARITY_OVERRIDES:
        raise DomainError(f"At most {MAX_RARITY_OVERRIDES:,} diseases can be listed as rare or common.")
    rare_diseases = _resolve_diseases(rare_ids)
    common_diseases = _resolve_diseases(common_ids)
    rare_groups = {disease.twin_group for disease in rare_diseases}
    for disease in common_diseases:
        if disease.twin_group in rare_groups:
            raise DomainError(f"{disease} is listed as both rare and common.")
    return {
        "rare": sorted({disease.pk for disease in rare_diseases}),
        "common": sorted({disease.pk for disease in common_diseases}),
    }


def resolve_server_files(
    raw_path: str, uploads: Sequence[UploadedFile], list_files: Callable[[Path], list[Path]]
) -> list[Path]:
    """Return the files that `list_files` finds at a request's `raw_path`, or none if it has `uploads` instead."""
    has_path = bool(raw_path.strip())
    if has_path and uploads:
        raise DomainError("Either upload files or give a path on the server, but not both.")
    if uploads:
        return []
    if not has_path:
        raise DomainError("Choose a file.")
    paths = list_files(resolve_import_path(raw_path))
    for path in paths:
        # A symbolic link in an allowed directory may point outside it.
        resolve_import_path(str(path))
    return paths


def list_input_files(run: Run) -> list[Path]:
    return list(map(Path, run.paths)) if run.paths else list_uploaded_files(run.upload_id)


@lru_cache(1)
def _load_disease_lexicon(checksum: str, disease_list: DiseaseListVersion) -> DiseaseLexicon:
    return DiseaseLexicon(
        catalogue=snapshots.get_catalogue(checksum),
        names_by_disease=disease_list.get_disease_names(),
        group_by_disease=dict(Disease.objects.values_list("pk", "twin_group")),
        mondo=snapshots.get_mondo(disease_list.mondo_checksum) if disease_list.mondo_checksum else None,
    )


def _resolve_diseases(raw_ids: Sequence[str]) -> list[Disease]:
    """Return the disease of each distinct id in `raw_ids`, or raise `DomainError` for an unknown one."""
    parsed_ids = {raw_id: parse_disease_id(raw_id) or "" for raw_id in raw_ids}
    # A list such as GARD's has thousands of ids, so only those that this query misses are looked up individually.
    disease_by_id = Disease.objects.only("name", "twin_group").in_bulk(set(parsed_ids.values()))
    try:
        return [disease_by_id.get(disease_id) or get_disease(raw_id) for raw_id, disease_id in parsed_ids.items()]
    except NotFoundError as error:
        raise DomainError(str(error)) from error
