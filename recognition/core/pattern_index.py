"""Index patterns by their two rarest stems, and compute the features of stems and patterns."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import BoolArray, Float32Array, IndexArray
from common.numeric.ragged import compute_row_pointers, expand_row_indices
from ontology.core.words.lexicon import Lexicon
from recognition.core.patterns import Pattern, PatternBuilder, PatternOrigin

# An acronym whose stem occurs this often in names and definitions is also an ordinary word.
MIN_COMMON_WORD_COUNT = 100

# The columns of the stem feature matrix.
STEM_IDF = 0  # Inverse document frequency, where a document is the names of one term.
STEM_IS_SITE = 1  # The stem names a part or function of the body.
STEM_INITIAL_RATE = 2  # How often the stem is first in a name, as an adjective is.
STEM_IS_NAME = 3  # The stem is a complete name.
STEM_REDUNDANCY_RATE = 4  # See `PatternBuilder.compute_redundancy_rates`.
STEM_FEATURE_COUNT = 5


@dataclass(frozen=True, eq=False)
class PatternIndex:
    """Patterns in a two-level trie, keyed by the rarest stem (the anchor) and then by the second rarest.

    Row `2 * stem` of `anchor_pointers` spans the branches of the complete patterns that `stem` anchors, and row
    `2 * stem + 1` those of the patterns with an omitted stem. `branch_pointers` spans each branch's patterns, and
    `pointers` each pattern's elements. An element is one stem of a pattern, and the rarest comes first.
    """

    anchor_pointers: IndexArray
    branch_stems: IndexArray  # The second stem, or the anchor for a pattern of one stem.
    branch_pointers: IndexArray
    pointers: IndexArray
    # One value for each element.
    stems: IndexArray
    word_indices: IndexArray
    name_positions: NDArray[np.int8]  # The element's position in the name as written.
    # One value or row for each pattern.
    term_indices: IndexArray
    is_acronym: BoolArray
    is_certain: BoolArray  # A verbatim match is always a mention.
    omitted_stems: IndexArray
    features: Float32Array


def compute_stem_features(builder: PatternBuilder, is_generic_term: list[bool], stem_count: int) -> Float32Array:
    """Return a row for each stem, and a row of zeros for index -1. `STEM_REDUNDANCY_RATE` is left at zero."""
    row_count = stem_count + 1
    features = np.zeros((row_count, STEM_FEATURE_COUNT), np.float32)
    term_stem_pairs = {(pattern.term_index, stem) for pattern in builder for stem in pattern.stems}
    term_counts = np.bincount([stem for _, stem in term_stem_pairs], minlength=row_count)
    features[:, STEM_IDF] = np.where(term_counts > 0, np.log(len(is_generic_term) / (term_counts + 1)) / 10, 0)

    multiword_names = []
    for pattern in builder:
        stems = builder.get_ordered_stems(pattern)
        # A generic label is "Abnormal" followed by a site.
        if pattern.origin == PatternOrigin.LABEL and is_generic_term[pattern.term_index]:
            features[stems[1:], STEM_IS_SITE] = 1
        if len(stems) == 1:
            features[stems[0], STEM_IS_NAME] = 1
        else:
            multiword_names.append(stems)
    name_counts = np.bincount(list(chain.from_iterable(multiword_names)), minlength=row_count)
    initial_counts = np.bincount([stems[0] for stems in multiword_names], minlength=row_count)
    features[:, STEM_INITIAL_RATE] = initial_counts / (name_counts + 1)
    return features


def build_pattern_index(
    lexicon: Lexicon, stem_features: Float32Array, counted_patterns: list[tuple[Pattern, int]]
) -> PatternIndex:
    """Index `counted_patterns`, each of which is a pattern and the number of terms that have its stems."""
    patterns = [pattern for pattern, _ in counted_patterns]
    term_counts = np.array([term_count for _, term_count in counted_patterns])
    origins = np.array([pattern.origin for pattern in patterns])
    omitted_stems = np.array([pattern.omitted_stem for pattern in patterns], np.int32)
    word_rows = [pattern.word_indices for pattern in patterns]
    word_indices = np.fromiter(chain.from_iterable(word_rows), np.int32)
    stems = lexicon.word_stems[word_indices]
    pointers = compute_row_pointers(word_rows)
    starts = pointers[:-1]
    lengths = np.diff(pointers)
    row_indices = np.arange(len(patterns)).repeat(lengths)

    # The lexicon's counts include prose, which predicts a stem's frequency in a text better than names alone.
    stem_frequencies = np.bincount(lexicon.word_stems, lexicon.counts)
    frequency_ranks = np.argsort(np.argsort(stem_frequencies, kind="stable"))[stems]
    rarest_first = np.lexsort((frequency_ranks, row_indices))
    anchor_stems = stems[rarest_first[starts]]
    second_stems = stems[rarest_first[np.where(lengths > 1, starts + 1, starts)]]
    anchor_frequencies = stem_frequencies[anchor_stems]

    stem_count = len(lexicon.stems)
    anchor_rows = 2 * anchor_stems.astype(np.int64) + np.where(omitted_stems >= 0, 1, 0)
    trie_keys = anchor_rows * stem_count + second_stems
    order = np.argsort(trie_keys, kind="stable")
    branch_keys, branch_starts = np.unique(trie_keys[order], return_index=True)
    branch_anchor_rows, branch_stems = np.divmod(branch_keys, stem_count)
    element_order = rarest_first[expand_row_indices(pointers, order)[0]]

    max_certain_origins = np.where(lengths > 1, PatternOrigin.LAY_SYNONYM, PatternOrigin.LABEL)
    is_certain = (omitted_stems < 0) & (origins <= max_certain_origins)
    # An acronym with one meaning is certain too, unless it is very short or also an ordinary word.
    is_acronym_pattern = origins == PatternOrigin.ACRONYM
    is_long = np.array([len(word) > 2 for word in lexicon.words])[word_indices[starts]]
    is_certain |= is_acronym_pattern & (term_counts == 1) & is_long & (anchor_frequencies < MIN_COMMON_WORD_COUNT)

    has_polarity = np.append(lexicon.stem_polarities != 0, False)
    # The shipped networks depend on the order of these columns.
    features = np.column_stack(
        [
            origins[:, None] == np.arange(len(PatternOrigin)),
            omitted_stems >= 0,
            stem_features[omitted_stems],
            has_polarity[omitted_stems],
            np.log(term_counts),
            lengths == 1,
            lengths == 2,
            lengths / 4,
            np.add.reduceat(stem_features[stems, STEM_IDF], starts),
            np.maximum.reduceat(stem_features[stems], starts),
            np.minimum.reduceat(stem_features[stems], starts),
            np.logical_or.reduceat(has_polarity[stems], starts),
            np.log(anchor_frequencies) / 5,
        ]
    )
    return PatternIndex(
        anchor_pointers=np.searchsorted(branch_anchor_rows, np.arange(2 * stem_count + 1)).astype(np.int32),
        branch_stems=branch_stems.astype(np.int32),
        branch_pointers=np.append(branch_starts, len(order)).astype(np.int32),
        pointers=np.append(0, lengths[order].cumsum()).astype(np.int32),
        stems=stems[element_order],
        word_indices=word_indices[element_order],
        name_positions=(element_order - pointers[row_indices[element_order]]).astype(np.int8),
        term_indices=np.array([pattern.term_index for pattern in patterns], np.int32)[order],
        is_acronym=is_acronym_pattern[order],
        is_certain=is_certain[order],
        omitted_stems=omitted_stems[order],
        features=features[order].astype(np.float32),
    )
