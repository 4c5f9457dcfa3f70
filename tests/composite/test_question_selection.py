"""Conditioning an estimate on answers, and selecting the next question."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies

from composite.core.estimates import Estimate
from composite.core.evaluation import evaluate_estimate
from composite.core.hierarchy import Hierarchy
from composite.core.methods import build_composite
from composite.core.review import apply_answers, select_next_question
from tests.composite.assertions import assert_no_term_exceeds_parent
from tests.support.composite_factories import DYSARTHRIA
from tests.support.factories import GAIT_ATAXIA


@pytest.fixture(scope="module")
def model_estimate(ontology, simulated_class):
    return build_composite(ontology, simulated_class.annotations).estimate


@settings(max_examples=10)
@given(strategies.integers(0, 2**32))
def test_random_answers_fix_their_terms_and_respect_ontology(model_estimate, seed):
    rng = np.random.default_rng(seed)
    answers = {}
    for _ in range(15):
        term_id = select_next_question(apply_answers(model_estimate, answers))
        assert term_id not in answers
        answers[term_id] = rng.random() < 0.5

    estimate = apply_answers(model_estimate, answers)

    assert_no_term_exceeds_parent(estimate)
    for term_id, is_present in answers.items():
        assert estimate.probabilities[estimate.hierarchy.index_by_id[term_id]] == (1 if is_present else 0)


def test_correct_answers_increase_f1(ontology, simulated_class, model_estimate):
    standard = simulated_class.target_standard
    true_ids = ontology.compute_closure_ids(standard)
    answers = {}
    for _ in range(20):
        term_id = select_next_question(apply_answers(model_estimate, answers))
        answers[term_id] = term_id in true_ids

    reviewed_f1 = evaluate_estimate(apply_answers(model_estimate, answers), standard).f1

    assert reviewed_f1 > evaluate_estimate(model_estimate, standard).f1 + 0.05


def test_no_question_remains_when_every_term_is_decided_or_skipped(ontology):
    term_ids = sorted(ontology.compute_closure_ids([GAIT_ATAXIA, DYSARTHRIA]))
    estimate = Estimate(Hierarchy.from_term_ids(ontology, term_ids), np.full(len(term_ids), 0.5))

    assert select_next_question(apply_answers(estimate, {GAIT_ATAXIA: True, DYSARTHRIA: True})) is None
    assert select_next_question(estimate, skipped_ids=term_ids) is None
