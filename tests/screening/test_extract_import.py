"""Importing and deleting an extract, through the pages, the API and the job queue."""

import errno
from unittest.mock import Mock

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from jobs.models import Job
from jobs.services.embedded_worker import run_next_due_job
from screening.core import feature_extraction, sharding
from screening.models import Extract
from tests.screening.api_requests import build_url
from tests.support.jobs import run_pending_jobs
from tests.support.screening_factories import make_extract, read_counts_by_name

EXTRACTS_API_URL = reverse("screening:api-extracts")
HEADER = "patient,field,value,date\n"


def upload_long_table(client, text):
    form_data = {"name": "Ward", "files": [SimpleUploadedFile("long.csv", text.encode())]}
    return client.post(reverse("screening:list"), form_data, format="multipart", follow=True)


@pytest.fixture
def expert_client(create_api_client, expert):
    return create_api_client(expert)


@pytest.mark.postgresql
def test_import_enqueues_job_per_shard_and_retries_failed_shard(
    expert_client, settings, omop_directory, store, monkeypatch
):
    settings.IMPORT_FOLDERS = [omop_directory.parent]
    monkeypatch.setattr(sharding, "TARGET_SHARD_BYTES", 300_000)
    assert expert_client.post(EXTRACTS_API_URL, {"name": "OMOP", "path": omop_directory.name}).status_code == 202
    run_next_due_job()
    extract = Extract.objects.get()
    assert Job.objects.filter_due().count() == extract.shards > 1

    with monkeypatch.context() as patch:
        patch.setattr(feature_extraction, "write_block", Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
        run_next_due_job()
    run_pending_jobs()
    extract_data = expert_client.get(build_url("api-extract", extract)).json()
    assert extract_data["is_ready"] is False
    assert extract_data["job"]["state"] == "failed"

    assert expert_client.post(build_url("api-retry", extract)).status_code == 202
    run_pending_jobs()
    assert expert_client.get(EXTRACTS_API_URL).json()["results"][0]["contents"]["patients"] == 1500
    assert read_counts_by_name(extract.store) == read_counts_by_name(store)


def test_import_deletes_upload_after_success(expert_client):
    assert "Waiting for a worker" in upload_long_table(expert_client, HEADER + "A,lab,x,2020-01-01").text
    upload_directory = Extract.objects.get().upload.directory
    run_pending_jobs()
    extract = Extract.objects.get()
    assert "Long table" in expert_client.get(extract.get_absolute_url()).text
    assert [path.name for path in extract.directory.iterdir()] == [extract.store_name]
    assert not upload_directory.exists()


def test_import_error_is_visible_to_owner_but_not_in_job_or_log(expert_client, caplog):
    upload_long_table(expert_client, HEADER + "A,lab,x,Jane Doe")
    run_pending_jobs()
    extract = Extract.objects.get()
    expected_message = "“Jane Doe” is not a date"
    assert expected_message in expert_client.get(extract.get_absolute_url()).text
    assert expected_message in expert_client.get(build_url("api-extract", extract)).json()["problem"]
    assert "Jane" not in Job.objects.get().error + caplog.text
    assert not list(extract.directory.glob("store-*"))


def test_retry_with_date_order_reuses_upload(expert_client):
    upload_long_table(expert_client, HEADER + "A,lab,x,03/04/2020")
    run_pending_jobs()
    extract = Extract.objects.get()
    page = expert_client.get(extract.get_absolute_url()).text
    assert "“03/04/2020”" in page
    assert "--dates" not in page
    expert_client.post(build_url("retry", extract), {"dates": "day-first"}, format="multipart")
    run_pending_jobs()
    assert Extract.objects.get().store.manifest.fields[1]["first"] == "2020-04-03"


@pytest.mark.parametrize("path_template", ["../private", "linked", "{private_directory}"])
def test_import_rejects_path_outside_allowed_directories(expert_client, settings, tmp_path, path_template):
    allowed_directory = tmp_path / "allowed"
    private_directory = tmp_path / "private"
    (allowed_directory / "linked").mkdir(parents=True)
    private_directory.mkdir()
    (private_directory / "long.csv").write_text(HEADER + "A,lab,x,")
    (allowed_directory / "linked" / "long.csv").symlink_to(private_directory / "long.csv")
    settings.IMPORT_FOLDERS = [allowed_directory]
    path = path_template.format(private_directory=private_directory)
    response = expert_client.post(EXTRACTS_API_URL, {"name": "Ward", "path": path})
    assert "that this server may read" in response.json()["detail"]
    assert not Extract.objects.exists()


@pytest.mark.postgresql
def test_delete_extract_cancels_jobs_and_deletes_files_on_commit(expert_client, django_capture_on_commit_callbacks):
    upload_long_table(expert_client, HEADER + "A,lab,x,")
    extract = Extract.objects.get()
    upload_directory = extract.upload.directory
    with django_capture_on_commit_callbacks(execute=True):
        assert expert_client.delete(build_url("api-extract", extract)).status_code == 204
        assert upload_directory.exists()
    assert not upload_directory.exists()
    assert Job.objects.get().state == "cancelled"


def test_corrupt_parquet_file_returns_error_message(expert_client, expert):
    extract = make_extract(expert)
    extract.store.codes_file.write_bytes(b"corrupt")
    response = expert_client.post(build_url("api-codes", extract), {"search": "pain"})
    assert "Import it again" in response.json()["detail"]
