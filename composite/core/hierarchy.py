"""The subgraph of HPO that a class's terms span, and aggregation of per-term values along its links."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from common.numeric.arrays import BoolArray, FloatArray, IndexArray
from ontology.core.ontology import Ontology


@dataclass(frozen=True, eq=False)
class TermLinks:
    """Links from a narrower term, `lower_indices[i]`, to a broader term, `upper_indices[i]`.

    Each method takes one value per term, and returns for each term an aggregate over the terms linked to it.
    """

    term_count: int
    lower_indices: IndexArray
    upper_indices: IndexArray

    def compute_sum_below(self, values: FloatArray) -> FloatArray:
        return np.bincount(self.upper_indices, values[self.lower_indices], self.term_count).astype(float)

    def compute_sum_above(self, values: FloatArray) -> FloatArray:
        return np.bincount(self.lower_indices, values[self.upper_indices], self.term_count).astype(float)

    def compute_max_below(self, values: FloatArray) -> FloatArray:
        """`values` must be non-negative. A term with no link below it gets 0."""
        maxima = np.zeros(self.term_count, values.dtype)
        np.maximum.at(maxima, self.upper_indices, values[self.lower_indices])
        return maxima

    def compute_max_above(self, values: FloatArray) -> FloatArray:
        """`values` must be non-negative. A term with no link above it gets 0."""
        maxima = np.zeros(self.term_count, values.dtype)
        np.maximum.at(maxima, self.lower_indices, values[self.upper_indices])
        return maxima

    def compute_min_above(self, values: FloatArray) -> FloatArray:
        """`values` must be at most 1. A term with no link above it gets 1."""
        minima = np.ones(self.term_count, values.dtype)
        np.minimum.at(minima, self.lower_indices, values[self.upper_indices])
        return minima


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """An ancestor-closed set of phenotypes. Per-term arrays follow the order of `ontology_indices`."""

    ontology: Ontology
    ontology_indices: IndexArray

    @classmethod
    def from_term_ids(cls, ontology: Ontology, term_ids: list[str]) -> Self:
        return cls(ontology, ontology.get_term_indices(term_ids))

    def __len__(self) -> int:
        return len(self.ontology_indices)

    @cached_property
    def term_ids(self) -> list[str]:
        return [self.ontology.ids[ontology_index] for ontology_index in self.ontology_indices.tolist()]

    @cached_property
    def index_by_id(self) -> dict[str, int]:
        return {term_id: index for index, term_id in enumerate(self.term_ids)}

    @cached_property
    def parent_links(self) -> TermLinks:
        """Links from each term to its parents."""
        return self._build_links(self.ontology.parents)

    @cached_property
    def ancestor_links(self) -> TermLinks:
        """Links from each term to its ancestors and to itself."""
        return self._build_links(self.ontology.ancestors)

    def build_mask(self, ontology_indices: IndexArray) -> BoolArray:
        """Return whether each term of the hierarchy is among `ontology_indices`."""
        return np.isin(self.ontology_indices, ontology_indices)

    def select_term_ids(self, mask: BoolArray) -> list[str]:
        return [self.term_ids[index] for index in np.flatnonzero(mask).tolist()]

    def mask_most_specific(self, mask: BoolArray) -> BoolArray:
        """Return `mask` without the terms that have a child in it."""
        child_counts = self.parent_links.compute_sum_below(mask.astype(float))
        return mask & (child_counts == 0)

    def cap_at_ancestors(self, probabilities: FloatArray) -> FloatArray:
        """Return `probabilities` lowered so that no term exceeds any of its ancestors."""
        return self.ancestor_links.compute_min_above(probabilities)

    def _build_links(self, relation: sparse.csr_array) -> TermLinks:
        lower_indices, upper_indices = relation[self.ontology_indices][:, self.ontology_indices].nonzero()
        return TermLinks(len(self), lower_indices, upper_indices)
