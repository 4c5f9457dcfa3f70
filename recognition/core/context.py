"""Detect whether a mention is negated, uncertain, or about a relative.

The method is ConText (Harkema et al. 2009): a cue applies a modifier to the tokens after or before it, until the
sentence or a terminator ends its scope.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import BoolArray
from recognition.core.cues import (
    CLAUSE_START_WORDS,
    FAMILY,
    FAMILY_HEADER_PATTERN,
    MODIFIER_COUNT,
    NEGATED,
    NEGATION_HEADER_PATTERN,
    UNCERTAIN,
    CueRoles,
    build_cue_index,
)
from recognition.core.tokens import BRACKET, COLON, COMMA, HYPHEN, QUESTION_PREFIX, SEMICOLON, Tokens

MAX_FORWARD_SCOPE = {NEGATED: 30, UNCERTAIN: 10, FAMILY: 40}
MAX_BACKWARD_SCOPE = 10


@dataclass(frozen=True, eq=False)
class ContextScopes:
    # Modifiers by tokens: the first token of the cue that applies the modifier, or -1.
    cue_starts: NDArray[np.int32]

    def compute_modifiers(self, token_indices: NDArray[np.intp], pointers: NDArray[np.intp]) -> BoolArray:
        """Return a matrix of modifiers by mentions. Mention `i` is `token_indices[pointers[i]:pointers[i + 1]]`.

        A cue inside a mention is part of its name, as in "no speech", and does not modify it.
        """
        mention_indices = np.arange(len(pointers) - 1).repeat(np.diff(pointers))
        key_offsets = mention_indices * self.cue_starts.shape[1]
        cue_starts = self.cue_starts[:, token_indices]
        is_modified = cue_starts >= 0
        for modifier in np.flatnonzero(is_modified.any(axis=1)):
            is_inside_mention = np.isin(key_offsets + cue_starts[modifier], key_offsets + token_indices)
            is_modified[modifier] &= ~is_inside_mention
        return np.logical_or.reduceat(is_modified, pointers[:-1], axis=1)


class _CueMatch(NamedTuple):
    start: int
    end: int
    roles: CueRoles
    sentence_end: int


def find_context_scopes(tokens: Tokens, target_tokens: NDArray[np.intp]) -> ContextScopes:
    """Return the scopes of the cues in the sentences that contain `target_tokens`. Other sentences are skipped."""
    words = np.array(tokens.folded_vocabulary, object)[tokens.vocabulary_indices].tolist()
    gap_flags = [*tokens.gap_flags.tolist(), 0]
    cues = _find_cues(tokens, words, gap_flags, target_tokens)
    is_sentence_start = np.zeros(len(tokens) + 1, bool)
    is_sentence_start[tokens.sentence_pointers] = True
    boundaries = _find_scope_boundaries(tokens, cues, is_sentence_start)

    cue_starts = np.full((MODIFIER_COUNT, len(tokens)), -1, np.int32)
    for start, end, section_end in tokens.headers.tolist():
        header = " ".join(words[start:end])
        if FAMILY_HEADER_PATTERN.search(header):
            cue_starts[FAMILY, end:section_end] = start
        elif NEGATION_HEADER_PATTERN.search(header):
            scope_end = min(section_end, boundaries[NEGATED].find(1, end + 1))
            cue_starts[NEGATED, end:scope_end] = start
    # A question mark is not a token, so another token is recorded as the cue.
    for token_index in np.flatnonzero(tokens.gap_flags & QUESTION_PREFIX).tolist():
        cue_starts[UNCERTAIN, token_index] = (token_index - 1) % len(tokens)

    for cue in cues:
        start, end, roles, sentence_end = cue
        if "phrase_final" in roles and (end == sentence_end or gap_flags[end] & (COMMA | SEMICOLON | BRACKET)):
            for modifier in roles["phrase_final"]:
                scope_start = _find_phrase_start(start, boundaries[modifier], gap_flags, is_sentence_start)
                cue_starts[modifier, scope_start:start] = start
            continue
        for modifier in roles.get("backward", ()):
            scope_start = _find_scope_start(start, start + 1, boundaries[modifier])
            cue_starts[modifier, scope_start:start] = start
        for modifier in roles.get("forward", ()):
            scope_end = _find_scope_end(cue, MAX_FORWARD_SCOPE[modifier], boundaries[modifier], words, gap_flags)
            cue_starts[modifier, end:scope_end] = start
    return ContextScopes(cue_starts)


def _find_scope_boundaries(tokens: Tokens, cues: list[_CueMatch], is_sentence_start: BoolArray) -> list[bytes]:
    """Return for each modifier one byte a token, which is 1 if a scope cannot cross the gap before the token."""
    is_boundary = np.tile(is_sentence_start, (MODIFIER_COUNT, 1))
    is_clause_start = tokens.has_gap(SEMICOLON) | (tokens.match_words(CLAUSE_START_WORDS) & tokens.has_gap(COMMA))
    is_boundary[NEGATED, :-1] |= is_clause_start
    is_boundary[UNCERTAIN, :-1] |= is_clause_start
    for cue in cues:
        for modifier in cue.roles.get("terminator", ()):
            is_boundary[modifier, cue.start] = True
    return [row.tobytes() for row in is_boundary]


def _find_scope_start(cue_start: int, search_end: int, boundaries: bytes) -> int:
    """Return the first token of a backward scope: the last boundary before `search_end`, within the maximum scope."""
    earliest_start = cue_start - MAX_BACKWARD_SCOPE
    return max(boundaries.rfind(1, max(earliest_start, 0), search_end), earliest_start)


def _find_phrase_start(cue_start: int, boundaries: bytes, gap_flags: list[int], is_sentence_start: BoolArray) -> int:
    """Return the first token of the scope of a phrase-final cue, which a comma also ends."""
    # A dash before the cue, as in "Scoliosis - absent", does not separate it from its finding.
    search_end = cue_start + 1 if is_sentence_start[cue_start] else cue_start
    scope_start = _find_scope_start(cue_start, search_end, boundaries)
    return next((index for index in range(cue_start, scope_start, -1) if gap_flags[index] & COMMA), scope_start)


def _find_scope_end(cue: _CueMatch, max_length: int, boundaries: bytes, words: list[str], gap_flags: list[int]) -> int:
    """Return the end of the forward scope of `cue`, at most `max_length` tokens after it."""
    scope_end = boundaries.find(1, cue.end, cue.end + max_length)
    if scope_end < 0:
        scope_end = cue.end + max_length
    # A cue in brackets applies only inside them.
    if gap_flags[cue.start] & BRACKET:
        scope_end = next((index for index in range(cue.end, scope_end) if gap_flags[index] & BRACKET), scope_end)
    # "No" negates a list, but "not" negates one item unless the list is a disjunction.
    if words[cue.start] == "not" and {"or", "nor"}.isdisjoint(words[cue.end : scope_end]):
        for index in range(cue.end, scope_end):
            if words[index] == "and" or gap_flags[index] & COMMA:
                return index
    return scope_end


def _find_cues(
    tokens: Tokens, words: list[str], gap_flags: list[int], target_tokens: NDArray[np.intp]
) -> list[_CueMatch]:
    """Return the longest cue that starts at each token, in the sentences that contain `target_tokens`."""
    cue_index = build_cue_index()
    word_ids = tokens.map_words(cue_index.word_ids, 0)
    max_lengths = cue_index.max_lengths[word_ids, np.append(word_ids[1:], 0)]
    has_target = np.bincount(tokens.sentence_indices[target_tokens], minlength=len(tokens.sentence_pointers)) > 0
    starts = np.flatnonzero((max_lengths > 0) & has_target[tokens.sentence_indices])
    sentence_ends = tokens.sentence_pointers[tokens.sentence_indices[starts] + 1]
    punctuated_tokens = np.append(np.flatnonzero(tokens.has_gap(COMMA | SEMICOLON | COLON)), len(tokens))
    phrase_ends = punctuated_tokens[np.searchsorted(punctuated_tokens, starts, "right")]
    max_ends = np.minimum(starts + max_lengths[starts], np.minimum(sentence_ends, phrase_ends))

    cues = []
    next_start = 0
    for start, end, sentence_end in zip(starts.tolist(), max_ends.tolist(), sentence_ends.tolist(), strict=True):
        while start >= next_start and end > start:
            if roles := cue_index.roles_by_phrase.get(tuple(words[start:end])):
                # A hyphen makes a cue part of a word, as in "sero-negative".
                if not gap_flags[start] & HYPHEN:
                    cues.append(_CueMatch(start, end, roles, sentence_end))
                # A terminator's last word may begin a cue, as in "and was ruled out".
                next_start = start + 1 if "terminator" in roles else end
            end -= 1
    return cues
