"""The similarity report: similar submissions, and submissions that match HPOA."""

import tracemalloc

import numpy as np
import pytest

from annotations.core.content import FindingData
from annotations.services.profiles import get_hpoa_findings
from composite.core.simulation_parameters import ClassSimulationParameters
from composite.core.simulator import ClassSimulator
from courses.core.copy_detection import ItemSets, find_flagged_pairs
from courses.core.hpoa_similarity import compute_profile_similarity
from courses.services.courses import ensure_sections
from tests.support.course_factories import (
    appoint_staff,
    compute_student_result,
    enrol_student,
    get_student_task,
    make_assignment,
    reverse_course_url,
    submit_terms,
)
from tests.support.factories import FRIEDREICH, MARFAN, SEIZURE

HEARING_IMPAIRMENT = "HP:0000365"
JAUNDICE = "HP:0000952"


def simulate_independent_class(catalogue, student_count):
    """Return the annotations of a simulated class in which no student copies."""
    parameters = ClassSimulationParameters(copy_fraction=0)
    generator = np.random.default_rng(3)
    simulated_class = ClassSimulator(catalogue).simulate_class(MARFAN, FRIEDREICH, student_count, generator, parameters)
    return simulated_class.annotations


def get_known_terms_by_student(class_annotations):
    return {index: student.known for index, student in enumerate(class_annotations.students)}


def list_flagged_students(*item_sets):
    return [flagged_pair.students for flagged_pair in find_flagged_pairs(list(item_sets))]


def test_only_copied_annotation_is_flagged(catalogue, ontology):
    class_annotations = simulate_independent_class(catalogue, 40)
    terms_by_student = get_known_terms_by_student(class_annotations)
    correct_terms = ontology.compute_closure_ids(class_annotations.standards[0])
    terms_with_copy = terms_by_student | {40: terms_by_student[1][9:]}

    assert list_flagged_students(ItemSets(terms_by_student, correct_terms)) == []
    assert list_flagged_students(ItemSets(terms_with_copy, correct_terms)) == [(1, 40)]


def test_two_annotations_equal_to_standard_are_not_flagged(catalogue, ontology):
    class_annotations = simulate_independent_class(catalogue, 20)
    standard_terms = class_annotations.standards[0]
    terms_by_student = get_known_terms_by_student(class_annotations) | {20: standard_terms, 21: standard_terms}

    assert list_flagged_students(ItemSets(terms_by_student, ontology.compute_closure_ids(standard_terms))) == []


def test_empty_or_single_student_class_has_no_flagged_pairs():
    assert list_flagged_students() == []
    assert list_flagged_students(ItemSets({}), ItemSets({1: [], 2: []}), ItemSets({1: ["a"]})) == []


def test_comparing_3000_students_allocates_under_30_megabytes():
    generator = np.random.default_rng(0)
    terms_by_student = {
        student_index: [str(term_index) for term_index in generator.choice(400, 12, replace=False)]
        for student_index in range(3000)
    }
    terms_by_student[3000] = terms_by_student[7]

    tracemalloc.start()
    flagged_students = list_flagged_students(ItemSets(terms_by_student))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert flagged_students == [(7, 3000)]
    assert peak_bytes < 30e6


@pytest.mark.parametrize(("frequency", "is_copy_expected"), [("3/7", True), ("HP:0040282", False)])
def test_equal_fractions_match_hpoa_but_equal_frequency_terms_do_not(frequency, is_copy_expected):
    student_frequencies = dict.fromkeys("abcdwxyz", frequency)
    profile_frequencies = dict.fromkeys("abcdefghijkl", frequency)

    assert compute_profile_similarity(student_frequencies, profile_frequencies).is_probable_copy == is_copy_expected


def test_report_shows_evidence_to_authorised_staff_and_changes_no_grade(
    course, release, instructor_client, create_api_client
):
    assignment = make_assignment(course, targets=[])
    source_student, *independent_students = simulate_independent_class(release.catalogue, 8).students
    tasks = [get_student_task(assignment, enrol_student(course)) for _ in range(10)]
    source_task, *independent_tasks, copied_task, hpoa_task = tasks
    shared_errors = [FindingData(term, references=("PMID:99",)) for term in (HEARING_IMPAIRMENT, SEIZURE, JAUNDICE)]
    for task in (source_task, copied_task):
        submit_terms(task, *source_student.known, *shared_errors)
    for task, student in zip(independent_tasks, independent_students, strict=True):
        submit_terms(task, *student.known)
    submit_terms(hpoa_task, *get_hpoa_findings(MARFAN, release))

    report = instructor_client.get(reverse_course_url("api-similarity", assignment)).json()

    (similar_pair,) = report["pairs"]
    assert set(similar_pair["students"]) == {source_task.student.name, copied_task.student.name}
    assert similar_pair["diseases"][0]["rare_terms"]["Jaundice"] == 2
    assert similar_pair["diseases"][0]["rare_references"] == {"PMID:99": 2}
    (hpoa_match,) = report["mirrors"]
    assert hpoa_match["author"]["task"] == hpoa_task.pk
    assert hpoa_match["profile"] == MARFAN
    assert len(hpoa_match["same_fractions"]) > 10
    assert compute_student_result(copied_task).mark == compute_student_result(source_task).mark > 50

    section = ensure_sections(course, ["A"])["A"]
    section.members.add(copied_task.participation.membership)
    assistant_client = create_api_client(appoint_staff(course, sections=[section]))

    assistant_page = assistant_client.get(reverse_course_url("similarity", assignment)).text

    assert copied_task.student.name in assistant_page
    assert "Jaundice" in assistant_page
    for task in (source_task, hpoa_task):
        # One generated name can be a prefix of another, so the next character is part of the match.
        assert f"{task.student.name}<" not in assistant_page
        assert f"{task.student.name} " not in assistant_page
