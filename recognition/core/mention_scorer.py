"""Select the matches that are mentions: one network scores each in isolation, and a second reranks overlaps."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import BoolArray, Float32Array, FloatArray, IndexArray
from common.numeric.network import DenseNetwork
from recognition.core.dictionary import Dictionary
from recognition.core.expansions import TokenWords
from recognition.core.matcher import Matches
from recognition.core.offsets import OffsetTable
from recognition.core.overlaps import compute_overlap_features, find_overlaps

CANDIDATE_NETWORK_FILE = "candidate_network.json"
OFFSETS_FILE = "offsets.json"
RERANKING_NETWORK_FILE = "reranking_network.json"

# A match with a lower first-stage logit is discarded whatever its offsets, so they are not looked up.
MIN_CANDIDATE_LOGIT = -4.5
MIN_CANDIDATE_PROBABILITY = 0.03
# This value is exact in float32, because a probability that is raised to it must compare equal.
MIN_MENTION_PROBABILITY = 0.4375
POOLING_WEIGHT = 0.6
# Between two matches of one term, more stems are better unless they are dispersed.
STEM_BONUS = 0.3
SPAN_PENALTY = 0.15


@dataclass(frozen=True, eq=False)
class MentionScorer:
    candidate_network: DenseNetwork
    offset_table: OffsetTable
    reranking_network: DenseNetwork


@cache
def load_default_scorer() -> MentionScorer:
    """Return the scorer whose weights ship in this package."""
    directory = files("recognition.core")
    return MentionScorer(
        candidate_network=DenseNetwork.from_file(directory / CANDIDATE_NETWORK_FILE),
        offset_table=OffsetTable.from_file(directory / OFFSETS_FILE),
        reranking_network=DenseNetwork.from_file(directory / RERANKING_NETWORK_FILE),
    )


def compute_probabilities(logits: Float32Array) -> Float32Array:
    """Return the logistic function of `logits`."""
    return (0.5 + 0.5 * np.tanh(logits / 2)).astype(np.float32, copy=False)


def build_reranking_inputs(
    dictionary: Dictionary,
    matches: Matches,
    features: Float32Array,
    logits: Float32Array,
    offsets: Float32Array,
    *,
    nested: bool,
) -> tuple[NDArray[np.intp], Matches, Float32Array]:
    """Return the rows of `matches` that pass the first stage, those matches, and their reranking features."""
    total_offsets = offsets.sum(axis=1)
    adjusted_logits = logits + total_offsets
    probabilities = compute_probabilities(adjusted_logits)
    rows = np.flatnonzero((probabilities >= MIN_CANDIDATE_PROBABILITY) & (logits >= MIN_CANDIDATE_LOGIT))
    candidates = matches.select_rows(rows)
    overlap_features = compute_overlap_features(dictionary, candidates, probabilities[rows])
    score_features = np.array([adjusted_logits[rows] / 2, probabilities[rows], np.full(len(rows), nested)]).T
    feature_blocks = [features[rows], offsets[rows], overlap_features, score_features]
    return rows, candidates, np.concatenate(feature_blocks, axis=1, dtype=np.float32)


def clamp_verbatim_probabilities(
    dictionary: Dictionary, words: TokenWords, matches: Matches, probabilities: Float32Array
) -> Float32Array:
    """Return `probabilities`, raised to `MIN_MENTION_PROBABILITY` for each verbatim match of a certain pattern.

    A certain pattern is a label, an exact synonym of several words, or an unambiguous acronym.
    """
    patterns = dictionary.patterns
    match_starts = matches.pointers[:-1]
    text_words = words.word_indices[matches.token_indices]
    pattern_words = patterns.word_indices[matches.pattern_elements]
    is_same_lemma = (text_words >= 0) & (dictionary.lemma_ids[text_words] == dictionary.lemma_ids[pattern_words])
    text_positions = np.arange(len(text_words)) - match_starts[matches.match_indices]
    is_in_order = patterns.name_positions[matches.pattern_elements] == text_positions
    is_exact_element = is_same_lemma & is_in_order & ~matches.is_in_header & ~words.is_corrected[matches.token_indices]
    content_counts = words.content_counts[matches.last_tokens] - words.content_counts[matches.first_tokens]
    is_verbatim = np.logical_and.reduceat(is_exact_element, match_starts) & (content_counts < np.diff(matches.pointers))
    is_certain = is_verbatim & patterns.is_certain[matches.pattern_indices]
    return np.where(is_certain, np.maximum(probabilities, MIN_MENTION_PROBABILITY), probabilities)


def select_mention_rows(
    dictionary: Dictionary, matches: Matches, probabilities: Float32Array, *, nested: bool
) -> NDArray[np.intp]:
    """Return the rows of `matches` that are probable enough and are not suppressed by an overlapping match."""
    term_indices = dictionary.patterns.term_indices[matches.pattern_indices]
    pooled_probabilities = _pool_probabilities(matches, term_indices, probabilities)
    rows = np.flatnonzero(pooled_probabilities >= MIN_MENTION_PROBABILITY)
    is_suppressed = _suppress_overlaps(
        matches.select_rows(rows), term_indices[rows], probabilities[rows], nested=nested
    )
    return rows[~is_suppressed]


def _pool_probabilities(matches: Matches, term_indices: IndexArray, probabilities: Float32Array) -> FloatArray:
    """Add to each probability a fraction of those of the less probable terms that have the same tokens.

    Tokens that certainly mean one of two terms divide their probability, and the more probable must still be reported.
    """
    rows, other_rows, is_subset, is_superset = find_overlaps(matches)
    is_alternative = is_subset & is_superset & (term_indices[rows] != term_indices[other_rows])
    is_pooled = is_alternative & (probabilities[other_rows] < probabilities[rows])
    alternative_sums = np.bincount(rows[is_pooled], probabilities[other_rows[is_pooled]], len(probabilities))
    return probabilities + POOLING_WEIGHT * alternative_sums


def _suppress_overlaps(
    matches: Matches, term_indices: IndexArray, probabilities: Float32Array, *, nested: bool
) -> BoolArray:
    """Return whether each match repeats a better one's term or tokens or, unless `nested`, lies inside another."""
    rows, other_rows, is_subset, is_superset = find_overlaps(matches)
    is_same_term = term_indices[rows] == term_indices[other_rows]
    span_lengths = matches.last_tokens - matches.first_tokens
    same_term_scores = probabilities + STEM_BONUS * np.diff(matches.pointers) - SPAN_PENALTY * span_lengths
    scores = np.where(is_same_term, same_term_scores[rows], probabilities[rows])
    other_scores = np.where(is_same_term, same_term_scores[other_rows], probabilities[other_rows])
    is_worse = (scores < other_scores) | ((scores == other_scores) & (rows > other_rows))
    is_duplicate = is_same_term | (is_subset & is_superset)
    is_suppressed = np.zeros(len(matches), bool)
    is_suppressed[rows[is_worse & is_duplicate]] = True
    if not nested:
        is_suppressed[rows[is_subset & ~is_suppressed[other_rows]]] = True
    return is_suppressed
