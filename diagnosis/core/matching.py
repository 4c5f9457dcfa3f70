"""Decides whether two diagnoses match: exactly, as related diseases, or by category (Shen et al. 2017)."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from scipy.sparse import csr_array

from common.errors import FileFormatError
from common.files.tables import Grid, find_table
from common.numeric.arrays import BoolArray, IndexArray
from common.numeric.sparse_matrices import build_incidence_matrix
from diagnosis.core.candidate_diseases import CandidateDiseases
from ontology.core.disease_equivalence import normalise_disease_name
from ontology.core.identifiers import parse_disease_id
from ontology.core.mondo import Mondo

EXACT = "exact"
RELATED = "related"
CATEGORY = "category"
MATCHING_LABELS = {EXACT: "Exact", RELATED: "Related", CATEGORY: "Same category"}
MAX_RELATED_DEPTH = 3
# "Disease", "human disease", and the classification nodes above Mondo's top-level groups.
MONDO_ROOT_IDS = {"MONDO:0000001", "MONDO:0700096", "MONDO:7770006", "MONDO:7770007", "MONDO:7770008", "MONDO:7770009"}
HEREDITARY_DISEASE = "MONDO:0003847"  # An ancestor of nearly every rare disease.
SNOMED_IS_A = "116680003"
SNOMED_PREFIXES = ("SCTID:", "SNOMED:", "SNOMEDCT:", "SNOMEDCT_US:")
CHILD_HEADINGS = ("child id", "source id", "disease id", "subtype", "id", "disease", "disease name", "name")
PARENT_HEADINGS = {
    RELATED: ("parent id", "destination id", "supertype", "is a"),
    CATEGORY: ("categories", "disease category", "gard category", "parent"),
}

type ParentsByNode = Mapping[str, Sequence[str]]


def normalise_node(id_or_name: str) -> str:
    """Return the canonical key of a hierarchy node."""
    if id_or_name.upper().startswith(SNOMED_PREFIXES):
        return id_or_name.partition(":")[2].strip()
    if disease_id := parse_disease_id(id_or_name):
        return disease_id
    is_prefixed_id = ":" in id_or_name and " " not in id_or_name
    return id_or_name.upper() if is_prefixed_id else normalise_disease_name(id_or_name)


def read_parents(grid: Grid, kind: str) -> dict[str, list[str]]:
    """Return each node's parents or categories, according to `kind`. `grid` may be SNOMED CT's relationship file."""
    parent_column = "parent" if kind == RELATED else "category"
    headings = {"child": CHILD_HEADINGS, parent_column: PARENT_HEADINGS[kind], "type id": (), "active": ()}
    table = find_table(grid, headings, required_columns=["child", parent_column])
    parents_by_node: defaultdict[str, list[str]] = defaultdict(list)
    for row in table.rows:
        if not row["child"] or row["active"] == "0" or row["type id"] not in ("", SNOMED_IS_A):
            continue
        for entry in row[parent_column].replace("|", ";").split(";"):
            if parent := entry.strip():
                parent_key = normalise_node(parent) if kind == RELATED else parent
                parents_by_node[normalise_node(row["child"])].append(parent_key)
    if not parents_by_node:
        raise FileFormatError(grid.name, f"no row names both a disease and its {parent_column}.")
    return {node: list(dict.fromkeys(parents)) for node, parents in parents_by_node.items()}


def find_ancestors(nodes: set[str], parents_by_node: ParentsByNode, max_depth: int | None = None) -> set[str]:
    """Return `nodes` and their ancestors within `max_depth` edges, or at any depth if it is None."""
    visited = set(nodes)
    frontier = nodes
    depth = 0
    while frontier and (max_depth is None or depth < max_depth):
        frontier = {parent for node in frontier for parent in parents_by_node.get(node, ())} - visited
        visited |= frontier
        depth += 1
    return visited


@dataclass(frozen=True)
class ClassificationScheme:
    """The source of disease classes for a relaxed matching: an imported table, or else Mondo."""

    kind: str
    name: str
    imported_parents: ParentsByNode | None = None
    mondo: Mondo | None = None

    def find_classes(self, disease_ids: Sequence[str], disease_name: str) -> set[str]:
        """Return the classes of the disease with these equivalent ids and this name."""
        concept_by_disease_id = self.mondo.concept_by_disease_id if self.mondo else {}
        concept_ids = set(filter(None, map(concept_by_disease_id.get, disease_ids)))
        if self.imported_parents is None:
            return self._find_mondo_classes(concept_ids)
        nodes = {*map(normalise_node, disease_ids), *concept_ids, normalise_disease_name(disease_name)} - {""}
        if self.kind == RELATED:
            return find_ancestors(nodes, self.imported_parents, MAX_RELATED_DEPTH)
        return {category for node in nodes for category in self.imported_parents.get(node, ())}

    def _find_mondo_classes(self, concept_ids: set[str]) -> set[str]:
        parents = self.mondo.parents if self.mondo else {}
        ignored_ids = {*MONDO_ROOT_IDS, HEREDITARY_DISEASE}
        if self.kind == RELATED:
            return find_ancestors(concept_ids, parents, MAX_RELATED_DEPTH) - ignored_ids
        ancestor_ids = find_ancestors(concept_ids, parents) - ignored_ids
        return {ancestor_id for ancestor_id in ancestor_ids if not MONDO_ROOT_IDS.isdisjoint(parents[ancestor_id])}


@dataclass(frozen=True, eq=False)
class DiseaseMatcher:
    """Two candidates match if they are identical or share a class."""

    class_matrix: csr_array  # Candidates by classes.

    @classmethod
    def from_scheme(cls, scheme: ClassificationScheme | None, diseases: CandidateDiseases) -> Self:
        """If `scheme` is None, a disease matches only itself."""
        code_by_class: dict[str, int] = {}
        rows = []
        for disease_ids, name in zip(diseases.ids, diseases.names, strict=True):
            class_keys = scheme.find_classes(disease_ids, name) if scheme else set()
            rows.append(sorted(code_by_class.setdefault(key, len(code_by_class)) for key in class_keys))
        return cls(build_incidence_matrix(rows, max(len(code_by_class), 1)))

    def compute_match_mask(self, disease_indices: IndexArray) -> BoolArray:
        """Return whether each candidate matches any of `disease_indices`."""
        is_target_class = self.class_matrix[disease_indices].sum(axis=0) > 0
        is_match = self.class_matrix @ is_target_class
        is_match[disease_indices] = True
        return is_match
