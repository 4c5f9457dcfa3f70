"""Id resolution, the Jaccard score and disease equivalence."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontology.core.disease_equivalence import group_equivalent_diseases
from ontology.core.identifiers import parse_disease_id
from ontology.core.jaccard import Overlap, compute_overlap
from ontology.core.mondo import Mondo
from tests.support.factories import AORTIC_ROOT_ANEURYSM, ARACHNODACTYLY, ATAXIA, ECTOPIA_LENTIS, GAIT_ATAXIA, SEIZURE

MARFAN_TRIAD = [ARACHNODACTYLY, ECTOPIA_LENTIS, AORTIC_ROOT_ANEURYSM]
TERM_INDEX_LISTS = st.lists(st.integers(0, 19_033), max_size=8)


def test_bundled_ontology_is_read_completely(ontology):
    assert (ontology.version, len(ontology) + ontology.obsolete_count) == ("2025-01-16", 19_484)
    assert (ontology.obsolete_count, ontology.is_phenotype.sum(), len(ontology.systems)) == (450, 18_386, 23)


@pytest.mark.parametrize(
    ("raw_id", "expected_id", "expected_candidates"),
    [
        ("HP:0200135", "HP:0000256", ()),
        ("HP:0001523", "HP:0008873", ()),
        ("HP:0007436", "HP:0000968", ()),
        ("HP:0007901", "HP:0000479", ()),
        ("HP_0030408", "HP:0030408", ()),
        (" http://purl.obolibrary.org/obo/HP_0030408", "HP:0030408", ()),
        ("HP:0001726", None, ("HP:0001654",)),
        ("HP:0000535", None, ("HP:0045074", "HP:0045075")),
        ("HP:9999999", None, ()),
        ("HP:00012501", None, ()),
    ],
)
def test_resolve_term_id_returns_current_id_or_candidates(ontology, raw_id, expected_id, expected_candidates):
    resolution = ontology.resolve_term_id(raw_id)
    assert (resolution.id, resolution.candidates) == (expected_id, expected_candidates)


def test_resolve_phenotypes_ignores_other_terms_with_notice(ontology):
    phenotypes = ontology.resolve_phenotypes(
        ["HP:0003577", "HP:0000006", "HP:0009800", "HP:0000118", "HP:9999999", "HP:0001523"]
    )
    assert phenotypes.ids == ("HP:0008873",)
    assert list(phenotypes.replaced) == ["HP:0001523"]
    reasons = ["onset", "mode of inheritance", "past medical history", "heading", "not in HPO 2025-01-16"]
    for reason, notice in zip(reasons, phenotypes.ignored.values(), strict=True):
        assert reason in notice


@pytest.mark.parametrize(
    ("student_terms", "standard_terms", "expected"),
    [
        (MARFAN_TRIAD, MARFAN_TRIAD, Overlap(31, 31)),
        ([ATAXIA], [GAIT_ATAXIA], Overlap(5, 8)),
        ([ATAXIA, "HP:0000007"], [GAIT_ATAXIA], Overlap(5, 8)),
        ([SEIZURE], [ECTOPIA_LENTIS], Overlap(0, 8)),
        ([], [], Overlap(0, 0)),
    ],
)
def test_jaccard_closes_both_sets_below_phenotypic_abnormality(ontology, student_terms, standard_terms, expected):
    assert compute_overlap(ontology, student_terms, standard_terms) == expected


@given(TERM_INDEX_LISTS, TERM_INDEX_LISTS)
def test_jaccard_agrees_with_recursive_traversal(ontology, left_indices, right_indices):
    def collect_ancestors(term_id):
        return {term_id}.union(*map(collect_ancestors, ontology.get_parent_ids(term_id)))

    def compute_closure(term_ids):
        ancestor_ids = set().union(*map(collect_ancestors, term_ids))
        return {term_id for term_id in ancestor_ids if "HP:0000118" in collect_ancestors(term_id) - {term_id}}

    left_ids = [ontology.ids[index] for index in left_indices]
    right_ids = [ontology.ids[index] for index in right_indices]
    left_closure = compute_closure(left_ids)
    right_closure = compute_closure(right_ids)
    expected = Overlap(len(left_closure & right_closure), len(left_closure | right_closure))
    assert compute_overlap(ontology, left_ids, right_ids) == expected
    assert ontology.compute_closure_ids(ontology.filter_most_specific(left_closure)) == left_closure


@pytest.mark.parametrize(
    ("text", "expected"),
    [("mim 154700", "OMIM:154700"), ("Orphanet_558", "ORPHA:558"), ("OMIM:#154700 ", "OMIM:154700"), ("154700", None)],
)
def test_parse_disease_id_accepts_common_spellings(text, expected):
    assert parse_disease_id(text) == expected


def test_equivalent_diseases_share_name_or_mondo_concept():
    names = {
        "ORPHA:1": "Dilated cardiomyopathy type 2",
        "OMIM:1": "Cardiomyopathy, dilated, 2",
        "OMIM:2": "Cardiomyopathy, dilated, 3",
        "ORPHA:2": "Another name",
    }
    assert group_equivalent_diseases(names, None) == {
        "OMIM:1": "OMIM:1",
        "ORPHA:1": "OMIM:1",
        "OMIM:2": "OMIM:2",
        "ORPHA:2": "ORPHA:2",
    }
    mondo = Mondo("1", names={}, synonyms={}, parents={}, equivalents={"MONDO:1": ["OMIM:2", "ORPHA:2"]})
    assert group_equivalent_diseases(names, mondo)["ORPHA:2"] == "OMIM:2"
