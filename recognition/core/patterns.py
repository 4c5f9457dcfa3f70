"""Derive patterns, which are sets of stems, from the names and definitions of terms."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

from ontology.core.words.forms import STOP_WORDS, is_acronym, parse_word_set

MAX_PATTERN_STEMS = 8
MAX_DEFINITION_WORDS = 4
MAX_TERMS_PER_OMISSION = 2
# Names contain these words, and prose omits them.
OPTIONAL_WORDS = parse_word_set("morphology circulating concentration level levels")
DEFINITION_STOP_WORDS = OPTIONAL_WORDS | parse_word_set("presence abnormally type kind form any i e state condition")


class PatternOrigin(IntEnum):
    """The source of a pattern. The values are the order of a one-hot feature."""

    LABEL = 0
    SYNONYM = 1
    LAY_SYNONYM = 2
    RELATED = 3
    BROAD = 4
    NARROW = 5
    ACRONYM = 6
    DEFINITION = 7
    PARAPHRASE = 8


ORIGIN_BY_NAME_TYPE = {"label": PatternOrigin.LABEL, "layperson": PatternOrigin.LAY_SYNONYM}


class Pattern(NamedTuple):
    term_index: int
    word_indices: tuple[int, ...]  # Indices in the lexicon, in the order of the name.
    stems: frozenset[int]
    origin: PatternOrigin
    omitted_stem: int = -1  # A stem of the name that the pattern lacks, or -1.


class PatternBuilder:
    """Accumulates the patterns of all terms. Iteration yields them grouped by term."""

    def __init__(self, index_by_word: Mapping[str, int], word_stems: Sequence[int]) -> None:
        self._index_by_word = index_by_word
        self._word_stems = word_stems
        self._patterns_by_term: dict[int, list[Pattern]] = defaultdict(list)
        self.terms_by_stems: dict[frozenset[int], set[int]] = defaultdict(set)
        # Names such as "Enlarged liver and spleen" need both conjuncts, so no stem of theirs may be omitted.
        self._conjunction_stems: set[frozenset[int]] = set()

    def __iter__(self) -> Iterator[Pattern]:
        return chain.from_iterable(self._patterns_by_term.values())

    def get_ordered_stems(self, pattern: Pattern) -> list[int]:
        return [self._word_stems[word_index] for word_index in pattern.word_indices]

    def add_name(self, term_index: int, words: list[str], text: str, scope: str, name_type: str) -> None:
        """Add the pattern of a label or synonym. `words` is `text` split, and `scope` is its OBO synonym scope."""
        origin = _classify_name(text, scope, name_type)
        has_conjunction = "and" in words
        if origin != PatternOrigin.ACRONYM:
            words = [word for word in words if word not in STOP_WORDS or (word == "a" and " A" in text)]
        if len(words) > 2:
            words = [word for word in words if word not in OPTIONAL_WORDS]
        word_indices = [self._index_by_word[word] for word in words]
        self._add_pattern(term_index, word_indices, origin)
        if has_conjunction:
            self._conjunction_stems.add(frozenset(self._word_stems[word_index] for word_index in word_indices))

    def add_definition(self, term_index: int, words: list[str]) -> None:
        """Add the pattern of a definition as short as "Abnormally increased size of the liver". Skip a longer one."""
        words = [word for word in words if word not in STOP_WORDS and word not in DEFINITION_STOP_WORDS]
        if 2 <= len(words) <= MAX_DEFINITION_WORDS:
            self._add_pattern(term_index, [self._index_by_word[word] for word in words], PatternOrigin.DEFINITION)

    def add_paraphrases(self, term_index: int, ancestor_indices: Sequence[int]) -> None:
        """Add the term's label with each ancestor name that it contains replaced by that ancestor's synonyms.

        For example, "Bilateral cryptorchidism" gives "bilateral undescended testes".
        """
        if not self._patterns_by_term[term_index]:
            return
        label = self._patterns_by_term[term_index][0]
        for ancestor_index in ancestor_indices:
            ancestor_patterns = self._patterns_by_term[ancestor_index]
            exact_names = [name for name in ancestor_patterns if name.origin <= PatternOrigin.LAY_SYNONYM]
            replaced_stems = next((name.stems for name in exact_names if name.stems < label.stems), None)
            if not replaced_stems or len(label.stems - replaced_stems) > 2:
                continue
            modifier_words = [index for index in label.word_indices if self._word_stems[index] not in replaced_stems]
            for name in exact_names:
                if len(name.word_indices) <= 3 and not name.stems <= label.stems:
                    self._add_pattern(term_index, [*modifier_words, *name.word_indices], PatternOrigin.PARAPHRASE)

    def build_omission_patterns(self, disease_counts: Sequence[int]) -> list[tuple[Pattern, int]]:
        """Return each name of three or more stems less one stem, with the number of terms that share the result.

        A shared result is assigned to the `MAX_TERMS_PER_OMISSION` terms with the highest `disease_counts`.
        """
        sources_by_stems: dict[frozenset[int], dict[int, tuple[Pattern, int]]] = defaultdict(dict)
        for name in self._iter_full_names():
            if len(name.stems) < 3 or not disease_counts[name.term_index] or name.stems in self._conjunction_stems:
                continue
            for stem in name.stems:
                remaining_stems = name.stems - {stem}
                if remaining_stems not in self.terms_by_stems:
                    sources_by_stems[remaining_stems].setdefault(name.term_index, (name, stem))
        patterns = []
        for remaining_stems, source_by_term in sources_by_stems.items():
            for term_index in sorted(source_by_term, key=disease_counts.__getitem__)[-MAX_TERMS_PER_OMISSION:]:
                name, omitted_stem = source_by_term[term_index]
                word_indices = tuple(index for index in name.word_indices if self._word_stems[index] != omitted_stem)
                pattern = Pattern(term_index, word_indices, remaining_stems, name.origin, omitted_stem)
                patterns.append((pattern, len(source_by_term)))
        return patterns

    def compute_redundancy_rates(self) -> dict[int, float]:
        """Return for each stem the smoothed fraction of its names that still name the same term without it."""
        name_counts = Counter[int]()
        redundant_counts = Counter[int]()
        for name in self._iter_full_names():
            name_counts.update(name.stems)
            for stem in name.stems:
                if name.term_index in self.terms_by_stems.get(name.stems - {stem}, ()):
                    redundant_counts[stem] += 1
        return {stem: count / (name_counts[stem] + 2) for stem, count in redundant_counts.items()}

    def _iter_full_names(self) -> Iterator[Pattern]:
        """Yield the patterns of labels and synonyms that are not acronyms."""
        return (pattern for pattern in self if pattern.origin < PatternOrigin.ACRONYM)

    def _add_pattern(self, term_index: int, word_indices: Sequence[int], origin: PatternOrigin) -> None:
        word_by_stem = {self._word_stems[word_index]: word_index for word_index in word_indices}
        stems = frozenset(word_by_stem)
        if not 0 < len(stems) <= MAX_PATTERN_STEMS:
            return
        # A derived pattern never competes with an existing one.
        if origin >= PatternOrigin.DEFINITION and stems in self.terms_by_stems:
            return
        # Every form of a one-word name is stored: "scar" is a finding, but "ordered" is not "ordering".
        if term_index not in self.terms_by_stems[stems] or len(stems) == 1:
            self.terms_by_stems[stems].add(term_index)
            self._patterns_by_term[term_index].append(Pattern(term_index, tuple(word_by_stem.values()), stems, origin))


def _classify_name(text: str, scope: str, name_type: str) -> PatternOrigin:
    if is_acronym(text):
        return PatternOrigin.ACRONYM
    if scope != "EXACT":
        return PatternOrigin[scope]
    return ORIGIN_BY_NAME_TYPE.get(name_type, PatternOrigin.SYNONYM)
