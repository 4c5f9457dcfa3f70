"""Index and find disease names. All the words of a name must be adjacent, but their order may differ."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import BoolArray, IndexArray
from ontology.core.words.forms import is_acronym, parse_word_set, split_words
from recognition.core.hash_tables import KeyTable, hash_integers
from recognition.core.mention_arrays import MentionArrays
from recognition.core.tokens import (
    BRACKET,
    COMMA,
    CONJUNCTIONS,
    FUNCTION_WORD,
    HYPHEN,
    NUMBER,
    SEMICOLON,
    UPPERCASE,
    Tokens,
)

MAX_NAME_WORDS = 12
# A shorter name is an ambiguous acronym, and is recognised only where the text defines it.
MIN_NAME_LETTERS = 5
TYPE_WORDS = parse_word_set("type")
ARTICLE_WORDS = parse_word_set("a")
IGNORED_WORDS = parse_word_set("of the with and or to in") | TYPE_WORDS
HEAD_NOUNS = parse_word_set("syndrome syndromes disease")
# A name that has only these words is a Mondo grouping class or a phrase of ordinary prose.
GENERIC_WORDS = parse_word_set(
    "disease disorder syndrome syndromic condition human rare genetic hereditary inherited familial acute chronic "
    "congenital autosomal dominant recessive x linked infection infectious injury neoplasm tumor cancer c n w"
)
HYPHENATED_WORD_PATTERN = re.compile(r"\b[^\W\d_]+(?:-[^\W\d_]+)+\b")
# Each group is a name without a suffix that prose omits: the inheritance after a subtype number, the 1 of a first
# subtype, or the head noun after two or more eponyms.
SHORTENED_NAME_PATTERN = re.compile(
    r"(?P<subtype>.*\d\w*), (?i:autosomal dominant|autosomal recessive|x-linked)|"
    r"(?P<first_subtype>.* (?i:syndrome|disease)) 1|"
    r"(?P<eponyms>[A-Z][a-z]{3,}(?:-[A-Z][a-z]{2,})+) (?i:syndrome|disease)"
)

# Returns the lemma id of a folded word, or -1 for an unknown word.
type LemmaLookup = Callable[[str], int]


class VariantRank(IntEnum):
    """The precedence of a name variant when several diseases share it. The lowest value is selected."""

    LABEL = 0
    SYNONYM = 1
    UNHYPHENATED = 2
    SHORTENED = 3


@dataclass(frozen=True, eq=False)
class DiseaseNameIndex:
    """A name's key is the sum of its lemmas' hashes, so the key of any token span is a difference of prefix sums."""

    ids: list[str]
    labels: list[str]
    name_keys: KeyTable
    # One value for each name key.
    disease_indices: IndexArray
    first_lemmas: IndexArray
    allows_reordering: BoolArray  # Prose uses another word order, as for "Cardiomyopathy, dilated".
    requires_uppercase: BoolArray
    # One value for each lemma id, then False for id -1.
    is_name_lemma: BoolArray


def build_disease_name_index(
    names_by_disease: Mapping[str, Sequence[str]],
    *,
    find_lemma: LemmaLookup,
    lemma_count: int,
    is_term_word: Callable[[str], bool],
) -> DiseaseNameIndex:
    """Index `names_by_disease`. A shared variant is assigned to the first disease with the lowest `VariantRank`."""
    variants = [
        (rank, disease_index, name)
        for disease_index, names in enumerate(names_by_disease.values())
        for rank, name in _iter_name_variants(names, find_lemma, is_term_word)
    ]
    name_lemmas: list[int] = []
    rows = []
    for _, disease_index, name in sorted(variants, key=itemgetter(0)):
        words = split_words(name)
        key_words = [word for word in words if word not in IGNORED_WORDS]
        is_specific = not GENERIC_WORDS.issuperset(key_words) and len("".join(key_words)) >= MIN_NAME_LETTERS
        if is_specific and len(key_words) <= MAX_NAME_WORDS:
            is_reorderable = "," in name or len(words) > 2 or key_words[-1].isdigit()
            is_acronym_name = len(key_words) == 1 and is_acronym(name)
            rows.append((len(name_lemmas), disease_index, is_reorderable, is_acronym_name))
            name_lemmas += map(find_lemma, key_words)
    lemma_ids = np.array(name_lemmas, np.int32)
    starts, disease_indices, allows_reordering, requires_uppercase = np.array(rows, np.int32).reshape(-1, 4).T
    keys, selected_rows = np.unique(np.add.reduceat(hash_integers(lemma_ids), starts), return_index=True)
    return DiseaseNameIndex(
        ids=list(names_by_disease),
        labels=[names[0] for names in names_by_disease.values()],
        name_keys=KeyTable(keys),
        disease_indices=disease_indices[selected_rows],
        first_lemmas=lemma_ids[starts[selected_rows]],
        allows_reordering=allows_reordering[selected_rows] > 0,
        requires_uppercase=requires_uppercase[selected_rows] > 0,
        is_name_lemma=np.bincount(lemma_ids[lemma_ids >= 0], minlength=lemma_count + 1) > 0,
    )


def _iter_name_variants(
    names: Sequence[str], find_lemma: LemmaLookup, is_term_word: Callable[[str], bool]
) -> Iterator[tuple[VariantRank, str]]:
    """Yield each of one disease's `names`, whose first is its label, and the variants derived from it."""

    def remove_hyphens(match: re.Match[str]) -> str:
        word = "".join(split_words(match[0]))
        return word if find_lemma(word) >= 0 else match[0]

    for index, name in enumerate(names):
        yield VariantRank.SYNONYM if index else VariantRank.LABEL, name
        if "-" in name and (unhyphenated_name := HYPHENATED_WORD_PATTERN.sub(remove_hyphens, name)) != name:
            yield VariantRank.UNHYPHENATED, unhyphenated_name
        if match := SHORTENED_NAME_PATTERN.fullmatch(name):
            shortened_name = match[match.lastgroup or 0]
            if not match["eponyms"] or not all(map(is_term_word, split_words(shortened_name))):
                yield VariantRank.SHORTENED, shortened_name


