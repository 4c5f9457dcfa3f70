"""Detect antonyms, so that hyperkalemia never matches hypokalemia.

A polarity is a bit mask with two adjacent bits for each axis in `ANTONYM_AXES`, one for each side of the axis.
"""

import re
from collections.abc import Iterable
from functools import reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

# A pattern for each side of each axis. The patterns match whole words, after `normalise_spelling`.
ANTONYM_AXES = [
    (
        r"high(er)?|increas(e|es|ed|ing)|elevat(ed|ions?)|raised|excess(ive)?|large|enlarge(d|ment)|big|"
        r"overgrowth|overactive|hyper.+|macro(?!phag|scop).+|.*megaly|megalo.+",
        r"low(ered)?|decreas(e|es|ed|ing)|reduc(ed|tion)|diminished|deficien(t|cy)|small|underactive|"
        r"underdeveloped|hypo(?!thalam|gloss|pharyn|spad|phys|thenar|gastr|dermis|pyon).+|hypox.+|"
        r"micro(?!scop|tubul|vascul|vesic|nodul|angi|aneur|album|hemo|hema|cyst|bi|vill|absc).+|.+penia",
    ),
    (r"long|tall|elongated|dolicho.+", r"short(ened|ening)?|brachy.+"),
    (r"wide(ly|ned|ning)?|broad(ened)?", r"narrow(ed|ing)?|close(ly)?"),
    (r"thick(ened|ening)?", r"thin(ned|ning)?"),
    (r"fast|rapid|tachy.+", r"slow(ed|ly)?|brady.+"),
    (r"early|premature|precocious|advanced|accelerated", r"late|delay(ed)?"),
    (r"upper|superior", r"lower|inferior"),
    (r"up(slant|turn|ward).*", r"down(slant|turn|ward).*"),
    (r"left", r"right"),
    (r"anterior(ly)?", r"posterior(ly)?"),
    (r"proximal", r"distal"),
    (r"preaxial", r"postaxial"),
    (r"valg(us|um|a)|.+valgus", r"var(us|um|a)|.+varus"),
    (r"adduct.+", r"abduct.+"),
    (r"esotropia|esophoria|convergent", r"exotropia|exophoria|divergent"),
    (r"farsighted.*|hyperopi[ac]|hypermetropi[ac]", r"nearsighted.*|myopi[ac]"),
    (r"dominant", r"recessive"),
    (r"acidosis", r"alkalosis"),
    (r"unilateral", r"bilateral"),
    (r"male", r"female"),
]
SIDE_PATTERNS = [re.compile(side) for axis in ANTONYM_AXES for side in axis]
ANY_SIDE_PATTERN = re.compile("|".join(pattern.pattern for pattern in SIDE_PATTERNS))
FIRST_SIDE_MASK = int("01" * len(ANTONYM_AXES), 2)


def compute_word_polarity(word: str) -> int:
    if not ANY_SIDE_PATTERN.fullmatch(word):
        return 0
    return sum(1 << bit for bit, pattern in enumerate(SIDE_PATTERNS) if pattern.fullmatch(word))


def compute_phrase_polarity(words: Iterable[str]) -> int:
    return reduce(or_, map(compute_word_polarity, words), 0)


def compute_polarity_conflicts[Polarity: (int, NDArray[np.int64])](polarity: int, other: Polarity) -> Polarity:
    """Return a mask that is non-zero where `polarity` and `other` are on opposite sides of an axis.

    A polarity with both sides of an axis set is neutral on that axis.
    """
    return _swap_sides(_clear_neutral_axes(polarity)) & _clear_neutral_axes(other)


def _clear_neutral_axes[Polarity: (int, NDArray[np.int64])](polarity: Polarity) -> Polarity:
    return polarity & ~_swap_sides(polarity)


def _swap_sides[Polarity: (int, NDArray[np.int64])](polarity: Polarity) -> Polarity:
    return ((polarity & FIRST_SIDE_MASK) << 1) | ((polarity >> 1) & FIRST_SIDE_MASK)
