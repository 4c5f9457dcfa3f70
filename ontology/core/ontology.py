"""One HPO release: its terms, their hierarchy and the retired ids that resolve to them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from common.files.archives import read_dataclass, write_dataclass
from common.numeric.arrays import IndexArray
from common.numeric.sparse_matrices import build_incidence_matrix, get_row_indices
from ontology.core.identifiers import parse_term_id

# Increment when `read_hpo` returns different content for the same source, so that ontology.npz is rebuilt.
# Every other archive of a release is built from it: increment their versions too.
FORMAT_VERSION = 2
PHENOTYPIC_ABNORMALITY_ID = "HP:0000118"
INHERITANCE_ID = "HP:0000005"
ONSET_ID = "HP:0003674"
# The root id and description of each HPOA aspect.
# The order matters: Clinical course is a descendant of Clinical modifier.
ASPECTS = {
    "P": (PHENOTYPIC_ABNORMALITY_ID, "a phenotypic abnormality"),
    "I": (INHERITANCE_ID, "a mode of inheritance"),
    "C": ("HP:0031797", "a clinical course or onset term"),
    "M": ("HP:0012823", "a clinical modifier"),
    "H": ("HP:0032443", "a past medical history term"),
}


class Synonym(NamedTuple):
    text: str
    scope: str  # EXACT, RELATED, BROAD or NARROW
    kind: str  # layperson, abbreviation, uk_spelling, plural_form, or empty


class IdStatus(StrEnum):
    CURRENT = "current"
    REPLACED = "replaced"
    ALTERNATIVE = "alternative"
    OBSOLETE = "obsolete"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Resolution:
    """The result of resolving `raw_id`. `id` is None if it is unknown, or if a user must select one of `candidates`."""

    raw_id: str
    status: IdStatus
    id: str | None = None
    candidates: tuple[str, ...] = ()
    notice: str = ""


@dataclass(frozen=True)
class ResolvedPhenotypes:
    """Current phenotype ids, and a notice for each raw id that was ignored or replaced."""

    ids: tuple[str, ...]
    ignored: dict[str, str]
    replaced: dict[str, str]


@dataclass(frozen=True, eq=False)
class Ontology:
    """The current terms in id order. A term's index is its row and column in every matrix.

    Indices differ between releases: store ids, never indices.
    """

    version: str
    ids: list[str]
    labels: list[str]
    definitions: list[str]
    synonym_rows: list[list[list[str]]]
    xrefs: list[list[str]]
    # Each id that is not current: its `IdStatus` value, and its successor or candidate successors.
    retired: dict[str, tuple[str, list[str]]]
    obsolete_count: int
    parents: sparse.csr_array
    ancestors: sparse.csr_array  # Reflexive: each term is an ancestor of itself.

    def __len__(self) -> int:
        return len(self.ids)

    def __contains__(self, term_id: object) -> bool:
        return term_id in self.index

    @cached_property
    def index(self) -> dict[str, int]:
        return {term_id: index for index, term_id in enumerate(self.ids)}

    @cached_property
    def children(self) -> sparse.csr_array:
        return self.parents.T.tocsr()

    @cached_property
    def descendants(self) -> sparse.csr_array:
        return self.ancestors.T.tocsr()

    @cached_property
    def is_phenotype(self) -> NDArray[np.bool_]:
        """A mask of the strict descendants of Phenotypic abnormality, the only terms that count in a score."""
        mask = np.zeros(len(self), bool)
        root_index = self.index[PHENOTYPIC_ABNORMALITY_ID]
        mask[get_row_indices(self.descendants, root_index)] = True
        mask[root_index] = False
        return mask

    @cached_property
    def phenotype_ancestors(self) -> sparse.csr_array:
        """`ancestors`, with the columns of all non-phenotypes cleared."""
        matrix = self.ancestors.copy()
        matrix.data = self.is_phenotype[matrix.indices]
        matrix.eliminate_zeros()
        return matrix

    @cached_property
    def systems(self) -> list[str]:
        """The ids of the organ systems, sorted by label."""
        return self.get_child_ids(PHENOTYPIC_ABNORMALITY_ID)

    def get_label(self, term_id: str) -> str:
        return self.labels[self.index[term_id]]

    def get_definition(self, term_id: str) -> str:
        return self.definitions[self.index[term_id]]

    def get_synonyms(self, term_id: str) -> list[Synonym]:
        return [Synonym(*fields) for fields in self.synonym_rows[self.index[term_id]]]

    def get_parent_ids(self, term_id: str) -> list[str]:
        return self._sort_ids_by_label(get_row_indices(self.parents, self.index[term_id]))

    def get_child_ids(self, term_id: str) -> list[str]:
        return self._sort_ids_by_label(get_row_indices(self.children, self.index[term_id]))

    def get_descendant_ids(self, term_id: str) -> list[str]:
        """Return the strict descendants of `term_id` by label, or an empty list if this release does not contain it."""
        if term_id not in self:
            return []
        branch_ids = self._sort_ids_by_label(get_row_indices(self.descendants, self.index[term_id]))
        return [descendant_id for descendant_id in branch_ids if descendant_id != term_id]

    def _sort_ids_by_label(self, term_indices: IndexArray) -> list[str]:
        return [self.ids[index] for index in sorted(term_indices.tolist(), key=self.labels.__getitem__)]

    def _get_ancestor_indices(self, term_id: str) -> list[int]:
        return get_row_indices(self.ancestors, self.index[term_id]).tolist()

    def is_a(self, term_id: str, ancestor_id: str) -> bool:
        """Return whether `term_id` is `ancestor_id` or one of its descendants."""
        return self.index.get(ancestor_id) in self._get_ancestor_indices(term_id)

    def get_aspect(self, term_id: str) -> str:
        """Return the key in `ASPECTS` of the branch that contains `term_id`, or an empty string."""
        return next((aspect for aspect, (root_id, _) in ASPECTS.items() if self.is_a(term_id, root_id)), "")

    @cached_property
    def _system_size_ranks(self) -> dict[int, int]:
        """The rank of each organ system by descendant count, smallest first, keyed by term index."""
        system_indices = self.get_term_indices(self.systems).tolist()
        system_indices.sort(key=lambda index: len(get_row_indices(self.descendants, index)))
        return {index: rank for rank, index in enumerate(system_indices)}

    def get_organ_system_id(self, term_id: str) -> str | None:
        """Return the organ system of `term_id`, or None. Of several, return the smallest, as the most specific."""
        ranks = self._system_size_ranks
        system_indices = [index for index in self._get_ancestor_indices(term_id) if index in ranks]
        return self.ids[min(system_indices, key=ranks.__getitem__)] if system_indices else None

    def get_organ_system_name(self, term_id: str) -> str:
        """Return a heading for the organ system of `term_id`, such as "Nervous system"."""
        system_id = self.get_organ_system_id(term_id)
        if system_id is None:
            return "Inheritance, course and history"
        name = self.get_label(system_id).removeprefix("Abnormality of ").removeprefix("the ")
        return name[0].upper() + name[1:]

    def get_term_indices(self, term_ids: Iterable[str]) -> IndexArray:
        return np.array([self.index[term_id] for term_id in term_ids], np.int32)

    def compute_closure_indices(self, term_ids: Iterable[str]) -> IndexArray:
        """Return the sorted indices of the phenotypes among the current `term_ids` and their ancestors."""
        rows = [get_row_indices(self.phenotype_ancestors, self.index[term_id]) for term_id in term_ids]
        return np.unique(np.concatenate(rows)) if rows else np.empty(0, np.int32)

    def compute_closure_ids(self, term_ids: Iterable[str]) -> set[str]:
        return {self.ids[index] for index in self.compute_closure_indices(term_ids).tolist()}

    def build_term_matrix(self, term_sets: Sequence[Iterable[str]]) -> sparse.csr_array:
        """Return a boolean matrix with one row for each set of current term ids in `term_sets`."""
        rows = [self.get_term_indices(sorted(set(term_ids))) for term_ids in term_sets]
        return build_incidence_matrix(rows, len(self))

    def build_closure_matrix(self, term_sets: Sequence[Iterable[str]]) -> sparse.csr_array:
        """Return a boolean matrix whose rows are true at `compute_closure_indices` of each set in `term_sets`."""
        return self.build_term_matrix(term_sets) @ self.phenotype_ancestors

    def filter_most_specific(self, term_ids: Iterable[str]) -> list[str]:
        """Return the distinct `term_ids` that are not an ancestor of another one, in their original order."""
        distinct_ids = list(dict.fromkeys(term_ids))
        implied_indices: set[int] = set()
        for term_id in distinct_ids:
            implied_indices |= set(self._get_ancestor_indices(term_id)) - {self.index[term_id]}
        return [term_id for term_id in distinct_ids if self.index[term_id] not in implied_indices]

    def resolve_term_id(self, raw_id: str) -> Resolution:
        """Resolve `raw_id`, in any common spelling, to a current term. The notice explains a failure or replacement."""
        term_id = raw_id if raw_id in self.index else parse_term_id(raw_id)
        if term_id in self.index:
            return Resolution(raw_id, IdStatus.CURRENT, term_id)
        if term_id is None:
            return Resolution(raw_id, IdStatus.UNKNOWN, notice=f"“{raw_id[:80]}” is not an HPO id.")
        if term_id not in self.retired:
            return Resolution(raw_id, IdStatus.UNKNOWN, notice=f"{term_id} is not in HPO {self.version}.")
        return self._resolve_retired_id(raw_id, term_id)

    def _resolve_retired_id(self, raw_id: str, term_id: str) -> Resolution:
        status, successor_ids = self.retired[term_id]
        successors = " or ".join(f"{self.get_label(successor_id)} ({successor_id})" for successor_id in successor_ids)
        if status == IdStatus.OBSOLETE:
            hint = f"Consider {successors}." if successor_ids else "HPO names no successor."
            notice = f"{term_id} is obsolete in HPO {self.version}. {hint}"
            return Resolution(raw_id, IdStatus.OBSOLETE, candidates=tuple(successor_ids), notice=notice)
        relation = "was replaced by" if status == IdStatus.REPLACED else "is an alternative id of"
        return Resolution(raw_id, IdStatus(status), successor_ids[0], notice=f"{term_id} {relation} {successors}.")

    def resolve_phenotypes(self, raw_ids: Iterable[str]) -> ResolvedPhenotypes:
        """Resolve `raw_ids` to distinct current phenotypes, in their original order."""
        phenotype_ids = []
        ignored = {}
        replaced = {}
        for raw_id in raw_ids:
            resolution = self.resolve_term_id(raw_id)
            if resolution.id is None:
                ignored[raw_id] = resolution.notice
            elif not self.is_phenotype[self.index[resolution.id]]:
                ignored[raw_id] = self._describe_non_phenotype(resolution.id)
            else:
                phenotype_ids.append(resolution.id)
                if resolution.notice:
                    replaced[raw_id] = resolution.notice
        return ResolvedPhenotypes(tuple(dict.fromkeys(phenotype_ids)), ignored, replaced)

    def _describe_non_phenotype(self, term_id: str) -> str:
        aspect = self.get_aspect(term_id)
        description = "a heading or attribute" if aspect in ("", "P") else ASPECTS[aspect][1]
        return f"{self.get_label(term_id)} ({term_id}) is {description}, not a phenotype."

    def save(self, path: Path) -> None:
        write_dataclass(path, self, format_version=FORMAT_VERSION)

    @classmethod
    def load(cls, path: Path) -> Self:
        return read_dataclass(path, cls, format_version=FORMAT_VERSION)
