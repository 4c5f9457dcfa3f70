"""Build the search index of a release's terms, or of diseases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from common.numeric.arrays import Float32Array, IndexArray
from common.numeric.ragged import compute_row_pointers
from common.numeric.sparse_matrices import build_csr_matrix, compute_transitive_closure
from ontology.core.catalogue import Catalogue
from ontology.core.ontology import INHERITANCE_ID, Ontology
from ontology.core.search.index import SearchIndex
from ontology.core.search.tables import (
    IN_ANCESTORS,
    IN_CHILDREN,
    IN_DEFINITION,
    IN_NAMES,
    IN_PARENTS,
    IndexTables,
    hash_words,
    list_ngrams,
)
from ontology.core.words.forms import STOP_WORDS, parse_word_set, split_words
from ontology.core.words.lexicon import Lexicon

# Words that do little to identify an entry, however rare they are.
GENERIC_WORDS = parse_word_set(
    "abnormal morphology anomaly level concentration circulating blood serum plasma type syndrome disease"
)
GENERIC_WORD_WEIGHT_FACTOR = 0.5
STOP_WORD_WEIGHT_FACTOR = 0.05
PRIOR_COUNT = 4
# The word of a name that is only punctuation, so that no matrix row is empty. No query contains it.
PLACEHOLDER_WORD = "_"


@dataclass(frozen=True)
class IndexEntry:
    id: str
    names: Sequence[str]
    name_is_inexact: Sequence[bool]
    definition: str = ""


def build_term_index(ontology: Ontology, catalogue: Catalogue) -> SearchIndex:
    """Index the phenotypic abnormalities and modes of inheritance of `ontology`, with priors from `catalogue`."""
    is_searchable = ontology.is_phenotype.copy()
    is_searchable[ontology.get_term_indices(ontology.get_descendant_ids(INHERITANCE_ID))] = True
    term_indices = np.flatnonzero(is_searchable)
    entries = [_build_term_entry(ontology, term_index) for term_index in term_indices.tolist()]
    entry_ids = {entry.id for entry in entries}
    aliases = {
        retired_id: [successor_id for successor_id in successor_ids if successor_id in entry_ids]
        for retired_id, (_, successor_ids) in ontology.retired.items()
    }
    priors = _compute_term_priors(ontology, catalogue, term_indices)
    parents = ontology.parents[term_indices][:, term_indices]
    return SearchIndex(_build_tables(entries, aliases, priors, parents, mine_substitutions=True))


def build_disease_index(names_by_id: Mapping[str, Sequence[str]]) -> SearchIndex:
    """Index the diseases in `names_by_id`. The first name is the label. An id matches with or without its prefix."""
    entries = []
    aliases: dict[str, list[str]] = {}
    for disease_id, names in names_by_id.items():
        distinct_names = list(dict.fromkeys(names)) or [disease_id]
        entries.append(IndexEntry(disease_id, distinct_names, name_is_inexact=[False] * len(distinct_names)))
        _, _, number = disease_id.partition(":")
        aliases.setdefault(number, []).append(disease_id)
    priors = np.zeros((len(entries), PRIOR_COUNT), np.float32)
    parents = sparse.csr_array((len(entries), len(entries)), dtype=bool)
    return SearchIndex(_build_tables(entries, aliases, priors, parents, mine_substitutions=False))


def _build_term_entry(ontology: Ontology, term_index: int) -> IndexEntry:
    names = [ontology.labels[term_index]]
    name_is_inexact = [False]
    for text, scope, _ in ontology.synonym_rows[term_index]:
        names.append(text)
        name_is_inexact.append(scope != "EXACT")
    return IndexEntry(ontology.ids[term_index], names, name_is_inexact, ontology.definitions[term_index])


def _compute_term_priors(ontology: Ontology, catalogue: Catalogue, term_indices: NDArray[np.intp]) -> Float32Array:
    """Return `IndexTables.priors` for `term_indices`."""
    # The counts are over all diseases, because a count for a student's assigned disease would leak its standard.
    direct_disease_counts = catalogue.phenotype_matrix.sum(axis=0)
    branch_disease_counts = (catalogue.phenotype_matrix @ ontology.ancestors).sum(axis=0)
    descendant_counts = ontology.ancestors.sum(axis=0) - 1
    counts = np.column_stack([direct_disease_counts, branch_disease_counts, descendant_counts])
    term_flags = np.ones(len(term_indices))
    return np.column_stack([np.log1p(counts[term_indices]) / 8, term_flags]).astype(np.float32)


def _build_tables(
    entries: list[IndexEntry],
    aliases: dict[str, list[str]],
    priors: Float32Array,
    parents: sparse.csr_array,
    *,
    mine_substitutions: bool,
) -> IndexTables:
    names_by_entry = [[split_words(name) or [PLACEHOLDER_WORD] for name in entry.names] for entry in entries]
    names = list(chain.from_iterable(names_by_entry))
    name_pointers = compute_row_pointers(names_by_entry)
    definitions = [split_words(entry.definition) for entry in entries]
    lexicon, folded_word_index = Lexicon.from_names(names_by_entry, definitions, mine_substitutions=mine_substitutions)

    # Each matrix is named for its rows and its columns.
    word_count = len(lexicon.words)
    name_words = _build_word_matrix(names, folded_word_index, word_count)
    entry_words = build_csr_matrix(name_words.indptr[name_pointers], name_words.indices, word_count)
    word_stems = build_csr_matrix(np.arange(word_count + 1, dtype=np.int32), lexicon.word_stems, len(lexicon.stems))
    entry_stems = entry_words @ word_stems
    definition_stems = _build_word_matrix(definitions, folded_word_index, word_count) @ word_stems
    ngrams, word_ngrams = _build_ngram_matrix(lexicon, name_words.indices)
    name_ngrams = name_words.astype(np.float32, copy=True) @ word_ngrams

    stem_weights = _compute_stem_weights(lexicon, entry_stems, definition_stems)
    name_word_weights = stem_weights[lexicon.word_stems[name_words.indices]]
    ngram_name_counts = np.bincount(name_ngrams.indices, minlength=len(ngrams))
    ngram_weights = np.log((len(names) + 100) / (ngram_name_counts + 1))

    name_hashes = [hash_words([lexicon.words[folded_word_index[word]] for word in name]) for name in names]
    initials_hashes = [hash_words([word[0] for word in name if word not in STOP_WORDS]) for name in names]
    return IndexTables(
        lexicon=lexicon,
        ids=[entry.id for entry in entries],
        aliases=aliases,
        priors=priors,
        entry_polarities=np.bitwise_or.reduceat(lexicon.word_polarities[entry_words.indices], entry_words.indptr[:-1]),
        parents=parents,
        context=_build_context_matrix(entry_stems, definition_stems, parents),
        name_pointers=name_pointers,
        names=[name for entry in entries for name in entry.names],
        name_is_inexact=np.array([is_inexact for entry in entries for is_inexact in entry.name_is_inexact], bool),
        name_hashes=np.array(name_hashes, np.uint32),
        initials_hashes=np.array(initials_hashes, np.uint32),
        name_words=sparse.csr_array((name_word_weights, name_words.indices, name_words.indptr), name_words.shape),
        name_norms=_compute_row_norms(name_ngrams, ngram_weights),
        stem_weights=stem_weights,
        ngrams=ngrams,
        ngram_weights=ngram_weights.astype(np.float32),
        ngram_words=word_ngrams.T.tocsr(),
        word_norms=_compute_row_norms(word_ngrams, ngram_weights),
    )


def _build_word_matrix(texts: list[list[str]], word_index: dict[str, int], word_count: int) -> sparse.csr_array:
    """Return a boolean matrix of `texts` by words, with the columns of each row in written order."""
    columns = np.fromiter(map(word_index.__getitem__, chain.from_iterable(texts)), np.int32)
    return build_csr_matrix(compute_row_pointers(texts), columns, word_count)


def _build_context_matrix(
    entry_stems: sparse.csr_array, definition_stems: sparse.csr_array, parents: sparse.csr_array
) -> sparse.csr_array:
    """Return `IndexTables.context`. `IN_ANCESTORS` covers the grandparents and above."""
    stems_by_field = {
        IN_NAMES: entry_stems,
        IN_DEFINITION: definition_stems,
        IN_PARENTS: parents @ entry_stems,
        IN_ANCESTORS: compute_transitive_closure(parents) @ parents @ parents @ entry_stems,
        IN_CHILDREN: parents.T @ entry_stems,
    }
    context = sum(stems.astype(np.uint8) * np.uint8(field) for field, stems in stems_by_field.items())
    return sparse.csr_array(context).T.tocsr()


def _compute_stem_weights(
    lexicon: Lexicon, entry_stems: sparse.csr_array, definition_stems: sparse.csr_array
) -> Float32Array:
    """Return the smoothed inverse document frequency of each stem, reduced for generic words and stop words."""
    entry_count = entry_stems.shape[0]
    document_frequencies = entry_stems.sum(axis=0) + 0.2 * definition_stems.sum(axis=0)
    weights = np.log((entry_count + 100) / (document_frequencies + 3))
    for words, factor in ((GENERIC_WORDS, GENERIC_WORD_WEIGHT_FACTOR), (STOP_WORDS, STOP_WORD_WEIGHT_FACTOR)):
        stems = [stem for stem in map(lexicon.find_stem, words) if stem is not None]
        weights[stems] *= factor
    return weights.astype(np.float32)


def _build_ngram_matrix(lexicon: Lexicon, name_word_indices: IndexArray) -> tuple[list[str], sparse.csr_array]:
    """Return the n-grams of the non-stop words at `name_word_indices`, and their counts as words by n-grams."""
    indexed_words = set(name_word_indices.tolist())
    ngram_index: dict[str, int] = {}
    rows = []
    for word_index, word in enumerate(lexicon.words):
        ngrams = list_ngrams(word) if word_index in indexed_words and word not in STOP_WORDS else []
        rows.append([ngram_index.setdefault(ngram, len(ngram_index)) for ngram in ngrams])
    columns = np.fromiter(chain.from_iterable(rows), np.int32)
    counts = np.ones(len(columns), np.float32)
    matrix = sparse.csr_array((counts, columns, compute_row_pointers(rows)), shape=(len(rows), len(ngram_index)))
    matrix.sum_duplicates()
    return list(ngram_index), matrix


def _compute_row_norms(counts: sparse.csr_array, column_weights: Float32Array) -> Float32Array:
    """Return the Euclidean norm of each row of `counts` after weighting. No norm is zero."""
    squared_counts = sparse.csr_array((counts.data**2, counts.indices, counts.indptr), counts.shape)
    return np.sqrt(squared_counts @ column_weights**2 + 1e-6).astype(np.float32)
