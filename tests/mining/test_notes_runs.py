"""Notes runs: stages, resumption, privacy and access."""

import errno

import pytest
from django.urls import reverse

from accounts.models import AuditEvent
from common.errors import ConflictError
from common.files.tables import write_csv
from diagnosis.core.patients import PatientRecord
from diagnosis.models import Cohort
from diagnosis.services.cohorts import create_cohort, delete_cohort, grant_cohort_access
from jobs.models import Job
from jobs.services.embedded_worker import run_next_due_job
from mining.core.notes import tables
from mining.models import Run
from mining.services import notes, runs
from mining.services.inputs import build_rarity_options
from mining.services.progress import compute_run_progress
from tests.support.factories import make_user
from tests.support.jobs import run_pending_jobs
from tests.support.mining_factories import (
    EXPECTED_PATIENTS,
    MARFAN,
    MYOPIA,
    NOTE_ROWS,
    build_notes_file,
    complete_run,
    enqueue_notes_run,
    filter_existing,
    get_run_directories,
    read_cohort_patients,
)

FORM_DATA = {
    "name": "Clinic",
    "sections": "problems, diagnoses, assessment",
    "months": 12,
    "min_patients": 2,
    "same_day": "on",
}


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(tables, "SHARD_BYTES", 60)


def test_form_creates_cohort_and_erases_notes(expert, create_api_client):
    client = create_api_client(expert)
    response = client.post(reverse("mining:new-notes"), FORM_DATA | {"files": [build_notes_file()]}, format="multipart")
    run = Run.objects.get()
    directories = get_run_directories(run)
    assert response.url == run.get_absolute_url()
    assert "Waiting for a worker" in client.get(response.url).text
    assert filter_existing(directories)
    complete_run(run)
    assert run.cohort.name == "Clinic"
    assert run.cohort.owner == expert
    assert read_cohort_patients(run.cohort) == EXPECTED_PATIENTS
    assert not filter_existing(directories)
    page = client.get(response.url).text
    assert "&lt;10" in page
    assert "P-ALPHA" not in page


@pytest.mark.postgresql
def test_api_resumes_run_after_date_order_is_set(expert, create_api_client):
    history = [("02/01/2020", "Myopia"), ("01/02/2020", "Marfan syndrome")]
    rows = [[patient_id, day, text] for patient_id in "AB" for day, text in history]
    client = create_api_client(expert)
    response = client.post(
        reverse("mining:api-notes"), {"name": "Clinic", "files": [build_notes_file(rows)]}, format="multipart"
    )
    assert response.status_code == 202
    run = complete_run(Run.objects.get(pk=response.data["id"]))
    run_data = client.get(reverse("mining:api-run", args=[run.pk])).data
    assert run_data["stage"] == "asking"
    assert run_data["cohort"] is None
    assert "could be read either way round" in run_data["problem"]
    assert client.post(reverse("mining:api-dates", args=[run.pk]), {"dates": "day-first"}).status_code == 202
    assert read_cohort_patients(complete_run(run).cohort) == dict.fromkeys("AB", ({MARFAN}, {MYOPIA}))
    assert client.post(reverse("mining:api-dates", args=[run.pk]), {"dates": "month-first"}).status_code == 409


def test_server_directory_is_read_only_inside_import_directories_and_unmodified(
    expert, create_api_client, settings, tmp_path
):
    settings.IMPORT_FOLDERS = [(tmp_path / "allowed").resolve()]
    omop_directory = tmp_path / "allowed" / "omop"
    omop_directory.mkdir(parents=True)
    (omop_directory / "note.csv").write_bytes(write_csv([["person_id", "note_date", "note_text"], *NOTE_ROWS]))
    (tmp_path / "outside.csv").write_bytes((omop_directory / "note.csv").read_bytes())
    (tmp_path / "allowed" / "linked").mkdir()
    (tmp_path / "allowed" / "linked" / "note.csv").symlink_to(tmp_path / "outside.csv")
    client = create_api_client(expert)
    url = reverse("mining:api-notes")
    statuses = [
        client.post(url, {"name": "Clinic", "path": path}).status_code
        for path in ("../outside.csv", "linked", "", "omop")
    ]
    assert statuses == [400, 400, 400, 202]
    assert read_cohort_patients(complete_run(Run.objects.get()).cohort) == EXPECTED_PATIENTS
    assert (omop_directory / "note.csv").exists()


@pytest.mark.usefixtures("small_shards")
@pytest.mark.postgresql
def test_shard_queue_is_bounded_and_progress_is_reported(expert, create_api_client):
    run = enqueue_notes_run(expert)
    Run.objects.update(max_queued_shards=2)
    run_next_due_job()
    run.refresh_from_db()
    assert run.shards.count() > 2
    assert Job.objects.filter_unfinished().count() == 2
    run_next_due_job()
    shard_count = run.shards.count()
    client = create_api_client(expert)
    progress = client.get(reverse("mining:api-run", args=[run.pk])).json()["progress"]
    assert progress == {
        "share": pytest.approx(0.1 + 0.85 / shard_count),
        "message": f"1 of {shard_count} shards are finished",
        "shards": shard_count,
        "finished_shards": 1,
        "stopped": False,
    }
    fragment = client.get(reverse("mining:progress", args=[run.pk])).text
    assert f'<progress class="my-2" value="{progress["share"]:.3f}"' in fragment
    assert "<html" not in fragment
    assert read_cohort_patients(complete_run(run).cohort) == EXPECTED_PATIENTS


