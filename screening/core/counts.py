"""The sparse patient-by-feature matrix of occurrence counts, stored as blocks of consecutive rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from common.numeric.arrays import BoolArray, IntArray

SAMPLE_SIZE = 20_000


@dataclass(frozen=True, eq=False)
class CountMatrix:
    """Rows are patients, in random order, and columns are features.

    `read_blocks` may read from disk, so that memory use need not grow with the extract.
    """

    read_blocks: Callable[[], Iterable[sparse.csr_array]]
    patient_count: int
    # Each of these has one element per feature.
    field_indices: IntArray
    feature_patient_counts: IntArray
    is_text: BoolArray

    @property
    def feature_count(self) -> int:
        return len(self.field_indices)

    def iterate_blocks(self) -> Iterator[tuple[slice, sparse.csr_array]]:
        """Yield each block's slice of patient indices, and the block."""
        start = 0
        for block in self.read_blocks():
            stop = start + block.shape[0]
            yield slice(start, stop), block
            start = stop

    def read_rows(self, patient_indices: IntArray) -> sparse.csr_array:
        """Return the rows at `patient_indices`, which must be in ascending order."""
        selected_rows = []
        for patient_slice, block in self.iterate_blocks():
            is_in_block = (patient_indices >= patient_slice.start) & (patient_indices < patient_slice.stop)
            selected_rows.append(block[patient_indices[is_in_block] - patient_slice.start])
            if not len(patient_indices) or patient_slice.stop > patient_indices[-1]:
                break
        return sparse.vstack(selected_rows, format="csr")

    @cached_property
    def sample(self) -> sparse.csr_array:
        """The first `SAMPLE_SIZE` rows, which are a random sample of the population."""
        return self.read_rows(np.arange(min(self.patient_count, SAMPLE_SIZE)))


def count_patients_by_feature(rows: sparse.csr_array) -> IntArray:
    """Return the number of `rows` that have a stored value in each column."""
    return np.bincount(rows.indices, minlength=rows.shape[1])


def compute_row_indices(rows: sparse.csr_array) -> IntArray:
    """Return the row index of each stored value of `rows`."""
    return np.repeat(np.arange(rows.shape[0], dtype=np.int32), np.diff(rows.indptr))
