"""Extraction and aggregation of phenotype-disease pairs."""

import pytest

from mining.core.literature import aggregation
from mining.core.literature.hpoa_relation import HpoaProfile
from mining.core.literature.pairs import PairFinder
from mining.core.literature.records import Article, Predication
from tests.support.mining_factories import (
    ATAXIA,
    ECTOPIA_LENTIS,
    FABRY,
    FALLOT,
    FALLOT_TERM,
    MARFAN,
    MYOPIA,
    SCOLIOSIS,
    TINNITUS,
)


def find_pairs(extractor, record):
    ((_, assertions),) = PairFinder(extractor).find_assertions([record])
    return {(assertion.disease_id, assertion.term_id, assertion.basis) for assertion in assertions}


@pytest.mark.parametrize(
    ("title", "abstract", "expected_pairs"),
    [
        ("A case.", "Marfan syndrome causes myopia. Ataxia is common.", {(MARFAN, MYOPIA, "sentence")}),
        (
            "Marfan syndrome",
            "She had myopia. Her father had scoliosis.",
            {(MARFAN, MYOPIA, "title"), (MARFAN, SCOLIOSIS, "title")},
        ),
        ("Marfan syndrome.", "She had myopia. Myopia is a sign of Marfan syndrome.", {(MARFAN, MYOPIA, "sentence")}),
        ("Marfan syndrome.", "No myopia was seen. Possible scoliosis.", set()),
        ("Marfan syndrome.", "Fabry disease causes tinnitus.", {(FABRY, TINNITUS, "sentence")}),
        ("A review.", "Unlike Marfan syndrome, Fabry disease causes tinnitus.", set()),
        ("Marfan syndrome and Fabry disease.", "She had myopia.", set()),
        ("A case.", "Marfan syndrome (MFS) is rare. MFS causes myopia.", {(MARFAN, MYOPIA, "sentence")}),
        ("Tetralogy of Fallot in Marfan syndrome.", "", {(MARFAN, FALLOT_TERM, "sentence")}),
        ("Tetralogy of Fallot.", "He had myopia.", {(FALLOT, MYOPIA, "title")}),
        ("Friedreich ataxia.", "", set()),
        ("Obesity.", "Obesity causes tinnitus.", set()),
    ],
)
def test_phenotype_is_paired_with_only_disease_of_sentence_or_title(extractor, title, abstract, expected_pairs):
    assert find_pairs(extractor, Article(1, "2020", title, abstract)) == expected_pairs


@pytest.mark.parametrize(
    ("concept_cells", "expected_terms"),
    [
        (["C0024796", "Marfan Syndrome", "C0013581", "A name that HPO lacks"], {ECTOPIA_LENTIS}),
        (["C0000000", "Ataxia (finding)", "C0024796", "Marfan Syndrome"], {ATAXIA}),
        (["C0039685", "Tetralogy of Fallot", "C0024796", "Marfan Syndrome"], {FALLOT_TERM}),
        (["C0024796", "Marfan Syndrome", "C0000001", "Lattice of myopia screening tools"], set()),
        (["C0024796", "Marfan Syndrome", "C0000002", "Alkaptonuria"], set()),
        (["C0004134", "Ataxia", "C0013581", "Ectopia Lentis"], set()),
    ],
)
def test_predication_yields_pair_only_for_disease_and_phenotype(extractor, concept_cells, expected_terms):
    assert find_pairs(extractor, Predication(1, "COEXISTS_WITH", *concept_cells)) == {
        (MARFAN, term, "predication") for term in expected_terms
    }


def test_merge_retains_last_version_and_excludes_retracted_and_deleted_articles(extractor, tmp_path):
    def build_article(pmid, abstract):
        return Article(pmid, "2020", 'Marfan syndrome, "revisited".', abstract)

    lens_cells = ["COEXISTS_WITH", "C0024796", "Marfan Syndrome", "C0013581", "Ectopia Lentis"]
    shards = [
        [
            build_article(1, "Myopia in Marfan syndrome."),
            build_article(2, "Ataxia."),
            build_article(3, "Ataxia."),
            build_article(4, "Ataxia."),
        ],
        [
            build_article(2, "Myopia."),
            Article(3),
            Article(4, is_retracted=True),
            Predication(4, *lens_cells),
            Predication(5, *lens_cells),
        ],
    ]
    table_paths = [tmp_path / "first", tmp_path / "second"]
    for shard_index, records in enumerate(shards):
        aggregation.write_assertions(
            PairFinder(extractor).find_assertions(records), table_paths[shard_index], shard_index
        )
    with aggregation.merge_assertion_tables(table_paths, tmp_path) as merged:
        counts = merged.compute_counts()
        pairs = list(merged.iter_pairs())
    assert [pair[:3] for pair in pairs] == [(MARFAN, MYOPIA, [2, 1]), (MARFAN, ECTOPIA_LENTIS, [5])]
    assert [(entry["pmid"], entry["quote"]) for entry in pairs[0].evidence] == [
        (1, "Myopia in Marfan syndrome."),
        (2, "Myopia."),
    ]
    assert counts == {"articles": 4, "retracted": 1, "articles_with_pairs": 3, "assertions": 3}


@pytest.mark.parametrize(
    ("disease", "term", "expected_relation"),
    [
        (MARFAN, ECTOPIA_LENTIS, "annotated"),
        (MARFAN, "HP:0000517", "implied"),
        (MARFAN, "HP:0011003", "narrower"),
        (MARFAN, TINNITUS, "new"),
        ("OMIM:228600", "HP:0001256", "excluded"),
    ],
)
def test_classify_term_returns_relation_to_hpoa(catalogue, disease, term, expected_relation):
    assert HpoaProfile(catalogue, [disease]).classify_term(term) == expected_relation
