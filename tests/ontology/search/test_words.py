"""Stemming, antonyms, mined substitutions and spelling correction."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontology.core.words.antonyms import compute_phrase_polarity, compute_polarity_conflicts
from ontology.core.words.forms import normalise_spelling, split_words, stem_word
from ontology.core.words.substitutions import mine_stem_similarities


def stem_text(text):
    return [stem_word(normalise_spelling(word)) for word in split_words(text)]


@pytest.mark.parametrize(
    ("text", "other_text"),
    [
        ("hypercholesterolaemia", "hypercholesterolemia"),
        ("oesophageal tumours", "esophagus tumor"),
        ("muscle fibres", "muscular fiber"),
        ("generalised", "generalized"),
        ("hypoplastic", "hypoplasia"),
        ("stenoses", "stenotic"),
        ("phalanges of the feet", "phalanx of the foot"),
        ("Kienböck’s", "kienbock"),
        ("fifth", "5th"),
        ("type II", "type 2"),
        ("β-thalassaemia", "beta thalassemia"),
    ],
)
def test_variants_of_word_share_stem(text, other_text):
    assert stem_text(text) == stem_text(other_text)


@pytest.mark.parametrize(
    ("text", "other_text"),
    [("testis", "test"), ("septic", "septum"), ("colitis", "colon"), ("toe", "to"), ("hypotonia", "hypertonia")],
)
def test_unrelated_words_have_different_stems(text, other_text):
    assert stem_text(text) != stem_text(other_text)


@pytest.mark.parametrize(
    ("text", "other_text", "is_conflict"),
    [
        ("high potassium", "hypokalemia", True),
        ("upper lip", "lower lip", True),
        ("tachycardia", "slow pulse", True),
        ("high potassium", "hyperkalemia", False),
        ("increased low density lipoprotein", "hyperlipidemia", False),
        ("enlarged hypothalamus", "large hypothalamus", False),
    ],
)
def test_antonyms_have_conflicting_polarity(text, other_text, is_conflict):
    polarity = compute_phrase_polarity(text.split())
    other_polarity = compute_phrase_polarity(other_text.split())
    assert bool(compute_polarity_conflicts(polarity, other_polarity)) is is_conflict
    assert bool(compute_polarity_conflicts(other_polarity, polarity)) is is_conflict


def test_pair_that_distinguishes_concepts_has_lower_similarity():
    small, tiny, ear, nose, toe, finger = range(6)
    concepts = [[[small, part], [tiny, part]] for part in (ear, nose)]
    concepts += [[[small, toe], [small, finger]], [[tiny, toe]], [[tiny, finger]]]
    similarities = mine_stem_similarities(concepts)
    assert set(similarities) == {(small, tiny), (tiny, small), (toe, finger), (finger, toe)}
    assert similarities[small, tiny] > similarities[toe, finger]


def test_corrections_exclude_antonyms(term_index):
    lexicon = term_index.tables.lexicon
    corrections = [lexicon.words[word_index] for word_index, _ in lexicon.find_corrections("hyporkalemia", 2)]
    assert corrections[0] == "hypokalemia"
    assert "hyperkalemia" not in corrections


@given(st.data())
def test_any_single_edit_is_corrected(term_index, data):
    lexicon = term_index.tables.lexicon
    word = data.draw(st.sampled_from(["cataract", "scoliosis", "nystagmus", "ichthyosis"]))
    offset = data.draw(st.integers(0, len(word) - 2))
    new_letter = data.draw(st.sampled_from("bdfjqxz"))
    letters = word[offset : offset + 2]
    edits = [letters[::-1], letters[1], new_letter + letters, new_letter + letters[1]]
    typo = word[:offset] + data.draw(st.sampled_from(edits)) + word[offset + 2 :]
    assert (lexicon.word_index[word], 1) in lexicon.find_corrections(typo, 1)
