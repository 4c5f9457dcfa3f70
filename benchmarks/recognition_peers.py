"""Adapters for FastHPOCR and fenominal, which index the bundled HPO release."""

import json
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from FastHPOCR.HPOAnnotator import HPOAnnotator
from FastHPOCR.IndexHPO import IndexHPO
from fenominal import Fenominal

from ontology.core.bundled_release import get_bundled_file
from ontology.core.ontology import PHENOTYPIC_ABNORMALITY_ID, Ontology

OBO_BASE_URL = "http://purl.obolibrary.org/obo/"


@dataclass(frozen=True)
class Peer:
    """Another recogniser. Each of `modes` returns the term ids in a text, and the best on each corpus is reported."""

    name: str
    modes: list[Callable[[str], list[str]]]
    build_seconds: float

    def find_all_terms(self, texts: Sequence[str]) -> list[list[str]]:
        return list(map(self.modes[0], texts))


def build_fasthpocr_peer(cache_directory: Path) -> Peer:
    """Return FastHPOCR. Its index is slow to build, so `cache_directory` stores it with its build time."""
    index_directory = cache_directory / "fasthpocr"
    duration_path = index_directory / "seconds"
    if not duration_path.exists():
        index_directory.mkdir(parents=True, exist_ok=True)
        start_time = time.process_time()
        index_options = {"rootConcepts": [PHENOTYPIC_ABNORMALITY_ID]}
        with redirect_stdout(sys.stderr):
            IndexHPO(str(get_bundled_file("hp.obo")), str(index_directory), index_options).index()
        duration_path.write_text(str(time.process_time() - start_time))
    annotator = HPOAnnotator(str(index_directory / "hp.index"))

    def find_terms(text: str, longest_only: bool) -> list[str]:
        return [annotation.hpoUri for annotation in annotator.annotate(text, longestMatch=longest_only)]

    modes = [partial(find_terms, longest_only=longest_only) for longest_only in (False, True)]
    return Peer("FastHPOCR", modes, float(duration_path.read_text()))


def build_fenominal_peer(ontology: Ontology, cache_directory: Path) -> Peer:
    cache_directory.mkdir(parents=True, exist_ok=True)
    ontology_path = cache_directory / "hp.json"
    ontology_path.write_text(json.dumps(_convert_to_obographs(ontology)))
    start_time = time.process_time()
    engine = Fenominal(str(ontology_path))

    def find_terms(text: str, observed_only: bool) -> list[str]:
        return [hit["termId"] for hit in json.loads(engine.map_text(text)) if not (observed_only and hit["excluded"])]

    modes = [partial(find_terms, observed_only=observed_only) for observed_only in (False, True)]
    return Peer("fenominal", modes, time.process_time() - start_time)


def _convert_to_obographs(ontology: Ontology) -> dict[str, Any]:
    """Return `ontology` in the format of hp.json. fenominal reads no other, and the bundled release is OBO."""

    def build_term_url(term_id: str) -> str:
        return OBO_BASE_URL + term_id.replace(":", "_")

    nodes = []
    edges = []
    for term_id in ontology.ids:
        term_url = build_term_url(term_id)
        synonyms = [
            {"pred": f"has{synonym.scope.title()}Synonym", "val": synonym.text}
            for synonym in ontology.get_synonyms(term_id)
        ]
        nodes.append(
            {"id": term_url, "lbl": ontology.get_label(term_id), "type": "CLASS", "meta": {"synonyms": synonyms}}
        )
        for parent_id in ontology.get_parent_ids(term_id):
            edges.append({"sub": term_url, "pred": "is_a", "obj": build_term_url(parent_id)})
    metadata = {"version": f"{OBO_BASE_URL}hp/releases/{ontology.version}/hp.json"}
    return {"graphs": [{"id": f"{OBO_BASE_URL}hp.json", "meta": metadata, "nodes": nodes, "edges": edges}]}
