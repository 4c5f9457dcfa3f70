"""Counting the n-grams (words and pairs of adjacent words) in notes, by sorting integer keys."""

import re
from array import array
from collections import defaultdict
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy import sparse

from common.errors import DomainError
from common.numeric.arrays import IntArray

# The token pattern of scikit-learn's CountVectorizer.
WORD_PATTERN = re.compile(r"\w\w+")
MAX_OCCURRENCE_COUNT = np.iinfo(np.uint16).max
WORD_ID_BYTES = 4


class TokenCache(dict[str, bytes]):
    """Maps a whitespace-delimited token to the ids of its words, packed as 32-bit integers.

    `str.split` is faster than a regular expression, so `WORD_PATTERN` is applied only to distinct tokens.
    """

    def __init__(self) -> None:
        self.word_ids: dict[str, int] = defaultdict(count().__next__)

    def __missing__(self, token: str) -> bytes:
        words = WORD_PATTERN.findall(token.lower())
        self[token] = array("i", map(self.word_ids.__getitem__, words)).tobytes()
        return self[token]


@dataclass(frozen=True, eq=False)
class NgramCounts:
    matrix: sparse.csr_array  # Patients by n-grams.
    words: list[str]  # By word id.
    # Each of these has one element per n-gram.
    first_word_ids: IntArray  # -1 for a single word.
    last_word_ids: IntArray
    patient_counts: IntArray


def count_ngrams(notes: dict[str, np.ndarray], *, patient_count: int, field_name: str) -> NgramCounts:
    """Count the n-grams of each patient. `notes` has the columns `row_index` and `text`.

    This removes `text` from `notes`, to release its memory before the keys are sorted.
    """
    word_ids, note_ends, words = _encode_words(notes.pop("text"))
    vocabulary_size = max(len(words), 1)
    row_bit_count = patient_count.bit_length()
    if (vocabulary_size + 1) ** 2 << row_bit_count >= 2**63:
        raise DomainError(
            f"“{field_name}” has {vocabulary_size:,} distinct words in one shard, which is too many to be prose."
        )
    word_rows = np.repeat(notes["row_index"], np.diff(note_ends, prepend=0))
    is_note_start = np.zeros(len(word_ids) + 1, bool)
    is_note_start[note_ends] = True

    # A key's low bits are the row. Its high bits are the n-gram id:
    # (first_word_id + 1) * vocabulary_size + last_word_id.
    unigram_keys = word_ids << row_bit_count | word_rows
    bigram_keys = unigram_keys[1:] + ((word_ids[:-1] + 1) * vocabulary_size << row_bit_count)
    bigram_keys = bigram_keys[~is_note_start[1:-1]]
    keys = np.concatenate([unigram_keys, bigram_keys])
    del word_ids, word_rows, unigram_keys, bigram_keys

    ngram_ids, row_indices, occurrence_counts = count_packed_keys(keys, row_bit_count)
    column_starts = _find_run_starts(ngram_ids)
    column_pointers = np.append(column_starts, len(ngram_ids)).astype(np.int32)
    ngram_ids = ngram_ids[column_starts]
    matrix = sparse.csc_array((occurrence_counts, row_indices, column_pointers), (patient_count, len(ngram_ids)))
    return NgramCounts(
        matrix=matrix.tocsr(),
        words=words,
        first_word_ids=ngram_ids // vocabulary_size - 1,
        last_word_ids=ngram_ids % vocabulary_size,
        patient_counts=np.diff(column_pointers),
    )


def _encode_words(texts: np.ndarray) -> tuple[IntArray, IntArray, list[str]]:
    """Return the concatenated word ids of `texts`, the end offset of each text, and the words by id."""
    token_cache = TokenCache()
    packed_texts = [b"".join(map(token_cache.__getitem__, text.split())) for text in texts]
    del texts
    word_ids = np.frombuffer(b"".join(packed_texts), np.int32).astype(np.int64)
    text_ends = np.cumsum([len(packed_text) // WORD_ID_BYTES for packed_text in packed_texts], dtype=int)
    return word_ids, text_ends, list(token_cache.word_ids)


def count_packed_keys(keys: IntArray, low_bit_count: int) -> tuple[IntArray, IntArray, IntArray]:
    """Sort `keys` in place. Return each distinct key's high bits, its `low_bit_count` low bits, and its count."""
    keys.sort()
    run_starts = _find_run_starts(keys)
    occurrence_counts = np.diff(run_starts, append=len(keys)).clip(max=MAX_OCCURRENCE_COUNT).astype(np.uint16)
    distinct_keys = keys[run_starts]
    low_bit_mask = (1 << low_bit_count) - 1
    return distinct_keys >> low_bit_count, (distinct_keys & low_bit_mask).astype(np.int32), occurrence_counts


def _find_run_starts(sorted_values: IntArray) -> IntArray:
    """Return the index of the first occurrence of each distinct value in `sorted_values`."""
    is_run_start = np.ones(len(sorted_values), bool)
    is_run_start[1:] = sorted_values[1:] != sorted_values[:-1]
    return np.flatnonzero(is_run_start)
