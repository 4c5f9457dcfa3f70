"""Sparse boolean matrices, such as those of an is-a hierarchy."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from common.numeric.arrays import IndexArray


def build_incidence_matrix(rows: Sequence[Sequence[int] | IndexArray], width: int) -> sparse.csr_array:
    """Return a boolean matrix with `width` columns, and a row for each list of distinct column indices in `rows`."""
    pointers = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    columns = np.concatenate([np.empty(0), *rows]).astype(np.int32)
    return build_csr_matrix(pointers, columns, width)


def build_csr_matrix(pointers: IndexArray, columns: IndexArray, width: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(columns), bool), columns, pointers), shape=(len(pointers) - 1, width))


def compute_transitive_closure(parents: sparse.csr_array) -> sparse.csr_array:
    """Return the matrix whose row for each node has that node and all its ancestors."""
    closure = parents + sparse.eye_array(parents.shape[0], dtype=bool, format="csr")
    while (squared_closure := closure @ closure).nnz > closure.nnz:
        closure = squared_closure
    closure.sort_indices()
    return closure


def get_row_indices(matrix: sparse.csr_array, row_index: int) -> IndexArray:
    return matrix.indices[matrix.indptr[row_index] : matrix.indptr[row_index + 1]]
