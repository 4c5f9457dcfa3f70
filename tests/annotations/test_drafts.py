"""Creating, saving, listing and deleting drafts through the API and the pages."""

import pytest
from django.db.models import FETCH_RAISE
from rest_framework.test import APIClient

from accounts.models import ApiToken, hash_secret
from annotations.core.content import FindingData
from annotations.models import Annotation, Revision
from annotations.services.drafts import edit_draft, get_user_annotations
from annotations.services.serialization import serialize_draft
from tests.support.factories import ATAXIA, FRIEDREICH, MARFAN, SEIZURE, build_content, make_annotation, make_revision

LIST_URL = "/api/v1/annotations/"


@pytest.fixture
def annotation(student):
    return make_annotation(student, ATAXIA)


@pytest.fixture
def student_client(create_api_client, student):
    return create_api_client(student)


@pytest.fixture
def put_draft(student_client, annotation):
    """Return a function that saves findings through the API, refreshes `annotation` and returns the response."""

    def put_findings(*findings, version=1, **content_fields):
        content = {"findings": findings, **content_fields}
        response = student_client.put(f"{LIST_URL}{annotation.pk}/", {"version": version, "content": content})
        annotation.refresh_from_db()
        return response

    return put_findings


def start_annotation(client):
    """Post Marfan syndrome to the annotation list page, and return the URL to which it redirects."""
    return client.post("/annotations/", {"disease": MARFAN}, format="multipart").url


def test_token_client_creates_saves_and_submits_annotation(student):
    ApiToken.objects.create(user=student, digest=hash_secret("secret"))
    client = APIClient(enforce_csrf_checks=True, headers={"Authorization": "Token secret"})
    finding = {"term": "HP_0001523", "frequency": "7 of 12", "severity": "HP:0012825", "references": ["pmid 5"]}

    create_response = client.post(LIST_URL, {"disease": "MIM 154700"})
    draft_url = f"{LIST_URL}{create_response.json()['id']}/"
    saved_draft = client.put(draft_url, {"version": 0, "content": {"findings": [finding]}}).json()
    first_receipt = client.post(f"{draft_url}submit/").json()
    second_receipt = client.post(f"{draft_url}submit/").json()
    reopen_response = client.post(LIST_URL, {"disease": MARFAN})

    assert create_response.status_code == 201
    assert reopen_response.status_code == 200
    assert saved_draft["renamed"] == {"pmid 5": ["PMID:5"]}
    assert first_receipt == second_receipt
    assert Revision.objects.get(pk=first_receipt["id"]).content.findings == (
        FindingData("HP:0008873", True, "7/12", severity="HP:0012825", references=("PMID:5",)),
    )
    rows = client.get(LIST_URL).json()["results"]
    assert [(row["disease"], row["submitted_version"]) for row in rows] == [(MARFAN, 1)]


def test_save_rejects_stale_version(put_draft, annotation):
    assert put_draft({"term": SEIZURE}, version=0).json()["code"] == "StaleDraft"
    assert annotation.content.present_terms == [ATAXIA]


def test_save_of_unchanged_content_does_not_increment_version(put_draft):
    assert put_draft({"term": ATAXIA, "references": ["PMID:1"]}).json()["version"] == 1


@pytest.mark.parametrize(
    ("finding", "expected_message"),
    [
        ({"term": "HP:9999999"}, "not in HPO"),
        ({"term": "HP:0000535"}, "obsolete"),
        ({"term": "HP:0000118"}, "heading"),
        ({"term": SEIZURE, "frequency": "9/7"}, "more patients affected"),
        ({"term": SEIZURE, "frequency": "0/0"}, "no patients"),
        ({"term": SEIZURE, "present": False, "frequency": "7/12"}, "marked absent"),
        ({"term": SEIZURE, "onset": "HP:0012825"}, "not a value of onset"),
        ({"term": SEIZURE, "absent": True}, "no such field"),
        ({"term": SEIZURE, "quote": "a\0"}, "Null"),
        ({"term": SEIZURE, "references": ["?"]}, "not a reference"),
        ({"term": ATAXIA, "present": False}, "listed twice"),
    ],
)
def test_save_rejects_invalid_content_with_cause(put_draft, annotation, finding, expected_message):
    response = put_draft({"term": ATAXIA}, finding)

    assert response.status_code == 400
    assert expected_message in response.text
    assert annotation.version == 1


