"""Extract the rare diseases and phenotypes that texts assert."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import tee
from typing import NamedTuple

from mining.core.rare_diseases import DiseaseLexicon
from recognition.core.recogniser import Mention, Recogniser

RARITY_CACHE_SIZE = 50_000
# Words after or before a disease's name which show that it is not a diagnosis.
NON_DIAGNOSIS_SUFFIX_PATTERN = re.compile(
    r"(?: \(\w+\))?[ -](?:like|carriers?|genes?|panel|screen|screening|test|testing|transmembrane|protein)\b",
    re.IGNORECASE,
)
NON_DIAGNOSIS_PREFIX_PATTERN = re.compile(
    r"\b(?:carriers?|carrier status|tested|testing|screened) (?:of|for) $", re.IGNORECASE
)
MAX_PREFIX_LENGTH = 30


class Finding(NamedTuple):
    """The mention of a term, and the rare diseases whose names lie inside its span."""

    mention: Mention
    named_disease_ids: frozenset[str]


class RecognitionResult(NamedTuple):
    """The mentions in one text that are neither negated nor uncertain. A disease has the id of its group."""

    diseases: list[Mention]
    findings: list[Finding]


class MentionExtractor:
    """Filters the mentions of `recogniser`. The disease ids in `rare` and `common` override `lexicon.is_rare`."""

    def __init__(
        self, recogniser: Recogniser, lexicon: DiseaseLexicon, *, rare: Iterable[str] = (), common: Iterable[str] = ()
    ) -> None:
        self.recogniser = recogniser
        self.lexicon = lexicon
        self.find_name_terms = cache(lexicon.find_name_terms)
        self._is_rare_by_default = lru_cache(RARITY_CACHE_SIZE)(lexicon.is_rare)
        self._rarity_overrides = {lexicon.group_by_disease[disease_id]: True for disease_id in rare}
        self._rarity_overrides |= {lexicon.group_by_disease[disease_id]: False for disease_id in common}

    def extract_diseases[Key](self, keyed_texts: Iterable[tuple[Key, str]]) -> Iterator[tuple[Key, list[Mention]]]:
        """Yield each key with the rare diseases that its text asserts. This is faster than `extract_mentions`."""
        for key, text, mentions in self._recognise_texts(keyed_texts, include_terms=False):
            yield (
                key,
                [disease for disease in self._select_rare_diseases(mentions, text) if _is_asserted(disease, text)],
            )

    def extract_mentions[Key](self, keyed_texts: Iterable[tuple[Key, str]]) -> Iterator[tuple[Key, RecognitionResult]]:
        """Yield each key with the rare diseases and the findings that its text asserts."""
        for key, text, mentions in self._recognise_texts(keyed_texts, include_terms=True):
            diseases = self._select_rare_diseases(mentions, text)
            asserted_diseases = [disease for disease in diseases if _is_asserted(disease, text)]
            terms = [mention for mention in mentions if mention.kind == "term"]
            asserted_terms = [term for term in terms if not term.negated and not term.uncertain]
            yield key, RecognitionResult(asserted_diseases, _build_findings(asserted_terms, diseases))

    def _recognise_texts[Key](
        self, keyed_texts: Iterable[tuple[Key, str]], *, include_terms: bool
    ) -> Iterator[tuple[Key, str, list[Mention]]]:
        # The recogniser consumes a batch of texts before it yields the first result.
        output_items, input_items = tee(keyed_texts)
        mention_lists = self.recogniser.find_all((text for _, text in input_items), terms=include_terms)
        for (key, text), mentions in zip(output_items, mention_lists, strict=True):
            yield key, text, mentions

    def _select_rare_diseases(self, mentions: list[Mention], text: str) -> list[Mention]:
        """Return the `mentions` of rare diseases, each with the id of its group."""
        rare_diseases = []
        for mention in mentions:
            if mention.kind != "disease":
                continue
            group_id = self.lexicon.group_by_disease[mention.id]
            is_rare = self._rarity_overrides.get(group_id)
            if is_rare is None:
                is_rare = self._is_rare_by_default(group_id, text[mention.start : mention.end])
            if is_rare:
                rare_diseases.append(mention._replace(id=group_id))
        return rare_diseases


def _is_asserted(disease: Mention, text: str) -> bool:
    return not (
        disease.negated
        or disease.uncertain
        or NON_DIAGNOSIS_SUFFIX_PATTERN.match(text, disease.end)
        or NON_DIAGNOSIS_PREFIX_PATTERN.search(text, max(disease.start - MAX_PREFIX_LENGTH, 0), disease.start)
    )


def _build_findings(terms: list[Mention], diseases: list[Mention]) -> list[Finding]:
    """Return a finding for each of `terms`, except a part of a name, like "ataxia" in "Friedreich ataxia"."""
    findings = []
    # Both lists are sorted by start, and diseases never overlap each other.
    start_index = 0
    for term in terms:
        while start_index < len(diseases) and diseases[start_index].end <= term.start:
            start_index += 1
        end_index = start_index
        while end_index < len(diseases) and diseases[end_index].start < term.end:
            end_index += 1
        overlapping_diseases = diseases[start_index:end_index]
        if all(term.start <= disease.start and disease.end <= term.end for disease in overlapping_diseases):
            findings.append(Finding(term, frozenset(disease.id for disease in overlapping_diseases)))
    return findings
