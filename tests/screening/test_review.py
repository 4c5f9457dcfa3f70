"""Chart review, its summary and exports, and access to an extract, through the pages and the API."""

import csv
import io
import json

import pytest

from accounts.models import AuditEvent
from common.errors import ConflictError
from screening.services.personal_data import erase_personal_data, export_personal_data
from screening.services.reviews import review_chart
from tests.screening.api_requests import build_url, fetch_results
from tests.support.screening_factories import make_screening_run

PORPHYRIA_ID = "OMIM:176000"


def list_withheld_disease_ids(user):
    """A `WITHHOLDING_RULE` that withholds porphyria from every user."""
    return [PORPHYRIA_ID]


@pytest.fixture
def reviewer_client(create_api_client, reviewer):
    return create_api_client(reviewer)


def test_blind_reviewer_receives_no_model_output_or_other_review(reviewer_client, owner_client, run):
    top_candidate = run.candidates.get(rank=1, group="no_mention")
    owner_client.put(build_url("api-review", top_candidate), {"category": "likely", "notes": "Analyst’s comment"})
    blind_rows = fetch_results(reviewer_client, "api-candidates", run.study)
    assert {key for row in blind_rows for key in row}.isdisjoint({"rank", "score", "reasons", "category"})
    blind_order = [row["id"] for row in blind_rows]
    assert blind_order == sorted(run.candidates.values_list("pk", flat=True))
    assert blind_order != [row["id"] for row in fetch_results(owner_client, "api-candidates", run.study)]

    score_text = f"{top_candidate.score:.2f}"
    for url in (build_url("candidate", top_candidate), build_url("lists", run.study)):
        assert score_text in owner_client.get(url).text
        blind_page = reviewer_client.get(url).text
        for hidden_text in (score_text, "Analyst’s comment", "Rank", "rank"):
            assert hidden_text not in blind_page


def test_analyst_sees_other_reviews_on_candidate_page(owner_client, reviewer, run):
    candidate = run.candidates.get(rank=1, group="no_mention")
    review_chart(candidate=candidate, actor=reviewer, category="unlikely", explanation="Gallstones")
    page = owner_client.get(build_url("candidate", candidate)).text
    assert "Testing unlikely to be indicated: Gallstones" in page
    assert '<option value="Gallstones">' in page


def test_reviews_persist_after_retraining_and_appear_in_summary_and_exports(reviewer_client, owner_client, run, owner):
    first_candidate, second_candidate = run.candidates.filter(group="no_mention").order_by("rank")[:2]
    answers = {"category": "unlikely", "explanation": "Gallstones; surgery", "notes": "=1+1"}
    response = reviewer_client.post(build_url("candidate", first_candidate), answers, format="multipart")
    assert response.url.startswith("/screening/candidates/")
    owner_client.put(build_url("api-review", first_candidate), {"category": "likely"})
    owner_client.put(build_url("api-review", second_candidate), {"category": "possibly", "explanation": "gallstones"})
    assert owner_client.put(build_url("api-review", second_candidate), {"category": "ruled_out"}).status_code == 400
    make_screening_run(run.study, owner, list_size=20)

    tables = owner_client.get(build_url("api-summary", run.study)).json()
    rows_by_key = {table["key"]: table["rows"] for table in tables}
    assert [row[2] for row in rows_by_key["outcomes"][:5]] == [0, 1, 1, 0, 18]
    assert [row[1] for row in rows_by_key["yield"]] == [2, 1, 50, 0.00002, 50_000]
    assert rows_by_key["explanations"] == [["No mention", "Gallstones", 2], ["No mention", "surgery", 1]]
    assert sum(row[1] for row in rows_by_key["sex"]) == 20
    summary_page = owner_client.get(build_url("summary", run.study)).text
    for expected_text in ("0.00002", 'colspan="2">No mention</th>', "<td>Gallstones</td>"):
        assert expected_text in summary_page

    export = owner_client.get(build_url("export", run.study, "candidates", "csv")).getvalue().decode("utf-8-sig")
    rows_by_patient_id = {row["patient_id"]: row for row in csv.DictReader(io.StringIO(export))}
    expected_cells = {"category": "unlikely", "blind": "yes", "notes": "'=1+1"}
    assert expected_cells.items() <= rows_by_patient_id[first_candidate.patient_id].items()
    for name, suffix in (("candidates", "xlsx"), ("features", "csv"), ("summary", "xlsx"), ("report", "html")):
        assert owner_client.get(build_url("api-export", run.study, name, suffix)).status_code == 200


