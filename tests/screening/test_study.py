"""A study's definition, case review, leak review and training, through the pages and the API."""

import csv
import io

import pytest
from django.db.models import FETCH_RAISE

from annotations.core.content import FindingData
from annotations.services.profiles import add_crowd_profile
from ontology.services.queries import get_disease
from screening.models import Study
from screening.services.features import list_features
from tests.screening.api_requests import build_url, fetch_results
from tests.support.factories import CORACOCLAVICULAR
from tests.support.jobs import run_pending_jobs
from tests.support.screening_factories import build_patient_ids, make_screening_run, make_study

PORPHYRIA_ID = "OMIM:176000"
LEAK_NAMES = {"Acute intermittent porphyria", "Hemin injection", "Urine PBG, quantitative"}


def test_api_builds_both_lists_from_defining_code(owner_client, extract, simulation):
    study = owner_client.post(build_url("api-studies", extract), {"definition": ["E80.21"]}).json()
    assert study["disease"] == PORPHYRIA_ID
    assert study["mentions"] == ["porphyria*"]
    assert study["is_filtered"] is False

    run_pending_jobs()
    known_case_ids = build_patient_ids(simulation.known_cases)
    assert {case["patient_id"] for case in fetch_results(owner_client, "api-cases", study["id"])} == known_case_ids
    features = fetch_results(owner_client, "api-features", study["id"])
    coded_features = [feature for feature in features if feature["field"] != "note"]
    assert {feature["name"] for feature in coded_features if feature["is_left_out"]} == LEAK_NAMES

    run = owner_client.post(build_url("api-runs", study["id"]), {"list_size": 50}).json()
    run_pending_jobs()
    results = owner_client.get(build_url("api-run", run["id"])).json()["results"]
    assert results["evaluation"]["metrics"]["auc"]["mean"] > 0.75
    candidates = fetch_results(owner_client, "api-candidates", study["id"])
    candidate_ids = {candidate["patient_id"] for candidate in candidates}
    assert {candidate["group"] for candidate in candidates} == {"no_mention", "mention"}
    assert candidate_ids.isdisjoint(known_case_ids)
    assert len(candidate_ids & build_patient_ids(simulation.hidden_cases)) >= 5


@pytest.mark.parametrize(
    ("request_data", "expected_message"),
    [({"definition": ["E99.99"]}, "“E99.99”"), ({}, "Give a code"), ({"disease": "OMIM:1"}, "OMIM:1")],
)
def test_start_study_rejects_invalid_definition(owner_client, extract, request_data, expected_message):
    initial_study_count = Study.objects.count()
    response = owner_client.post(build_url("api-studies", extract), request_data)
    assert expected_message in response.json()["detail"]
    assert Study.objects.count() == initial_study_count


def test_api_field_one_in_updates_prevalence_denominator(owner_client, study):
    response = owner_client.patch(build_url("api-study", study), {"one_in": 2500})
    assert response.json()["one_in"] == 2500
    study.refresh_from_db()
    assert study.prevalence_denominator == 2500
    assert study.is_filtered


@pytest.mark.parametrize(
    ("method", "expected_message"), [("svm", "svm needs at least 8"), ("likelihood", "at least 4")]
)
def test_start_run_rejects_too_few_cases(owner_client, study, method, expected_message):
    owner_client.put(build_url("api-case", study.cases.first()), {"decision": "confirmed"})
    owner_client.patch(build_url("api-study", study), {"confirmed_only": True, "disease": None})
    run_pending_jobs()
    detail = owner_client.post(build_url("api-runs", study), {"method": method}).json()["detail"]
    assert detail.startswith("Too few cases: the study has 1 known case")
    assert expected_message in detail


def test_run_without_cases_uses_published_composite(extract, owner, release):
    disease = get_disease(CORACOCLAVICULAR)
    add_crowd_profile(disease=disease, release=release, findings=[FindingData("HP:0002027")])
    run = make_screening_run(make_study(extract, owner, definition=[], disease=disease), owner)
    assert {"Abdominal pain", "abdominal pain"} <= {feature["name"] for feature in run.features}
    assert run.results["warnings"] == ["Too few cases to cross-validate: 0 known, 8 needed. The ranking is untested."]
    assert run.candidates.get(rank=1).reasons[0]["name"].lower() == "abdominal pain"


def test_rejected_case_is_excluded_from_training_and_candidates(owner_client, study):
    case = study.cases.first()
    owner_client.post(build_url("case", case), {"decision": "rejected", "note": "Ruled out"}, format="multipart")
    assert owner_client.post(build_url("api-runs", study), {}).status_code == 409
    owner_client.post(build_url("run-filter", study))
    run_pending_jobs()
    owner_client.post(build_url("api-runs", study), {"list_size": 2000})
    run_pending_jobs()
    run = study.runs.get()
    assert run.results["known_cases"] == 19
    assert not run.candidates.filter(patient=case.patient).exists()


