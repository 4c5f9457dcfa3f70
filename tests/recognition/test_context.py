"""Negation, uncertainty and family context."""

import numpy as np
import pytest

from recognition.core.context import find_context_scopes
from recognition.core.tokens import tokenise_texts


def format_modifiers(mention):
    modifiers = {"negated": mention.negated, "uncertain": mention.uncertain, "family": mention.experiencer == "family"}
    return " ".join(name for name, is_applied in modifiers.items() if is_applied) or "affirmed"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No fever, ataxia or tremor, but has headaches.", ["negated", "negated", "negated", "affirmed"]),
        ("No fever. Ataxia.", ["negated", "affirmed"]),
        ("No fever; ataxia", ["negated", "affirmed"]),
        ("No fever, mild ataxia", ["negated", "affirmed"]),
        ("No fever\nAtaxia", ["negated", "affirmed"]),
        ("She denies fever or\nataxia.", ["negated", "negated"]),
        ("Ataxia (no tremor) and scoliosis.", ["affirmed", "negated", "affirmed"]),
        ("No patient had ataxia. None of them showed tremor.", ["negated", "negated"]),
        ("Seizures were ruled out.", ["negated"]),
        ("Nystagmus was not observed.", ["negated"]),
        ("Seizures: no\nAtaxia: yes\nScoliosis - absent", ["negated", "affirmed", "negated"]),
        ("Pertinent negatives: fever, ataxia.", ["negated", "negated"]),
        ("She has no speech.", ["affirmed"]),
        ("Migraine without aura.", ["affirmed"]),
        ("No improvement in her seizures.", ["affirmed"]),
        ("Not only ataxia was seen.", ["affirmed"]),
        ("Possible seizures, with ataxia.", ["uncertain", "affirmed"]),
        ("Seizures cannot be ruled out.", ["uncertain"]),
        ("Admitted to rule out seizures.", ["uncertain"]),
        ("Ataxia. ?seizure", ["affirmed", "uncertain"]),
        ("Return if he develops fever.", ["uncertain"]),
        ("His mother has seizures.", ["family"]),
        ("His mother reports seizures.", ["affirmed"]),
        ("He was brought by his father with fever.", ["affirmed"]),
        ("Scoliosis in a maternal aunt.", ["family"]),
        ("Her brother has ataxia, and she has myopia.", ["family", "affirmed"]),
        ("No family history of seizures.", ["negated family"]),
        ("FAMILY HISTORY:\nSeizures. Ataxia.\nEXAMINATION: Scoliosis.", ["family", "family", "affirmed"]),
    ],
)
def test_find_applies_context_modifiers(recogniser, text, expected):
    mentions = [mention for mention in recogniser.find(text) if mention.kind == "term"]
    assert list(map(format_modifiers, mentions)) == expected
    assert [mention.affirmed for mention in mentions] == [status == "affirmed" for status in expected]


def test_compute_modifiers_accepts_spans_that_are_not_mentions():
    tokens = tokenise_texts(["No sick contacts, but some travel."])
    token_indices = np.array([1, 2, 5])  # The spans "sick contacts" and "travel".
    modifiers = find_context_scopes(tokens, token_indices).compute_modifiers(token_indices, np.array([0, 2, 3]))
    assert modifiers.T.tolist() == [[True, False, False], [False, False, False]]
