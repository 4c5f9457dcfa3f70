"""Tests of importing, sharing, using and deleting cohorts."""

import json

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from annotations.services.profiles import withdraw_crowd_profile
from common.errors import ConflictError
from diagnosis.models import Cohort, Evaluation, SavedCase
from diagnosis.services.cohorts import create_cohort, grant_cohort_access, revoke_cohort_access
from diagnosis.services.composite_impact import RankSummary, compute_composite_impact
from diagnosis.services.evaluations import start_cohort_evaluation
from diagnosis.services.personal_data import erase_personal_data, export_personal_data
from jobs.models import Job
from tests.support.diagnosis_factories import (
    UNRELATED_FINDINGS,
    make_cohort,
    make_patient_records,
    publish_crowd_profile,
)
from tests.support.factories import ARACHNODACTYLY, CORACOCLAVICULAR, MARFAN, SEIZURE, make_user
from tests.support.jobs import run_pending_jobs

COHORT_CSV = "\n".join(
    [
        "patient,disease,hpo",
        *(f"m{index},{MARFAN},{ARACHNODACTYLY};HP:9999999" for index in range(12)),
        f"c1,{CORACOCLAVICULAR},HP:0001523",
        f"undiagnosed,,{SEIZURE}",
        f"empty,{MARFAN},HP:0000006",
    ]
)


def list_stored_files():
    return {path for name in ("cohorts", "uploads") for path in (settings.DATA_DIR / name).glob("*")}


def upload_cohort(client, *texts, name="Clinic"):
    files = [SimpleUploadedFile(f"part{index}.csv", text.encode()) for index, text in enumerate(texts)]
    return client.post("/cohorts/", {"name": name, "uploads": files}, format="multipart")


def test_import_reports_omissions_and_masks_small_counts(expert, create_api_client):
    client = create_api_client(expert)
    upload_cohort(client, COHORT_CSV, f"patient,disease,hpo\nc1,{CORACOCLAVICULAR},HP:0008873")
    run_pending_jobs()
    (cohort,) = client.get("/api/v1/cohorts/").json()["results"]
    report = cohort["report"]
    assert report["patients"] == "13"
    assert [disease["patients"] for disease in report["by_disease"]] == ["12", "<10"]
    assert [omission["reason"] for omission in report["left_out"]] == [
        "listed twice",
        "no diagnosis",
        "no observed phenotype",
    ]
    assert report["ignored"][-1] == {"reason": "HP:9999999 is not in HPO 2025-01-16.", "patients": "12"}
    assert "HP:0001523" in report["replaced"][0]["reason"]
    assert b"HP:9999999 is not in HPO" in client.get(f"/cohorts/{cohort['id']}/").content


def test_api_imports_cohort_in_job(expert, create_api_client):
    client = create_api_client(expert)
    payload = {"name": "A", "files": [SimpleUploadedFile("a.csv", COHORT_CSV.encode())]}
    assert client.post("/api/v1/cohorts/", payload, format="multipart").json()["state"] == "queued"
    run_pending_jobs()
    assert Cohort.objects.filter_granted_to(expert).get().report["patients"] == "13"


@pytest.mark.postgresql
def test_invalid_file_aborts_import_and_stores_no_files(expert, create_api_client):
    client = create_api_client(expert)
    initial_files = list_stored_files()
    upload_cohort(client, COHORT_CSV, f"id,disease,{SEIZURE}\n1,{MARFAN},perhaps")
    run_pending_jobs()
    assert Cohort.objects.count() == 0
    assert list_stored_files() == initial_files
    assert "part1.csv, line 2" in client.get("/cohorts/").content.decode()


@pytest.mark.postgresql
def test_create_cohort_rejects_name_used_by_concurrent_import(expert):
    def iter_records_with_concurrent_import():
        make_cohort(expert)
        yield from make_patient_records(MARFAN, [SEIZURE])

    initial_files = list_stored_files()
    with pytest.raises(ConflictError, match="already a cohort named"):
        create_cohort(name="Clinic", records=iter_records_with_concurrent_import(), owner=expert)
    assert list_stored_files() - initial_files == {Cohort.objects.get().directory}


def test_cohort_data_is_hidden_from_users_without_grant(expert, administrator, create_api_client):
    records = make_patient_records(
        "OMIM:999999", UNRELATED_FINDINGS, 2, disease_name="Marker syndrome", id_prefix="marker"
    )
    cohort = make_cohort(expert, records + make_patient_records(CORACOCLAVICULAR, [SEIZURE]), "Marker cohort")
    profile = publish_crowd_profile()

    def detect_marker(user):
        """Return whether each of eight responses to `user` contains the marker text."""
        client = create_api_client(user)
        urls = ["/cohorts/", "/diagnose/", "/api/v1/cohorts/", f"/diagnose/effect/{profile.pk}/"]
        responses = [client.get(url) for url in urls] + [
            client.post("/api/v1/diagnose/", {"observed": UNRELATED_FINDINGS, "cohorts": cohort_ids, "method": method})
            for cohort_ids in ([cohort.pk], [])
            for method in ("likelihood", "tanimoto")
        ]
        return [b"marker" in response.content.lower() for response in responses]

    assert detect_marker(expert) == [True] * 6 + [False] * 2
    assert not any(detect_marker(administrator))
    grant_cohort_access(cohort=cohort, user=administrator, actor=expert)
    assert detect_marker(administrator) == detect_marker(expert)
    revoke_cohort_access(cohort=cohort, user=administrator, actor=expert)
    assert not any(detect_marker(administrator))


