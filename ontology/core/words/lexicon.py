"""The vocabulary of a set of names, with look-up by stem, prefix and edit distance."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from common.numeric.arrays import Float32Array, IndexArray
from ontology.core.words.antonyms import compute_polarity_conflicts, compute_word_polarity
from ontology.core.words.forms import STOP_WORDS, normalise_spelling, stem_word
from ontology.core.words.substitutions import iter_thesaurus_pairs, mine_stem_similarities

MIN_SUBSTITUTE_SIMILARITY = 0.25
# With more candidate words than this, prefiltering is faster than computing every edit distance.
MAX_UNFILTERED_WORD_COUNT = 300
LAST_CODE_POINT = "\U0010ffff"

# The names of each concept, each as a list of folded words.
type ConceptNames = Sequence[Sequence[Sequence[str]]]
type StemSimilarities = dict[tuple[int, int], float]


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Sorted, normalised words and their stems.

    The stem at index s has the range `substitute_pointers[s]:substitute_pointers[s + 1]` of `substitute_stems` and
    `substitute_similarities`.
    """

    words: list[str]
    counts: IndexArray
    word_polarities: NDArray[np.int64]
    word_stems: IndexArray
    stems: list[str]
    stem_polarities: NDArray[np.int64]
    substitute_pointers: IndexArray
    substitute_stems: IndexArray
    substitute_similarities: Float32Array

    @classmethod
    def from_names(
        cls, concepts: ConceptNames, texts: Iterable[Sequence[str]] = (), *, mine_substitutions: bool
    ) -> tuple[Self, dict[str, int]]:
        """Return the lexicon of the folded words in `concepts` and `texts`, and the word index of each folded word.

        Set `mine_substitutions` if the names of a concept are paraphrases of each other. The names of a disease are
        not: they are mostly eponyms and genes.
        """
        thesaurus_pairs = list(iter_thesaurus_pairs())
        folded_counts = Counter(chain.from_iterable(chain(*concepts, texts)))
        folded_counts.update({word for word, _, _ in thesaurus_pairs})

        spellings = {word: normalise_spelling(word) for word in folded_counts}
        words = sorted(set(spellings.values()))
        word_index = {word: index for index, word in enumerate(words)}
        folded_word_index = {word: word_index[spelling] for word, spelling in spellings.items()}
        counts = np.bincount(list(folded_word_index.values()), weights=list(folded_counts.values()))

        stem_index: dict[str, int] = {}
        word_stems = [stem_index.setdefault(stem_word(word), len(stem_index)) for word in words]
        word_polarities = np.array([compute_word_polarity(word) for word in words], np.int64)
        stem_polarities = np.zeros(len(stem_index), np.int64)
        np.bitwise_or.at(stem_polarities, word_stems, word_polarities)

        stem_by_word = {word: word_stems[index] for word, index in folded_word_index.items()}
        similarities = _mine_concepts(concepts, stem_by_word) if mine_substitutions else {}
        for word, other_word, similarity in thesaurus_pairs:
            pair = (stem_by_word[word], stem_by_word[other_word])
            similarities[pair] = max(similarity, similarities.get(pair, 0))
        pairs = _select_substitute_pairs(similarities, stem_polarities.tolist())
        pointers = np.searchsorted([stem for stem, _ in pairs], np.arange(len(stem_index) + 1))

        lexicon = cls(
            words=words,
            counts=counts.astype(np.int32),
            word_polarities=word_polarities,
            word_stems=np.array(word_stems, np.int32),
            stems=list(stem_index),
            stem_polarities=stem_polarities,
            substitute_pointers=pointers.astype(np.int32),
            substitute_stems=np.array([substitute for _, substitute in pairs], np.int32),
            substitute_similarities=np.array([similarities[pair] for pair in pairs], np.float32),
        )
        return lexicon, folded_word_index

    @cached_property
    def word_index(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    @cached_property
    def stem_index(self) -> dict[str, int]:
        return {stem: index for index, stem in enumerate(self.stems)}

    @cached_property
    def _word_lengths(self) -> IndexArray:
        return np.array([len(word) for word in self.words], np.int32)

    @cached_property
    def _letter_masks(self) -> NDArray[np.uint32]:
        """The set of letters in each word, as a bit mask."""
        word_starts = np.cumsum(self._word_lengths) - self._word_lengths
        return np.bitwise_or.reduceat(_encode_letters_as_bits("".join(self.words)), word_starts)

    def get_word_count(self, word: str) -> int:
        """Return the number of occurrences of the normalised `word`."""
        return int(self.counts[self.word_index[word]]) if word in self.word_index else 0

    def find_stem(self, word: str) -> int | None:
        """Return the stem index of the normalised `word`, even if the lexicon has only another form of it, or None."""
        if word in self.word_index:
            return int(self.word_stems[self.word_index[word]])
        return self.stem_index.get(stem_word(word))

    def get_substitutes(self, stem_index: int) -> list[tuple[int, float]]:
        """Return the index and similarity of each stem that can replace the stem at `stem_index`."""
        span = slice(self.substitute_pointers[stem_index], self.substitute_pointers[stem_index + 1])
        stems = self.substitute_stems[span].tolist()
        return list(zip(stems, self.substitute_similarities[span].tolist(), strict=True))

    def find_completions(self, prefix: str, limit: int) -> list[int]:
        """Return the indices of the `limit` most frequent longer words that start with `prefix`."""
        span = self._find_prefix_span(prefix)
        start = span.start + 1 if prefix in self.word_index else span.start
        return (start + np.argsort(-self.counts[start : span.stop], kind="stable")[:limit]).tolist()

    def _find_prefix_span(self, prefix: str) -> slice:
        start = bisect_left(self.words, prefix)
        return slice(start, bisect_left(self.words, prefix + LAST_CODE_POINT, start))

    def find_corrections(self, word: str, max_distance: int, *, prefix_length: int = 0) -> list[tuple[int, int]]:
        """Return the index and edit distance of each other word within `max_distance` of `word`, except antonyms.

        The result is sorted by distance, then by descending frequency. The first `prefix_length` letters must match.
        """
        span = self._find_prefix_span(word[:prefix_length])
        candidate_indices: Sequence[int] = range(span.start, span.stop)
        if len(candidate_indices) > MAX_UNFILTERED_WORD_COUNT:
            candidate_indices = self._prefilter_corrections(word, max_distance, span)
            candidates = [self.words[index] for index in candidate_indices]
        else:
            candidates = self.words[span]
        matches = process.extract(word, candidates, scorer=OSA.distance, score_cutoff=max_distance, limit=None)

        polarity = compute_word_polarity(word)
        corrections = []
        for _, distance, candidate_position in matches:
            index = candidate_indices[candidate_position]
            if distance and not compute_polarity_conflicts(polarity, int(self.word_polarities[index])):
                corrections.append((index, int(distance)))
        return sorted(corrections, key=lambda correction: (correction[1], -self.counts[correction[0]]))

    def _prefilter_corrections(self, word: str, max_distance: int, span: slice) -> list[int]:
        """Return the indices in `span` of the words whose letters and length allow `max_distance` from `word`."""
        # An edit adds at most one letter and removes at most one.
        letter_mask = np.bitwise_or.reduce(_encode_letters_as_bits(word))
        has_similar_letters = np.bitwise_count(self._letter_masks[span] ^ letter_mask) <= 2 * max_distance
        has_similar_length = np.abs(self._word_lengths[span] - len(word)) <= max_distance
        return (span.start + np.flatnonzero(has_similar_letters & has_similar_length)).tolist()


def _mine_concepts(concepts: ConceptNames, stem_by_word: dict[str, int]) -> StemSimilarities:
    def stem_name(name: Sequence[str]) -> list[int]:
        return [stem_by_word[word] for word in name if word not in STOP_WORDS]

    return mine_stem_similarities(map(stem_name, names) for names in concepts)


def _select_substitute_pairs(similarities: StemSimilarities, stem_polarities: list[int]) -> list[tuple[int, int]]:
    """Return the sorted pairs of distinct stems that reach `MIN_SUBSTITUTE_SIMILARITY` and are not antonyms."""
    return sorted(
        (stem, substitute)
        for (stem, substitute), similarity in similarities.items()
        if stem != substitute
        and similarity >= MIN_SUBSTITUTE_SIMILARITY
        and not compute_polarity_conflicts(stem_polarities[stem], stem_polarities[substitute])
    )


def _encode_letters_as_bits(text: str) -> NDArray[np.uint32]:
    """Return, for each character of `text`, a mask with the bit set that is its code point modulo 32."""
    code_points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    return np.uint32(1) << (code_points & np.uint32(31))
