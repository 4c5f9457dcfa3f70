"""Find every pattern whose stems lie close together in a sentence or in its section's header."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import BoolArray, Float32Array, IndexArray
from common.numeric.ragged import expand_row_indices
from recognition.core.dictionary import ABBREVIATION_PART, COMPOUND, SAME_STEM, SUBSTITUTE, Dictionary
from recognition.core.expansions import WINDOW_SIZE, TokenExpansions, TokenWords, expand_tokens
from recognition.core.pattern_index import PatternIndex
from recognition.core.patterns import MAX_PATTERN_STEMS
from recognition.core.tokens import UPPERCASE, Tokens

COST_TABLE_SIZE = 2**21
COST_TABLE_MASK = COST_TABLE_SIZE - 1
BLOCK_STRIDE = 40507
# A match's cost is the sum of its expansions' costs, plus `OMISSION_COST` if its pattern omits a stem.
MAX_MATCH_COST = 55
OMISSION_COST = 35
MISSING_STEM_COST = 100
# These select among the expansions that have the same stem. A header token counts as `HEADER_DISTANCE` tokens away.
COST_PER_TOKEN = 12
HEADER_DISTANCE = 6
INELIGIBLE_COST = 1000


@dataclass(frozen=True, eq=False)
class Matches:
    """Match `i` has the elements `pointers[i]:pointers[i + 1]`: one for each stem of its pattern, in text order."""

    pointers: NDArray[np.intp]
    # One value for each match. The first and last tokens exclude tokens of a header.
    pattern_indices: NDArray[np.intp]
    first_tokens: NDArray[np.intp]
    last_tokens: NDArray[np.intp]
    support_counts: NDArray[np.intp]  # The number of the term's patterns that match the same span.
    # One value for each element.
    match_indices: NDArray[np.intp]
    token_indices: NDArray[np.intp]
    pattern_elements: NDArray[np.intp]  # Indices in the element arrays of `PatternIndex`.
    similarities: Float32Array
    expansion_types: NDArray[np.int8]
    is_in_header: BoolArray

    def __len__(self) -> int:
        return len(self.pattern_indices)

    def select_rows(self, rows: NDArray[np.intp]) -> Matches:
        elements, match_indices = expand_row_indices(self.pointers, rows)
        return Matches(
            pointers=np.append(0, np.diff(self.pointers)[rows].cumsum()),
            pattern_indices=self.pattern_indices[rows],
            first_tokens=self.first_tokens[rows],
            last_tokens=self.last_tokens[rows],
            support_counts=self.support_counts[rows],
            match_indices=match_indices,
            token_indices=self.token_indices[elements],
            pattern_elements=self.pattern_elements[elements],
            similarities=self.similarities[elements],
            expansion_types=self.expansion_types[elements],
            is_in_header=self.is_in_header[elements],
        )


def match_patterns(dictionary: Dictionary, tokens: Tokens, words: TokenWords) -> Matches:
    """Return the matches that cost at most `MAX_MATCH_COST`, in order of their first token."""
    patterns = dictionary.patterns
    expansions = expand_tokens(dictionary, tokens, words)
    anchors, pattern_indices = _find_candidates(patterns, tokens, expansions)
    candidate_count = len(pattern_indices)

    # Assign an expansion to each element. A candidate's first element is its anchor.
    pattern_elements, candidate_indices = expand_row_indices(patterns.pointers, pattern_indices)
    candidate_starts = _find_run_starts(candidate_indices)
    expansion_rows = anchors[candidate_indices]
    is_unassigned = np.ones(len(pattern_elements), bool)
    is_unassigned[candidate_starts] = False
    unassigned = np.flatnonzero(is_unassigned)
    unassigned_stems = patterns.stems.take(pattern_elements[unassigned])
    expansion_rows[unassigned] = _find_best_expansions(expansions, unassigned_stems, expansion_rows[unassigned])

    token_indices = expansions.token_indices[expansion_rows]
    is_in_header = expansions.is_in_header[expansion_rows]
    element_last_tokens = np.where(expansions.types[expansion_rows] == COMPOUND, token_indices + 1, token_indices)
    first_tokens = np.full(candidate_count, len(tokens))
    last_tokens = np.full(candidate_count, -1)
    np.minimum.at(first_tokens, candidate_indices, np.where(is_in_header, len(tokens), token_indices))
    np.maximum.at(last_tokens, candidate_indices, np.where(is_in_header, -1, element_last_tokens))

    element_costs = np.where(expansion_rows < 0, MISSING_STEM_COST, expansions.costs[expansion_rows])
    costs = np.bincount(candidate_indices, element_costs, candidate_count)
    costs += np.where(patterns.omitted_stems[pattern_indices] >= 0, OMISSION_COST, 0)
    valid_rows = np.flatnonzero((costs <= MAX_MATCH_COST) & (last_tokens >= 0))
    best_rows, support_counts = _deduplicate_candidates(
        dictionary, pattern_indices[valid_rows], first_tokens[valid_rows], last_tokens[valid_rows], costs[valid_rows]
    )
    selected_rows = valid_rows[best_rows]

    elements, match_indices = expand_row_indices(np.append(candidate_starts, len(pattern_elements)), selected_rows)
    elements = elements[np.argsort(match_indices * len(tokens) + token_indices[elements], kind="stable")]
    expansion_rows = expansion_rows[elements]
    matches = Matches(
        pointers=np.append(_find_run_starts(match_indices), len(match_indices)),
        pattern_indices=pattern_indices[selected_rows],
        first_tokens=first_tokens[selected_rows],
        last_tokens=last_tokens[selected_rows],
        support_counts=support_counts,
        match_indices=match_indices,
        token_indices=token_indices[elements],
        pattern_elements=pattern_elements[elements],
        similarities=(1 - expansions.costs[expansion_rows] / 100).astype(np.float32),
        expansion_types=expansions.types[expansion_rows],
        is_in_header=is_in_header[elements],
    )
    return _exclude_token_reuse(matches)


def _find_run_starts(values: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the index at which each run of equal, non-negative `values` starts."""
    return np.flatnonzero(np.diff(values, prepend=-1) != 0)


