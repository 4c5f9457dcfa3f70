"""Compare two HPO releases term by term."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import compress

from ontology.core.ontology import Ontology


@dataclass(frozen=True)
class OntologyChanges:
    """Term ids, by type of change."""

    added: list[str]
    retired: list[str]
    renamed: list[str]
    moved: list[str]  # Terms whose parents changed, which changes scores.


@lru_cache(maxsize=4)
def compare_ontologies(old: Ontology, new: Ontology) -> OntologyChanges:
    shared_ids = [term_id for term_id in old.ids if term_id in new]
    return OntologyChanges(
        added=[term_id for term_id in new.ids if term_id not in old],
        retired=[term_id for term_id in old.ids if term_id not in new],
        renamed=[term_id for term_id in shared_ids if old.get_label(term_id) != new.get_label(term_id)],
        moved=_find_moved_terms(old, new, shared_ids),
    )


def _find_moved_terms(old: Ontology, new: Ontology, shared_ids: list[str]) -> list[str]:
    """Return the `shared_ids` whose parents differ between `old` and `new`."""
    old_indices = old.get_term_indices(shared_ids)
    new_indices = new.get_term_indices(shared_ids)
    old_parents = old.parents[old_indices]
    new_parents = new.parents[new_indices]
    shared_parent_counts = old_parents[:, old_indices].multiply(new_parents[:, new_indices]).sum(axis=1)
    has_lost_parent = shared_parent_counts != old_parents.sum(axis=1)
    has_gained_parent = shared_parent_counts != new_parents.sum(axis=1)
    return list(compress(shared_ids, has_lost_parent | has_gained_parent))
