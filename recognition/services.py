"""Load and cache the recogniser of a release. Texts are neither stored nor logged."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from ontology import snapshots
from ontology.models import Release
from ontology.services.search import DiseaseListVersion
from recognition.core.recogniser import Mention, Recogniser, build_recogniser


def get_recogniser(release: Release) -> Recogniser:
    """Return the recogniser for the terms of `release` and all current diseases, building it if necessary."""
    return _load_recogniser(release.checksum, DiseaseListVersion.from_current_releases())


def ensure_recogniser_file(release: Release) -> Path:
    """Return the path of a file for `Recogniser.load`, which a process without a database can use."""
    disease_list = DiseaseListVersion.from_current_releases()
    _load_recogniser(release.checksum, disease_list)
    return _get_recogniser_path(release.checksum, disease_list)


def serialize_mentions(text: str, mentions: Iterable[Mention]) -> dict[str, list[dict[str, Any]]]:
    """Return the `mentions` of `text` in the format of the API and of `extract_terms`."""
    records_by_key: dict[str, list[dict[str, Any]]] = {"mentions": [], "diseases": []}
    for mention in mentions:
        record = mention._asdict()
        del record["kind"]
        record["text"] = text[mention.start : mention.end]
        records_by_key["mentions" if mention.kind == "term" else "diseases"].append(record)
    return records_by_key


def _get_recogniser_path(checksum: str, disease_list: DiseaseListVersion) -> Path:
    return snapshots.get_release_directory(checksum) / f"recogniser-{disease_list.cache_key}.npz"


@lru_cache(2)
def _load_recogniser(checksum: str, disease_list: DiseaseListVersion) -> Recogniser:
    def build_snapshot() -> Recogniser:
        ontology = snapshots.get_ontology(checksum)
        catalogue = snapshots.get_catalogue(checksum)
        return build_recogniser(ontology, catalogue, disease_list.get_disease_names())

    path = _get_recogniser_path(checksum, disease_list)
    return snapshots.load_or_build_snapshot(path, Recogniser.load, build_snapshot)
