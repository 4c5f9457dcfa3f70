"""Group the catalogue entries that describe the same disease."""

import re
import unicodedata
from collections.abc import Mapping

import numpy as np
from scipy import sparse

from ontology.core.mondo import Mondo

POSSESSIVE_PATTERN = re.compile(r"['’]s\b")
WORD_PATTERN = re.compile(r"[^\W_]+")


def normalise_disease_name(name: str) -> str:
    """Return a key for `name` that ignores case, punctuation, word order and the word "type".

    OMIM writes "Cardiomyopathy, dilated" where Orphanet writes "Dilated cardiomyopathy".
    """
    folded_name = unicodedata.normalize("NFC", name).casefold()
    tokens = WORD_PATTERN.findall(POSSESSIVE_PATTERN.sub("", folded_name))
    words = sorted(token for token in tokens if not token.isdigit() and token != "type")
    # Numbers are not sorted, because the subtypes 1-2 and 2-1 differ.
    numbers = [token for token in tokens if token.isdigit()]
    return " ".join(words + numbers)


def group_equivalent_diseases(names: Mapping[str, str], mondo: Mondo | None) -> dict[str, str]:
    """Return the equivalence group of each disease id in `names`.

    Diseases are equivalent if they share a normalised name or a Mondo concept. A group is identified by its lowest id,
    with OMIM ids first.
    """
    from scipy.sparse.csgraph import connected_components  # noqa: PLC0415 - slow import

    disease_ids = sorted(names, key=lambda disease_id: (not disease_id.startswith("OMIM"), disease_id))
    concept_ids = mondo.concept_by_disease_id if mondo else {}

    # Link each disease to the first disease that has the same key.
    first_index_by_key: dict[str, int] = {}
    edges = []
    for index, disease_id in enumerate(disease_ids):
        name_key = normalise_disease_name(names[disease_id]) or disease_id
        concept_key = concept_ids.get(disease_id, disease_id)
        for key in (name_key, concept_key):
            edges.append((index, first_index_by_key.setdefault(key, index)))
    sources, targets = np.array(edges).T
    graph = sparse.coo_array((np.ones(len(edges), bool), (sources, targets)), (len(disease_ids), len(disease_ids)))
    _, components = connected_components(graph, directed=False)

    first_id_by_component: dict[int, str] = {}
    return {
        disease_id: first_id_by_component.setdefault(component, disease_id)
        for disease_id, component in zip(disease_ids, components.tolist(), strict=True)
    }
