"""Word substitutions: an abbreviation list, a thesaurus, and pairs mined from the synonyms of an ontology."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import permutations, product

SYNONYM_SIMILARITY = 0.9
RELATED_WORD_SIMILARITY = 0.6


def _read_word_list(file_name: str) -> list[str]:
    """Return the lines of the packaged file `file_name`, without blank lines and comments."""
    lines = files(__package__).joinpath(file_name).read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


@cache
def load_abbreviations() -> dict[str, list[str]]:
    """Return the expansion of each abbreviation and compound, as a list of words."""
    return {word: expansion for word, *expansion in map(str.split, _read_word_list("abbreviations.txt"))}


def iter_thesaurus_pairs() -> Iterator[tuple[str, str, float]]:
    """Yield each pair of folded words in the thesaurus, in both orders, with its similarity."""
    for line in _read_word_list("thesaurus.txt"):
        synonym_text, _, related_text = line.partition("|")
        synonyms = synonym_text.split()
        for word, synonym in permutations(synonyms, 2):
            yield word, synonym, SYNONYM_SIMILARITY
        for word, related_word in product(synonyms, related_text.split()):
            yield word, related_word, RELATED_WORD_SIMILARITY
            yield related_word, word, RELATED_WORD_SIMILARITY


@cache
def compute_word_list_checksum() -> str:
    """Return a digest of the parsed word lists, so that an index built from other entries can be detected."""
    return sha256(json.dumps([load_abbreviations(), list(iter_thesaurus_pairs())]).encode()).hexdigest()


def mine_stem_similarities(concepts: Iterable[Iterable[Sequence[int]]]) -> dict[tuple[int, int], float]:
    """Return a similarity for each pair of stems that is the only difference between two names of one concept.

    Each of `concepts` is a list of names, and each name is a list of stem indices. The context of a stem is the rest of
    its name. A pair that also distinguishes concepts, as "finger" and "toe" do, shares contexts across concepts, and
    each such context lowers its similarity.
    """
    synonym_counts: Counter[tuple[int, int]] = Counter()
    contexts_by_stem: dict[int, set[int]] = defaultdict(set)
    for names in concepts:
        stems_by_context = defaultdict(list)
        for name in {frozenset(name) for name in names}:
            for stem in name:
                context = hash(name - {stem})
                stems_by_context[context].append(stem)
                contexts_by_stem[stem].add(context)
        for stems in stems_by_context.values():
            if len(stems) > 1:
                synonym_counts.update(permutations(stems, 2))
    # All one-word names share the empty context, so it is no evidence that two stems distinguish concepts.
    for contexts in contexts_by_stem.values():
        contexts.discard(hash(frozenset()))

    similarities = {}
    for (stem, other_stem), synonym_count in synonym_counts.items():
        contexts = contexts_by_stem[stem]
        other_contexts = contexts_by_stem[other_stem]
        shared_context_count = max(synonym_count, len(contexts & other_contexts))
        # A frequent stem pairs with many others at random, so its pairs need more evidence.
        smoothing = 0.3 * math.log(2 + max(len(contexts), len(other_contexts)))
        similarities[stem, other_stem] = SYNONYM_SIMILARITY * synonym_count / (shared_context_count + smoothing)
    return similarities
