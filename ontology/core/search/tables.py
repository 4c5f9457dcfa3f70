"""The arrays of a search index. An entry is a term or a disease, and has a contiguous range of names, label first."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from common.numeric.arrays import Float32Array, IndexArray
from ontology.core.words.lexicon import Lexicon

# The bits of a value in `IndexTables.context`: which texts of an entry contain a stem.
IN_NAMES = 1
IN_DEFINITION = 2
IN_PARENTS = 4
IN_ANCESTORS = 8
IN_CHILDREN = 16
CONTEXT_VALUE_COUNT = 32


def list_ngrams(word: str) -> list[str]:
    """Return the character 3-grams and 4-grams of `word`, padded with a space on each side."""
    padded_word = f" {word} "
    trigrams = [padded_word[start : start + 3] for start in range(len(word))]
    quadgrams = [padded_word[start : start + 4] for start in range(len(word) - 1)]
    return trigrams + quadgrams


def hash_words(words: Iterable[str]) -> int:
    """Return the CRC-32 of the sequence `words`."""
    return zlib.crc32(" ".join(words).encode())


@dataclass(frozen=True, eq=False)
class IndexTables:
    lexicon: Lexicon
    ids: list[str]
    aliases: dict[str, list[str]]  # The entry ids that each other id resolves to.
    # One row per entry. The columns are three log counts (diseases with the term, diseases with it or a descendant,
    # and descendants), and a flag that is 1 for a term and 0 for a disease.
    priors: Float32Array
    entry_polarities: NDArray[np.int64]
    parents: sparse.csr_array
    context: sparse.csr_array  # Stems by entries. Values are combinations of the `IN_` bits.
    name_pointers: IndexArray
    names: list[str]
    name_is_inexact: NDArray[np.bool_]  # True for a related, broad or narrow synonym.
    name_hashes: NDArray[np.uint32]  # `hash_words` of each name's normalised words.
    initials_hashes: NDArray[np.uint32]  # `hash_words` of each name's initials.
    name_words: sparse.csr_array  # Names by words, in written order. Values are the weights of the words' stems.
    name_norms: Float32Array  # The norm of each name's weighted n-gram vector.
    stem_weights: Float32Array
    ngrams: list[str]
    ngram_weights: Float32Array
    ngram_words: sparse.csr_array  # N-grams by words. Values are counts.
    word_norms: Float32Array  # The norm of each word's weighted n-gram vector.

    @property
    def popularity(self) -> Float32Array:
        """For each entry, the scaled log count of the diseases that are annotated with it."""
        return self.priors[:, 0]

    @property
    def is_term_index(self) -> bool:
        return bool(self.priors[0, -1])

    @cached_property
    def entry_index(self) -> dict[str, int]:
        return {entry_id: index for index, entry_id in enumerate(self.ids)}

    @cached_property
    def ngram_index(self) -> dict[str, int]:
        return {ngram: index for index, ngram in enumerate(self.ngrams)}

    @cached_property
    def name_entries(self) -> IndexArray:
        """The entry index of each name."""
        return np.repeat(np.arange(len(self.ids), dtype=np.int32), np.diff(self.name_pointers))

    @cached_property
    def word_names(self) -> sparse.csr_array:
        """Words by names. Values are the word's fraction of the name's total weight."""
        name_weights = self.name_words @ np.ones(self.name_words.shape[1], np.float32)
        matrix = self.name_words.T.tocsr()
        matrix.data /= name_weights[matrix.indices]
        return matrix

    def get_label(self, entry_index: int) -> str:
        return self.names[self.name_pointers[entry_index]]