def find_disease_mentions(
    name_index: DiseaseNameIndex,
    tokens: Tokens,
    lemma_ids: NDArray[np.intp],
    find_lemma: LemmaLookup,
    concept_offset: int,
) -> MentionArrays:
    """Return the non-overlapping disease mentions in `tokens`, preferring the longer of two.

    `lemma_ids` has a value for each token. A mention's concept index is `concept_offset` plus its disease index.
    """
    lemma_ids, word_last_tokens = _merge_hyphenated_words(tokens, lemma_ids, find_lemma)
    first_tokens, last_tokens, key_indices = _find_name_spans(name_index, tokens, lemma_ids, word_last_tokens)

    list_item_indices = (tokens.has_gap(COMMA) | tokens.match_words(CONJUNCTIONS)).cumsum()
    is_subtype = tokens.has_shape(NUMBER) | (tokens.ends - tokens.starts == 1)
    follows_type_word = np.roll(tokens.match_words(TYPE_WORDS), 1)[first_tokens]
    # Reordered words across a comma are a list of findings, and "2-3 syndactyly" is not syndactyly type 3.
    is_valid_reordering = (
        name_index.allows_reordering[key_indices]
        & (list_item_indices[last_tokens] == list_item_indices[first_tokens])
        & (~is_subtype[first_tokens] | follows_type_word)
    )
    is_valid = (lemma_ids[first_tokens] == name_index.first_lemmas[key_indices]) | is_valid_reordering
    ends_after_function_word = tokens.shape_flags[last_tokens - 1] & FUNCTION_WORD > 0
    is_valid &= ~(is_subtype[last_tokens] & ends_after_function_word) | (first_tokens == last_tokens)
    is_valid &= ~name_index.requires_uppercase[key_indices] | (tokens.shape_flags[first_tokens] & UPPERCASE > 0)

    is_mid_sentence = tokens.sentence_indices[first_tokens - 1] == tokens.sentence_indices[first_tokens]
    includes_type_word = follows_type_word & is_mid_sentence & (first_tokens > 0)
    first_tokens = np.where(includes_type_word, first_tokens - 1, first_tokens)
    candidates = np.column_stack([first_tokens, last_tokens, name_index.disease_indices[key_indices]])[is_valid]

    is_covered = bytearray(len(tokens))
    spans = []
    for first_token, last_token, disease_index in reversed(candidates.tolist()):
        if not any(is_covered[first_token : last_token + 1]):
            is_covered[first_token : last_token + 1] = b"\1" * (last_token + 1 - first_token)
            spans.append((first_token, last_token, concept_offset + disease_index))
    return MentionArrays.from_spans(spans)


