"""No response reveals a withheld disease's terms. A marker term is added to every description of the disease."""

from types import SimpleNamespace

import pytest
from django.db import transaction

from composite.services.publications import publish_composite
from courses.services.assignments.allocation import start_practice, start_preview
from courses.services.grading.regrades import accept_terms
from mining.models import Pair
from tests.access.table import build_fixture_data
from tests.support.composite_factories import build_composite_run, build_default_annotations, make_class
from tests.support.course_factories import (
    enrol_student,
    get_instructor_membership,
    get_student_task,
    make_assignment,
    make_course,
    reverse_course_url,
    submit_terms,
)
from tests.support.crawler import CrawlRequest, crawl_site, iter_crawl_requests
from tests.support.factories import FRIEDREICH, GAIT_ATAXIA, SEIZURE, make_standard, make_user

pytestmark = pytest.mark.django_db

DISEASE_ID = "OMIM:310200"
EQUIVALENT_DISEASE_ID = "ORPHA:98896"
DISEASE_NAME = "Duchenne"
# No disease has the marker term in HPOA.
MARKER_TERM = "HP:0040269"
MARKER_LABEL = "Blocked Eustachian tube"
# This term is in HPOA's profile of the disease.
HPOA_TERM = "HP:0003707"
HPOA_LABEL = "Calf muscle pseudohypertrophy"
# The POST requests whose responses have content that could leak.
POST_URL_NAMES = [
    "courses:submit",
    "courses:api-submit",
    "courses:api-practice",
    "courses:api-candidates",
    "courses:api-policy-preview",
]


def add_earlier_course(instructor, shared_standard):
    """Add a finished course whose composite, regrade and staff preview describe the disease of `shared_standard`."""
    annotations = [(known, [*target, MARKER_TERM]) for known, target in build_default_annotations()]
    finished_class = make_class(annotations, known=FRIEDREICH, target=shared_standard, instructor=instructor)
    composite_run = build_composite_run(finished_class)
    publish_composite(run=composite_run, actor=instructor)
    assignment = finished_class.assignment
    staff = get_instructor_membership(assignment.course)
    target_disease = assignment.diseases.get(role="target")
    regrade = accept_terms(assignment_disease=target_disease, staff=staff, terms=[GAIT_ATAXIA])
    unpublished_assignment = make_assignment(staff.course, known=[shared_standard], targets=[], is_published=False)
    preview_task = start_preview(assignment=unpublished_assignment, staff=staff).tasks.get()
    submit_terms(preview_task, SEIZURE)
    return SimpleNamespace(
        assignment=assignment,
        unpublished_assignment=unpublished_assignment,
        target_disease=target_disease,
        composite_run=composite_run,
        regrade=regrade,
        preview_task=preview_task,
    )


def add_practice_task(course, student):
    """Return a submitted practice task of `student` on the equivalent disease."""
    assignment = make_assignment(course, known=[FRIEDREICH], targets=[], practice=[EQUIVALENT_DISEASE_ID])
    practice_disease = assignment.diseases.get(role="practice")
    task = start_practice(assignment_disease=practice_disease, membership=student.memberships.get())
    submit_terms(task, SEIZURE)
    return task


def add_mined_pair(literature_run):
    """Add a result to `literature_run` that links the disease to the marker term."""
    evidence = Pair.objects.get(run=literature_run).evidence
    Pair.objects.create(
        run=literature_run, disease_id=DISEASE_ID, term=MARKER_TERM, pmids=[1, 2, 3], evidence=evidence, is_new=True
    )


def add_withholding_course(instructor, students):
    """Add a course that withholds the disease from `students`. Its standard and a classmate's task have the marker."""
    course = make_course(instructor)
    standard = make_standard(instructor, MARKER_TERM, SEIZURE, disease=DISEASE_ID)
    assignment = make_assignment(course, known=[standard], targets=[])
    classmate_task = get_student_task(assignment, enrol_student(course))
    submit_terms(classmate_task, MARKER_TERM)
    student_tasks = [get_student_task(assignment, enrol_student(course, student)) for student in students]
    for task in student_tasks:
        submit_terms(task, SEIZURE)
    return SimpleNamespace(
        assignment=assignment, standard=standard, classmate_task=classmate_task, student_tasks=student_tasks
    )


