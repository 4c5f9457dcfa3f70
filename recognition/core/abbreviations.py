"""Resolve abbreviations that a text defines itself, as in "Angelman syndrome (AS)"."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from recognition.core.mention_arrays import MentionArrays
from recognition.core.tokens import BRACKET, UPPERCASE, Tokens

# The concept indices of each abbreviation that one text defines.
type AbbreviationDefinitions = dict[str, list[int]]

DEFINITION_PATTERN = re.compile(r" ?\((\w{2,10})[);,]")


def add_abbreviation_mentions(
    tokens: Tokens, mentions: MentionArrays, definitions_by_text: Sequence[AbbreviationDefinitions]
) -> MentionArrays:
    """Return `mentions` with a mention for each use of a defined abbreviation, and update `definitions_by_text`.

    Within its text, a definition overrides any other meaning of the abbreviation.
    """
    uppercase_tokens = np.flatnonzero(tokens.shape_flags & UPPERCASE)
    bracketed_tokens = uppercase_tokens[tokens.gap_flags[uppercase_tokens] & BRACKET > 0]
    long_forms_by_token = _group_long_forms(mentions, bracketed_tokens)
    spans = []
    for token_index, vocabulary_index, text_index in zip(
        uppercase_tokens.tolist(),
        tokens.vocabulary_indices[uppercase_tokens].tolist(),
        tokens.get_text_indices(uppercase_tokens).tolist(),
        strict=True,
    ):
        abbreviation = tokens.vocabulary[vocabulary_index].removesuffix("s")
        definitions = definitions_by_text[text_index]
        if token_index in long_forms_by_token and DEFINITION_PATTERN.match(tokens.text, tokens.ends[token_index - 1]):
            long_forms = long_forms_by_token[token_index]
            if concept_indices := _find_defined_concepts(tokens, abbreviation, long_forms, token_index - 1):
                definitions[abbreviation] = concept_indices
        if abbreviation in definitions:
            spans += [(token_index, token_index, concept_index) for concept_index in definitions[abbreviation]]
    if not spans:
        return mentions
    abbreviation_mentions = MentionArrays.from_spans(spans)
    is_single_token = mentions.first_tokens == mentions.last_tokens
    is_overridden = is_single_token & np.isin(mentions.first_tokens, abbreviation_mentions.first_tokens)
    return mentions.select_rows(np.flatnonzero(~is_overridden)) + abbreviation_mentions


def _group_long_forms(mentions: MentionArrays, token_indices: NDArray[np.intp]) -> dict[int, list[tuple[int, int]]]:
    """Map each of `token_indices` to the (first token, concept index) of the `mentions` that end just before it."""
    long_forms_by_token: dict[int, list[tuple[int, int]]] = {}
    next_tokens = mentions.last_tokens + 1
    for index in np.flatnonzero(np.isin(next_tokens, token_indices)).tolist():
        long_form = (mentions.first_tokens[index], mentions.concept_indices[index])
        long_forms_by_token.setdefault(int(next_tokens[index]), []).append(long_form)
    return long_forms_by_token


def _find_defined_concepts(
    tokens: Tokens, abbreviation: str, long_forms: list[tuple[int, int]], last_token: int
) -> list[int]:
    """Return the concept indices of the longest of `long_forms` that `abbreviation` abbreviates."""
    concepts_by_first_token: dict[int, list[int]] = {}
    for first_token, concept_index in long_forms:
        if _is_abbreviation(abbreviation, tokens.text[tokens.starts[first_token] : tokens.ends[last_token]]):
            concepts_by_first_token.setdefault(first_token, []).append(concept_index)
    return concepts_by_first_token[min(concepts_by_first_token)] if concepts_by_first_token else []


def _is_abbreviation(short_form: str, long_form: str) -> bool:
    """Return whether `short_form` is a subsequence of `long_form` with the same initial (Schwartz and Hearst 2003)."""
    if short_form[0].casefold() != long_form[0].casefold():
        return False
    remaining_letters = iter(long_form.casefold())
    return all(letter in remaining_letters for letter in short_form.casefold())
