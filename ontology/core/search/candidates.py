"""The second search stage: compute the ranker's features for each shortlisted entry."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import Float32Array, IndexArray
from common.numeric.ragged import expand_row_indices
from ontology.core.search.name_features import compute_name_features
from ontology.core.search.query import ParsedQuery
from ontology.core.search.retrieval import Retrieval, retrieve_entries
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

SHORTLIST_SIZE = 64
# If no word of a query is in the lexicon, every match is uncertain, so some candidate must reach this support.
MIN_UNKNOWN_QUERY_SUPPORT = 0.62
# The name features that are also aggregated over all names of an entry. The last needs the encoder.
POOLED_FEATURES = ("ngram_cosine", "overlap", "precision", "embedding_cosine")
# The combinations of fields whose coverage of the query is a feature.
FIELD_GROUPS = (IN_NAMES, IN_DEFINITION, IN_NAMES | IN_DEFINITION, IN_NAMES | IN_PARENTS | IN_ANCESTORS, IN_CHILDREN)
# Values of `IndexTables.context` by `FIELD_GROUPS`: 1 if the value has a field of the group.
FIELD_GROUP_MEMBERSHIP = (np.bitwise_and.outer(range(CONTEXT_VALUE_COUNT), FIELD_GROUPS) != 0).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Candidates:
    """Parallel arrays, with one element or row for each shortlisted entry."""

    entry_indices: NDArray[np.intp]
    name_indices: NDArray[np.intp]  # The entry's best-matching name.
    features: Float32Array
    support: Float32Array  # The fraction of the query that the entry matches.
    min_word_matches: Float32Array  # The lowest match score of any query word against the best name.


@dataclass(frozen=True, eq=False)
class NameMatches:
    """The name features of each shortlisted entry. Each matrix is features by entries."""

    best_name_indices: NDArray[np.intp]
    best_name_scores: Float32Array
    best_name_features: Float32Array
    is_label_best: NDArray[np.bool_]
    min_word_matches: Float32Array
    name_counts: NDArray[np.intp]
    # `POOLED_FEATURES` for the label, and their mean and maximum over all names.
    label_features: Float32Array
    mean_features: NDArray[np.float64]
    max_features: Float32Array


def build_candidates(
    tables: IndexTables, query: ParsedQuery, similarity: EmbeddingSimilarity | None, limit: int
) -> Candidates | None:
    """Return up to `limit` candidates for `query` with their features, or None if no entry matches."""
    retrieval = retrieve_entries(tables, query, similarity, limit)
    if not len(retrieval.entry_indices):
        return None
    name_matches = _match_names(tables, query, similarity, retrieval.entry_indices)
    return Candidates(
        entry_indices=retrieval.entry_indices,
        name_indices=name_matches.best_name_indices,
        features=_build_feature_matrix(tables, query, similarity, retrieval, name_matches),
        support=_compute_support(query, similarity, retrieval, name_matches),
        min_word_matches=name_matches.min_word_matches,
    )


def _match_names(
    tables: IndexTables, query: ParsedQuery, similarity: EmbeddingSimilarity | None, entry_indices: NDArray[np.intp]
) -> NameMatches:
    name_indices, name_slots = expand_row_indices(tables.name_pointers, entry_indices)
    label_columns = np.searchsorted(name_slots, np.arange(len(entry_indices)))
    features = compute_name_features(tables, query, name_indices)
    name_scores = (
        features["ngram_cosine"]
        + 2 * features["overlap"]
        + features["direct_overlap"]
        - 0.05 * features["is_inexact_synonym"]
    )
    if similarity:
        features["embedding_cosine"] = similarity.compute_name_cosines(name_indices)
        name_scores += 2 * features["embedding_cosine"]
    best_columns = np.lexsort((-name_scores, name_slots))[label_columns]

    feature_matrix = np.array(list(features.values()), np.float32)
    pooled_matrix = np.array([features[key] for key in POOLED_FEATURES if key in features], np.float32)
    name_counts = np.bincount(name_slots)
    return NameMatches(
        best_name_indices=name_indices[best_columns],
        best_name_scores=name_scores[best_columns],
        best_name_features=feature_matrix[:, best_columns],
        is_label_best=best_columns == label_columns,
        min_word_matches=features["min_query_word_match"][best_columns],
        name_counts=name_counts,
        label_features=pooled_matrix[:, label_columns],
        mean_features=np.add.reduceat(pooled_matrix, label_columns, axis=1) / name_counts,
        max_features=np.maximum.reduceat(pooled_matrix, label_columns, axis=1),
    )


def _build_feature_matrix(
    tables: IndexTables,
    query: ParsedQuery,
    similarity: EmbeddingSimilarity | None,
    retrieval: Retrieval,
    name_matches: NameMatches,
) -> Float32Array:
    """Return the ranker's input, candidates by features. The ranker weights depend on the order of the features."""
    entry_indices = retrieval.entry_indices
    # The index of each entry in the shortlist, or -1.
    slots = np.full(len(tables.ids), -1, np.int32)
    slots[entry_indices] = np.arange(len(entry_indices))
    name_coverage, *other_field_coverage = _compute_field_coverage(query, retrieval, slots)

    # These scores are features twice: as they are, and relative to the best candidate.
    score_rows = [
        *name_matches.max_features,
        retrieval.coverage[entry_indices],
        retrieval.scores[entry_indices],
        name_coverage,
    ]
    if similarity:
        score_rows.append(similarity.entry_cosines[entry_indices])
        score_rows.append(similarity.compute_definition_cosines(entry_indices))
    scores = np.array(score_rows)

    word_scores = retrieval.word_scores[:, entry_indices]
    query_features = [1 / len(query.words), query.unknown_word_fraction, float(query.ends_with_prefix)]
    feature_rows: list[np.ndarray] = [
        name_matches.best_name_features,
        name_matches.label_features,
        name_matches.mean_features,
        scores,
        scores - scores.max(axis=1, keepdims=True),
        *other_field_coverage,
        word_scores.min(axis=0),
        word_scores[-1],
        word_scores[query.weights.argmax()],
        tables.priors[entry_indices].T,
        _compute_hierarchy_features(tables, entry_indices, slots, name_matches.best_name_scores),
        name_matches.is_label_best,
        np.log(name_matches.name_counts) / 3,
        np.outer(query_features, np.ones(len(entry_indices))),
    ]
    return np.vstack(feature_rows, dtype=np.float32).T


