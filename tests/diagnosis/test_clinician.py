"""Tests of the clinician's page and its exports."""

import json

import pytest
from playwright.sync_api import expect

from common.files.input_files import InputFile
from common.files.tables import read_grid
from diagnosis.models import SavedCase
from tests.support.diagnosis_factories import (
    MARFAN_FINDINGS,
    UNRELATED_FINDINGS,
    make_cohort,
    make_patient_records,
    publish_crowd_profile,
)
from tests.support.factories import ARACHNODACTYLY, ECTOPIA_LENTIS, SEIZURE

TOP_CANDIDATE_SELECTOR = "#results .candidates > li:first-child"


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_ranking_export_includes_explanations_and_disclaimer(expert, create_api_client, suffix):
    patient = {"observed": [*MARFAN_FINDINGS, "HP:0000458"], "excluded": ["HP:0000545"], "top": 2}
    response = create_api_client(expert).post(f"/diagnose/export.{suffix}", patient, format="multipart")
    header, first_row, *_, last_row = read_grid(InputFile("ranking", response.getvalue())).rows
    top_disease = dict(zip(header, first_row, strict=True))
    assert top_disease["Disease"] == "Marfan syndrome"
    assert top_disease["Unexplained"] == "Anosmia (HP:0000458)"
    assert top_disease["Against"] == "Myopia (HP:0000545, exact, HPOA)"
    assert "decision support, not a diagnosis" in last_row[0]


def test_cohort_text_is_escaped_in_html_and_csv(expert, create_api_client):
    cohort = make_cohort(
        expert, make_patient_records("X:1", UNRELATED_FINDINGS, disease_name="=<b>Odd</b>", id_prefix="<i>")
    )
    client = create_api_client(expert)
    patient = {"observed": UNRELATED_FINDINGS, "cohorts": [cohort.pk]}
    page = client.post("/diagnose/results/", patient, format="multipart").content.decode()
    assert "&lt;b&gt;Odd" in page
    assert "&lt;i&gt;0" in page
    assert "<b>" not in page
    assert "<i>" not in page
    assert b"'=<b>Odd" in client.post("/diagnose/export.csv", patient, format="multipart").getvalue()


def test_invalid_option_renders_error_instead_of_ranking(expert, create_api_client):
    page = create_api_client(expert).post("/diagnose/results/", {"observed": [SEIZURE], "top": 0}, format="multipart")
    assert b"Top: Ensure this value is greater than or equal to 1" in page.content


def test_saved_case_opens_with_warning_when_its_cohort_is_deleted(expert, create_api_client):
    client = create_api_client(expert)
    case = client.post("/api/v1/cases/", {"name": "A", "observed": ["HP:0001523"], "options": {"cohorts": [7]}}).json()
    page = client.get(case["url"]).content.decode()
    assert "a cohort that you no longer have" in page
    assert "HP:0008873" in page


def test_browser_enters_findings_updates_ranking_and_saves_case(create_user_page, expert, tmp_path):
    publish_crowd_profile()
    page = create_user_page(expert)
    requested_urls = []
    page.on("request", lambda request: requested_urls.append(request.url))
    page.goto("/diagnose/")
    page.get_by_text("Paste HPO ids").click()
    page.locator("#pasted-ids").fill(f"{', '.join(UNRELATED_FINDINGS[:4])}, HP:9999999, not {SEIZURE}")
    page.get_by_role("button", name="Add these").click()
    expect(page.get_by_text("HP:9999999 is not in HPO")).to_be_visible()
    page.locator("#finding-search").fill("hyperhidrosis")
    page.locator("#finding-search").press("Enter")
    expect(page.locator(TOP_CANDIDATE_SELECTOR)).to_contain_text("5 of 5 explained")
    expect(page.locator(f"{TOP_CANDIDATE_SELECTOR} summary")).to_contain_text("Crowd-derived")
    page.get_by_label("Use crowd-derived profiles").uncheck()
    expect(page.locator("#results .poor-fit")).to_be_visible()
    assert SavedCase.objects.count() == 0

    page.get_by_label("Save this case as").fill("Case A")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    page.reload()
    expect(page.locator(".entered > li")).to_have_count(6)
    expect(page.get_by_label("Use crowd-derived profiles")).not_to_be_checked()

    features = [{"type": {"id": term}} for term in (ARACHNODACTYLY, ECTOPIA_LENTIS)]
    (tmp_path / "b.json").write_text(
        json.dumps({"id": "B", "subject": {"sex": "MALE"}, "phenotypicFeatures": features})
    )
    page.locator("#patient-file").set_input_files(tmp_path / "b.json")
    expect(page.locator(TOP_CANDIDATE_SELECTOR)).to_contain_text("2 of 2 explained")
    assert page.url.endswith("/diagnose/")
    page.locator("[data-answer=excluded]").first.click()
    expect(page.locator(".match-grid").get_by_text("Excluded")).to_be_visible()
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Findings as a phenopacket").click()
    phenopacket = json.loads(download.value.path().read_text())
    assert phenopacket["subject"] == {"id": "B", "sex": "MALE"}
    assert [feature.get("excluded") for feature in phenopacket["phenotypicFeatures"]] == [None, None, True]
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    assert [(case.name, len(case.observed)) for case in SavedCase.objects.all()] == [("B", 2), ("Case A", 5)]
    assert [url for url in requested_urls if "HP" in url or "hyperhidrosis" in url] == []
