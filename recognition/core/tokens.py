"""Split a batch of texts into one sequence of tokens, with sentence and section boundaries."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import BoolArray
from ontology.core.words.forms import STOP_WORDS, fold_text, parse_word_set
from recognition.core.hash_tables import hash_integers

TEXT_SEPARATOR = "\n\n"
IS_ASCII_ALPHANUMERIC = np.array([chr(code_point).isalnum() for code_point in range(128)])
POSITION_HASHES = hash_integers(np.arange(1024))

# The bits of `Tokens.gap_flags`. A gap is the text between a token and the previous token.
COMMA = 1 << 0
SEMICOLON = 1 << 1
COLON = 1 << 2
BRACKET = 1 << 3
HYPHEN = 1 << 4
SLASH = 1 << 5
QUESTION_PREFIX = 1 << 6
TERMINAL_PUNCTUATION = 1 << 7
LINE_BREAK = 1 << 8
BULLET = 1 << 9
PARAGRAPH_BREAK = 1 << 10
GAP_PATTERNS = {
    COMMA: re.compile(","),
    SEMICOLON: re.compile(r";|\s[-–—]+\s|—|\|"),
    COLON: re.compile(r":\s"),
    BRACKET: re.compile(r"[()\[\]]"),
    HYPHEN: re.compile(r"^[-\u2010-\u2013]$"),
    SLASH: re.compile("[/&]"),
    QUESTION_PREFIX: re.compile(r"(?:^$|[\s(])\?$"),
    TERMINAL_PUNCTUATION: re.compile(r"[.!?][\"'”’)\]]*\s"),
    LINE_BREAK: re.compile(r"[\n\r\f\u2028\u2029]"),
    BULLET: re.compile(r"[\n\r][ \t]*[-*•·+]"),
    PARAGRAPH_BREAK: re.compile(r"\n[ \t\r]*\n|\f|\u2029"),
}
# Only this many characters at each end of a gap are classified.
GAP_EDGE_LENGTH = 40

# The bits of `Tokens.shape_flags`.
LOWERCASE = 1 << 0
UPPERCASE = 1 << 1
NUMBER = 1 << 2
FUNCTION_WORD = 1 << 3
DOTTED_ABBREVIATION = 1 << 4  # A full stop after the token does not end the sentence.
CONTINUATION = 1 << 5  # A line break after the token does not end the sentence.

DOTTED_ABBREVIATIONS = parse_word_set("dr mr mrs ms st vs e g i eg ie fig approx al cf")
CONTINUATION_WORDS = parse_word_set("no denies without")
CONJUNCTIONS = parse_word_set("and or")
MAX_HEADER_TOKENS = 5
MAX_SECTION_TOKENS = 250


@dataclass(frozen=True, eq=False)
class Tokens:
    """The tokens of a batch of texts. `text` is the texts joined, and all character offsets refer to it."""

    text: str
    text_starts: NDArray[np.intp]
    # The distinct tokens, as written and after `fold_text`.
    vocabulary: list[str]
    folded_vocabulary: list[str]
    # One value for each token.
    vocabulary_indices: NDArray[np.intp]
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    gap_flags: NDArray[np.int16]
    shape_flags: NDArray[np.int8]
    sentence_indices: NDArray[np.intp]
    # The first token of each sentence, then the token count.
    sentence_pointers: NDArray[np.intp]
    # One row for each section header: its first token, its end, and the end of its section.
    headers: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.vocabulary_indices)

    def has_gap(self, flags: int) -> BoolArray:
        """Return whether the gap before each token has any of `flags`."""
        return self.gap_flags & flags > 0

    def has_shape(self, flags: int) -> BoolArray:
        """Return whether each token's shape has any of `flags`."""
        return self.shape_flags & flags > 0

    def match_words(self, words: frozenset[str]) -> BoolArray:
        """Return whether each folded token is in `words`."""
        is_member = np.fromiter(map(words.__contains__, self.folded_vocabulary), bool, len(self.vocabulary))
        return is_member[self.vocabulary_indices]

    def map_words(self, value_by_word: Mapping[str, int], default: int) -> NDArray[np.intp]:
        """Return each folded token's value in `value_by_word`, or `default` if it has none."""
        values = map(value_by_word.get, self.folded_vocabulary, repeat(default), strict=False)
        return np.fromiter(values, np.intp, len(self.vocabulary))[self.vocabulary_indices]

    def get_text_indices(self, token_indices: NDArray[np.intp]) -> NDArray[np.intp]:
        """Return the index in the batch of the text that contains each of `token_indices`."""
        return np.searchsorted(self.text_starts, self.starts[token_indices], side="right") - 1


