"""Extract the phenotype-disease pairs that articles and predications assert."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cached_property
from itertools import batched, permutations
from typing import NamedTuple

from mining.core.extraction import MentionExtractor, RecognitionResult
from mining.core.literature.records import Article, LiteratureRecord, Predication

RECORD_BATCH_SIZE = 2000
MAX_CACHED_CONCEPTS = 200_000
# UMLS ends some names with a semantic tag, as in "Ataxia (finding)".
SEMANTIC_TAG_PATTERN = re.compile(
    r"(?: \((?:finding|disorder|disease|symptom|morphologic abnormality)\)|,? NOS)$", re.IGNORECASE
)


class EvidenceBasis(StrEnum):
    """What links a phenotype to a disease, from the strongest to the weakest."""

    SENTENCE = "sentence"
    PREDICATION = "predication"
    TITLE = "title"


class PairAssertion(NamedTuple):
    disease_id: str
    term_id: str
    basis: EvidenceBasis
    quote: str


class ConceptMapping(NamedTuple):
    """The rare disease and the phenotype that a UMLS concept denotes."""

    disease_id: str | None
    term_id: str | None


class PairFinder:
    def __init__(self, extractor: MentionExtractor) -> None:
        self.counts = Counter[str]()
        self._extractor = extractor
        self._mapping_by_concept: dict[tuple[str, str], ConceptMapping] = {}  # Keyed by CUI and name.

    def find_assertions(
        self, records: Iterable[LiteratureRecord | None]
    ) -> Iterator[tuple[LiteratureRecord, list[PairAssertion]]]:
        """Yield each of `records` with its assertions. None is an irrelevant predication, and is only counted."""
        for batch in batched(records, RECORD_BATCH_SIZE, strict=False):
            articles = [record for record in batch if isinstance(record, Article)]
            self.counts["predications"] += len(batch) - len(articles)
            self._map_concepts([record for record in batch if isinstance(record, Predication)])
            result_by_article = self._extract_article_mentions(articles)
            for record in batch:
                if isinstance(record, Predication):
                    yield record, self._find_predication_assertions(record)
                elif record is not None:
                    result = result_by_article.get(record)
                    yield record, self._find_article_assertions(record, result) if result else []

    def _extract_article_mentions(self, articles: list[Article]) -> dict[Article, RecognitionResult]:
        """Return the mentions of those `articles` that assert a rare disease. Most skip term recognition."""
        disease_results = self._extractor.extract_diseases((article, article.text) for article in articles)
        relevant_texts = [(article, article.text) for article, diseases in disease_results if diseases]
        return dict(self._extractor.extract_mentions(relevant_texts))

    def _find_article_assertions(self, article: Article, result: RecognitionResult) -> list[PairAssertion]:
        """Pair each finding with the only disease in its sentence or, if that has none, in the title."""
        text = article.text
        disease_starts = [mention.start for mention in result.diseases]
        # Tetralogy of Fallot is a disease, and also a phenotype of other diseases.
        name_pairs = {
            (disease_id, finding.mention.id) for finding in result.findings for disease_id in finding.named_disease_ids
        }
        ambiguous_ids = {disease_id for disease_id, _ in name_pairs}
        title_ids = {mention.id for mention in result.diseases if mention.start < len(article.title)}
        topic_ids = (title_ids - ambiguous_ids) or title_ids

        assertion_by_pair: dict[tuple[str, str], PairAssertion] = {}
        for term, _ in result.findings:
            start_index = bisect_left(disease_starts, term.sentence_start)
            end_index = bisect_left(disease_starts, term.sentence_end)
            sentence_ids = {mention.id for mention in result.diseases[start_index:end_index]}
            preferred_ids = (sentence_ids - ambiguous_ids) | (sentence_ids & topic_ids)
            candidate_ids = preferred_ids or topic_ids or sentence_ids
            if len(candidate_ids) != 1:
                continue
            (disease_id,) = candidate_ids
            pair = (disease_id, term.id)
            if pair in name_pairs or term.id in self._extractor.find_name_terms(disease_id):
                continue
            basis = EvidenceBasis.SENTENCE if disease_id in sentence_ids else EvidenceBasis.TITLE
            previous = assertion_by_pair.get(pair)
            if previous is None or (previous.basis == EvidenceBasis.TITLE and basis == EvidenceBasis.SENTENCE):
                quote = " ".join(text[term.sentence_start : term.sentence_end].split())
                assertion_by_pair[pair] = PairAssertion(disease_id, term.id, basis, quote)
        return list(assertion_by_pair.values())

    def _find_predication_assertions(self, predication: Predication) -> list[PairAssertion]:
        subject_mapping = self._mapping_by_concept[predication.subject_cui, predication.subject_name]
        object_mapping = self._mapping_by_concept[predication.object_cui, predication.object_name]
        # A concept that is both a disease and a phenotype has the role that the other lacks, so two are ambiguous.
        if all(mapping.disease_id and mapping.term_id for mapping in (subject_mapping, object_mapping)):
            return []
        assertions = []
        for disease_mapping, term_mapping in permutations((subject_mapping, object_mapping)):
            disease_id = disease_mapping.disease_id
            term_id = term_mapping.term_id
            if not disease_id or not term_id:
                continue
            if term_id != disease_mapping.term_id and term_id not in self._extractor.find_name_terms(disease_id):
                quote = f"{predication.subject_name} {predication.predicate} {predication.object_name}"
                assertions.append(PairAssertion(disease_id, term_id, EvidenceBasis.PREDICATION, quote))
        return assertions

    @cached_property
    def _term_by_cui(self) -> dict[str, str]:
        """The phenotype that cross-references each CUI. If several do, it is the most general."""
        ontology = self._extractor.lexicon.catalogue.ontology
        ancestor_counts = ontology.ancestors.sum(axis=1).tolist()
        term_indices = ontology.is_phenotype.nonzero()[0].tolist()
        term_by_cui = {}
        for term_index in sorted(term_indices, key=ancestor_counts.__getitem__, reverse=True):
            for cross_reference in ontology.xrefs[term_index]:
                if cross_reference.startswith("UMLS:"):
                    term_by_cui[cross_reference.removeprefix("UMLS:")] = ontology.ids[term_index]
        return term_by_cui

    def _map_concepts(self, predications: list[Predication]) -> None:
        """Cache the mapping of each concept in `predications`.

        A term is identified by HPO's cross-reference to the CUI. Otherwise the whole name must match.
        """
        if len(self._mapping_by_concept) > MAX_CACHED_CONCEPTS:
            self._mapping_by_concept.clear()
        concepts = {(predication.subject_cui, predication.subject_name) for predication in predications}
        concepts |= {(predication.object_cui, predication.object_name) for predication in predications}
        new_concepts = sorted(concepts - self._mapping_by_concept.keys())
        text_by_concept = {(cui, name): SEMANTIC_TAG_PATTERN.sub("", name) for cui, name in new_concepts}
        for (cui, name), result in self._extractor.extract_mentions(text_by_concept.items()):
            full_span = (0, len(text_by_concept[cui, name]))
            mentions = [*result.diseases, *(finding.mention for finding in result.findings)]
            id_by_kind = {mention.kind: mention.id for mention in mentions if (mention.start, mention.end) == full_span}
            term_id = self._term_by_cui.get(cui) or id_by_kind.get("term")
            self._mapping_by_concept[cui, name] = ConceptMapping(id_by_kind.get("disease"), term_id)
