"""The first search stage: score every entry against a query, and select a shortlist for the ranker."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import Float32Array
from common.numeric.ragged import expand_row_indices
from ontology.core.search.query import ParsedQuery
from ontology.core.search.tables import (
    CONTEXT_VALUE_COUNT,
    IN_ANCESTORS,
    IN_CHILDREN,
    IN_DEFINITION,
    IN_NAMES,
    IN_PARENTS,
    IndexTables,
)
from ontology.core.search.vectors import EmbeddingSimilarity
from ontology.core.words.antonyms import compute_polarity_conflicts

FIELD_WEIGHTS = {IN_NAMES: 1.0, IN_DEFINITION: 0.7, IN_PARENTS: 0.7, IN_ANCESTORS: 0.5, IN_CHILDREN: 0.4}


def _compute_context_weight(context_value: int) -> float:
    return max((weight for field, weight in FIELD_WEIGHTS.items() if context_value & field), default=0)


# Indexed by a value of `IndexTables.context`.
CONTEXT_WEIGHTS = np.array([_compute_context_weight(value) for value in range(CONTEXT_VALUE_COUNT)], np.float32)


@dataclass(frozen=True, eq=False)
class Postings:
    """Parallel arrays, with one element for each match of a query word to a stem in the context of an entry."""

    query_rows: NDArray[np.intp]
    entry_indices: NDArray[np.intp]
    context_values: NDArray[np.uint8]
    match_scores: Float32Array


@dataclass(frozen=True, eq=False)
class Retrieval:
    """The shortlist for a query, and the intermediate scores, which cover all entries."""

    entry_indices: NDArray[np.intp]
    postings: Postings
    word_scores: Float32Array  # Query words by entries: the best match, times its field weight.
    coverage: Float32Array  # The weighted mean of `word_scores` over the query's words.
    scores: Float32Array


def retrieve_entries(
    tables: IndexTables, query: ParsedQuery, similarity: EmbeddingSimilarity | None, limit: int
) -> Retrieval:
    """Select up to `limit` entries for `query`, best first, excluding entries of the opposite polarity."""
    postings = _collect_postings(tables, query)
    entry_count = len(tables.ids)
    word_scores = np.zeros((len(query.words), entry_count), np.float32)
    flat_indices = postings.query_rows * entry_count + postings.entry_indices
    weighted_scores = postings.match_scores * CONTEXT_WEIGHTS.take(postings.context_values)
    np.maximum.at(word_scores.ravel(), flat_indices, weighted_scores)
    coverage = query.normalised_weights @ word_scores

    name_coverage = _compute_best_name_coverage(tables, query)
    scores = coverage + 0.25 * tables.popularity + 0.5 * name_coverage * np.sqrt(coverage)
    if similarity:
        scores += 1.5 * similarity.entry_cosines
    else:
        scores *= coverage > 0  # Popularity alone must not select an entry.

    top_entries = _select_top_indices(scores, 2 * limit)
    is_compatible = compute_polarity_conflicts(query.polarity, tables.entry_polarities[top_entries]) == 0
    entry_indices = top_entries[is_compatible & (scores[top_entries] > 0)][:limit]
    return Retrieval(entry_indices, postings, word_scores, coverage, scores)


def _collect_postings(tables: IndexTables, query: ParsedQuery) -> Postings:
    stem_count = query.fuzzy_matches.shape[1]
    query_rows, stems = np.divmod(np.flatnonzero(query.fuzzy_matches > 0), stem_count)
    cells, match_indices = expand_row_indices(tables.context.indptr, stems)
    return Postings(
        query_rows=query_rows[match_indices],
        entry_indices=tables.context.indices[cells].astype(np.intp),
        context_values=tables.context.data[cells],
        match_scores=query.fuzzy_matches[query_rows, stems][match_indices],
    )


def _compute_best_name_coverage(tables: IndexTables, query: ParsedQuery) -> Float32Array:
    """Return, for each entry, the greatest fraction of the weight of one of its names that `query` matches."""
    word_scores = query.fuzzy_matches.max(axis=0).take(tables.lexicon.word_stems)
    matched_words = np.flatnonzero(word_scores > 0)
    cells, cell_rows = expand_row_indices(tables.word_names.indptr, matched_words)
    name_indices = tables.word_names.indices[cells].astype(np.intp)
    name_coverage = np.zeros(len(tables.names), np.float32)
    np.add.at(name_coverage, name_indices, tables.word_names.data[cells] * word_scores[matched_words][cell_rows])
    entry_coverage = np.zeros(len(tables.ids), np.float32)
    np.maximum.at(entry_coverage, tables.name_entries[name_indices], name_coverage[name_indices])
    return entry_coverage


def _select_top_indices(scores: Float32Array, limit: int) -> NDArray[np.intp]:
    """Return the indices of the `limit` highest `scores` above a quarter of the maximum, highest first."""
    # Without the threshold most scores tie at zero, which makes partitioning slow.
    indices = np.flatnonzero(scores > 0.25 * scores.max(initial=0))
    if len(indices) > limit:
        indices = indices[np.argpartition(-scores[indices], limit)[:limit]]
    return indices[np.argsort(-scores[indices], kind="stable")]
