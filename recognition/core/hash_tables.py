"""Vectorised hashing and key look-up."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import BoolArray


def hash_integers(values: NDArray[np.integer]) -> NDArray[np.uint64]:
    """Return the SplitMix64 finaliser of each of `values`. A sum of these hashes is an order-independent key."""
    hashes = (values + 2).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    hashes = (hashes ^ (hashes >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    hashes = (hashes ^ (hashes >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return hashes ^ (hashes >> np.uint64(31))


@dataclass(frozen=True, eq=False)
class KeyTable:
    """A set of integer keys that is queried an array at a time."""

    keys: NDArray[Any]  # Sorted and distinct.

    @cached_property
    def _bloom_filter(self) -> BoolArray:
        """A Bloom filter whose one hash function is a key's low bits."""
        bloom_filter = np.zeros(2 ** (len(self.keys).bit_length() + 3), bool)
        bloom_filter[(self.keys & (len(bloom_filter) - 1)).astype(np.intp)] = True
        return bloom_filter

    def find_keys(self, query_keys: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the indices of the `query_keys` that the table contains, and their indices in `keys`."""
        # Most query keys are absent, and the filter avoids a binary search for those.
        filter_indices = (query_keys & (len(self._bloom_filter) - 1)).astype(np.intp)
        query_indices = np.flatnonzero(self._bloom_filter.take(filter_indices))
        table_indices = np.searchsorted(self.keys, query_keys[query_indices])
        is_present = self.keys.take(table_indices, mode="clip") == query_keys[query_indices]
        return query_indices[is_present], table_indices[is_present]
