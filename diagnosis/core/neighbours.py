"""Nearest-neighbour search among documents. A document is the term set of a patient or of a disease's literature."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from common.numeric.arrays import FloatArray, IndexArray
from common.numeric.sparse_matrices import get_row_indices
from diagnosis.core.matrices import count_row_entries
from diagnosis.core.similarity import SimilarityMeasure

NO_INDEX = -1
# A term in more than this fraction of the documents is faster to count as a dense row than as a posting list.
MIN_DENSE_TERM_FRACTION = 1 / 40


@dataclass(frozen=True, eq=False)
class DocumentIndex:
    """An inverted index. A neighbour must have a positive similarity, and so shares at least one term.

    Ties in similarity are broken by document order.
    """

    terms: csr_array  # Documents by terms, boolean.

    def __len__(self) -> int:
        return self.terms.shape[0]

    @cached_property
    def postings(self) -> csr_array:
        """The matrix of terms by documents."""
        return self.terms.T.tocsr()

    @cached_property
    def vocabulary_size(self) -> int:
        return int(np.count_nonzero(count_row_entries(self.postings)))

    @cached_property
    def _distinct_sizes(self) -> tuple[int, ...]:
        return tuple(np.unique(count_row_entries(self.terms)).tolist())

    @cached_property
    def _size_codes(self) -> NDArray[np.intp]:
        """The index of each document's term count in `_distinct_sizes`."""
        return np.searchsorted(self._distinct_sizes, count_row_entries(self.terms))

    def _get_similarity_table(self, measure: SimilarityMeasure, query_size: int) -> FloatArray:
        return _build_similarity_table(measure, query_size, self._distinct_sizes, self.vocabulary_size)

    def compute_similarities(self, query_terms: IndexArray, measure: SimilarityMeasure) -> FloatArray:
        """Return the similarity of `query_terms` to every document, or zero where it cannot be a neighbour."""
        posting_lists = [get_row_indices(self.postings, term_index) for term_index in query_terms]
        shared_counts = np.bincount(np.concatenate([np.empty(0, np.int32), *posting_lists]), minlength=len(self))
        table = self._get_similarity_table(measure, len(query_terms))
        return table.take(shared_counts * table.shape[1] + self._size_codes)

    def find_all_nearest(
        self, measure: SimilarityMeasure, neighbour_count: int, queries: csr_array | None = None
    ) -> tuple[IndexArray, FloatArray]:
        """Return each query's `neighbour_count` nearest documents, padded with `NO_INDEX`, and their similarities.

        If `queries` is None, each document is a query and is excluded from its own neighbours.
        """
        from diagnosis.core import neighbours_kernel  # noqa: PLC0415 - slow import

        exclude_self = queries is None
        queries = self.terms if queries is None else queries
        dense_row_by_term, dense_postings = self._build_dense_postings(neighbours_kernel.BLOCK_SIZE)
        neighbour_indices = np.full((queries.shape[0], neighbour_count), NO_INDEX, np.int32)
        similarities = np.zeros(neighbour_indices.shape)
        query_sizes = count_row_entries(queries)
        size_codes = self._size_codes.astype(np.uint16)
        for query_size in np.unique(query_sizes[query_sizes > 0]).tolist():
            neighbours_kernel.fill_nearest_neighbours(
                query_indices=np.flatnonzero(query_sizes == query_size),
                query_pointers=_cast_to_unsigned(queries.indptr),
                query_terms=_cast_to_unsigned(queries.indices),
                posting_pointers=_cast_to_unsigned(self.postings.indptr),
                posting_documents=_cast_to_unsigned(self.postings.indices),
                dense_row_by_term=dense_row_by_term,
                dense_postings=dense_postings,
                similarity_table=self._get_similarity_table(measure, query_size),
                size_codes=size_codes,
                shared_counts=np.zeros(dense_postings.shape[1], np.min_scalar_type(query_size)),
                exclude_self=exclude_self,
                neighbour_indices=neighbour_indices,
                similarities=similarities,
            )
        return neighbour_indices, similarities

    def _build_dense_postings(self, block_size: int) -> tuple[NDArray[np.intp], NDArray[np.uint8]]:
        """Return each term's dense row or `NO_INDEX`, and those rows, padded to a multiple of `block_size`."""
        frequent_terms = np.flatnonzero(count_row_entries(self.postings) > MIN_DENSE_TERM_FRACTION * len(self))
        dense_row_by_term = np.full(self.terms.shape[1], NO_INDEX)
        dense_row_by_term[frequent_terms] = np.arange(len(frequent_terms))
        block_count = (len(self) + block_size - 1) // block_size
        dense_postings = np.zeros((len(frequent_terms), block_count * block_size), np.uint8)
        dense_postings[:, : len(self)] = self.postings[frequent_terms].toarray()
        return dense_row_by_term, dense_postings


@lru_cache(maxsize=256)
def _build_similarity_table(
    measure: SimilarityMeasure, query_size: int, distinct_sizes: tuple[int, ...], vocabulary_size: int
) -> FloatArray:
    """Return a query's similarity to a document, indexed by the shared term count and the document's size code."""
    shared_counts = np.arange(query_size + 1)[:, None]
    document_sizes = np.array(distinct_sizes, np.int64)
    with np.errstate(divide="ignore", invalid="ignore"):
        table = measure(shared_counts, query_size, document_sizes, vocabulary_size)
    return np.where((shared_counts > 0) & (shared_counts <= document_sizes), np.maximum(table, 0), 0)


def _cast_to_unsigned(indices: NDArray[np.integer]) -> NDArray[np.uint32]:
    # numba checks a signed index for wraparound at every access.
    return indices.astype(np.int32, copy=False).view(np.uint32)


def select_top_indices(scores: FloatArray, *, limit: int | None = None, threshold: float = 0.0) -> NDArray[np.intp]:
    """Return the indices of at most `limit` scores that exceed `threshold`, highest first and ties in index order.

    Shen et al. call selection by `limit` KNN, and selection by `threshold` TPN.
    """
    indices = (scores > threshold).nonzero()[0]
    if limit is not None and limit < len(indices):
        eligible_scores = scores[indices]
        cutoff = np.partition(eligible_scores, -limit)[-limit]
        indices = indices[eligible_scores >= cutoff]
    return indices[np.argsort(-scores[indices], kind="stable")][:limit]
