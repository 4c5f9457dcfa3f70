"""Compute the features of each match in isolation. The shipped networks depend on the order of the columns."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from common.numeric.arrays import Float32Array
from recognition.core.dictionary import ABBREVIATION_PART, COMPOUND, SUBSTITUTE, Dictionary
from recognition.core.expansions import TokenWords
from recognition.core.matcher import Matches
from recognition.core.pattern_index import STEM_IDF, STEM_IS_NAME, STEM_IS_SITE
from recognition.core.tokens import (
    BRACKET,
    COLON,
    COMMA,
    FUNCTION_WORD,
    HYPHEN,
    LOWERCASE,
    NUMBER,
    SEMICOLON,
    SLASH,
    UPPERCASE,
    Tokens,
)

# Token classes. Each of `WORD_GROUPS` is a further class, numbered from `FIRST_GROUP_CLASS`.
SITE_CLASS = 0
NAME_WORD_CLASS = 1
POLAR_CLASS = 2
OTHER_WORD_CLASS = 3
NUMBER_CLASS = 4
FUNCTION_WORD_CLASS = 5
FIRST_GROUP_CLASS = 6
WORD_GROUPS = (
    "and or nor",
    "with without but",
    "of in on at over to",
    "is are was were appear appears appeared",
    "normal normally intact unremarkable good appropriate typical well regular symmetric",
    "mild mildly slight slightly somewhat very severe severely marked markedly moderate moderately bilateral "
    "bilaterally left right both subtle significant relatively progressive multiple",
    "syndrome disease gene genes protein test testing screen score scale clinic type locus factor patients",
)
CLASS_BY_WORD = {
    word: token_class for token_class, words in enumerate(WORD_GROUPS, FIRST_GROUP_CLASS) for word in words.split()
}
CLASS_COUNT = FIRST_GROUP_CLASS + len(WORD_GROUPS)
NO_CLASS = CLASS_COUNT
# Row `NO_CLASS` is all zeros.
ONE_HOT_CLASSES = np.eye(CLASS_COUNT + 1, CLASS_COUNT, dtype=np.float32)
PUNCTUATION_GROUPS = (COMMA, SEMICOLON, COLON | BRACKET, HYPHEN | SLASH)


def compute_match_features(dictionary: Dictionary, tokens: Tokens, words: TokenWords, matches: Matches) -> Float32Array:
    """Return a row for each of `matches`: the input of the candidate network."""
    padded_classes = np.pad(_classify_tokens(dictionary, tokens, words), 1, constant_values=NO_CLASS)
    element_sums = _sum_element_features(dictionary, tokens, words, matches, padded_classes)
    header_element_counts = element_sums[:, 0]
    return np.concatenate(
        [
            dictionary.patterns.features.take(matches.pattern_indices, axis=0),
            dictionary.term_features.take(dictionary.patterns.term_indices[matches.pattern_indices], axis=0),
            element_sums,
            np.clip(_count_unmatched_tokens(matches, padded_classes), 0, 4) / 2,
            np.minimum(_count_punctuation(tokens, matches), 2),
            *_compute_span_features(tokens, matches, padded_classes, header_element_counts),
        ],
        axis=1,
    )


def _classify_tokens(dictionary: Dictionary, tokens: Tokens, words: TokenWords) -> NDArray[np.intp]:
    """Return the class of each token. A later rule overrides an earlier one."""
    classes = np.where(dictionary.stem_features[words.stems, STEM_IDF] > 0, NAME_WORD_CLASS, OTHER_WORD_CLASS)
    classes[dictionary.stem_features[words.stems, STEM_IS_SITE] > 0] = SITE_CLASS
    classes[(words.stems >= 0) & (dictionary.lexicon.stem_polarities[words.stems] != 0)] = POLAR_CLASS
    classes[tokens.has_shape(NUMBER)] = NUMBER_CLASS
    classes[tokens.has_shape(FUNCTION_WORD)] = FUNCTION_WORD_CLASS
    group_classes = tokens.map_words(CLASS_BY_WORD, -1)
    return np.where(group_classes >= 0, group_classes, classes)


def _sum_element_features(
    dictionary: Dictionary, tokens: Tokens, words: TokenWords, matches: Matches, padded_classes: NDArray[np.intp]
) -> Float32Array:
    """Return for each match the sums of its elements' features. Token `i` has the class `padded_classes[i + 1]`."""
    patterns = dictionary.patterns
    token_indices = matches.token_indices
    has_predecessor = np.append(False, (np.diff(matches.match_indices) == 0) & ~matches.is_in_header[:-1])
    token_steps = np.where(has_predecessor, np.diff(token_indices, prepend=0), 0)
    name_steps = np.diff(patterns.name_positions[matches.pattern_elements], prepend=0)
    follows_gap = token_steps > 1
    is_reordered = has_predecessor & (name_steps < 0)

    pattern_stem_features = dictionary.stem_features.take(patterns.stems[matches.pattern_elements], axis=0)
    pattern_idfs = pattern_stem_features[:, STEM_IDF]
    is_site = pattern_stem_features[:, STEM_IS_SITE] > 0
    text_stems = words.stems[token_indices]
    text_words = words.word_indices[token_indices]
    pattern_words = patterns.word_indices[matches.pattern_elements]
    is_substitute = matches.expansion_types == SUBSTITUTE

    previous_classes = padded_classes[token_indices]
    follows_descriptor = (previous_classes >= NAME_WORD_CLASS) & (previous_classes <= OTHER_WORD_CLASS)
    has_other_modifier = follows_gap & (tokens.gap_flags[token_indices] & ~HYPHEN == 0) & follows_descriptor
    element_features = [
        matches.is_in_header,
        1 - matches.similarities,
        is_substitute,
        np.where(is_substitute, pattern_idfs, 0),
        is_substitute & is_site,
        matches.expansion_types == ABBREVIATION_PART,
        matches.expansion_types == COMPOUND,
        words.is_corrected[token_indices],
        ~is_substitute & (text_words != pattern_words),
        ~is_substitute & (dictionary.lemma_ids[text_words] != dictionary.lemma_ids[pattern_words]),
        np.where(is_substitute, dictionary.stem_features[text_stems, STEM_IDF], 0),
        np.where(is_substitute, dictionary.stem_features[text_stems, STEM_IS_NAME], 0),
        np.where(matches.is_in_header, pattern_idfs, 0),
        is_reordered,
        is_reordered & (token_steps == 1),
        has_predecessor & (name_steps > 0) & follows_gap,
        follows_gap,
        has_other_modifier,
        follows_gap & is_site,
    ]
    element_count = len(token_indices)
    summation_matrix = sparse.csr_array(
        (np.ones(element_count, np.float32), np.arange(element_count), matches.pointers), (len(matches), element_count)
    )
    return summation_matrix @ np.array(element_features, np.float32).T


