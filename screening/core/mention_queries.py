"""Deriving, from a disease's names, the searches that find mentions of it."""

import re
from collections.abc import Collection, Iterable, Sequence

from screening.core.queries import find_matching_features
from screening.core.searches import MAX_SEARCH_LENGTH, Search
from screening.core.store import ExtractStore

GENERIC_WORDS = {
    "autosomal",
    "disease",
    "disorder",
    "dominant",
    "essential",
    "familial",
    "hereditary",
    "history",
    "idiopathic",
    "linked",
    "nos",
    "of",
    "other",
    "recessive",
    "s",
    "susceptibility",
    "syndrome",
    "to",
    "type",
    "unspecified",
}
MIN_DISTINCTIVE_WORD_LENGTH = 5
# A word that occurs in more HPO labels is ordinary clinical language, such as "acute" or "hepatic".
MAX_LABELS_WITH_WORD = 3
# So is a word that occurs in more of the extract's patients, such as "syrup" in maple syrup urine disease.
MAX_PATIENT_PROPORTION_WITH_WORD = 0.03
MAX_PATIENTS_PER_CASE = 3


def list_specific_words(name: str) -> list[str]:
    """Return the lower-case words of `name`, without bracketed text and `GENERIC_WORDS`."""
    return [word for word in _split_words(name) if word not in GENERIC_WORDS]


def suggest_mention_searches(
    store: ExtractStore, names: Iterable[str], defining_features: Collection[int], hpo_labels: Sequence[str]
) -> list[str]:
    """Return a search for each of `names`: its most distinctive word as a prefix, or else the name as a phrase."""
    lower_case_labels = [label.lower() for label in hpo_labels]
    case_count = store.read_max_patient_count(defining_features)
    max_patient_count = max(
        MAX_PATIENT_PROPORTION_WITH_WORD * store.manifest.patient_count, MAX_PATIENTS_PER_CASE * case_count
    )
    searches = []
    for name in names:
        words = [word for word in list_specific_words(name) if word.isalpha()]
        if words:
            rare_words = _rank_rare_words(words, lower_case_labels)
            searches.append(_find_distinctive_pattern(store, rare_words, max_patient_count) or _build_phrase(name))
    return list(dict.fromkeys(searches))


def _split_words(text: str) -> list[str]:
    text_without_brackets = re.sub(r"\(.*?\)|\[.*?\]", " ", text.lower())
    return re.findall(r"[^\W_]+", text_without_brackets)


def _rank_rare_words(words: Iterable[str], labels: Sequence[str]) -> list[str]:
    """Return the long `words` that occur in few `labels`, rarest first and then longest first."""
    label_counts = {}
    for word in words:
        if len(word) >= MIN_DISTINCTIVE_WORD_LENGTH:
            # The substring test avoids tokenising most labels.
            label_counts[word] = sum(1 for label in labels if word in label and word in _split_words(label))
    rare_words = [word for word, label_count in label_counts.items() if label_count <= MAX_LABELS_WITH_WORD]
    return sorted(rare_words, key=lambda word: (label_counts[word], -len(word)))


def _find_distinctive_pattern(store: ExtractStore, words: Iterable[str], max_patient_count: float) -> str | None:
    """Return the first prefix search of `words` that matches no feature of more than `max_patient_count` patients."""
    for word in words:
        pattern = f"{word}*"
        feature_indices = find_matching_features(store, [Search.from_text(pattern)])
        if store.read_max_patient_count(feature_indices) <= max_patient_count:
            return pattern
    return None


def _build_phrase(name: str) -> str:
    """Return `name` with its comma-separated parts reversed, and without generic words at either end."""
    words = []
    for name_part in reversed(name.split(",")):
        if list_specific_words(name_part):
            words += _split_words(name_part)
    specific_indices = [index for index, word in enumerate(words) if word not in GENERIC_WORDS]
    # A single specific word needs its context: "Down syndrome" must not become "down".
    if len(specific_indices) > 1:
        words = words[specific_indices[0] : specific_indices[-1] + 1]
    return " ".join(words)[:MAX_SEARCH_LENGTH]