def tokenise_texts(texts: Sequence[str]) -> Tokens:
    joined_text = TEXT_SEPARATOR.join(texts)
    text_starts = np.cumsum([0, *(len(text) + len(TEXT_SEPARATOR) for text in texts)])
    boundaries, segment_hashes = _split_segments(joined_text)
    starts = boundaries[1:-1:2]
    ends = boundaries[2::2]
    token_count = len(starts)

    vocabulary, vocabulary_indices = _deduplicate_segments(joined_text, starts, ends, segment_hashes[1::2])
    classifications = list(map(_classify_token, vocabulary))
    shape_flags = np.array([flags for _, flags in classifications], np.int8)[vocabulary_indices]

    gaps, gap_indices = _deduplicate_segments(joined_text, boundaries[:-2:2], starts, segment_hashes[:-1:2])
    gap_edges = (gap[:GAP_EDGE_LENGTH] + gap[GAP_EDGE_LENGTH:][-GAP_EDGE_LENGTH:] for gap in gaps)
    gap_flags = np.array(list(map(_classify_gap, gap_edges)), np.int16)[gap_indices]

    is_text_start = np.zeros(token_count + 1, bool)
    is_text_start[np.searchsorted(starts, text_starts)] = True
    is_text_start = is_text_start[:-1]
    gap_flags[is_text_start] = (gap_flags[is_text_start] & QUESTION_PREFIX) | LINE_BREAK | PARAGRAPH_BREAK
    follows_abbreviation = np.roll(shape_flags, 1) & DOTTED_ABBREVIATION > 0
    gap_flags[follows_abbreviation & (gap_flags & LINE_BREAK == 0)] &= ~TERMINAL_PUNCTUATION

    is_sentence_start = _detect_sentence_starts(gap_flags, shape_flags)
    headers = _find_headers(gap_flags, shape_flags, is_sentence_start, is_text_start)
    is_sentence_start[headers[:, 0]] = True
    return Tokens(
        text=joined_text,
        text_starts=text_starts,
        vocabulary=vocabulary,
        folded_vocabulary=[folded_word for folded_word, _ in classifications],
        vocabulary_indices=vocabulary_indices,
        starts=starts,
        ends=ends,
        gap_flags=gap_flags,
        shape_flags=shape_flags,
        sentence_indices=is_sentence_start.cumsum() - 1,
        sentence_pointers=np.append(np.flatnonzero(is_sentence_start), token_count),
        headers=headers,
    )


def _split_segments(text: str) -> tuple[NDArray[np.intp], NDArray[np.uint64]]:
    """Return the boundaries and hashes of the segments of `text`: gaps and words alternately, a gap at each end.

    A regular expression would allocate a string for every word, which costs more than all the later matching.
    """
    code_points = np.frombuffer(f" {text} ".encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.intp)
    is_in_word = IS_ASCII_ALPHANUMERIC.take(code_points, mode="clip")
    is_non_ascii = code_points > 127
    distinct_code_points, inverse_indices = np.unique(code_points[is_non_ascii], return_inverse=True)
    is_word_character = [_is_word_character(chr(code_point)) for code_point in distinct_code_points.tolist()]
    is_in_word[is_non_ascii] = np.array(is_word_character, bool)[inverse_indices]
    apostrophes = np.flatnonzero((code_points == ord("'")) | (code_points == ord("’")))
    is_in_word[apostrophes] = is_in_word[apostrophes - 1] & is_in_word[apostrophes + 1]

    starts = np.append(0, np.flatnonzero(is_in_word[1:] != is_in_word[:-1]) + 1)
    positions_in_segment = np.arange(len(code_points)) - starts.repeat(np.diff(starts, append=len(code_points)))
    position_hashes = POSITION_HASHES.take(positions_in_segment & (len(POSITION_HASHES) - 1))
    hashes = np.add.reduceat(code_points.view(np.uint64) * position_hashes, starts)
    hashes[0] = 0  # The first gap includes the padding space, so it must not equal another gap.
    return np.append(np.maximum(starts - 1, 0), len(text)), hashes


def _is_word_character(character: str) -> bool:
    return character.isalnum() or bool(unicodedata.combining(character))


