"""Find the matches that share tokens, and compute features that compare them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import BoolArray, Float32Array
from common.numeric.ragged import concatenate_ranges
from recognition.core.dictionary import COMPOUND, Dictionary
from recognition.core.matcher import Matches

# A match is compared with at most this many matches on each side of it.
MAX_NEIGHBOURS = 24

# The relation of the other match's term to a match's term.
SAME_TERM = 0
DESCENDANT_TERM = 1
ANCESTOR_TERM = 2
UNRELATED_TERM = 3
TERM_RELATION_COUNT = 4

# The relation of the other match's tokens to a match's tokens.
SAME_TOKENS = 0
TOKEN_SUPERSET = 1
TOKEN_SUBSET = 2
PARTIAL_OVERLAP = 3
TOKEN_RELATION_COUNT = 4


class Overlaps(NamedTuple):
    """Ordered pairs of matches that share a token. The second half has the first half's pairs reversed."""

    rows: NDArray[np.intp]
    other_rows: NDArray[np.intp]
    is_subset: BoolArray  # The other match has every token of this match.
    is_superset: BoolArray  # This match has every token of the other match.


def find_overlaps(matches: Matches) -> Overlaps:
    """Return the overlapping pairs among `matches`, which must be in order of their first token."""
    # Each match's tokens are a bit mask, with its first token as bit 0.
    bit_offsets = np.where(matches.is_in_header, 0, matches.token_indices - matches.first_tokens[matches.match_indices])
    element_masks = np.where(matches.expansion_types == COMPOUND, 0b11, 0b1)
    element_masks[matches.is_in_header] = 0
    token_masks = np.bitwise_or.reduceat(element_masks << bit_offsets, matches.pointers[:-1])

    next_rows = np.arange(1, len(matches) + 1)
    end_rows = np.searchsorted(matches.first_tokens, matches.last_tokens, side="right")
    later_rows, earlier_rows = concatenate_ranges(next_rows, np.minimum(end_rows, next_rows + MAX_NEIGHBOURS))
    earlier_masks = token_masks[earlier_rows]
    later_masks = token_masks[later_rows] << (matches.first_tokens[later_rows] - matches.first_tokens[earlier_rows])
    shared_masks = earlier_masks & later_masks
    is_overlap = shared_masks != 0
    earlier_rows = earlier_rows[is_overlap]
    later_rows = later_rows[is_overlap]
    is_earlier_subset = (shared_masks == earlier_masks)[is_overlap]
    is_later_subset = (shared_masks == later_masks)[is_overlap]
    return Overlaps(
        rows=np.append(earlier_rows, later_rows),
        other_rows=np.append(later_rows, earlier_rows),
        is_subset=np.append(is_earlier_subset, is_later_subset),
        is_superset=np.append(is_later_subset, is_earlier_subset),
    )


def compute_overlap_features(dictionary: Dictionary, matches: Matches, probabilities: Float32Array) -> Float32Array:
    """Return a row for each match, which compares its first-stage probability with those of overlapping matches.

    The columns are the maximum of `probabilities` for each token relation and term relation; for each token relation,
    whether a different term is more probable; and the margin of the most probable different term.
    """
    rows, other_rows, is_subset, is_superset = find_overlaps(matches)
    term_indices = dictionary.patterns.term_indices[matches.pattern_indices]
    pair_keys = term_indices[rows].astype(np.int64) * len(dictionary.term_ids) + term_indices[other_rows]
    ancestor_pairs, _ = dictionary.ancestor_pairs.find_keys(pair_keys)
    is_ancestor = np.zeros(len(rows), bool)
    is_ancestor[ancestor_pairs] = True
    is_descendant = np.roll(is_ancestor, len(rows) // 2)
    is_same_term = term_indices[rows] == term_indices[other_rows]
    term_relations = np.select(
        [is_same_term, is_descendant, is_ancestor], [SAME_TERM, DESCENDANT_TERM, ANCESTOR_TERM], UNRELATED_TERM
    )
    token_relations = np.select(
        [is_subset & is_superset, is_subset, is_superset], [SAME_TOKENS, TOKEN_SUPERSET, TOKEN_SUBSET], PARTIAL_OVERLAP
    )

    column_count = TOKEN_RELATION_COUNT * TERM_RELATION_COUNT
    max_probabilities = np.zeros((len(matches), column_count), np.float32)
    cell_indices = rows * column_count + token_relations * TERM_RELATION_COUNT + term_relations
    np.maximum.at(max_probabilities.ravel(), cell_indices, probabilities[other_rows])
    other_term_maxima = max_probabilities[:, DESCENDANT_TERM::TERM_RELATION_COUNT]
    for term_relation in (ANCESTOR_TERM, UNRELATED_TERM):
        other_term_maxima = np.maximum(other_term_maxima, max_probabilities[:, term_relation::TERM_RELATION_COUNT])
    # NumPy reduces a long contiguous axis faster than many short rows.
    margins = np.maximum.reduce(other_term_maxima.T.copy()) - probabilities
    return np.column_stack([max_probabilities, other_term_maxima > probabilities[:, None], margins])
