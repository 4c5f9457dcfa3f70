"""Fitted score offsets for the term, name, substitutions and omission that a match uses.

The keys are hashes of HPO ids and stems. A key that did not occur in training has the offset zero.
"""

import json
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from typing import Self

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import Float32Array
from recognition.core.dictionary import SAME_STEM, Dictionary
from recognition.core.expansions import TokenWords
from recognition.core.hash_tables import KeyTable, hash_integers
from recognition.core.matcher import Matches


def compute_offset_keys(dictionary: Dictionary, words: TokenWords, matches: Matches) -> NDArray[np.uint32]:
    """Return five keys for each match, or zero where one does not apply. offsets.json depends on these hashes."""
    patterns = dictionary.patterns
    match_starts = matches.pointers[:-1]
    pattern_checksums = dictionary.stem_checksums[patterns.stems[matches.pattern_elements]]
    text_checksums = dictionary.stem_checksums[words.stems[matches.token_indices]]
    omitted_stems = patterns.omitted_stems[matches.pattern_indices]

    term_hashes = hash_integers(dictionary.term_codes[patterns.term_indices[matches.pattern_indices]])
    name_hashes = np.add.reduceat(hash_integers(pattern_checksums), match_starts)
    stem_pair_hashes = hash_integers(3 * pattern_checksums + text_checksums)
    stem_pair_hashes[matches.expansion_types == SAME_STEM] = 0
    substitution_hashes = np.add.reduceat(stem_pair_hashes, match_starts)
    omission_hashes = hash_integers(5 * dictionary.stem_checksums[omitted_stems])
    omission_hashes[omitted_stems < 0] = 0
    key_columns = [
        term_hashes,
        term_hashes + name_hashes,
        substitution_hashes,
        omission_hashes,
        3 * term_hashes + name_hashes + substitution_hashes,
    ]
    return np.column_stack(key_columns).astype(np.uint32)


@dataclass(frozen=True, eq=False)
class OffsetTable:
    key_table: KeyTable
    values: Float32Array

    @classmethod
    def from_file(cls, file: Traversable) -> Self:
        content = json.loads(file.read_text("utf-8"))
        return cls(KeyTable(np.array(content["keys"], np.uint32)), np.array(content["values"], np.float32))

    def get_offsets(self, keys: NDArray[np.uint32]) -> Float32Array:
        """Return the offset of each of `keys`, in an array of the same shape."""
        offsets = np.zeros(keys.shape, np.float32)
        hit_indices, table_indices = self.key_table.find_keys(keys.ravel())
        offsets.ravel()[hit_indices] = self.values[table_indices]
        return offsets
