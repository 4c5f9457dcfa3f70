"""Rows of unequal length, stored as one array with a pointer to the start of each row."""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import IndexArray


def compute_row_pointers(rows: Sequence[Sized]) -> IndexArray:
    return np.cumsum([0, *map(len, rows)], dtype=np.int32)


def expand_row_indices(pointers: NDArray[Any], rows: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the element indices of `rows`, and for each element its index in `rows`."""
    return concatenate_ranges(pointers[rows], pointers[rows + 1])


def concatenate_ranges(starts: NDArray[Any], stops: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the integers of each range from `starts` to `stops`, and for each integer the index of its range."""
    lengths = stops - starts
    range_indices = np.arange(len(starts)).repeat(lengths)
    return np.arange(len(range_indices)) + (stops - lengths.cumsum())[range_indices], range_indices
