"""Split a query into words, and find the stems that each word may represent."""

import re

from ontology.core.words.forms import STOP_WORDS, normalise_spelling, split_words
from ontology.core.words.lexicon import Lexicon
from ontology.core.words.substitutions import load_abbreviations

MAX_QUERY_WORD_COUNT = 24
MAX_ABBREVIATION_LENGTH = 4
MIN_COMPOUND_LENGTH = 6
MAX_CORRECTION_COUNT = 6
# Thresholds on the number of occurrences of a word in names and definitions.
MAX_MISSPELLING_OCCURRENCES = 2
MIN_COMPOUND_PART_OCCURRENCES = 10
MIN_FREQUENT_WORD_OCCURRENCES = 50
# Lay phrases, each with the wording that names use.
PHRASE_RULES = [
    (re.compile(rf"\b(?:{pattern})\b"), replacement)
    for pattern, replacement in [
        (r"not enough|too (?:little|few|low)|less than (?:normal|usual)|below normal", "decreased"),
        (r"too (?:much|many|high)|more than (?:normal|usual)|above normal|a lot(?: of)?|lots of", "increased"),
        (r"cant|cannot|can not|(?:un|not )able to|doesnt|does not|wont", "inability"),
        (r"keeps? (?:getting|having)|all the time|again and again|over and over", "recurrent"),
        (r"hard to|hard time|struggles? (?:to|with)", "difficulty"),
        (r"(?:sticks?|sticking|juts?|jutting) out", "protruding"),
        (r"(?:far|wide) apart", "widely spaced"),
    ]
]


def tokenise_query(lexicon: Lexicon, text: str) -> list[str]:
    """Return the folded words of `text`, with lay phrases, abbreviations and compounds rewritten, and no stop words."""
    folded_text = " ".join(split_words(text))
    for pattern, replacement in PHRASE_RULES:
        folded_text = pattern.sub(replacement, folded_text)
    words = _expand_abbreviations(lexicon, folded_text.split()[:MAX_QUERY_WORD_COUNT], text)
    words = [part for word in words[:MAX_QUERY_WORD_COUNT] for part in _split_compound(lexicon, word)]
    # The last word is retained even if it is a stop word: "at" may be the start of "atrophy".
    return [word for word in words[:-1] if word not in STOP_WORDS] + words[-1:]


def _expand_abbreviations(lexicon: Lexicon, words: list[str], raw_text: str) -> list[str]:
    """Expand the abbreviations in `words`. One that may be a word or a prefix must be in capitals in `raw_text`."""
    abbreviations = load_abbreviations()
    expanded_words = []
    for word in words:
        expansion = abbreviations.get(word) or abbreviations.get(word.removesuffix("s"))
        if not expansion or len(word) > MAX_ABBREVIATION_LENGTH:
            expanded_words.append(word)
            continue
        is_frequent_word = lexicon.get_word_count(word) >= MIN_FREQUENT_WORD_OCCURRENCES
        is_prefix = word == words[-1] and bool(lexicon.find_completions(word, limit=1))
        is_in_capitals = len(word) > 1 and word.upper() in raw_text
        if is_in_capitals or not (is_frequent_word or is_prefix):
            expanded_words.extend(expansion)
        else:
            expanded_words.append(word)
    return expanded_words


def _split_compound(lexicon: Lexicon, word: str) -> list[str]:
    """Split an unknown `word` such as "lowset" into two frequent words, unless it is a prefix or a misspelling."""
    normalised_word = normalise_spelling(word)
    if len(word) < MIN_COMPOUND_LENGTH or lexicon.find_stem(normalised_word) is not None:
        return [word]

    def is_frequent(part: str) -> bool:
        return lexicon.get_word_count(normalise_spelling(part)) >= MIN_COMPOUND_PART_OCCURRENCES

    splits = [[word[:offset], word[offset:]] for offset in range(3, len(word) - 2)]
    valid_splits = [parts for parts in splits if all(map(is_frequent, parts))]
    if not valid_splits:
        return [word]
    if lexicon.find_completions(normalised_word, limit=1) or lexicon.find_corrections(normalised_word, max_distance=1):
        return [word]
    return max(valid_splits, key=lambda parts: min(map(len, parts)))


def match_stems(lexicon: Lexicon, folded_word: str, word: str, *, is_last: bool) -> dict[int, float]:
    """Return a match score, from 0 to 1, for the index of each stem that a query word may represent, likeliest first.

    `word` is `folded_word` after `normalise_spelling`. The stems are those of the word, its completions and its
    corrections.
    """
    scores: dict[int, float] = {}
    stem = lexicon.find_stem(word)
    if stem is not None:
        scores[stem] = 1.0
    for word_index, score in _score_completions(lexicon, folded_word, word, is_last=is_last):
        scores.setdefault(int(lexicon.word_stems[word_index]), score)
    # Definitions contain misspellings too, so a very rare word is also corrected.
    if lexicon.get_word_count(word) <= MAX_MISSPELLING_OCCURRENCES and len(word) >= 4 and word.isalpha():
        for word_index, score in _score_corrections(lexicon, folded_word, word, has_other_match=bool(scores)):
            scores.setdefault(int(lexicon.word_stems[word_index]), score)
    return scores


def _score_completions(lexicon: Lexicon, folded_word: str, word: str, *, is_last: bool) -> list[tuple[int, float]]:
    """Return the index and match score of each word that completes the query word."""
    is_known = word in lexicon.word_index
    if not is_last and (is_known or len(word) < 4):
        return []
    if is_known:
        score = 0.7
    elif is_last:
        score = 0.95
    else:
        score = 0.8
    limit = 12 if is_known else 40
    # The spelling rules change "haem" and "oe" only when more letters follow.
    normalised_prefix = normalise_spelling(folded_word + "xx")[:-2]
    prefixes = dict.fromkeys([word, folded_word, normalised_prefix])
    return [(word_index, score) for prefix in prefixes for word_index in lexicon.find_completions(prefix, limit)]


def _score_corrections(
    lexicon: Lexicon, folded_word: str, word: str, *, has_other_match: bool
) -> list[tuple[int, float]]:
    """Return the index and match score of each word that corrects the query word."""
    if has_other_match:
        base_score = 0.7
        corrections = _find_plausible_corrections(lexicon, word, max_distance=1)
    else:
        base_score = 0.95
        corrections = _find_plausible_corrections(lexicon, word, max_distance=2)
        if not corrections and folded_word != word:
            corrections = _find_plausible_corrections(lexicon, folded_word, max_distance=2)
    if not corrections:
        return []
    _, min_distance = corrections[0]
    return [
        (word_index, base_score - 0.1 * (distance - 1) - 0.2 * (distance - min_distance))
        for word_index, distance in corrections[:MAX_CORRECTION_COUNT]
    ]


def _find_plausible_corrections(lexicon: Lexicon, word: str, max_distance: int) -> list[tuple[int, int]]:
    """Return the index and edit distance of the corrections of `word`, with limits that depend on its length.

    Almost any short string is one edit from some word, so a short word allows one edit, not of its first letter.
    """
    corrections = lexicon.find_corrections(word, max_distance if len(word) >= 7 else 1)
    if not corrections and max_distance > 1 and len(word) >= 9:
        corrections = lexicon.find_corrections(word, max_distance=3, prefix_length=2)
    plausible_corrections = []
    for word_index, distance in corrections:
        correction = lexicon.words[word_index]
        if len(correction) >= 4 and (correction[0] == word[0] or len(word) >= 6 * distance):
            plausible_corrections.append((word_index, distance))
    return plausible_corrections