def _deduplicate_candidates(
    dictionary: Dictionary,
    pattern_indices: NDArray[np.intp],
    first_tokens: NDArray[np.intp],
    last_tokens: NDArray[np.intp],
    costs: NDArray,
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Group the candidates by span and term. Return the index of each group's best candidate, and the group's size.

    The best has the lowest cost, then the most stems, then a certain pattern.
    """
    patterns = dictionary.patterns
    span_keys = first_tokens * 4 * WINDOW_SIZE + last_tokens - first_tokens
    group_keys = span_keys * len(dictionary.term_ids) + patterns.term_indices[pattern_indices]
    stem_counts = np.diff(patterns.pointers)[pattern_indices]
    # The criteria are packed into one integer, which sorts faster than `np.lexsort`. A rank is below 1024.
    ranks = (costs.astype(np.intp) + 1) * MAX_PATTERN_STEMS - stem_counts
    ranks = 2 * ranks + np.where(patterns.is_certain[pattern_indices], 0, 1)
    order = np.argsort(group_keys * 1024 + ranks, kind="stable")
    group_starts = _find_run_starts(group_keys[order])
    return order[group_starts], np.diff(group_starts, append=len(order))


def _exclude_token_reuse(matches: Matches) -> Matches:
    """Return `matches` without those that use one token for two stems, which only an abbreviation may do."""
    is_same_token = (np.diff(matches.match_indices) == 0) & (np.diff(matches.token_indices) == 0)
    is_abbreviation_part = matches.expansion_types == ABBREVIATION_PART
    is_reuse = is_same_token & ~(is_abbreviation_part[1:] & is_abbreviation_part[:-1])
    reuse_counts = np.bincount(matches.match_indices[1:][is_reuse], minlength=len(matches))
    return matches.select_rows(np.flatnonzero(reuse_counts == 0))


def _find_candidates(
    patterns: PatternIndex, tokens: Tokens, expansions: TokenExpansions
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the anchor expansion and the pattern of each candidate whose lower-bound cost is within the maximum."""
    # Positions are divided into blocks of one window. A hash table that all blocks share has the minimum cost of each
    # stem in a block and its two neighbours. A collision only lowers a bound.
    block_offsets = expansions.positions // WINDOW_SIZE * BLOCK_STRIDE
    hash_keys = block_offsets + expansions.stems
    min_costs = np.full(COST_TABLE_SIZE, MISSING_STEM_COST, np.int8)
    for neighbour_offset in (-BLOCK_STRIDE, 0, BLOCK_STRIDE):
        np.minimum.at(min_costs, (hash_keys + neighbour_offset) & COST_TABLE_MASK, expansions.costs)

    # First level of the trie. Every expansion anchors complete patterns, and a cheap one also those with an omission.
    omission_anchors = np.flatnonzero(expansions.costs <= MAX_MATCH_COST - OMISSION_COST)
    anchors = np.append(np.arange(len(hash_keys)), omission_anchors)
    anchor_costs = np.append(expansions.costs, expansions.costs[omission_anchors] + OMISSION_COST)
    budgets = (MAX_MATCH_COST - anchor_costs).astype(np.int8)
    anchor_rows = np.append(2 * expansions.stems, 2 * expansions.stems[omission_anchors] + 1)
    branches, parent_indices = expand_row_indices(patterns.anchor_pointers, anchor_rows)

    # Second level of the trie.
    second_stems = patterns.branch_stems.take(branches)
    second_costs = min_costs.take((block_offsets[anchors].take(parent_indices) + second_stems) & COST_TABLE_MASK)
    viable_rows = np.flatnonzero(second_costs <= MAX_MATCH_COST)
    anchors = anchors[parent_indices[viable_rows]]
    budgets = budgets[parent_indices[viable_rows]]
    has_second_stem = second_stems[viable_rows] != expansions.stems[anchors]
    budgets -= np.where(has_second_stem, second_costs[viable_rows], 0)
    is_within_budget = budgets >= 0
    pattern_indices, parent_indices = expand_row_indices(
        patterns.branch_pointers, branches[viable_rows][is_within_budget]
    )
    anchors = anchors[is_within_budget][parent_indices]
    budgets = budgets[is_within_budget][parent_indices]

    # The remaining stems of all candidates, one stem an iteration.
    next_elements = patterns.pointers.take(pattern_indices) + 2
    end_elements = patterns.pointers.take(pattern_indices + 1)
    candidates = [np.empty((2, 0), np.intp)]
    while len(anchors):
        is_complete = next_elements >= end_elements
        candidates.append(np.array([anchors.compress(is_complete), pattern_indices.compress(is_complete)]))
        next_stems = patterns.stems.take(next_elements, mode="clip")
        budgets -= min_costs.take((block_offsets.take(anchors) + next_stems) & COST_TABLE_MASK)
        viable_rows = np.flatnonzero((budgets >= 0) & ~is_complete)
        anchors = anchors[viable_rows]
        pattern_indices = pattern_indices[viable_rows]
        next_elements = next_elements[viable_rows] + 1
        end_elements = end_elements[viable_rows]
        budgets = budgets[viable_rows]
    anchors, pattern_indices = np.concatenate(candidates, axis=1)

    # An acronym matches only itself in upper case.
    is_uppercase = tokens.shape_flags[expansions.token_indices[anchors]] & UPPERCASE > 0
    is_valid = ~patterns.is_acronym[pattern_indices] | (is_uppercase & (expansions.types[anchors] == SAME_STEM))
    return anchors[is_valid], pattern_indices[is_valid]


def _find_best_expansions(
    expansions: TokenExpansions, stems: IndexArray, anchors: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Return for each of `stems` the nearest and most similar expansion within a window of its anchor, or -1."""
    # The patterns of one anchor share many stems, so each distinct (stem, anchor) query is evaluated once.
    expansion_count = len(expansions.stems)
    queries, query_indices = np.unique(stems.astype(np.intp) * expansion_count + anchors, return_inverse=True)
    query_stems, query_anchors = np.divmod(queries, max(expansion_count, 1))

    stem_stride = int(expansions.positions.max(initial=0)) + 2 * WINDOW_SIZE
    keys = expansions.stems * stem_stride + expansions.positions
    order = np.argsort(keys * 128 + expansions.costs, kind="stable")
    sorted_keys = keys[order]
    query_keys = query_stems * stem_stride + expansions.positions[query_anchors]
    # Compare the two expansions on each side of the anchor. Ties resolve in this order.
    neighbour_indices = np.searchsorted(sorted_keys, query_keys) + np.array([[-1], [0], [-2], [1]])
    neighbours = order.take(neighbour_indices, mode="clip")
    distances = np.abs(sorted_keys.take(neighbour_indices, mode="clip") - query_keys)
    effective_distances = np.where(expansions.is_in_header[neighbours], HEADER_DISTANCE, distances)
    costs = COST_PER_TOKEN * effective_distances + expansions.costs[neighbours]

    is_anchor_token = expansions.token_indices[neighbours] == expansions.token_indices[query_anchors]
    is_ineligible = (is_anchor_token & (expansions.types[neighbours] <= SUBSTITUTE)) | (distances > WINDOW_SIZE)
    best_neighbours = np.where(is_ineligible, INELIGIBLE_COST, costs).argmin(axis=0)
    best_cells = (best_neighbours, np.arange(len(queries)))
    return np.where(is_ineligible[best_cells], -1, neighbours[best_cells])[query_indices]
