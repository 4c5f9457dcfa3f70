"""Serialize terms for pages and the API."""

from collections.abc import Callable, Iterable
from typing import Any

from ontology.core.ontology import Ontology


def serialize_term_label(ontology: Ontology, term_id: str) -> dict[str, str]:
    return {"id": term_id, "label": ontology.get_label(term_id)}


def serialize_term_labels(ontology: Ontology, term_ids: Iterable[str]) -> list[dict[str, str]]:
    return [serialize_term_label(ontology, term_id) for term_id in term_ids]


def serialize_term(ontology: Ontology, term_id: str) -> dict[str, Any]:
    label = ontology.get_label(term_id)
    synonyms = {synonym.text for synonym in ontology.get_synonyms(term_id)}
    return {
        "id": term_id,
        "label": label,
        "definition": ontology.get_definition(term_id),
        "synonyms": sorted(synonyms - {label}),
        "system": ontology.get_organ_system_name(term_id),
        "is_phenotype": bool(ontology.is_phenotype[ontology.index[term_id]]),
        "parents": serialize_term_labels(ontology, ontology.get_parent_ids(term_id)),
        "children": serialize_term_labels(ontology, ontology.get_child_ids(term_id)),
    }


def group_by_organ_system[Item](
    ontology: Ontology, items: Iterable[Item], get_term_id: Callable[[Item], str]
) -> dict[str, list[Item]]:
    """Return `items` by organ system name. Systems and terms are in alphabetical order, with non-phenotypes last."""

    def get_sort_key(item: Item) -> tuple[bool, str, str]:
        term_id = get_term_id(item)
        has_no_system = ontology.get_organ_system_id(term_id) is None
        return has_no_system, ontology.get_organ_system_name(term_id), ontology.get_label(term_id)

    groups: dict[str, list[Item]] = {}
    for item in sorted(items, key=get_sort_key):
        groups.setdefault(ontology.get_organ_system_name(get_term_id(item)), []).append(item)
    return groups