@pytest.mark.usefixtures("small_shards")
@pytest.mark.postgresql
def test_stopped_run_resumes_without_repeating_finished_shards(expert, create_api_client, monkeypatch):
    mined_shard_numbers = []
    mine_shard = notes.mine_shard

    def fail_second_shard_once(shard, *arguments):
        mined_shard_numbers.append(shard.number)
        if mined_shard_numbers == [0, 1]:
            raise OSError(errno.ENOSPC, "No space left on device")
        return mine_shard(shard, *arguments)

    monkeypatch.setattr(notes, "mine_shard", fail_second_shard_once)
    run = complete_run(enqueue_notes_run(expert))
    client = create_api_client(expert)
    shard_count = run.shards.count()
    assert "disk is full" in client.get(run.get_absolute_url()).text
    assert "Stopped" in client.get(reverse("mining:list")).text
    client.post(reverse("mining:resume", args=[run.pk]))
    assert read_cohort_patients(complete_run(run).cohort) == EXPECTED_PATIENTS
    assert mined_shard_numbers == [0, 1, *range(1, shard_count)]


@pytest.mark.parametrize("job_count", [0, 1, 2])
@pytest.mark.postgresql
def test_delete_run_erases_notes_at_every_stage(expert, job_count):
    run = enqueue_notes_run(expert)
    directories = get_run_directories(run)
    for _ in range(job_count):
        run_next_due_job()
    run.refresh_from_db()
    runs.delete_run(run=run, actor=expert)
    run_pending_jobs()
    assert filter_existing(directories) == []
    assert Cohort.objects.count() == 0
    assert Job.objects.filter(state="failed").count() == 0


def test_shard_job_erases_its_output_after_run_is_deleted(expert, monkeypatch):
    run = enqueue_notes_run(expert)
    directories = get_run_directories(run)

    def write_after_deletion(shard, result_path, report_progress):
        runs.delete_run(run=Run.objects.get(), actor=expert)
        run_pending_jobs()
        result_path.parent.mkdir()
        result_path.write_text("P-ALPHA")

    monkeypatch.setattr(notes, "mine_shard", write_after_deletion)
    run_pending_jobs()
    assert not filter_existing(directories)


@pytest.mark.parametrize(
    ("rows", "expected_message"),
    [
        (NOTE_ROWS[2:], "No rare disease has 2 patients"),
        (NOTE_ROWS[4:], "affirm no rare disease"),
        ([["A", "2020-01-01", "Marfan syndrome"]], "No patient has a phenotype"),
        ([["A", "2020-01-01", "Plan: rest"]], "Name the headings"),
    ],
)
def test_empty_result_message_names_failing_step(expert, rows, expected_message):
    run = enqueue_notes_run(expert, rows)
    directories = get_run_directories(run)
    complete_run(run)
    assert run.stage == "refused"
    assert run.cohort is None
    assert filter_existing(directories) == []
    assert expected_message in run.error_message
    assert len(run.report["steps"]) == 5


def test_note_contents_are_absent_from_jobs_logs_audit_and_admin(
    expert, administrator, create_api_client, monkeypatch, caplog
):
    private_text = "Zebediah"
    rejected_run = complete_run(enqueue_notes_run(expert, [["A", private_text, "x"]], name=f"{private_text} one"))
    assert private_text in rejected_run.error_message

    def raise_key_error(*arguments):
        raise KeyError(private_text)

    monkeypatch.setattr(notes, "find_cases", raise_key_error)
    stopped_run = complete_run(enqueue_notes_run(expert, name=f"{private_text} two"))
    assert "KeyError" in compute_run_progress(stopped_run).message
    assert "KeyError" in caplog.text
    urls = [reverse("admin:mining_run_change", args=[run.pk]) for run in (rejected_run, stopped_run)]
    pages = [
        create_api_client(administrator).get(url).text for url in (*urls, reverse("mining:list"), reverse("jobs:list"))
    ]
    assert private_text not in str([caplog.text, pages, list(Job.objects.values()), list(AuditEvent.objects.values())])


def test_summary_is_shared_and_deleted_with_cohort(expert, create_api_client):
    run = complete_run(enqueue_notes_run(expert))
    grantee = make_user(is_expert=True)
    client = create_api_client(grantee)
    assert client.get(run.get_absolute_url()).status_code == 404
    grant_cohort_access(cohort=run.cohort, user=grantee, actor=expert)
    assert client.get(run.get_absolute_url()).status_code == 200
    assert client.post(reverse("mining:delete", args=[run.pk])).status_code == 404
    delete_cohort(cohort=run.cohort, actor=expert)
    assert not Run.objects.exists()


def test_administrator_can_delete_but_not_view_orphaned_run(administrator, create_api_client):
    run = enqueue_notes_run(None, name="Oncology")
    directories = get_run_directories(run)
    client = create_api_client(administrator)
    assert "Oncology" not in client.get(reverse("mining:list")).text
    assert client.get(run.get_absolute_url()).status_code == 404
    client.post(reverse("mining:delete", args=[run.pk]))
    run_pending_jobs()
    assert not filter_existing(directories)


def test_duplicate_name_is_rejected_at_start_and_suffixed_at_merge(expert):
    run = enqueue_notes_run(expert)
    with pytest.raises(ConflictError):
        enqueue_notes_run(expert)
    create_cohort(name="Clinic", records=[PatientRecord("X", (MYOPIA,), diagnoses={MARFAN: ""})], owner=expert)
    assert complete_run(run).cohort.name == "Clinic (2)"


def test_build_rarity_options_resolves_ids_in_bulk(release, django_assert_max_num_queries):
    disease_ids = release.catalogue.ids[:2000]
    with django_assert_max_num_queries(4):
        assert build_rarity_options([disease_id.lower() for disease_id in disease_ids], []) == {
            "rare": sorted(disease_ids),
            "common": [],
        }