@pytest.mark.postgresql
def test_decisions_persist_after_definition_changes(owner_client, study):
    case = study.cases.first()
    hemin_index = study.features.get(name="Hemin injection").number
    owner_client.put(build_url("api-case", case), {"decision": "rejected"})
    owner_client.post(build_url("api-features", study), {"keep": [hemin_index]})
    for definition in (["Dark urine"], ["E80.2*"]):
        owner_client.patch(build_url("api-study", study), {"definition": definition})
        run_pending_jobs()
    case_rows = fetch_results(owner_client, "api-cases", study)
    assert [row["id"] for row in case_rows if row["decision"] == "rejected"] == [case.pk]
    assert study.features.get(number=hemin_index).decision == "keep"


def test_removing_disease_clears_sign_of_decided_feature(owner_client, study):
    feature = study.features.get(name="Abdominal pain")
    assert feature.sign == "Abdominal pain"
    owner_client.post(build_url("api-features", study), {"keep": [feature.number]})
    changes = {"disease": None, "definition": ["Hemin injection"], "confirmed_only": True}
    owner_client.patch(build_url("api-study", study), changes)
    run_pending_jobs()
    feature.refresh_from_db()
    assert feature.sign == ""
    assert owner_client.post(build_url("api-runs", study), {}).json()["detail"].startswith("Too few cases")


def test_restored_feature_is_used_until_excluded_after_training(owner_client, study, owner):
    flagged_indices = [feature.number for feature in study.features.all() if feature.flags]
    hemin_index = study.features.get(name="Hemin injection").number
    leak_indices = [index for index in flagged_indices if index != hemin_index]
    form_data = {"displayed": flagged_indices, "leaks": leak_indices}
    owner_client.post(build_url("leaks", study), form_data, format="multipart")
    assert "All reviewed" in owner_client.get(build_url("leaks", study)).text
    first_run = make_screening_run(study, owner)
    assert first_run.features[0]["number"] == hemin_index

    owner_client.post(build_url("run", first_run), {"leaks": [hemin_index]}, format="multipart")
    run_pending_jobs()
    study.refresh_from_db()
    assert first_run.is_outdated
    assert not study.run.is_outdated
    assert [feature["status"] for feature in study.run.features if feature["number"] == hemin_index] == ["leak"]
    assert owner_client.post(build_url("api-check-run", study.run), {}).json()["checked_by"] == owner.name


def test_defining_code_cannot_be_restored(owner_client, study):
    feature_index = study.features.get(name="Acute intermittent porphyria").number
    response = owner_client.post(build_url("api-features", study), {"keep": [feature_index]})
    assert "defines the known cases" in response.json()["detail"]


def test_list_features_loads_deciding_user_in_same_query(owner_client, study, owner):
    hemin_index = study.features.get(name="Hemin injection").number
    owner_client.post(build_url("api-features", study), {"keep": [hemin_index]})
    features = list_features(study).fetch_mode(FETCH_RAISE)
    assert {feature.decided_by for feature in features} == {owner, None}


def test_run_pages_use_stored_charts(owner_client, run, monkeypatch):
    monkeypatch.delattr("screening.services.reports.render_line_chart")
    for url in (build_url("run", run), build_url("export", run.study, "report", "html")):
        assert owner_client.get(url).getvalue().count(b"data:image/svg") == 2


@pytest.mark.postgresql
def test_flag_sentences_have_same_order_on_every_database(owner_client, run):
    """PostgreSQL's jsonb sorts keys by length, and so returns `name` before `exclusive`."""
    export = owner_client.get(build_url("export", run.study, "features", "csv")).getvalue().decode("utf-8-sig")
    (flag_text,) = [row["flags"] for row in csv.DictReader(io.StringIO(export)) if row["name"] == "acute"]
    assert flag_text == (
        "20 of 20 cases have it, and nobody else. "
        "It starts only once the diagnosis is made in 20 of 20 cases. It is part of the disease’s name."
    )
    for url in (build_url("leaks", run.study), build_url("export", run.study, "report", "html")):
        assert flag_text in owner_client.get(url).getvalue().decode()


def test_pages_display_counts_and_field_filters(owner_client, study):
    owner_client.put(build_url("api-case", study.cases.first()), {"decision": "rejected"})
    cases_page = owner_client.get(build_url("cases", study)).text
    for label, count in (("Found", 20), ("Confirmed", 0), ("Rejected", 1), ("Count as cases", 19)):
        assert f"<dt>{label}</dt><dd>{count}</dd>" in cases_page
    extract_page = owner_client.get(build_url("extract", study.extract)).text
    assert "<dt>Patients</dt><dd>1,500</dd>" in extract_page
    assert f"<dt>Records</dt><dd>{study.extract.store.manifest.record_count:,}</dd>" in extract_page
    assert (
        'active" href="?field=condition"' in owner_client.get(build_url("filter", study), {"field": "condition"}).text
    )
    assert " to confirm</span>" in owner_client.get(build_url("leaks", study)).text
