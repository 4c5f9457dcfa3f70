"""Represent a query as match scores against the stems and words of an index."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from operator import and_

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import Float32Array
from common.numeric.ragged import expand_row_indices
from ontology.core.search.query_words import match_stems, tokenise_query
from ontology.core.search.tables import IndexTables, list_ngrams
from ontology.core.words.antonyms import compute_phrase_polarity, compute_word_polarity
from ontology.core.words.forms import normalise_spelling, parse_word_set
from ontology.core.words.lexicon import Lexicon

# Words that modify a finding without identifying it.
QUALIFIERS = parse_word_set(
    "mild mildly slight slightly somewhat very too quite moderate moderately severe severely marked markedly "
    "significant significantly subtle minor minimal relatively relative bilateral bilaterally unilateral both "
    "left right sided some possible probable apparent apparently appearance appearing evidence history sign "
    "signs feature features finding findings episode episodes patient child baby my when while gets getting "
    "looks look really always noted present presence several multiple"
)
QUALIFIER_WEIGHT_FACTOR = 0.4
# The weight of an unknown word or n-gram, relative to the highest weight that a known one can have.
UNKNOWN_WEIGHT_FACTOR = 0.8
# A word with a greater n-gram cosine than this matches fuzzily, with the cosine times the factor as its score.
MIN_NGRAM_COSINE = 0.42
NGRAM_SCORE_FACTOR = 0.85


@dataclass(frozen=True, eq=False)
class ParsedQuery:
    """The normalised words of a query. Each matrix is query words by stems, with match scores from 0 to 1."""

    words: list[str]
    weights: Float32Array
    direct_matches: Float32Array  # The stems of the word, its completions and its corrections.
    fuzzy_matches: Float32Array  # Those, and the stems of its substitutes and of words with similar n-grams.
    ngram_products: Float32Array  # The dot product of the query's unit n-gram vector with each word of the lexicon.
    polarity: int
    unknown_word_fraction: float
    ends_with_prefix: bool

    @cached_property
    def normalised_weights(self) -> Float32Array:
        return self.weights / self.weights.sum()


def parse_query(tables: IndexTables, text: str) -> ParsedQuery | None:
    """Match the words of `text` against `tables`. Return None if `text` has no words."""
    lexicon = tables.lexicon
    folded_words = tokenise_query(lexicon, text)
    if not folded_words:
        return None
    words = [normalise_spelling(word) for word in folded_words]
    stem_scores = [
        match_stems(lexicon, folded_words[row], word, is_last=row == len(words) - 1) for row, word in enumerate(words)
    ]
    direct_matches = _build_direct_matches(lexicon, folded_words, stem_scores)
    fuzzy_matches = _build_substitute_matches(lexicon, stem_scores)
    ngram_products = _match_ngrams(tables, words, fuzzy_matches)
    unknown_words = [word for word in words if word not in lexicon.word_index]
    return ParsedQuery(
        words=words,
        weights=_compute_word_weights(tables, words, stem_scores),
        direct_matches=direct_matches,
        fuzzy_matches=np.maximum(direct_matches, fuzzy_matches),
        ngram_products=ngram_products,
        polarity=_compute_query_polarity(lexicon, words, stem_scores),
        unknown_word_fraction=len(unknown_words) / len(words),
        ends_with_prefix=words[-1] in unknown_words and bool(lexicon.find_completions(words[-1], limit=1)),
    )


def _build_direct_matches(
    lexicon: Lexicon, folded_words: list[str], stem_scores: list[dict[int, float]]
) -> Float32Array:
    """Return `stem_scores` as a matrix. Two adjacent words also match the stem of their concatenation."""
    matches = np.zeros((len(folded_words), len(lexicon.stems)), np.float32)
    for row, scores in enumerate(stem_scores):
        for stem, score in scores.items():
            matches[row, stem] = score
    for row, (word, next_word) in enumerate(pairwise(folded_words)):
        compound_index = lexicon.word_index.get(normalise_spelling(word + next_word))
        if compound_index is not None:
            matches[row : row + 2, lexicon.word_stems[compound_index]] = 1
    return matches


def _build_substitute_matches(lexicon: Lexicon, stem_scores: list[dict[int, float]]) -> Float32Array:
    """Return a matrix of scores for the substitutes of each query word's likeliest stem."""
    matches = np.zeros((len(stem_scores), len(lexicon.stems)), np.float32)
    for row, scores in enumerate(stem_scores):
        if scores:
            likeliest_stem = next(iter(scores))
            for substitute, similarity in lexicon.get_substitutes(likeliest_stem):
                matches[row, substitute] = similarity * scores[likeliest_stem]
    return matches


