"""Sparse matrix operations that the rankers share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from common.numeric.arrays import BoolArray, FloatArray, IndexArray
from common.numeric.sparse_matrices import build_incidence_matrix

# Measured: one multiplication in a sparse product costs as much as this many in a dense product.
SPARSE_MULTIPLICATION_COST = 120
# Measured: converting a row to dense form costs as much as using the dense row this many times.
ROW_CONVERSION_COST = 20


def count_row_entries(matrix: csr_array) -> IndexArray:
    """Return the number of stored entries in each row of `matrix`."""
    return np.diff(matrix.indptr)


def compute_entry_rows(matrix: csr_array) -> NDArray[np.intp]:
    """Return the row index of each stored entry of `matrix`."""
    return np.repeat(np.arange(matrix.shape[0]), count_row_entries(matrix))


def scale_rows(matrix: csr_array, factors: FloatArray | BoolArray) -> csr_array:
    return replace_values(matrix, matrix.data * np.repeat(factors, count_row_entries(matrix)))


def scale_columns(matrix: csr_array, factors: FloatArray) -> csr_array:
    return replace_values(matrix, matrix.data * factors[matrix.indices])


def replace_values(matrix: csr_array, values: NDArray[np.number] | float) -> csr_array:
    """Return a float32 matrix with the sparsity pattern of `matrix` and `values` as its stored entries."""
    data = np.empty(matrix.nnz, np.float32)
    data[:] = values
    # scipy sorts and prunes indices in place, so two matrices must not share them.
    return csr_array((data, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)


def get_values_at_pattern(pattern: csr_array, source: csr_array, rows: NDArray[np.integer]) -> NDArray[np.number]:
    """Return the value of `source[rows]` at each stored entry of `pattern`, without copying the rows."""
    if not pattern.nnz:
        return np.empty(0, source.dtype)
    return source.sorted_indices()[np.repeat(rows, count_row_entries(pattern)), pattern.indices]


def build_averaging_matrix(index_lists: Sequence[Sequence[int]], column_count: int) -> csr_array:
    """Return the matrix A for which row i of `A @ B` is the mean of the rows `index_lists[i]` of B."""
    matrix = build_incidence_matrix(index_lists, column_count)
    return scale_rows(matrix, 1 / np.maximum(count_row_entries(matrix), 1))


def pad_rows(matrix: csr_array, row_count: int) -> csr_array:
    """Return `matrix` extended with empty rows to `row_count` rows."""
    pointers = np.pad(matrix.indptr, (0, row_count - matrix.shape[0]), mode="edge")
    return csr_array((matrix.data, matrix.indices, pointers), (row_count, matrix.shape[1]))


def compute_dense_product(left: csr_array, right: csr_array) -> FloatArray:
    """Return `left @ right` as a dense array.

    Rows of `right` that have many entries and many uses, as those of broad terms do, are multiplied by BLAS.
    """
    use_counts = np.bincount(left.indices, minlength=right.shape[0])
    sparse_costs = use_counts * count_row_entries(right) * SPARSE_MULTIPLICATION_COST
    dense_cost = (left.shape[0] + ROW_CONVERSION_COST) * right.shape[1]
    is_dense_row = sparse_costs > dense_cost
    sparse_left = replace_values(left, np.where(is_dense_row[left.indices], 0, left.data))
    sparse_left.eliminate_zeros()
    product = (sparse_left @ right).toarray()
    dense_rows = np.flatnonzero(is_dense_row)
    if len(dense_rows):
        product += left[:, dense_rows].toarray() @ right[dense_rows].toarray()
    return product
