from datetime import timedelta

import pytest
import time_machine
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from common.errors import DomainError
from jobs.models import Upload
from jobs.services.queue import cancel_job, enqueue_job, sweep_queues
from jobs.services.uploads import list_uploaded_files, stage_upload
from screening.models import Extract
from tests.jobs import job_functions  # noqa: F401 - registers the tests' jobs
from tests.support.jobs import run_pending_jobs

pytestmark = [pytest.mark.django_db, pytest.mark.postgresql]


@pytest.fixture(autouse=True)
def data_directory(settings, tmp_path):
    settings.DATA_DIR = tmp_path


def build_files(*names):
    return [SimpleUploadedFile(name, str(index).encode()) for index, name in enumerate(names)]


def enqueue_with_upload(kind="tests.record_attempt", **arguments):
    with stage_upload(build_files("patients.csv")) as upload:
        return enqueue_job(kind, title="A test", uploads=[upload], **arguments), upload


def sweep_after(delay):
    with time_machine.travel(timezone.now() + delay):
        sweep_queues()


def test_files_retain_their_order_and_names():
    with stage_upload(build_files("b.csv", "a.csv", "b.csv")) as upload:
        files = [(path.name, path.read_text()) for path in list_uploaded_files(upload.pk)]
    assert files == [("b.csv", "0"), ("a.csv", "1"), ("b.csv", "2")]


def test_a_flat_upload_rejects_equal_names_and_stores_nothing():
    with pytest.raises(DomainError, match=r"named b\.csv"), stage_upload(build_files("b.csv", "b.csv"), is_flat=True):
        pass
    assert list(settings.DATA_DIR.glob("uploads/*")) == []


def test_an_error_in_the_block_removes_the_row_and_the_files():
    with pytest.raises(KeyError), stage_upload(build_files("a.csv")):
        raise KeyError
    assert list(settings.DATA_DIR.glob("uploads/*")) == []
    assert not Upload.objects.exists()


@pytest.mark.parametrize(
    ("kind", "arguments", "is_retained"),
    [
        ("tests.record_attempt", {}, False),
        ("tests.fail_while_saving", {"is_domain_error": True}, False),
        ("tests.fail_while_saving", {"is_domain_error": False}, True),
    ],
)
def test_an_upload_outlives_its_job_only_if_a_retry_could_use_it(kind, arguments, is_retained):
    _, upload = enqueue_with_upload(kind, **arguments)
    run_pending_jobs()
    assert upload.directory.exists() == is_retained


def test_the_upload_of_a_cancelled_job_is_deleted_after_the_retry_period():
    cancelled_job, cancelled_upload = enqueue_with_upload()
    _, queued_upload = enqueue_with_upload()
    cancel_job(job=cancelled_job, actor=None)
    sweep_queues()
    assert cancelled_upload.directory.exists()
    sweep_after(timedelta(hours=2))
    assert not cancelled_upload.directory.exists()
    assert queued_upload.directory.exists()


def test_an_upload_without_a_job_is_deleted_once_no_row_refers_to_it():
    with stage_upload(build_files("a.csv")) as upload:
        extract = Extract.objects.create(name="Simulated extract", upload=upload)
    sweep_after(timedelta(days=2))
    assert upload.directory.exists()
    extract.delete()
    sweep_queues()
    assert not upload.directory.exists()


def test_a_directory_without_a_row_is_deleted_after_a_day():
    orphan_directory = settings.DATA_DIR / "uploads" / "orphan"
    orphan_directory.mkdir(parents=True)
    sweep_after(timedelta(hours=2))
    assert orphan_directory.exists()
    sweep_after(timedelta(days=2))
    assert not orphan_directory.exists()
