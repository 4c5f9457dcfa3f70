"""Scores, grades, disease allocation, term verdicts and class statistics."""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given, strategies

from annotations.core.content import AnnotationContent, FindingData
from annotations.models import Standard
from annotations.services.revisions import create_revision
from courses.core.class_statistics import compute_class_statistics, compute_histogram
from courses.core.feedback import TermComparator
from courses.core.marks import (
    ANCHORED_CURVE,
    LINEAR_CURVE,
    GradingPolicy,
    MarkComponent,
    compute_days_late,
    compute_mark,
)
from courses.core.pair_allocation import allocate_pairs
from courses.core.scoring import Score, get_scorer
from courses.services.grading.scoring import get_standard_findings, get_standard_phenotypes
from ontology.services.queries import get_disease
from tests.courses.terms import MYOPIA, SCOLIOSIS, STANDARD_TERMS
from tests.support.factories import ARACHNODACTYLY, ATAXIA, ECTOPIA_LENTIS, GAIT_ATAXIA, MARFAN, SEIZURE

HIGH_MYOPIA = "HP:0011003"
NERVOUS_SYSTEM = "HP:0000707"
RECESSIVE_INHERITANCE = "HP:0000007"
MACROCEPHALY = "HP:0000256"
OBSOLETE_MACROCEPHALY = "HP:0200135"
UNKNOWN_TERM = "HP:9999999"

SCORE_VALUES = strategies.floats(0, 1)
POLICIES = strategies.builds(
    GradingPolicy,
    completion_share=strategies.integers(0, 100),
    curve=strategies.sampled_from([ANCHORED_CURVE, LINEAR_CURVE]),
    by_specificity=strategies.booleans(),
    expert_accuracy=strategies.integers(0, 100),
    late_penalty=strategies.integers(0, 100),
)


def write_json_lines(path, records):
    path.write_text("\n".join(json.dumps(record) for record in records))


def test_score_annotations_command_scores_ancestor_closed_phenotypes(release, tmp_path, capsys):
    input_path = tmp_path / "pairs.jsonl"
    records = [
        {"student": [ATAXIA, RECESSIVE_INHERITANCE], "standard": [GAIT_ATAXIA]},
        {"student": [ARACHNODACTYLY, MYOPIA, SCOLIOSIS], "standard": STANDARD_TERMS},
        # HP:0001523 is a retired id of the standard's term.
        {"student": ["HP:0001523", UNKNOWN_TERM], "standard": ["HP:0008873"]},
        {"student": [], "standard": []},
    ]
    write_json_lines(input_path, records)

    call_command("score_annotations", input_path, "--json")

    output = capsys.readouterr()
    results = [json.loads(line) for line in output.out.splitlines()]
    assert [result["jaccard"] for result in results] == [5 / 8, 15 / 38, 1, 0]
    assert results[1] == {"id": 2, "ignored": [], "jaccard": 15 / 38, "intersection": 15, "union": 38}
    assert results[2]["ignored"] == [UNKNOWN_TERM]
    assert f"line 3: {UNKNOWN_TERM} is not in HPO" in output.err


def test_score_annotations_command_reports_line_of_invalid_record(release, tmp_path):
    input_path = tmp_path / "pairs.jsonl"
    write_json_lines(input_path, [{"student": [], "standard": []}, {"student": SEIZURE, "standard": []}])

    with pytest.raises(CommandError, match="line 2: “student” must be a list"):
        call_command("score_annotations", input_path)


def test_weighting_lowers_score_of_broad_term_but_not_of_exact_match(catalogue):
    scorer = get_scorer(catalogue)

    exact_score, broad_score = scorer.score_annotations([[GAIT_ATAXIA], [NERVOUS_SYSTEM]], [GAIT_ATAXIA])

    assert exact_score == Score(jaccard=1, weighted=1)
    assert 0 < broad_score.weighted < broad_score.jaccard / 3


def test_guessing_baseline_has_zero_accuracy_under_default_policy(catalogue):
    baseline_score = get_scorer(catalogue).score_baseline([SEIZURE, ATAXIA, SCOLIOSIS])

    assert baseline_score.jaccard > 0.05
    assert GradingPolicy().compute_accuracy(baseline_score, baseline_score) == 0


@given(POLICIES, SCORE_VALUES, SCORE_VALUES, SCORE_VALUES)
def test_accuracy_is_monotonic_in_score(policy, first_value, second_value, baseline_value):
    def compute_accuracy(score_value):
        return policy.compute_accuracy(Score(score_value, score_value), Score(baseline_value, baseline_value))

    low_value, high_value = sorted([first_value, second_value])

    assert 0 <= compute_accuracy(low_value) <= compute_accuracy(high_value) + 1e-9 <= 100 + 1e-6
    assert compute_accuracy(1) == 100


@given(POLICIES, strategies.floats(0, 100), strategies.integers(0, 30))
def test_grade_is_percentage_that_lateness_never_increases(policy, accuracy, days_late):
    on_time_components = [MarkComponent(True, accuracy), MarkComponent(True, None)]
    late_components = [MarkComponent(True, accuracy, days_late), MarkComponent(True, None, days_late)]

    assert 0 <= compute_mark(late_components, policy) <= compute_mark(on_time_components, policy) <= 100