def _compute_field_coverage(query: ParsedQuery, retrieval: Retrieval, slots: IndexArray) -> Float32Array:
    """Return `FIELD_GROUPS` by candidates: the weighted fraction of `query` that those fields of the entry match."""
    postings = retrieval.postings
    candidate_count = len(retrieval.entry_indices)
    group_count = len(FIELD_GROUPS)
    posting_slots = slots[postings.entry_indices]
    shortlisted = np.flatnonzero(posting_slots >= 0)

    # Query words by candidates by groups, with the last two axes flattened.
    word_scores = np.zeros((len(query.words), candidate_count * group_count), np.float32)
    offsets = (postings.query_rows[shortlisted] * candidate_count + posting_slots[shortlisted]) * group_count
    flat_indices = offsets[:, None] + np.arange(group_count)
    membership = FIELD_GROUP_MEMBERSHIP.take(postings.context_values[shortlisted], axis=0)
    group_scores = postings.match_scores[shortlisted, None] * membership
    np.maximum.at(word_scores.ravel(), flat_indices.ravel(), group_scores.ravel())
    return (query.normalised_weights @ word_scores).reshape(candidate_count, group_count).T


def _compute_hierarchy_features(
    tables: IndexTables, entry_indices: NDArray[np.intp], slots: IndexArray, name_scores: Float32Array
) -> Float32Array:
    """Return three rows: the best name score among shortlisted parents, that among children, and the child count."""
    cells, child_slots = expand_row_indices(tables.parents.indptr, entry_indices)
    parent_slots = slots[tables.parents.indices[cells]]
    is_parent_shortlisted = parent_slots >= 0
    child_slots = child_slots[is_parent_shortlisted]
    parent_slots = parent_slots[is_parent_shortlisted]

    scaled_scores = (name_scores / 4).astype(np.float32)
    features = np.zeros((3, len(entry_indices)), np.float32)
    np.maximum.at(features[0], child_slots, scaled_scores[parent_slots])
    np.maximum.at(features[1], parent_slots, scaled_scores[child_slots])
    features[2] = np.log1p(np.bincount(parent_slots, minlength=len(entry_indices))) / 2
    return features


def _compute_support(
    query: ParsedQuery, similarity: EmbeddingSimilarity | None, retrieval: Retrieval, name_matches: NameMatches
) -> Float32Array:
    """Return the best evidence for each candidate: word coverage, n-gram cosine or discounted embedding cosine."""
    ngram_cosines = name_matches.max_features[POOLED_FEATURES.index("ngram_cosine")]
    support = np.maximum(retrieval.coverage[retrieval.entry_indices], ngram_cosines)
    if similarity:
        embedding_cosines = name_matches.max_features[POOLED_FEATURES.index("embedding_cosine")]
        support = np.maximum(support, embedding_cosines - 0.25)
    if query.unknown_word_fraction == 1 and support.max() < MIN_UNKNOWN_QUERY_SUPPORT:
        return np.zeros_like(support)
    return support
