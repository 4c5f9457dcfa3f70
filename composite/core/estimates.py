"""Term probabilities, and the threshold that selects a composite's terms from them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from common.numeric.arrays import BoolArray, FloatArray
from composite.core.hierarchy import Hierarchy

PROBABILITY_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Estimate:
    """A probability for each candidate term, which never exceeds the probability of an ancestor."""

    hierarchy: Hierarchy
    probabilities: FloatArray
    unseen_term_count: float = 0.0  # The expected number of true terms that are not candidates.
    fixed_threshold: float | None = None

    @property
    def threshold(self) -> float:
        """`fixed_threshold`, or else the one that maximises the expected F1, 2 Σ(top k) / (k + all true terms)."""
        if self.fixed_threshold is not None:
            return self.fixed_threshold
        descending = np.sort(self.probabilities)[::-1]
        included_counts = np.arange(1, len(descending) + 1)
        half_f1_scores = descending.cumsum() / (included_counts + descending.sum() + self.unseen_term_count)
        return max(float(descending[half_f1_scores.argmax()]), 10.0**-PROBABILITY_DECIMALS)

    @property
    def is_included(self) -> BoolArray:
        return self.probabilities >= self.threshold

    @property
    def included_term_ids(self) -> list[str]:
        """The composite's terms, closed under ancestors."""
        return self.hierarchy.select_term_ids(self.is_included)

    @property
    def most_specific_term_ids(self) -> list[str]:
        """The included terms that have no included child."""
        return self.hierarchy.select_term_ids(self.hierarchy.mask_most_specific(self.is_included))

    def get_probability(self, term_id: str) -> float:
        """Return the probability of `term_id`, or 0 if it is not a candidate."""
        index = self.hierarchy.index_by_id.get(term_id)
        return 0.0 if index is None else float(self.probabilities[index])

    def apply_threshold(self, threshold: float | None) -> Self:
        """Return a copy whose threshold is fixed at `threshold`, or this estimate if `threshold` is None."""
        return self if threshold is None else replace(self, fixed_threshold=threshold)
