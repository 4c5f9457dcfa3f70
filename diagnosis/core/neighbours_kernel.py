"""The compiled inner loop of `DocumentIndex.find_all_nearest`."""

from typing import Any

import numpy as np
from numba import njit

BLOCK_SIZE = 128


@njit(cache=True, nogil=True)
def fill_nearest_neighbours(
    query_indices: Any,
    query_pointers: Any,
    query_terms: Any,
    posting_pointers: Any,
    posting_documents: Any,
    dense_row_by_term: Any,
    dense_postings: Any,
    similarity_table: Any,
    size_codes: Any,
    shared_counts: Any,
    exclude_self: bool,
    neighbour_indices: Any,
    similarities: Any,
) -> None:
    """Fill the rows `query_indices` of `neighbour_indices` and `similarities`.

    Those queries all have the term count that `similarity_table` was built for. For each, the terms shared with every
    document are counted in the buffer `shared_counts`. A block of documents is then skipped if none of them shares
    enough terms to displace the least similar neighbour so far.
    """
    max_similarity_by_count = np.array([row.max() for row in similarity_table])
    for query_index in query_indices:
        shared_counts[:] = 0
        for term in query_terms[query_pointers[query_index] : query_pointers[query_index + 1]]:
            if dense_row_by_term[term] >= 0:
                term_indicators = dense_postings[dense_row_by_term[term]]
                for document in range(len(shared_counts)):
                    shared_counts[document] += term_indicators[document]
            else:
                for document in posting_documents[posting_pointers[term] : posting_pointers[term + 1]]:
                    shared_counts[document] += 1
        if exclude_self:
            shared_counts[query_index] = 0
        top_indices = neighbour_indices[query_index]
        top_similarities = similarities[query_index]
        min_shared_count = 1
        for start in range(0, len(shared_counts), BLOCK_SIZE):
            block_counts = shared_counts[start : start + BLOCK_SIZE]
            max_block_count = block_counts[0]
            for offset in range(BLOCK_SIZE):
                max_block_count = max(max_block_count, block_counts[offset])
            if max_block_count < min_shared_count:
                continue
            for offset in range(BLOCK_SIZE):
                if block_counts[offset] < min_shared_count:
                    continue
                similarity = similarity_table[block_counts[offset], size_codes[start + offset]]
                if similarity <= top_similarities[-1]:
                    continue
                # One step of insertion sort, in descending order of similarity.
                insertion_index = len(top_similarities) - 1
                while insertion_index and top_similarities[insertion_index - 1] < similarity:
                    top_indices[insertion_index] = top_indices[insertion_index - 1]
                    top_similarities[insertion_index] = top_similarities[insertion_index - 1]
                    insertion_index -= 1
                top_indices[insertion_index] = start + offset
                top_similarities[insertion_index] = similarity
                while (
                    min_shared_count < len(max_similarity_by_count)
                    and max_similarity_by_count[min_shared_count] <= top_similarities[-1]
                ):
                    min_shared_count += 1
