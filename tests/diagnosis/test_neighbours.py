"""Tests of the similarity measures and the nearest-neighbour search."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.numeric.sparse_matrices import build_incidence_matrix, get_row_indices
from diagnosis.core import similarity
from diagnosis.core.matrices import compute_dense_product, replace_values
from diagnosis.core.neighbours import NO_INDEX, DocumentIndex, select_top_indices
from diagnosis.core.similarity import MEASURES

TERM_SET_LISTS = st.lists(st.sets(st.integers(0, 11), max_size=8).map(sorted), min_size=1, max_size=40)


@pytest.mark.parametrize(
    ("contingency_counts", "expected"),
    [((1, 0, 0, 1), 2.772589), ((5, 1995, 0, 100000), 39.33052), ((1000, 1995, 1000, 100000), 4730.737)],
)
def test_log_likelihood_ratio_matches_mahout(contingency_counts, expected):
    assert similarity.compute_log_likelihood_ratio(*contingency_counts) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("contingency_counts", "expected"),
    [((2, 1, 1, 1), 0.121607270292), ((2, 1, 2, 0), 0.542321366069), ((3, 0, 0, 2), 0.870635846433)],
)
def test_log_likelihood_similarity_matches_mahout(contingency_counts, expected):
    shared_count, first_only_count, second_only_count, _ = contingency_counts
    assert similarity.compute_log_likelihood_similarity(
        shared_count, shared_count + first_only_count, shared_count + second_only_count, sum(contingency_counts)
    ) == pytest.approx(expected, abs=1e-11)


def test_set_measures_match_manual_calculation():
    assert similarity.compute_tanimoto(2, 4, 9, 100) == pytest.approx(2 / 11)
    assert similarity.compute_overlap(2, 4, 9, 100) == 0.5
    assert similarity.compute_fager_mcgowan(2, 4, 9, 100) == pytest.approx(2 / 6 - 1 / 6)


@pytest.mark.parametrize("measure", MEASURES.values())
def test_document_without_shared_terms_is_not_neighbour(measure):
    documents = DocumentIndex(build_incidence_matrix([[0, 1], [2, 3], [4]], 6))
    assert select_top_indices(documents.compute_similarities(np.array([0, 1]), measure)).tolist() == [0]


def test_select_top_indices_uses_strict_threshold_and_stable_order():
    scores = np.array([0.5, 0.2, 0.9, 0.5, 0.5])
    assert select_top_indices(scores, threshold=0.2).tolist() == [2, 0, 3, 4]
    assert select_top_indices(scores, limit=3).tolist() == [2, 0, 3]


@given(TERM_SET_LISTS, st.sampled_from(list(MEASURES.values())))
def test_compute_similarities_matches_measure_on_sets(term_sets, measure):
    query = set(term_sets[0])
    vocabulary_size = len(set().union(*term_sets))
    expected = [
        max(measure(len(query & set(term_set)), len(query), len(term_set), vocabulary_size), 0)
        if query & set(term_set)
        else 0
        for term_set in term_sets
    ]
    assert DocumentIndex(build_incidence_matrix(term_sets, 12)).compute_similarities(
        np.array(term_sets[0], int), measure
    ) == pytest.approx(expected)


def assert_all_pairs_agree_with_single_queries(documents, measure, neighbour_count):
    neighbour_indices, scores = documents.find_all_nearest(measure, neighbour_count)
    for row in range(len(documents)):
        similarities = documents.compute_similarities(get_row_indices(documents.terms, row), measure)
        similarities[row] = 0
        expected = select_top_indices(similarities, limit=neighbour_count).tolist()
        assert neighbour_indices[row].tolist() == expected + [NO_INDEX] * (neighbour_count - len(expected))
        assert scores[row, : len(expected)].tolist() == similarities[expected].tolist()


@given(TERM_SET_LISTS, st.sampled_from(list(MEASURES.values())), st.integers(1, 6))
def test_find_all_nearest_matches_single_queries(term_sets, measure, neighbour_count):
    assert_all_pairs_agree_with_single_queries(
        DocumentIndex(build_incidence_matrix(term_sets, 12)), measure, neighbour_count
    )


@pytest.mark.parametrize("measure", MEASURES.values())
def test_find_all_nearest_matches_single_queries_across_blocks(measure):
    rng = np.random.default_rng(1)
    term_sets = [np.unique(rng.zipf(1.3, rng.integers(1, 15)) % 400) for _ in range(700)]
    assert_all_pairs_agree_with_single_queries(DocumentIndex(build_incidence_matrix(term_sets, 400)), measure, 10)


@given(TERM_SET_LISTS, st.lists(st.sets(st.integers(0, 29)).map(sorted), min_size=12, max_size=12))
def test_compute_dense_product_matches_numpy_and_preserves_operands(left, right):
    left = replace_values(build_incidence_matrix(left, 12), 0.5)
    right = replace_values(build_incidence_matrix(right, 30), 3)
    expected = left.toarray() @ right.toarray()
    assert compute_dense_product(left, right).tolist() == expected.tolist()
    assert (left @ right).toarray().tolist() == expected.tolist()