def _compute_word_weights(tables: IndexTables, words: list[str], stem_scores: list[dict[int, float]]) -> Float32Array:
    """Return the weight of each word's likeliest stem, reduced for a qualifier."""
    weights = np.empty(len(words), np.float32)
    for row, (word, scores) in enumerate(zip(words, stem_scores, strict=True)):
        if scores:
            weights[row] = tables.stem_weights[next(iter(scores))]
        else:
            weights[row] = UNKNOWN_WEIGHT_FACTOR * tables.stem_weights.max()
        if word in QUALIFIERS:
            weights[row] *= QUALIFIER_WEIGHT_FACTOR
    return weights


def _compute_query_polarity(lexicon: Lexicon, words: list[str], stem_scores: list[dict[int, float]]) -> int:
    """Return the polarity of `words`. A misspelled word contributes the bits that all of its best stems share."""
    polarity = compute_phrase_polarity(words)
    for word, scores in zip(words, stem_scores, strict=True):
        if scores and word not in lexicon.word_index and not compute_word_polarity(word):
            best_score = max(scores.values())
            best_polarities = [
                int(lexicon.stem_polarities[stem]) for stem, score in scores.items() if score == best_score
            ]
            polarity |= reduce(and_, best_polarities)
    return polarity


def _match_ngrams(tables: IndexTables, words: list[str], fuzzy_matches: Float32Array) -> Float32Array:
    """Return `ParsedQuery.ngram_products`, and increase `fuzzy_matches` in place for words with similar n-grams."""
    products = np.zeros(len(tables.lexicon.words), np.float32)
    ngram_counts: Counter[int] = Counter()
    unknown_ngram_count = 0
    for row, word in enumerate(words):
        ngrams = list_ngrams(word)
        known_ngrams = [tables.ngram_index[ngram] for ngram in ngrams if ngram in tables.ngram_index]
        word_unknown_count = len(ngrams) - len(known_ngrams)
        products += _match_word_ngrams(tables, np.array(known_ngrams, np.intp), word_unknown_count, fuzzy_matches[row])
        ngram_counts.update(known_ngrams)
        unknown_ngram_count += word_unknown_count
    known_squared_norm = np.square(tables.ngram_weights[list(ngram_counts)] * list(ngram_counts.values())).sum()
    products /= np.sqrt(known_squared_norm + unknown_ngram_count * _compute_unknown_ngram_weight(tables) ** 2)
    return products


def _match_word_ngrams(
    tables: IndexTables, ngram_indices: NDArray[np.intp], unknown_ngram_count: int, stem_matches: Float32Array
) -> Float32Array:
    """Return one query word's n-gram dot product with each lexicon word. Update `stem_matches` in place."""
    matrix = tables.ngram_words
    squared_weights = tables.ngram_weights[ngram_indices] ** 2
    cells, cell_rows = expand_row_indices(matrix.indptr, ngram_indices)
    cell_products = squared_weights[cell_rows] * matrix.data[cells]
    products = np.bincount(matrix.indices[cells], cell_products, minlength=matrix.shape[1]).astype(np.float32)

    norm = math.sqrt(squared_weights.sum() + unknown_ngram_count * _compute_unknown_ngram_weight(tables) ** 2)
    similar_words = np.flatnonzero(products > MIN_NGRAM_COSINE * norm * tables.word_norms)
    cosines = np.minimum(products[similar_words] / (norm * tables.word_norms[similar_words]), 1)
    np.maximum.at(stem_matches, tables.lexicon.word_stems[similar_words], NGRAM_SCORE_FACTOR * cosines)
    return products


def _compute_unknown_ngram_weight(tables: IndexTables) -> float:
    return math.log(len(tables.names) + 100) * UNKNOWN_WEIGHT_FACTOR