def _deduplicate_segments(
    text: str, starts: NDArray[np.intp], ends: NDArray[np.intp], hashes: NDArray[np.uint64]
) -> tuple[list[str], NDArray[np.intp]]:
    """Return the distinct strings among the segments of `text`, and each segment's index in that list."""
    distinct_hashes, inverse_indices = np.unique(hashes, return_inverse=True)
    representatives = np.empty(len(distinct_hashes), np.intp)
    representatives[inverse_indices] = np.arange(len(inverse_indices))
    spans = zip(starts[representatives].tolist(), ends[representatives].tolist(), strict=True)
    return [text[start:end] for start, end in spans], inverse_indices


@lru_cache(4096)
def _classify_gap(gap: str) -> int:
    """Return the gap flags of `gap`."""
    return sum(flag for flag, pattern in GAP_PATTERNS.items() if pattern.search(gap))


@lru_cache(100_000)
def _classify_token(token: str) -> tuple[str, int]:
    """Return the folded form and the shape flags of `token`."""
    folded_word = fold_text(token)
    flags = 0
    if token[0].islower():
        flags |= LOWERCASE
    if token[0].isdigit():
        flags |= NUMBER
    if folded_word in DOTTED_ABBREVIATIONS:
        flags |= DOTTED_ABBREVIATION
    if not token.islower() and 2 * sum(map(str.isupper, token)) >= max(len(token), 4):
        flags |= UPPERCASE
    # A capital A is as often a subtype or a vitamin as an article.
    if folded_word in STOP_WORDS and token != "A":
        flags |= FUNCTION_WORD | CONTINUATION
    if folded_word in CONTINUATION_WORDS:
        flags |= CONTINUATION
    return folded_word, flags


def _detect_sentence_starts(gap_flags: NDArray[np.int16], shape_flags: NDArray[np.int8]) -> BoolArray:
    """Return whether each token starts a sentence. A new line starts one unless the previous line was wrapped."""
    follows_continuation = np.roll(shape_flags, 1) & CONTINUATION > 0
    is_wrapped = (shape_flags & LOWERCASE > 0) | follows_continuation | (gap_flags & (COMMA | COLON) > 0)
    follows_terminator = gap_flags & (TERMINAL_PUNCTUATION | BULLET | PARAGRAPH_BREAK) > 0
    return follows_terminator | ((gap_flags & LINE_BREAK > 0) & ~is_wrapped)


def _find_headers(
    gap_flags: NDArray[np.int16],
    shape_flags: NDArray[np.int8],
    is_sentence_start: BoolArray,
    is_text_start: BoolArray,
) -> NDArray[np.intp]:
    """Return the rows of `Tokens.headers`.

    A header is at most `MAX_HEADER_TOKENS` tokens before a colon, which start a line or sentence or are in upper
    case. Its section ends at the next header or paragraph.
    """
    ends = np.flatnonzero(gap_flags & COLON)
    token_indices = np.arange(len(gap_flags))
    can_start_header = is_sentence_start | (gap_flags & LINE_BREAK > 0)
    is_phrase_start = can_start_header | (gap_flags & COLON > 0)
    phrase_starts = np.maximum.accumulate(np.where(is_phrase_start, token_indices, 0))[ends - 1]
    uppercase_starts = np.maximum.accumulate(np.where(shape_flags & UPPERCASE > 0, 0, token_indices + 1))[ends - 1]
    is_whole_phrase = can_start_header[phrase_starts] & (ends - phrase_starts <= MAX_HEADER_TOKENS)
    starts = np.where(is_whole_phrase, phrase_starts, np.maximum(phrase_starts, uppercase_starts))
    is_valid = (starts < ends) & (ends - starts <= MAX_HEADER_TOKENS) & (shape_flags[starts] & NUMBER == 0)
    starts = starts[is_valid]
    ends = ends[is_valid]

    paragraph_starts = np.flatnonzero(is_text_start | (gap_flags & PARAGRAPH_BREAK > 0))
    boundaries = np.concatenate([starts, paragraph_starts, [len(gap_flags)]])
    boundaries.sort()
    section_ends = boundaries[np.searchsorted(boundaries, ends, side="right")]
    section_ends[:-1] = np.minimum(section_ends[:-1], np.maximum(starts[1:], ends[:-1]))
    return np.column_stack([starts, ends, np.minimum(section_ends, ends + MAX_SECTION_TOKENS)])
