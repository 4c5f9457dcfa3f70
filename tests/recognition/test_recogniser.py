"""Tokenisation and the recognition of terms and diseases."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from recognition.core import batching
from recognition.core.recogniser import Recogniser
from recognition.core.tokens import tokenise_texts
from recognition.services import ensure_recogniser_file

FRAGMENTS = "no|seizures|long|fingers|and|toes|EYES:|mother|Marfan syndrome|(MFS)|MFS|.|,|\n|\n\n|?|é|😀|-|'s|2-3|not"
TEXT_STRATEGY = st.text(max_size=40) | st.lists(st.sampled_from(FRAGMENTS.split("|")), max_size=25).map(" ".join)
SHARED_FIXTURE_SETTINGS = settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])


def find_labelled_spans(recogniser, text, kind="term", **options):
    """Return the text and the label of each mention of `kind`."""
    mentions = recogniser.find(text, **options)
    return [(text[mention.start : mention.end], mention.label) for mention in mentions if mention.kind == kind]


def clear_scores(mentions):
    """Return `mentions` with score zero, since a score's last digit can depend on the batch."""
    return [mention._replace(score=0) for mention in mentions]


@pytest.mark.parametrize(
    ("text", "expected_labels"),
    [
        ("She has hypotonia, hepatitis and pain.", {"Hypotonia", "Hepatitis", "Pain"}),
        ("Long fingers and toes.", {"Long fingers", "Long toe"}),
        ("Fingers are long, and toes are short.", {"Long fingers", "Short toe"}),
        ("The liver is enlarged.", {"Hepatomegaly"}),
        ("The spleen was enlarged.", {"Splenomegaly"}),
        ("He is microcephalic and anaemic.", {"Microcephaly", "Anemia"}),
        ("Severe scoliossis and nystagmmus.", {"Scoliosis", "Nystagmus"}),
        ("EARS: cupped", {"Cupped ear"}),
        ("An echocardiogram showed a VSD.", {"Ventricular septal defect"}),
        ("up-slanting palpebral fissures", {"Upslanted palpebral fissure"}),
        ("Low sodium. High potassium.", {"Hyponatremia", "Hyperkalemia"}),
        ("Blood pressure, liver function and the corpus callosum were normal.", set()),
        ("We ordered tests, and all is well.", set()),
        ("The wait was short. Stature was measured.", set()),
    ],
)
def test_find_recognises_variant_wordings(recogniser, text, expected_labels):
    assert {label for _, label in find_labelled_spans(recogniser, text)} == expected_labels


def test_find_all_recognises_verbatim_labels(recogniser, ontology):
    sampled_ids = recogniser.dictionary.term_ids[::30]
    term_ids = [term_id for term_id in sampled_ids if len(ontology.get_label(term_id).split()) <= 6]
    mention_lists = recogniser.find_all(f"We saw {ontology.get_label(term_id)}." for term_id in term_ids)
    recognised_ids = [
        term_id
        for term_id, mentions in zip(term_ids, mention_lists, strict=True)
        if any(mention.id == term_id for mention in mentions)
    ]
    # A few labels have the same words as another, in another order.
    assert len(recognised_ids) > 0.97 * len(term_ids)


def test_nested_adds_terms_inside_longer_match(recogniser):
    text = "There was preaxial polydactyly."
    outer_spans = [("preaxial polydactyly", "Preaxial polydactyly")]
    assert find_labelled_spans(recogniser, text) == outer_spans
    assert find_labelled_spans(recogniser, text, nested=True) == [*outer_spans, ("polydactyly", "Polydactyly")]


def test_mention_has_span_and_sentence_offsets(recogniser):
    text = "😀 Seen by Dr. Rao. She has café-au-lait\nspots (six). She walks."
    (mention,) = recogniser.find(text)
    assert (mention.id, text[mention.start : mention.end]) == ("HP:0000957", "café-au-lait\nspots")
    assert text[mention.sentence_start : mention.sentence_end] == "She has café-au-lait\nspots (six)."


@pytest.mark.parametrize(
    ("text", "expected_spans"),
    [
        ("She has Marfan's syndrome.", [("Marfan's syndrome", "Marfan syndrome")]),
        ("A boy with type 2 neurofibromatosis.", [("type 2 neurofibromatosis", "Neurofibromatosis, type II")]),
        ("Haemophilia A, not haemophilia B.", [("Haemophilia A", "Hemophilia A"), ("haemophilia B", "Hemophilia B")]),
        ("Known Lesch-Nyhan.", [("Lesch-Nyhan", "Lesch-Nyhan syndrome")]),
        ("2-3 syndactyly, inverted nipples and a malar rash, in this syndrome as well.", []),
    ],
)
def test_find_recognises_disease_names_but_not_finding_entries(recogniser, text, expected_spans):
    assert find_labelled_spans(recogniser, text, "disease") == expected_spans


def test_abbreviation_definition_applies_only_to_its_text(recogniser):
    mentions, other_mentions = recogniser.find_all(
        ["Angelman syndrome (AS) is rare. AS was confirmed.", "AS was confirmed."]
    )
    assert [(mention.start, mention.id) for mention in mentions] == [(start, "OMIM:105830") for start in (0, 19, 32)]
    assert other_mentions == []
    spans = find_labelled_spans(recogniser, "Atrial septal defect (ASD). The ASD closed.")
    assert {label for _, label in spans} == {"Atrial septal defect"}


def test_find_all_without_terms_returns_only_diseases(recogniser):
    text = "Ataxia. No Marfan syndrome."
    (mentions,) = recogniser.find_all([text], terms=False)
    assert [(mention.id, mention.negated) for mention in mentions] == [("OMIM:154700", True)]


def test_mentions_do_not_depend_on_chunk_boundaries(recogniser, monkeypatch):
    text = (
        "Marfan syndrome (MFS).\n\n" + "FAMILY HISTORY: no ataxia or tremor.\n\nMFS with long fingers and toes.\n" * 200
    )
    expected = recogniser.find(text)
    monkeypatch.setattr(batching, "BATCH_LENGTH", 997)
    assert len(expected) == 2 + 5 * 200
    assert clear_scores(recogniser.find(text)) == clear_scores(expected)


def test_unpunctuated_text_has_all_mentions_and_truncated_sentences(recogniser):
    mentions = recogniser.find("seen today with scoliosis then sent home " * 4000)
    assert len(mentions) == 4000
    assert max(mention.sentence_end - mention.sentence_start for mention in mentions) < 450


@SHARED_FIXTURE_SETTINGS
@given(st.lists(TEXT_STRATEGY, max_size=4), st.booleans())
def test_mentions_do_not_depend_on_batch(recogniser, texts, nested):
    batch_results = list(recogniser.find_all(texts, nested=nested))
    for text, mentions in zip(texts, batch_results, strict=True):
        assert clear_scores(mentions) == clear_scores(recogniser.find(text, nested=nested))
        for mention in mentions:
            assert 0 <= mention.sentence_start <= mention.start < mention.end <= mention.sentence_end <= len(text)


@given(st.text(st.sampled_from("ab É9_-. \n"), max_size=30))
def test_tokens_are_alphanumeric_runs(text):
    tokens = tokenise_texts([text])
    token_texts = [text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]
    assert token_texts == [tokens.vocabulary[index] for index in tokens.vocabulary_indices]
    assert token_texts == "".join(character if character.isalnum() else " " for character in text).split()


def test_loaded_recogniser_returns_same_mentions(release, recogniser):
    text = "No ataxia in Marfan syndrome."
    assert Recogniser.load(ensure_recogniser_file(release)).find(text) == recogniser.find(text) != []
