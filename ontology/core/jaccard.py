"""The Jaccard score g = |R ∩ Q| / |R ∪ Q|, with both sides closed under ancestors (Chang et al. 2020)."""  # noqa: RUF002

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ontology.core.ontology import Ontology


@dataclass(frozen=True)
class Overlap:
    """The sizes of the intersection and the union of two closed term sets."""

    intersection: int
    union: int

    @property
    def jaccard(self) -> float:
        return self.intersection / self.union if self.union else 0.0


def compute_overlaps(
    ontology: Ontology, left: Sequence[Iterable[str]], right: Sequence[Iterable[str]]
) -> list[Overlap]:
    """Return the overlap of `left[i]` and `right[i]` for each i. Each element is a set of present, current term ids."""
    left_closures = ontology.build_closure_matrix(left)
    right_closures = ontology.build_closure_matrix(right)
    intersection_sizes = left_closures.multiply(right_closures).sum(axis=1)
    union_sizes = left_closures.sum(axis=1) + right_closures.sum(axis=1) - intersection_sizes
    return [Overlap(*sizes) for sizes in zip(intersection_sizes.tolist(), union_sizes.tolist(), strict=True)]


def compute_overlap(ontology: Ontology, left: Iterable[str], right: Iterable[str]) -> Overlap:
    return compute_overlaps(ontology, [left], [right])[0]
