"""Ranking features that compare a query with individual names."""

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import Float32Array
from common.numeric.ragged import expand_row_indices
from ontology.core.search.query import ParsedQuery
from ontology.core.search.tables import IndexTables

# A name's word counts towards its length if its weight exceeds this, which excludes stop words.
MIN_CONTENT_WORD_WEIGHT = 0.5
MIN_MATCH_SCORE = 0.3


def compute_name_features(
    tables: IndexTables, query: ParsedQuery, name_indices: NDArray[np.intp]
) -> dict[str, Float32Array]:
    """Return the value of each feature for each of `name_indices`. The ranker weights depend on the order of the keys.

    Recall is the weighted fraction of the query that a name matches, and precision is the weighted fraction of the name
    that the query matches. A feature uses fuzzy matches unless its key says "direct" or "literal".
    """
    # A token is one occurrence of a word in one of the names. The tokens of a name are contiguous.
    cells, token_names = expand_row_indices(tables.name_words.indptr, name_indices)
    first_tokens = np.searchsorted(token_names, np.arange(len(name_indices)))
    last_tokens = np.append(first_tokens[1:], len(cells)) - 1
    token_words = tables.name_words.indices[cells]
    token_weights = tables.name_words.data[cells]
    token_stems = tables.lexicon.word_stems[token_words]

    # Query words by tokens.
    direct_matches = query.direct_matches.take(token_stems, axis=1)
    fuzzy_matches = query.fuzzy_matches.take(token_stems, axis=1)
    # Query words by names.
    direct_name_matches = np.maximum.reduceat(direct_matches, first_tokens, axis=1)
    fuzzy_name_matches = np.maximum.reduceat(fuzzy_matches, first_tokens, axis=1)

    token_scores = fuzzy_matches.max(axis=0)
    unmatched_token_weights = token_weights * (1 - token_scores)
    is_content_token = token_weights > MIN_CONTENT_WORD_WEIGHT

    def sum_by_name(token_values: NDArray[np.float32] | NDArray[np.bool_]) -> Float32Array:
        return np.add.reduceat(token_values.astype(np.float32, copy=False), first_tokens)

    name_weights = sum_by_name(token_weights)
    unmatched_name_weights = sum_by_name(unmatched_token_weights)
    name_lengths = sum_by_name(is_content_token)
    unmatched_word_counts = sum_by_name(is_content_token & (token_scores < MIN_MATCH_SCORE))
    ngram_cosines = sum_by_name(query.ngram_products[token_words]) / tables.name_norms[name_indices]
    name_polarities = np.bitwise_or.reduceat(tables.lexicon.word_polarities[token_words], first_tokens)

    recall = query.normalised_weights @ fuzzy_name_matches
    precision = 1 - unmatched_name_weights / name_weights
    direct_recall = query.normalised_weights @ direct_name_matches
    direct_precision = sum_by_name(token_weights * direct_matches.max(axis=0)) / name_weights
    literal_precision = sum_by_name(token_weights * _build_query_word_mask(tables, query)[token_words]) / name_weights
    return {
        "ngram_cosine": np.minimum(ngram_cosines, 1),
        "recall": recall,
        "precision": precision,
        "overlap": recall * precision,
        "direct_recall": direct_recall,
        "direct_precision": direct_precision,
        "direct_overlap": direct_recall * direct_precision,
        "literal_precision": literal_precision,
        "unmatched_name_weight": np.minimum(unmatched_name_weights / 15, 2),
        "max_unmatched_name_word_weight": np.maximum.reduceat(unmatched_token_weights, first_tokens) / 8,
        "max_unmatched_query_word_weight": (query.weights[:, None] * (1 - fuzzy_name_matches)).max(axis=0) / 8,
        "min_query_word_match": fuzzy_name_matches.min(axis=0),
        "first_query_word_match": fuzzy_name_matches[0],
        "last_query_word_match": fuzzy_name_matches[-1],
        "direct_first_word_match": direct_matches[0, first_tokens],
        "direct_last_word_match": direct_matches[-1, last_tokens],
        "length": np.minimum(name_lengths, 10) / 5,
        "has_query_length": name_lengths == len(query.words),
        "unmatched_word_count": np.minimum(unmatched_word_counts, 6) / 3,
        "has_shared_polarity": (name_polarities & query.polarity) != 0,
        "has_extra_polarity": (name_polarities & ~query.polarity) != 0,
        "has_missing_polarity": (~name_polarities & query.polarity) != 0,
        "is_inexact_synonym": tables.name_is_inexact[name_indices],
    }


def _build_query_word_mask(tables: IndexTables, query: ParsedQuery) -> NDArray[np.bool_]:
    """Return a mask over the lexicon's words that is true for those in `query`."""
    word_index = tables.lexicon.word_index
    mask = np.zeros(len(word_index), bool)
    mask[[word_index[word] for word in query.words if word in word_index]] = True
    return mask