@pytest.mark.postgresql
def test_import_removes_unprintable_characters(expert):
    cohort = make_cohort(expert, make_patient_records("X:1", [SEIZURE, "odd\0"], disease_name="Odd\xa0name\0\ud800"))
    cohort.refresh_from_db()
    assert cohort.report["by_disease"][0]["name"] == "Odd name"
    assert cohort.report["ignored"][0]["reason"][:5] == "“odd”"


def test_grant_requires_expert_account(expert, student, create_api_client):
    url = f"/api/v1/cohorts/{make_cohort(expert).pk}/grants/"
    colleague = make_user(is_expert=True)
    assert create_api_client(expert).post(url, {"email": student.email}).status_code == 400
    assert create_api_client(expert).post(url, {"email": colleague.email.upper()}).json()["id"] == colleague.pk


@pytest.mark.postgresql
def test_delete_cohort_removes_files_and_evaluations_and_cancels_jobs(
    expert, create_api_client, django_capture_on_commit_callbacks
):
    cohort = make_cohort(expert)
    start_cohort_evaluation(cohort=cohort, actor=expert)
    assert cohort.path.exists()
    with django_capture_on_commit_callbacks(execute=True):
        create_api_client(expert).post(f"/cohorts/{cohort.pk}/delete/")
    assert not cohort.directory.exists()
    assert Evaluation.objects.count() == 0
    assert Job.objects.filter_unfinished().count() == 0


def test_ranking_with_corrupt_cohort_file_returns_conflict(expert, create_api_client):
    cohort = make_cohort(expert)
    cohort.path.write_bytes(cohort.path.read_bytes()[:200])
    response = create_api_client(expert).post("/api/v1/diagnose/", {"observed": [SEIZURE], "cohorts": [cohort.pk]})
    assert response.status_code == 409
    assert "“Clinic” is missing or damaged" in response.json()["detail"]


def test_commands_load_replace_and_use_cohort(tmp_path, capsys, expert):
    (tmp_path / "old.csv").write_text(COHORT_CSV)
    (tmp_path / "new.csv").write_text(
        f"id,disease,hpo\na,Novel disease,{';'.join(UNRELATED_FINDINGS)}\nb,{MARFAN},HP:0001997"
    )
    call_command("load_cohort", "ward", tmp_path / "old.csv", "--grant", expert.email)
    with pytest.raises(CommandError, match="already a cohort"):
        call_command("load_cohort", "ward", tmp_path / "new.csv")
    call_command("load_cohort", "ward", tmp_path / "new.csv", "--replace")
    assert Cohort.objects.filter_granted_to(expert).get().origin == "new.csv"
    capsys.readouterr()
    call_command("diagnose", tmp_path / "new.csv", "--cohort", "ward", "--json")
    assert json.loads(capsys.readouterr().out.splitlines()[0])["diseases"][0]["name"] == "Novel disease"
    call_command("find_neighbours", "ward", "--json")
    assert json.loads(capsys.readouterr().out.splitlines()[0]) == {
        "id": "a",
        "neighbours": [{"id": "b", "similarity": 0.2}],
    }
    with pytest.raises(CommandError, match=r"No cohort is named “wart”\. Loaded: “ward”"):
        call_command("diagnose", tmp_path / "new.csv", "--cohort", "wart")


def test_composite_impact_ranks_patients_without_their_cohort(expert):
    profile = publish_crowd_profile()
    assert compute_composite_impact(profile, viewer=expert) is None
    make_cohort(expert)
    impact = compute_composite_impact(profile, viewer=expert)
    assert impact.masked_patient_count == "<10"
    assert impact.after == RankSummary(1, 1, 1)
    assert impact.improved_fraction == 1
    assert impact.worsened_fraction == 0
    assert impact.before.median_rank > 100
    withdraw_crowd_profile(profile)
    assert compute_composite_impact(profile, viewer=expert) == impact


def test_personal_data_export_omits_patients_and_erasure_requires_owning_no_cohort(expert):
    colleague = make_user(is_expert=True)
    cohort = make_cohort(expert, make_patient_records(MARFAN, [ARACHNODACTYLY]))
    grant_cohort_access(cohort=cohort, user=colleague, actor=expert)
    SavedCase.objects.create(owner=colleague, name="A", observed=[SEIZURE], excluded=[])
    personal_data = export_personal_data(colleague)
    assert personal_data["saved_cases"][0]["observed"] == [SEIZURE]
    assert personal_data["granted_cohorts"] == ["Clinic"]
    assert ARACHNODACTYLY not in str(export_personal_data(expert))
    erase_personal_data(colleague)
    assert SavedCase.objects.count() == 0
    assert cohort.grantees.count() == 0
    with pytest.raises(ConflictError, match="Clinic"):
        erase_personal_data(expert)