def build_path_values(earlier, withholding, shared_standard, practice_task):
    """Return the ids of the rows that describe the disease, by the name of the URL parameter that takes them."""
    standards = [withholding.standard, shared_standard, earlier.target_disease.standard]
    revisions = [standard.revision for standard in standards]
    revisions.append(withholding.classmate_task.latest.revision)
    revision_ids = [revision.pk for revision in revisions]
    annotation_ids = [revision.annotation_id for revision in revisions if revision.annotation_id]
    assignment_disease_ids = [earlier.target_disease.pk, withholding.classmate_task.assignment_disease_id]
    tasks = [
        withholding.classmate_task,
        *withholding.student_tasks,
        earlier.preview_task,
        earlier.target_disease.tasks.first(),
        practice_task,
    ]
    return {
        "disease_id": [DISEASE_ID, EQUIVALENT_DISEASE_ID],
        "standard_id": [standard.pk for standard in standards],
        "revision_id": revision_ids,
        "annotation_id": annotation_ids,
        "pk": revision_ids + annotation_ids,
        "run_id": [earlier.composite_run.pk],
        "course_id": [withholding.assignment.course_id, earlier.assignment.course_id],
        "assignment_id": [withholding.assignment.pk, earlier.assignment.pk, earlier.unpublished_assignment.pk],
        "assignment_disease_id": assignment_disease_ids,
        "entry_id": assignment_disease_ids,
        "task_id": [task.pk for task in tasks],
        "submission_id": [withholding.classmate_task.latest_id],
        "regrade_id": [earlier.regrade.pk],
    }


def build_crawl_requests(fixture_data, path_values):
    disease_filters = [{"disease": DISEASE_ID}, {"disease": EQUIVALENT_DISEASE_ID}]
    export_formats = [{"kind": kind} for kind in ("hpoa", "json", "csv", "xlsx")]
    extra_data = {
        "annotations:api-standards": disease_filters,
        "annotations:standards": disease_filters,
        "composite:api-composites": disease_filters,
        "composite:export": export_formats,
        "composite:api-export": export_formats,
    }
    extra_data |= {url_name: [] for url_name in POST_URL_NAMES}
    return [
        *iter_crawl_requests(fixture_data, path_values, extra_data),
        CrawlRequest("get", f"/publications/{EQUIVALENT_DISEASE_ID}/1/", {}),
        CrawlRequest("get", f"/api/v1/publications/{EQUIVALENT_DISEASE_ID}/1/", {}),
    ]


def build_marked_fixture_data():
    """Return the access table's fixture data, with the marker term added and the disease withheld.

    `enrolled_expert` is an administrator who taught the disease in an earlier course, and now studies it.
    """
    fixture_data = build_fixture_data()
    enrolled_expert = make_user(is_expert=True, is_superuser=True)
    shared_standard = make_standard(
        fixture_data.expert, MARKER_TERM, SEIZURE, disease=EQUIVALENT_DISEASE_ID, is_private=False
    )
    earlier = add_earlier_course(enrolled_expert, shared_standard)
    practice_task = add_practice_task(fixture_data.course, fixture_data.student)
    add_mined_pair(fixture_data.literature_run)
    withholding = add_withholding_course(fixture_data.instructor, [fixture_data.student, enrolled_expert])

    path_values = build_path_values(earlier, withholding, shared_standard, practice_task)
    fixture_data.requests = build_crawl_requests(fixture_data, path_values)
    fixture_data.enrolled_expert = enrolled_expert
    fixture_data.practice_task = practice_task
    return fixture_data


@pytest.fixture(scope="module")
def fixture_data(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), transaction.atomic():
        yield build_marked_fixture_data()
        transaction.set_rollback(True)


def contains_withheld_term(text):
    return any(id_or_label in text for id_or_label in (MARKER_TERM, MARKER_LABEL, HPOA_TERM, HPOA_LABEL))


@pytest.mark.parametrize("role", ["anonymous", "outsider", "student", "enrolled_expert"])
def test_no_response_contains_withheld_terms(fixture_data, role):
    responses = crawl_site(getattr(fixture_data, role), fixture_data.requests)

    assert [description for description, text in responses if contains_withheld_term(text)] == []


@pytest.mark.parametrize("path_segment", ["/grade/", "/standards/", "/publications/", "/composites/", "/diseases/"])
def test_crawler_detects_terms_for_authorised_user(fixture_data, path_segment):
    requests = [request for request in fixture_data.requests if request.method == "get" and path_segment in request.url]

    assert any(
        path_segment in description and contains_withheld_term(text)
        for description, text in crawl_site(fixture_data.instructor, requests)
    )


@pytest.mark.parametrize("term", [MARKER_TERM, HPOA_TERM])
def test_ranking_is_withheld_with_explanation(fixture_data, create_api_client, term):
    request_data = {"observed": [term]}

    withheld_response = create_api_client(fixture_data.enrolled_expert).post("/api/v1/diagnose/", request_data)
    full_response = create_api_client(fixture_data.expert).post("/api/v1/diagnose/", request_data)

    assert DISEASE_NAME not in withheld_response.text
    assert "withheld" in withheld_response.text
    assert DISEASE_NAME in full_response.text


def test_practice_feedback_on_withheld_disease_omits_score(fixture_data, create_api_client):
    client = create_api_client(fixture_data.student)

    response = client.get(reverse_course_url("api-task", fixture_data.practice_task))

    assert response.json()["feedback"] == {"score": None, "accuracy": None, "comment": "", "terms": None}