def test_lists_page_has_bounded_query_count(owner_client, run, django_assert_max_num_queries):
    url = build_url("lists", run.study)
    with django_assert_max_num_queries(20):
        page = owner_client.get(url).text
    assert page.count("To review") == 10
    assert "0/10 reviewed" in page


@pytest.mark.postgresql
def test_access_log_stores_no_patient_id_or_search(owner_client, run):
    case = run.study.cases.first()
    query = {"search": ["porphyria"], "field": "note"}
    timeline = owner_client.post(build_url("api-case-timeline", case), query).json()
    assert timeline["entries"][0]["text"].startswith("Seen for acute intermittent porphyria.")
    assert "<mark>porphyria</mark>" in owner_client.get(build_url("case", case)).text

    latest_events = fetch_results(owner_client, "api-log", run.study.extract)[:2]
    assert [event["action"] for event in latest_events] == ["chart opened", "chart searched"]
    assert {event["patient_id"] for event in latest_events} == {case.patient_id}
    stored_events = json.dumps(list(AuditEvent.objects.values("action", "subject", "details")))
    assert f'"{case.patient_id}"' not in stored_events
    assert "porphyria" not in stored_events


@pytest.mark.postgresql
def test_last_owner_cannot_be_revoked(owner_client, extract, owner):
    assert owner_client.delete(build_url("api-grant", extract, owner.pk)).status_code == 409


def test_revoked_user_loses_access(reviewer_client, owner_client, extract, reviewer):
    assert reviewer_client.get(build_url("extract", extract)).status_code == 200
    owner_client.delete(build_url("api-grant", extract, reviewer.pk))
    assert reviewer_client.get(build_url("extract", extract)).status_code == 404


def test_grant_is_inactive_without_expert_status(owner_client, extract, owner):
    owner.is_expert = False
    owner.save()
    assert owner_client.get(build_url("extract", extract)).status_code == 404


@pytest.mark.postgresql
def test_grant_requires_valid_email_of_expert(owner_client, extract, student, expert):
    url = build_url("api-grants", extract)
    assert "valid email" in owner_client.post(url, {"user": "a\0b", "role": "analyst"}).text
    assert owner_client.post(url, {"user": student.email, "role": "analyst"}).status_code == 400
    assert owner_client.post(url, {"user": expert.email, "role": "analyst"}).status_code == 201


def test_study_of_withheld_disease_is_inaccessible(owner_client, run, settings):
    settings.WITHHOLDING_RULE = f"{__name__}.list_withheld_disease_ids"
    extract = run.study.extract
    assert "withheld" in owner_client.get(build_url("api-features", run.study)).json()["detail"]
    assert fetch_results(owner_client, "api-studies", extract) == []
    assert owner_client.post(build_url("api-studies", extract), {"disease": PORPHYRIA_ID}).status_code == 403
    assert owner_client.post(build_url("api-studies", extract), {"definition": ["E80.21"]}).json()["disease"] is None


def test_erase_personal_data_revokes_grants_and_preserves_reviews(run, reviewer):
    review_chart(candidate=run.candidates.first(), actor=reviewer, category="unlikely")
    expected_grants = [{"extract": "Simulated extract", "role": "reviewer"}]
    assert export_personal_data(reviewer) == {"grants": expected_grants, "charts_reviewed": 1}
    erase_personal_data(reviewer)
    assert export_personal_data(reviewer) == {"grants": [], "charts_reviewed": 1}


def test_erase_personal_data_rejects_last_owner(extract, owner):
    with pytest.raises(ConflictError, match="only owner of the extract “Simulated extract”"):
        erase_personal_data(owner)