def _find_name_spans(
    name_index: DiseaseNameIndex, tokens: Tokens, lemma_ids: NDArray[np.intp], word_last_tokens: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Return three rows: the first token, last token and key index of each span with a name's key, shortest first."""
    follows_bracket = tokens.has_gap(BRACKET)
    precedes_bracket = np.append(follows_bracket[1:], False)
    precedes_head_noun = np.append(tokens.match_words(HEAD_NOUNS)[1:], False)
    # "Branchio-oto-renal (BOR) syndrome" is one name.
    is_inserted_acronym = follows_bracket & precedes_bracket & tokens.has_shape(UPPERCASE) & precedes_head_noun
    key_tokens = np.flatnonzero(~tokens.match_words(IGNORED_WORDS) & ~is_inserted_acronym & (word_last_tokens >= 0))
    is_bracket_boundary = follows_bracket & ~is_inserted_acronym & ~np.roll(is_inserted_acronym, 1)
    segment_indices = (is_bracket_boundary | tokens.has_gap(SEMICOLON)).cumsum() + tokens.sentence_indices

    # The article "a" must not match the "A" of a subtype.
    is_article = tokens.match_words(ARTICLE_WORDS) & tokens.has_shape(FUNCTION_WORD)
    is_name_word = np.append(name_index.is_name_lemma[lemma_ids[key_tokens]] & ~is_article[key_tokens], False)
    can_extend_span = is_name_word & np.append(np.diff(segment_indices[key_tokens], prepend=-1) == 0, False)
    prefix_sums = np.append(np.uint64(0), hash_integers(lemma_ids[key_tokens]).cumsum())

    spans = [np.empty((3, 0), np.intp)]
    starts = np.flatnonzero(is_name_word)
    for length in range(1, MAX_NAME_WORDS + 1):
        hit_indices, key_indices = name_index.name_keys.find_keys(prefix_sums[starts + length] - prefix_sums[starts])
        hit_starts = starts[hit_indices]
        last_tokens = word_last_tokens[key_tokens[hit_starts + length - 1]]
        spans.append(np.array([key_tokens[hit_starts], last_tokens, key_indices]))
        starts = starts[can_extend_span[starts + length]]
        if not len(starts):
            break
    return np.concatenate(spans, axis=1)


def _merge_hyphenated_words(
    tokens: Tokens, lemma_ids: NDArray[np.intp], find_lemma: LemmaLookup
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Treat "branchio-oto-renal" as one word if the lexicon has it without hyphens.

    Return the updated `lemma_ids`, and for each token the last token of the word that it starts, or -1 inside a word.
    """
    lemma_ids = lemma_ids.copy()
    word_last_tokens = np.arange(len(tokens))
    is_number = tokens.has_shape(NUMBER)
    is_joined = np.append(tokens.has_gap(HYPHEN) & ~is_number & ~np.roll(is_number, 1), False)
    first_tokens = np.flatnonzero(~is_joined[:-1] & is_joined[1:])
    last_tokens = np.flatnonzero(is_joined[:-1] & ~is_joined[1:])
    for first_token, last_token in zip(first_tokens.tolist(), last_tokens.tolist(), strict=True):
        vocabulary_indices = tokens.vocabulary_indices[first_token : last_token + 1].tolist()
        lemma_id = find_lemma("".join(tokens.folded_vocabulary[index] for index in vocabulary_indices))
        if lemma_id >= 0:
            lemma_ids[first_token] = lemma_id
            word_last_tokens[first_token] = last_token
            word_last_tokens[first_token + 1 : last_token + 1] = -1
    return lemma_ids, word_last_tokens
