"""The hierarchical and sigmoid methods."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies
from sklearn.linear_model import LogisticRegression

from composite.core.class_annotations import ClassAnnotations, StudentAnnotations
from composite.core.estimates import Estimate
from composite.core.evaluation import evaluate_estimate
from composite.core.hierarchy import Hierarchy
from composite.core.methods import InsufficientDataError, Method, build_composite
from composite.core.simulation_parameters import ClassSimulationParameters
from composite.core.votes import ClassVotes
from ontology.core.jaccard import compute_overlap
from tests.composite.assertions import assert_no_term_exceeds_parent
from tests.support.composite_factories import ANAEMIA, ECZEMA, HEPATOMEGALY
from tests.support.factories import ARACHNODACTYLY, ATAXIA, ECTOPIA_LENTIS, SEIZURE

FALSE_TERMS = [ECZEMA, ANAEMIA, HEPATOMEGALY]
DISJOINT_PAIRS = [([term_id], [term_id]) for term_id in FALSE_TERMS]


def build_class(standard, annotation_pairs):
    """Return a class with one student for each pair of known and target term ids in `annotation_pairs`."""
    students = tuple(
        StudentAnnotations(str(index), tuple(known_ids), tuple(target_ids))
        for index, (known_ids, target_ids) in enumerate(annotation_pairs)
    )
    return ClassAnnotations((tuple(standard),), students)


def compute_paper_scores(ontology, term_sets, grades):
    """Return the candidate ids, and C = M · G of Chang et al. 2020 as a column."""
    closures = [ontology.compute_closure_ids(term_ids) for term_ids in term_sets]
    candidate_ids = sorted(set().union(*closures))
    vote_matrix = np.array([[1 if term_id in closure else -1 for closure in closures] for term_id in candidate_ids])
    return candidate_ids, vote_matrix @ grades[:, None]


def compute_mean_f1(ontology, graded_classes, method):
    f1_scores = []
    for graded_class in graded_classes:
        estimate = build_composite(ontology, graded_class.annotations, method).estimate
        f1_scores.append(evaluate_estimate(estimate, graded_class.target_standard).f1)
    return np.mean(f1_scores)


def test_sigmoid_matches_scikit_learn_fit_of_paper_equations(ontology, simulated_class):
    students = simulated_class.annotations.students
    (standard,) = simulated_class.annotations.standards
    grades = np.array([compute_overlap(ontology, student.known, standard).jaccard for student in students])
    known_ids, known_scores = compute_paper_scores(ontology, [student.known for student in students], grades)
    _, target_scores = compute_paper_scores(ontology, [student.target for student in students], grades)
    labels = np.isin(known_ids, list(ontology.compute_closure_ids(standard)))
    model = LogisticRegression(alpha=0, tol=1e-10).fit(known_scores, labels)

    estimate = build_composite(ontology, simulated_class.annotations, Method.SIGMOID).estimate

    assert estimate.probabilities == pytest.approx(model.predict_proba(target_scores)[:, 1], abs=1e-4)


def test_sigmoid_parameters_are_finite_for_separable_votes(ontology):
    annotation_pairs = [([ARACHNODACTYLY, term_id], [SEIZURE, term_id]) for term_id in FALSE_TERMS]

    composite = build_composite(ontology, build_class([ARACHNODACTYLY], annotation_pairs), Method.SIGMOID)

    assert np.isfinite(list(composite.parameters.values())).all()
    assert set(composite.estimate.included_term_ids) == ontology.compute_closure_ids([SEIZURE])


@pytest.mark.parametrize("method", list(Method))
@pytest.mark.parametrize(
    ("standard", "annotation_pairs", "expected_message"),
    [
        ([SEIZURE], [], "there are 0"),
        ([SEIZURE], [([SEIZURE], [ECZEMA])], "there is 1"),
        ([SEIZURE], [([SEIZURE, ANAEMIA], [ECZEMA])] * 9, "identical work"),
        ([SEIZURE], DISJOINT_PAIRS, "scored zero"),
        ([], DISJOINT_PAIRS, "no present phenotypes"),
    ],
)
def test_build_composite_rejects_degenerate_class(ontology, method, standard, annotation_pairs, expected_message):
    with pytest.raises(InsufficientDataError, match=expected_message):
        build_composite(ontology, build_class(standard, annotation_pairs), method)


@pytest.mark.parametrize(
    ("known_term_sets", "expected_message"),
    [
        ([[SEIZURE], [ARACHNODACTYLY], [SEIZURE, ARACHNODACTYLY]], "accept everything"),
        ([[ECZEMA, SEIZURE], [ECZEMA, ARACHNODACTYLY], [ECZEMA, ECTOPIA_LENTIS]], "no more often right"),
        ([[SEIZURE, ECZEMA], [SEIZURE, ANAEMIA], [SEIZURE, HEPATOMEGALY]], "No term of the target"),
    ],
)
def test_sigmoid_rejects_all_inclusive_inverted_or_empty_result(ontology, known_term_sets, expected_message):
    annotation_pairs = zip(known_term_sets, [[ECZEMA], [ANAEMIA], [ATAXIA]], strict=True)
    class_annotations = build_class([SEIZURE, ARACHNODACTYLY, ECTOPIA_LENTIS], annotation_pairs)

    with pytest.raises(InsufficientDataError, match=expected_message):
        build_composite(ontology, class_annotations, Method.SIGMOID)


def test_hierarchical_f1_exceeds_sigmoid_on_new_simulated_classes(ontology, simulator):
    rng = np.random.default_rng(77)
    graded_classes = [simulator.simulate_random_class(15, rng) for _ in range(25)]

    hierarchical_f1 = compute_mean_f1(ontology, graded_classes, Method.HIERARCHICAL)
    sigmoid_f1 = compute_mean_f1(ontology, graded_classes, Method.SIGMOID)

    assert hierarchical_f1 > sigmoid_f1 + 0.02


@settings(max_examples=15)
@given(strategies.integers(0, 2**32), strategies.integers(4, 20))
def test_composite_is_ancestor_closed_and_independent_of_student_order(ontology, simulator, seed, student_count):
    rng = np.random.default_rng(seed)
    parameters = ClassSimulationParameters.from_broad_prior(rng)
    class_annotations = simulator.simulate_random_class(student_count, rng, parameters).annotations
    shuffled_annotations = class_annotations.select_students(rng.permutation(student_count))

    estimate = build_composite(ontology, class_annotations).estimate
    shuffled_estimate = build_composite(ontology, shuffled_annotations).estimate

    assert_no_term_exceeds_parent(estimate)
    assert ((estimate.probabilities > 0) & (estimate.probabilities < 1)).all()
    assert estimate.included_term_ids
    assert set(estimate.included_term_ids) == ontology.compute_closure_ids(estimate.included_term_ids)
    assert shuffled_estimate.probabilities == pytest.approx(estimate.probabilities, abs=1e-3)


def test_duplicate_submissions_count_once(ontology, simulated_class):
    class_annotations = simulated_class.annotations
    grades = ClassVotes.from_annotations(ontology, class_annotations).grades
    duplicates = (class_annotations.students[grades.argmin()],) * 50
    expected = build_composite(ontology, class_annotations)

    composite = build_composite(ontology, replace(class_annotations, students=class_annotations.students + duplicates))

    assert composite.votes.independence.sum() == pytest.approx(expected.votes.independence.sum())
    assert composite.estimate.probabilities == pytest.approx(expected.estimate.probabilities, abs=1e-3)


def test_spam_has_lower_weight_than_any_honest_student(ontology, simulator):
    parameters = ClassSimulationParameters(
        spam_fraction=0.2, low_effort_fraction=0, copy_fraction=0, recall_log_odds=1.5
    )
    simulated_class = simulator.simulate_random_class(30, np.random.default_rng(5), parameters)

    student_weights = build_composite(ontology, simulated_class.annotations).student_weights

    student_types = np.array(simulated_class.student_types)
    assert student_weights[student_types == "spam"].max() < student_weights[student_types == "honest"].min()


@pytest.mark.parametrize(("unseen_term_count", "expected_threshold"), [(0, 0.8), (10, 0.3)])
def test_threshold_maximises_expected_f1(ontology, unseen_term_count, expected_threshold):
    hierarchy = Hierarchy.from_term_ids(ontology, ontology.systems[:4])

    assert Estimate(hierarchy, np.array([0.9, 0.8, 0.3, 0.1]), unseen_term_count).threshold == expected_threshold
