"""Distinguish a negated finding ("no seizures") from a finding that is an absence ("no speech")."""

import re

NEGATION_PATTERN = re.compile(
    r"(?:no (?:evidence|history|signs?) of|negative for|(?:absence|lack|free) of|never (?:had|has)|"
    r"(?:does|did) ?n[o'’]t have|(?:has |had )?no|not(?! enough| able)|without|denies|denied|absent)[\s:]+"
    r"(?P<after_cue>.+)|"
    r"(?P<before_cue>.+?)[\s:,(-]+(?:excluded|ruled out|denied|not (?:present|seen|observed)|absent)\)?\.?",
    re.IGNORECASE,
)
# "absence" needs its "of", because an absence seizure is not the absence of a seizure.
ABSENCE_WORD_PATTERN = re.compile(
    r"\b(?:absent|absence of|no|not|lack|loss|missing|without|inability|unable|aplasia|agenesis)\b", re.IGNORECASE
)


def extract_negated_text(query: str) -> str | None:
    """Return `query` without its leading or trailing negation cue, or None if it has no such cue."""
    match = NEGATION_PATTERN.fullmatch(query)
    if match is None:
        return None
    return match["after_cue"] or match["before_cue"]


def has_absence_word(text: str) -> bool:
    return ABSENCE_WORD_PATTERN.search(text) is not None


def is_absence_name(name: str) -> bool:
    """Return whether the first absence word in `name` starts or ends it.

    True for "Absent speech" and "Renal agenesis", and false for "Seizure without impaired awareness".
    """
    match = ABSENCE_WORD_PATTERN.search(name)
    return match is not None and (match.start() == 0 or match.end() == len(name))
