"""Distributing students evenly over pairs of a known and a target disease."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

# The id of a known disease, then that of a target unless the assignment has none.
type DiseasePair = tuple[int, ...]


def allocate_pairs(
    pairs: Sequence[DiseasePair], existing_allocations: Iterable[DiseasePair], student_count: int
) -> list[DiseasePair]:
    """Return one of `pairs` for each of `student_count` more students.

    Each student gets the least used pair. Ties go to the least used target, then to the least used known disease.
    """
    pair_counts = Counter(existing_allocations)
    disease_counts = Counter(disease_id for pair in pair_counts.elements() for disease_id in pair)
    known_ids = np.array([pair[0] for pair in pairs])
    target_ids = np.array([pair[-1] for pair in pairs])

    # The three counts are the digits of one integer, so that `argmin` compares them lexicographically.
    radix = pair_counts.total() + student_count + 1
    sort_keys = np.array(
        [pair_counts[pair] * radix**2 + disease_counts[pair[-1]] * radix + disease_counts[pair[0]] for pair in pairs]
    )
    allocations = []
    for _ in range(student_count):
        pair_index = int(sort_keys.argmin())
        allocations.append(pairs[pair_index])
        sort_keys[pair_index] += radix**2
        sort_keys[target_ids == target_ids[pair_index]] += radix
        sort_keys[known_ids == known_ids[pair_index]] += 1
    return allocations
