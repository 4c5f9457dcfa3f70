"""Disease search."""

import pytest

from ontology.core.search import build_disease_index
from ontology.services.search import find_diseases


@pytest.mark.parametrize(
    ("query", "expected_label"),
    [
        ("marphan syndrom", "Marfan syndrome"),
        ("cystic fib", "Cystic fibrosis"),
        ("haemophilia B", "Hemophilia B"),
        ("noonan type I", "Noonan syndrome 1"),
        ("dilated cardiomyopathy 1A", "Cardiomyopathy, dilated, 1A"),
    ],
)
def test_find_diseases_tolerates_typos_prefixes_and_word_order(release, query, expected_label):
    assert find_diseases(query)[0].label == expected_label


@pytest.mark.parametrize("query", ["OMIM:154700", "mim 154700", "154700", "#154700"])
def test_find_diseases_matches_id(release, query):
    assert [hit.id for hit in find_diseases(query)] == ["OMIM:154700"]


def test_disease_index_matches_synonym_and_ignores_negation():
    index = build_disease_index({"OMIM:1": ["Phenylketonuria", "PKU"], "OMIM:2": ["No-name syndrome"], "OMIM:3": ["?"]})
    assert [(hit.label, hit.matched) for hit in index.find_hits("pku")] == [("Phenylketonuria", "PKU")]
    assert [(hit.id, hit.absent) for hit in index.find_hits("no name")] == [("OMIM:2", False)]
    assert index.find_hits("sdfsdf") == []


def test_empty_index_returns_no_hits():
    assert build_disease_index({}).find_hits("marfan") == []
