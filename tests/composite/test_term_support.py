"""Consensus frequency, onset and absence, and a term's relation to an existing profile."""

import pytest

from annotations.core.content import FindingData
from composite.core.attribute_consensus import (
    StudentFinding,
    WeightedFinding,
    build_frequency_reports,
    compute_consensus_frequency,
    compute_consensus_onset,
)
from composite.core.class_annotations import ClassAnnotations, StudentAnnotations
from composite.core.profile_relations import ProfileComparator
from composite.core.term_support import aggregate_term_support
from composite.core.votes import ClassVotes
from tests.support.composite_factories import ANAEMIA, ECZEMA, INFANTILE_ONSET, UNRELATED_TERMS
from tests.support.factories import ATAXIA, GAIT_ATAXIA, SEIZURE

PMID_1 = "PMID:1"
PMID_2 = "PMID:2"
DOI = "DOI:10.1/x"
CHILDHOOD_ONSET = "HP:0011463"
PAEDIATRIC_ONSET = "HP:0410280"
ADULT_ONSET = "HP:0003581"
FREQUENT = "HP:0040282"
NERVOUS_SYSTEM_ABNORMALITY = "HP:0000707"
TONIC_CLONIC_SEIZURE = "HP:0002069"


def build_weighted_finding(weight=1.0, **attributes):
    return WeightedFinding(StudentFinding(ATAXIA, **attributes), weight)


@pytest.mark.parametrize(
    ("frequencies_with_sources", "expected_frequency"),
    [
        ([("7/12", PMID_1)] * 10, "7/12"),
        ([("7/12", PMID_1)] * 10 + [("1/8", PMID_2)], "8/20"),
        ([("7/12", PMID_1)] * 3 + [("7/21", PMID_1)], "7/12"),
        ([("7/12", PMID_1), ("7/12", DOI)], "7/12"),
        ([("7/12", PMID_1), ("1/8", PMID_2), ("8/20", PMID_1, PMID_2), ("8/20", PMID_1, PMID_2)], "8/20"),
        ([("7/12", PMID_1), ("3/4",)], "7/12"),
        ([("3/4",), ("3/4",), ("1/2",)], "3/4"),
        ([("7/12", PMID_1), (FREQUENT, PMID_2)], "7/12"),
        ([(FREQUENT, PMID_1), (FREQUENT, PMID_2)], FREQUENT),
        ([("10%", PMID_1), (FREQUENT, PMID_2), ("100%", DOI)], FREQUENT),
        ([("1/1", PMID_1), ("1/1", PMID_2)], "2/2"),
        ([("", PMID_1)] * 10, ""),
    ],
)
def test_consensus_frequency_counts_each_source_once(frequencies_with_sources, expected_frequency):
    findings = [
        build_weighted_finding(frequency=frequency, references=tuple(sources))
        for frequency, *sources in frequencies_with_sources
    ]

    frequency, _ = compute_consensus_frequency(build_frequency_reports(findings))

    assert frequency == expected_frequency


def test_consensus_frequency_weights_reports_by_independence():
    copied_finding = build_weighted_finding(weight=0.2, frequency="1/12", references=(PMID_1,))
    independent_finding = build_weighted_finding(frequency="7/12", references=(PMID_1,))

    reports = build_frequency_reports([copied_finding] * 5 + [independent_finding] * 2)

    assert compute_consensus_frequency(reports) == ("7/12", [PMID_1])


@pytest.mark.parametrize(
    ("onsets", "expected_onset"),
    [
        ([INFANTILE_ONSET, INFANTILE_ONSET, ADULT_ONSET, ""], INFANTILE_ONSET),
        ([INFANTILE_ONSET, CHILDHOOD_ONSET], PAEDIATRIC_ONSET),
        ([INFANTILE_ONSET, ADULT_ONSET], ""),
        ([], ""),
    ],
)
def test_consensus_onset_is_narrowest_that_subsumes_majority(ontology, onsets, expected_onset):
    findings = [build_weighted_finding(onset=onset) for onset in onsets]

    assert compute_consensus_onset(ontology, findings) == expected_onset


def test_absence_requires_two_students_who_outnumber_supporters(ontology):
    absent_ids = [SEIZURE, SEIZURE, ANAEMIA, ATAXIA, ATAXIA]
    students = []
    findings_by_student = []
    for index, absent_id in enumerate(absent_ids):
        unrelated_id = UNRELATED_TERMS[index]
        target_ids = (GAIT_ATAXIA, unrelated_id) if index < 3 else (unrelated_id,)
        students.append(StudentAnnotations(str(index), known=(unrelated_id,), target=target_ids))
        findings_by_student.append([*map(StudentFinding, target_ids), StudentFinding(absent_id, is_present=False)])
    votes = ClassVotes.from_annotations(ontology, ClassAnnotations(((ECZEMA,),), tuple(students)))

    support_by_id = aggregate_term_support(votes, votes.independence / 5, findings_by_student)

    assert [term_id for term_id, support in support_by_id.items() if support.is_reported_absent] == [SEIZURE]
    assert support_by_id[GAIT_ATAXIA].supporter_count == 3
    assert support_by_id[GAIT_ATAXIA].dissenter_count == 2


@pytest.mark.parametrize(
    ("term_id", "expected_relation"),
    [
        (ATAXIA, "same"),
        (NERVOUS_SYSTEM_ABNORMALITY, "broader"),
        (GAIT_ATAXIA, "narrower"),
        (TONIC_CLONIC_SEIZURE, "contradicts"),
        (ECZEMA, "new"),
    ],
)
def test_classify_term_returns_relation_to_profile(ontology, term_id, expected_relation):
    comparator = ProfileComparator(ontology, [FindingData(ATAXIA), FindingData(SEIZURE, present=False)])

    assert comparator.classify_term(term_id) == expected_relation