def test_zero_frequency_makes_finding_absent(put_draft, annotation):
    put_draft({"term": SEIZURE, "frequency": "0 of 7"})

    assert annotation.content.findings == (FindingData(SEIZURE, False, "0/7"),)


def test_save_merges_two_spellings_of_one_reference(put_draft, annotation):
    finding = {"term": SEIZURE, "references": ["PMID:5", "pubmed.gov/5"]}

    put_draft(finding, references={"PMID:5": "Example 2019. PMID 5"})

    assert annotation.content.references == {"PMID:5": "Example 2019. PMID 5"}
    assert annotation.content.findings[0].references == ("PMID:5",)


def test_start_reopens_only_annotation_of_same_author(student_client, create_api_client, expert, annotation):
    assert start_annotation(student_client) == annotation.get_absolute_url()
    assert start_annotation(create_api_client(expert)) != annotation.get_absolute_url()


def test_start_does_not_reopen_coursework_and_warns_its_author(student_client, create_api_client, expert, annotation):
    Annotation.objects.update(is_coursework=True)
    expert_client = create_api_client(expert)

    student_url = start_annotation(student_client)
    expert_url = start_annotation(expert_client)

    assert student_url != annotation.get_absolute_url()
    assert "also your coursework" in student_client.get(student_url).text
    assert "also your coursework" not in expert_client.get(expert_url).text


def test_coursework_cannot_be_submitted_deleted_or_upgraded_outside_course(student_client, annotation):
    Annotation.objects.update(is_coursework=True)
    draft_url = f"{LIST_URL}{annotation.pk}/"

    assert student_client.post(f"{draft_url}submit/").status_code == 403
    assert student_client.delete(draft_url).status_code == 403
    assert student_client.get(f"{annotation.get_absolute_url()}upgrade/").status_code == 404


def test_delete_rejects_submitted_annotation(student_client, student, annotation):
    submitted_annotation = make_revision(student, SEIZURE, disease=FRIEDREICH).annotation

    assert student_client.delete(f"{LIST_URL}{annotation.pk}/").status_code == 204
    assert student_client.delete(f"{LIST_URL}{submitted_annotation.pk}/").status_code == 409
    assert list(Annotation.objects.all()) == [submitted_annotation]


def test_list_page_makes_no_query_per_annotation(student_client, student, django_assert_max_num_queries):
    for _ in range(12):
        make_revision(student, SEIZURE)

    with django_assert_max_num_queries(8):
        assert student_client.get("/annotations/").text.count(">Submitted<") == 12


def test_term_search_makes_three_queries(student_client, release, django_assert_num_queries):
    payload = {"q": "seizure", "release": release.version}
    student_client.post("/api/v1/terms/", payload)

    with django_assert_num_queries(3):
        assert student_client.post("/api/v1/terms/", payload).json()[0]["id"] == SEIZURE


def test_save_makes_five_queries(student_client, annotation, django_assert_num_queries):
    content = {"findings": [{"term": SEIZURE, "references": ["PMID:1"]}]}

    with django_assert_num_queries(5):
        response = student_client.put(f"{LIST_URL}{annotation.pk}/", {"version": 1, "content": content})

    assert response.status_code == 200


def test_save_and_serialization_fetch_no_related_object_lazily(student, annotation):
    strict_annotation = get_user_annotations(student).fetch_mode(FETCH_RAISE).get(pk=annotation.pk)

    edit_draft(annotation=strict_annotation, content=build_content(SEIZURE), version=1)

    assert list(serialize_draft(strict_annotation)["terms"]) == [SEIZURE]
