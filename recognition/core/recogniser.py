"""Find HPO terms and diseases in free text. docs/text.md describes the method."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from common.files.archives import read_dataclass, write_dataclass
from ontology.core.catalogue import Catalogue
from ontology.core.ontology import Ontology
from ontology.core.words.forms import normalise_spelling, singularise_word
from ontology.core.words.lexicon import Lexicon
from ontology.core.words.substitutions import compute_word_list_checksum
from recognition.core.abbreviations import add_abbreviation_mentions
from recognition.core.batching import TextChunk, iter_chunk_batches
from recognition.core.context import find_context_scopes
from recognition.core.dictionary import Dictionary, build_dictionary, find_lemma_id
from recognition.core.diseases import find_disease_mentions
from recognition.core.expansions import TokenWords
from recognition.core.features import compute_match_features
from recognition.core.matcher import match_patterns
from recognition.core.mention_arrays import MentionArrays
from recognition.core.mention_scorer import (
    MIN_CANDIDATE_LOGIT,
    MentionScorer,
    build_reranking_inputs,
    clamp_verbatim_probabilities,
    compute_probabilities,
    load_default_scorer,
    select_mention_rows,
)
from recognition.core.offsets import compute_offset_keys
from recognition.core.tokens import COMMA, CONJUNCTIONS, FUNCTION_WORD, SEMICOLON, Tokens, tokenise_texts

# Increment when `build_dictionary`, or the `words` code that it calls, returns different content,
# so that stored dictionaries are rebuilt.
FORMAT_VERSION = 3
# The characters of a sentence that are reported on each side of a mention.
MAX_SENTENCE_CONTEXT = 200
MAX_WORD_LENGTH = 40
MIN_CORRECTED_WORD_LENGTH = 7
MIN_TWO_EDIT_WORD_LENGTH = 11
SENTENCE_END_PATTERN = re.compile(r"[%)\]\"”]{0,3}[.!?]?")
UNKNOWN_WORD = (-1, -1, False)


class Mention(NamedTuple):
    """Offsets count code points. The span runs from the first word to the last, so two mentions may overlap."""

    start: int
    end: int
    id: str
    label: str
    kind: Literal["term", "disease"]
    negated: bool
    uncertain: bool
    experiencer: Literal["patient", "family"]
    score: float
    sentence_start: int
    sentence_end: int

    @property
    def affirmed(self) -> bool:
        """Whether the text asserts that the patient has the term or disease."""
        return not self.negated and not self.uncertain and self.experiencer == "patient"


class Recogniser:
    """Finds the concepts of `dictionary`, by default with the shipped scorer. An instance is thread-safe."""

    def __init__(self, dictionary: Dictionary, scorer: MentionScorer | None = None) -> None:
        self.dictionary = dictionary
        self._scorer = scorer
        self._concept_ids = dictionary.term_ids + dictionary.diseases.ids
        self._concept_labels = dictionary.term_labels + dictionary.diseases.labels
        self._find_lemma_id = lru_cache(10_000)(partial(find_lemma_id, dictionary.lexicon, dictionary.lemma_ids))
        self._look_up_word = lru_cache(100_000)(partial(_look_up_word, dictionary.lexicon))

    def save(self, path: Path) -> None:
        write_dataclass(path, self.dictionary, format_version=FORMAT_VERSION, input_key=compute_word_list_checksum())

    @classmethod
    def load(cls, path: Path) -> Self:
        input_key = compute_word_list_checksum()
        return cls(read_dataclass(path, Dictionary, format_version=FORMAT_VERSION, input_key=input_key))

    def find(self, text: str, *, nested: bool = False) -> list[Mention]:
        """Return the mentions in `text`, in order of their start. `nested` adds terms inside a longer match."""
        return next(self.find_all([text], nested=nested))

    def find_all(self, texts: Iterable[str], *, nested: bool = False, terms: bool = True) -> Iterator[list[Mention]]:
        """Yield the result of `find` for each of `texts`. If `terms` is false, find only diseases, which is faster.

        Short texts are processed in batches, which is much faster than `find`. `texts` is consumed a batch at a time.
        """

        def iter_chunk_results() -> Iterator[tuple[TextChunk, list[Mention]]]:
            for batch in iter_chunk_batches(texts):
                yield from zip(batch, self._process_batch(batch, nested=nested, include_terms=terms), strict=True)

        for _, chunk_results in groupby(iter_chunk_results(), lambda result: result[0].text_index):
            yield [mention for _, mentions in chunk_results for mention in mentions]

    def look_up_tokens(self, tokens: Tokens) -> TokenWords:
        """Return the lexicon entry of each of `tokens`, after spelling correction."""
        entries = np.array(list(map(self._look_up_word, tokens.folded_vocabulary)), np.intp).reshape(-1, 3)
        stems, word_indices, correction_flags = entries.T
        is_content = ~tokens.has_shape(FUNCTION_WORD) | tokens.match_words(CONJUNCTIONS)
        return TokenWords(
            stems=stems[tokens.vocabulary_indices],
            word_indices=word_indices[tokens.vocabulary_indices],
            is_corrected=correction_flags[tokens.vocabulary_indices] > 0,
            content_counts=is_content.cumsum() + tokens.has_gap(COMMA | SEMICOLON).cumsum(),
        )

    def _process_batch(self, batch: list[TextChunk], *, nested: bool, include_terms: bool) -> list[list[Mention]]:
        """Return the mentions of each chunk in `batch`."""
        tokens = tokenise_texts([chunk.text for chunk in batch])
        if not len(tokens):
            return [[] for _ in batch]
        dictionary = self.dictionary
        words = self.look_up_tokens(tokens)
        lemma_ids = np.where(words.word_indices >= 0, dictionary.lemma_ids[words.word_indices], -1)
        mentions = find_disease_mentions(
            dictionary.diseases, tokens, lemma_ids, self._find_lemma_id, concept_offset=len(dictionary.term_ids)
        )
        if include_terms:
            mentions = self._find_term_mentions(tokens, words, nested=nested) + mentions
        mentions = add_abbreviation_mentions(tokens, mentions, [chunk.definitions for chunk in batch])
        return self._build_mentions(batch, tokens, mentions)

    def _find_term_mentions(self, tokens: Tokens, words: TokenWords, *, nested: bool) -> MentionArrays:
        dictionary = self.dictionary
        scorer = self._scorer or load_default_scorer()
        matches = match_patterns(dictionary, tokens, words)
        features = compute_match_features(dictionary, tokens, words, matches)
        logits = scorer.candidate_network(features)

        candidate_rows = np.flatnonzero(logits >= MIN_CANDIDATE_LOGIT)
        matches = matches.select_rows(candidate_rows)
        offsets = scorer.offset_table.get_offsets(compute_offset_keys(dictionary, words, matches))
        _, matches, features = build_reranking_inputs(
            dictionary, matches, features[candidate_rows], logits[candidate_rows], offsets, nested=nested
        )
        probabilities = compute_probabilities(scorer.reranking_network(features))
        probabilities = clamp_verbatim_probabilities(dictionary, words, matches, probabilities)

        mention_rows = select_mention_rows(dictionary, matches, probabilities, nested=nested)
        matches = matches.select_rows(mention_rows)
        # A cue inside a header does not modify the mention, so header tokens are replaced by its first token.
        first_tokens = matches.first_tokens[matches.match_indices]
        return MentionArrays(
            concept_indices=dictionary.patterns.term_indices[matches.pattern_indices].astype(np.intp),
            scores=probabilities[mention_rows],
            first_tokens=matches.first_tokens,
            last_tokens=matches.last_tokens,
            pointers=matches.pointers,
            token_indices=np.where(matches.is_in_header, first_tokens, matches.token_indices),
        )

    def _build_mentions(self, batch: list[TextChunk], tokens: Tokens, mentions: MentionArrays) -> list[list[Mention]]:
        """Convert `mentions` to a sorted list for each chunk of `batch`, with offsets in the complete texts."""
        scopes = find_context_scopes(tokens, mentions.first_tokens)
        modifiers = scopes.compute_modifiers(mentions.token_indices, mentions.pointers)
        starts = tokens.starts[mentions.first_tokens]
        ends = tokens.ends[mentions.last_tokens]
        sentence_starts, sentence_ends = _find_sentence_spans(tokens, mentions)
        chunk_indices = tokens.get_text_indices(mentions.first_tokens)
        chunk_shifts = (np.array([chunk.offset for chunk in batch]) - tokens.text_starts[:-1]).tolist()
        order = np.lexsort([mentions.concept_indices, -ends, starts])
        locations = np.array([chunk_indices, starts, ends, sentence_starts, sentence_ends]).T

        term_count = len(self.dictionary.term_ids)
        mentions_by_chunk: list[list[Mention]] = [[] for _ in batch]
        for location, concept_index, score, (is_negated, is_uncertain, is_family) in zip(
            locations[order].tolist(),
            mentions.concept_indices[order].tolist(),
            mentions.scores[order].tolist(),
            modifiers.T[order].tolist(),
            strict=True,
        ):
            chunk_index, start, end, sentence_start, sentence_end = location
            shift = chunk_shifts[chunk_index]
            if start + shift not in batch[chunk_index].reported_range:
                continue
            if punctuation := SENTENCE_END_PATTERN.match(tokens.text, sentence_end):
                sentence_end = punctuation.end()
            # Positional arguments are faster, and this loop runs once for each mention.
            mention = Mention(
                start + shift,
                end + shift,
                self._concept_ids[concept_index],
                self._concept_labels[concept_index],
                "term" if concept_index < term_count else "disease",
                is_negated,
                is_uncertain and not is_negated,
                "family" if is_family else "patient",
                round(score, 3),
                sentence_start + shift,
                sentence_end + shift,
            )
            mentions_by_chunk[chunk_index].append(mention)
        return mentions_by_chunk


def build_recogniser(
    ontology: Ontology, catalogue: Catalogue, names_by_disease: Mapping[str, Sequence[str]]
) -> Recogniser:
    """Build a recogniser for the terms of `ontology` and for `names_by_disease`, whose values have the label first."""
    return Recogniser(build_dictionary(ontology, catalogue, names_by_disease))


def _look_up_word(lexicon: Lexicon, folded_word: str) -> tuple[int, int, bool]:
    """Return the stem and word index of `folded_word`, each -1 if unknown, and whether its spelling was corrected."""
    if len(folded_word) > MAX_WORD_LENGTH:
        return UNKNOWN_WORD
    word = folded_word if folded_word in lexicon.word_index else normalise_spelling(folded_word)
    stem = lexicon.find_stem(word)
    if stem is not None:
        singular_index = lexicon.word_index.get(singularise_word(word), -1)
        return stem, lexicon.word_index.get(word, singular_index), False
    if len(word) >= MIN_CORRECTED_WORD_LENGTH and word.isalpha():
        max_edit_count = 2 if len(word) >= MIN_TWO_EDIT_WORD_LENGTH else 1
        if corrections := lexicon.find_corrections(word, max_edit_count, prefix_length=2):
            word_index = corrections[0][0]
            return int(lexicon.word_stems[word_index]), word_index, True
    return UNKNOWN_WORD


def _find_sentence_spans(tokens: Tokens, mentions: MentionArrays) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the start and end offsets of each mention's sentence, truncated to `MAX_SENTENCE_CONTEXT`."""
    sentence_indices = tokens.sentence_indices[mentions.first_tokens]
    earliest_tokens = np.searchsorted(tokens.starts, tokens.starts[mentions.first_tokens] - MAX_SENTENCE_CONTEXT)
    end_tokens = np.searchsorted(tokens.ends, tokens.ends[mentions.last_tokens] + MAX_SENTENCE_CONTEXT, "right")
    first_tokens = np.maximum(tokens.sentence_pointers[sentence_indices], earliest_tokens)
    last_tokens = np.minimum(tokens.sentence_pointers[sentence_indices + 1], end_tokens) - 1
    return tokens.starts[first_tokens], tokens.ends[last_tokens]