def _count_unmatched_tokens(matches: Matches, padded_classes: NDArray[np.intp]) -> Float32Array:
    """Return a matrix of matches by classes: the number of tokens in the span that are not elements of the match."""
    cumulative_counts = ONE_HOT_CLASSES.take(padded_classes, axis=0).cumsum(axis=0)
    span_counts = cumulative_counts.take(matches.last_tokens + 1, axis=0)
    span_counts -= cumulative_counts.take(matches.first_tokens, axis=0)
    is_repeated = np.append(False, (np.diff(matches.match_indices) == 0) & (np.diff(matches.token_indices) == 0))
    cell_indices = matches.match_indices * CLASS_COUNT + padded_classes[matches.token_indices + 1]
    matched_counts = np.bincount(cell_indices, ~matches.is_in_header & ~is_repeated, len(matches) * CLASS_COUNT)
    return span_counts - matched_counts.reshape(-1, CLASS_COUNT).astype(np.float32)


def _count_punctuation(tokens: Tokens, matches: Matches) -> Float32Array:
    """Return a matrix of matches by `PUNCTUATION_GROUPS`: the number of such gaps inside the span."""
    has_punctuation = np.array([tokens.has_gap(flags) for flags in PUNCTUATION_GROUPS]).T
    cumulative_counts = has_punctuation.cumsum(axis=0, dtype=np.float32)
    return cumulative_counts.take(matches.last_tokens, axis=0) - cumulative_counts.take(matches.first_tokens, axis=0)


def _compute_span_features(
    tokens: Tokens, matches: Matches, padded_classes: NDArray[np.intp], header_element_counts: Float32Array
) -> list[Float32Array]:
    """Return three blocks of columns: the previous token's class, the next token's class, and the span's form."""
    first_tokens = matches.first_tokens
    last_tokens = matches.last_tokens
    next_tokens = last_tokens + 1
    is_sentence_start = np.append(np.diff(tokens.sentence_indices, prepend=-1) > 0, True)
    is_phrase_start = is_sentence_start | np.append(tokens.has_gap(COMMA | SEMICOLON | COLON | BRACKET), True)
    starts_phrase = is_phrase_start[first_tokens]
    ends_phrase = is_phrase_start[next_tokens]
    next_gaps = np.append(tokens.gap_flags, 0)[next_tokens]
    first_shapes = tokens.shape_flags[first_tokens]
    next_shapes = np.append(tokens.shape_flags, 0)[next_tokens]

    is_contiguous = next_tokens - first_tokens <= np.diff(matches.pointers) - header_element_counts
    is_capitalised_mid_phrase = (first_shapes & (LOWERCASE | UPPERCASE) == 0) & ~starts_phrase
    is_in_uppercase_run = (first_shapes & UPPERCASE > 0) & ~ends_phrase & (next_shapes & UPPERCASE > 0)
    form_features = [
        np.log(matches.support_counts),
        np.minimum(last_tokens - first_tokens, 15) / 5,
        is_contiguous,
        starts_phrase,
        ends_phrase,
        tokens.gap_flags[first_tokens] & HYPHEN > 0,
        next_gaps & HYPHEN > 0,
        is_capitalised_mid_phrase,
        is_in_uppercase_run,
        np.minimum(tokens.ends[last_tokens] - tokens.starts[first_tokens], 12) / 6,
        next_gaps & COLON > 0,
    ]
    return [
        ONE_HOT_CLASSES.take(np.where(starts_phrase, NO_CLASS, padded_classes[first_tokens]), axis=0),
        ONE_HOT_CLASSES.take(np.where(ends_phrase, NO_CLASS, padded_classes[next_tokens + 1]), axis=0),
        np.array(form_features, np.float32).T,
    ]
