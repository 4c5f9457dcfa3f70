"""List the pattern stems that each token of a batch can match."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import BoolArray, Float32Array, IndexArray
from common.numeric.ragged import concatenate_ranges, expand_row_indices
from recognition.core.dictionary import ABBREVIATION_PART, COMPOUND, Dictionary
from recognition.core.tokens import FUNCTION_WORD, HYPHEN, UPPERCASE, Tokens

# A pattern's stems lie within this many tokens of its anchor. The bound makes matching linear in the text length.
WINDOW_SIZE = 12
MIN_HEADER_SIMILARITY = 0.6
# An abbreviation of at most this many characters must be in upper case: "Dip" is a word and "DIP" an abbreviation.
MAX_AMBIGUOUS_ABBREVIATION_LENGTH = 4


@dataclass(frozen=True, eq=False)
class TokenWords:
    """The lexicon entry of each token. A stem or word index is -1 if the lexicon has none."""

    stems: NDArray[np.intp]
    word_indices: NDArray[np.intp]
    is_corrected: BoolArray
    content_counts: NDArray[np.intp]  # A cumulative count of the tokens and punctuation that would interrupt a name.


@dataclass(frozen=True, eq=False)
class TokenExpansions:
    """One row for each pair of a token and a stem that it can match."""

    token_indices: NDArray[np.intp]
    stems: NDArray[np.intp]
    costs: NDArray[np.int8]  # 100 * (1 - similarity).
    types: NDArray[np.int8]
    is_in_header: BoolArray
    positions: NDArray[np.intp]  # Token positions, with sentences spaced more than a window apart.


def expand_tokens(dictionary: Dictionary, tokens: Tokens, words: TokenWords) -> TokenExpansions:
    """Return the expansions of `tokens`, followed by copies of the headers' expansions inside their sections."""
    table = dictionary.expansions
    is_uppercase = tokens.has_shape(UPPERCASE)
    content_tokens = np.flatnonzero((words.stems >= 0) & (~tokens.has_shape(FUNCTION_WORD) | is_uppercase))
    table_rows, parent_indices = expand_row_indices(table.pointers, words.stems[content_tokens])
    token_indices = content_tokens[parent_indices]
    is_long = tokens.ends[token_indices] - tokens.starts[token_indices] > MAX_AMBIGUOUS_ABBREVIATION_LENGTH
    is_valid = (table.types[table_rows] != ABBREVIATION_PART) | is_uppercase[token_indices] | is_long
    table_rows = table_rows[is_valid]

    compound_tokens, compound_stems = _find_compounds(dictionary, tokens, words)
    token_indices = np.append(token_indices[is_valid], compound_tokens)
    order = np.argsort(token_indices, kind="stable")
    token_indices = token_indices[order]
    stems = np.append(table.stems[table_rows], compound_stems).astype(np.intp)[order]
    similarities = np.append(table.similarities[table_rows], np.ones(len(compound_tokens), np.float32))[order]
    types = np.append(table.types[table_rows], np.full(len(compound_tokens), COMPOUND, np.int8))[order]

    header_rows, destination_tokens = _repeat_header_expansions(tokens, token_indices, similarities)
    rows = np.append(np.arange(len(token_indices)), header_rows)
    token_positions = np.arange(len(tokens)) + 2 * WINDOW_SIZE * tokens.sentence_indices
    return TokenExpansions(
        token_indices=token_indices[rows],
        stems=stems[rows],
        costs=np.rint(100 - 100 * similarities[rows]).astype(np.int8),
        types=types[rows],
        is_in_header=np.arange(len(rows)) >= len(token_indices),
        positions=token_positions[np.append(token_indices, destination_tokens)],
    )


def _find_compounds(dictionary: Dictionary, tokens: Tokens, words: TokenWords) -> tuple[NDArray[np.intp], IndexArray]:
    """Return the first token and the stem of each pair of adjacent tokens that a name spells as one word."""
    left_stems = words.stems[:-1]
    right_stems = words.stems[1:]
    first_tokens = np.flatnonzero((left_stems >= 0) & (right_stems >= 0) & (tokens.gap_flags[1:] & ~HYPHEN == 0))
    keys = left_stems * len(dictionary.lexicon.stems) + right_stems
    hit_indices, table_indices = dictionary.compound_keys.find_keys(keys[first_tokens])
    return first_tokens[hit_indices], dictionary.compound_stems[table_indices]


def _repeat_header_expansions(
    tokens: Tokens, token_indices: NDArray[np.intp], similarities: Float32Array
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the row of each header expansion once for every window of its section, and that window's first token.

    `token_indices`, which is sorted, and `similarities` have one value for each expansion.
    """
    header_starts, header_ends, section_ends = tokens.headers.T
    body_tokens, section_indices = concatenate_ranges(header_ends, section_ends)
    sentence_starts = tokens.sentence_pointers[tokens.sentence_indices[body_tokens]]
    is_window_start = (body_tokens - np.maximum(sentence_starts, header_ends[section_indices])) % WINDOW_SIZE == 0
    window_starts = body_tokens[is_window_start]
    section_indices = section_indices[is_window_start]
    rows, window_indices = concatenate_ranges(
        np.searchsorted(token_indices, header_starts)[section_indices],
        np.searchsorted(token_indices, header_ends)[section_indices],
    )
    is_similar = similarities[rows] >= MIN_HEADER_SIMILARITY
    return rows[is_similar], window_starts[window_indices[is_similar]]