@pytest.mark.parametrize(
    ("components", "expected_grade"),
    [
        ([MarkComponent(True, 60), MarkComponent(True, None)], 80),
        ([MarkComponent(True, 60), MarkComponent(False, None)], 55),
        ([MarkComponent(False, 0), MarkComponent(True, None)], 25),
        ([MarkComponent(True, 60, days_late=2), MarkComponent(True, None, days_late=2)], 64),
        ([MarkComponent(True, 60), MarkComponent(True, 100)], 90),
    ],
)
def test_default_policy_weights_completion_and_accuracy_equally(components, expected_grade):
    assert compute_mark(components, GradingPolicy()) == expected_grade


@pytest.mark.parametrize(("delay_seconds", "expected_days"), [(-5, 0), (0, 0), (1, 1), (86400, 1), (86401, 2)])
def test_days_late_rounds_up(delay_seconds, expected_days):
    due_at = datetime(2030, 1, 1, tzinfo=UTC)

    assert compute_days_late(due_at + timedelta(seconds=delay_seconds), due_at) == expected_days


@given(
    known_count=strategies.integers(1, 5),
    target_count=strategies.integers(1, 8),
    initial_student_count=strategies.integers(0, 60),
    later_student_count=strategies.integers(0, 60),
)
def test_incremental_allocation_stays_balanced(known_count, target_count, initial_student_count, later_student_count):
    target_ids = range(100, 100 + target_count)
    pairs = list(product(range(known_count), target_ids))

    allocated_pairs = allocate_pairs(pairs, [], initial_student_count)
    allocated_pairs += allocate_pairs(pairs, allocated_pairs, later_student_count)

    pair_counts = [allocated_pairs.count(pair) for pair in pairs]
    assert max(pair_counts) - min(pair_counts) <= 1
    counts_by_target = Counter(target_id for _, target_id in allocated_pairs)
    target_counts = [counts_by_target[target_id] for target_id in target_ids]
    assert max(target_counts) - min(target_counts) <= 1


def build_findings(terms):
    """Return `terms` as findings. Each is a `FindingData`, or the id of a present term."""
    return [FindingData(term) if isinstance(term, str) else term for term in terms]


def compare_terms(ontology, student_terms, standard_terms):
    """Return the verdict, student's term id and standard's term id of each line of the comparison."""
    comparator = TermComparator(ontology, build_findings(standard_terms))
    return [
        (line.verdict, line.student and line.student.term, line.standard and line.standard.term)
        for line in comparator.compare_findings(build_findings(student_terms))
    ]


def list_verdicts(ontology, student_terms, standard_terms):
    return [verdict for verdict, _, _ in compare_terms(ontology, student_terms, standard_terms)]


def test_comparison_assigns_each_verdict(ontology):
    student_terms = [ARACHNODACTYLY, ATAXIA, HIGH_MYOPIA, SEIZURE, FindingData(SCOLIOSIS, present=False)]
    standard_terms = [ARACHNODACTYLY, GAIT_ATAXIA, MYOPIA, SCOLIOSIS, RECESSIVE_INHERITANCE]

    assert compare_terms(ontology, student_terms, standard_terms) == [
        ("exact", ARACHNODACTYLY, ARACHNODACTYLY),
        ("too broad", ATAXIA, GAIT_ATAXIA),
        ("too narrow", HIGH_MYOPIA, MYOPIA),
        ("not in the standard", SEIZURE, None),
        ("not scored", SCOLIOSIS, SCOLIOSIS),
        ("missed", None, SCOLIOSIS),
        ("not scored", None, RECESSIVE_INHERITANCE),
    ]


def test_broad_term_matches_only_one_standard_term(ontology):
    assert list_verdicts(ontology, [NERVOUS_SYSTEM], [SEIZURE, GAIT_ATAXIA]) == ["too broad", "missed"]


def test_ancestor_of_matched_term_is_implied_not_missed(ontology):
    assert list_verdicts(ontology, [GAIT_ATAXIA], [GAIT_ATAXIA, ATAXIA]) == ["exact", "implied"]


def test_descendant_of_non_leaf_standard_term_is_not_in_standard(ontology):
    first_line = compare_terms(ontology, [SEIZURE], [NERVOUS_SYSTEM, ATAXIA])[0]

    assert first_line == ("not in the standard", SEIZURE, None)


def test_class_statistics_measure_each_student_against_class_terms(ontology):
    comparator = TermComparator(ontology, [FindingData(GAIT_ATAXIA)])

    statistics = compute_class_statistics([[GAIT_ATAXIA], [ATAXIA], [ECTOPIA_LENTIS]], comparator)

    assert statistics.sensitivity == [1, 5 / 8, 0]
    assert statistics.specificity == [1, 1, 0]
    assert statistics.missed == {GAIT_ATAXIA: 1}
    assert statistics.incorrect == {ECTOPIA_LENTIS: 1}


def test_histogram_assigns_boundary_value_to_upper_bin():
    histogram = compute_histogram([0, 0.2, 0.6, 0.79, 1], bins=5, upper_bound=1)

    assert list(histogram.values()) == [1, 1, 0, 2, 1]


def test_merged_present_and_absent_terms_are_present_in_both_score_and_comparison(release):
    content = AnnotationContent((FindingData(OBSOLETE_MACROCEPHALY, present=False), FindingData(MACROCEPHALY)))
    standard = Standard(revision=create_revision(content, disease=get_disease(MARFAN), release=release))

    assert get_standard_phenotypes(standard, release) == [MACROCEPHALY]
    assert get_standard_findings(standard, release) == [FindingData(MACROCEPHALY)]
