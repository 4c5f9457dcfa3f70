"""Export and erasure of personal data."""

from mining.models import Run
from mining.services.personal_data import erase_personal_data, export_personal_data
from tests.support.jobs import run_pending_jobs
from tests.support.mining_factories import enqueue_notes_run, filter_existing, get_run_directories


def test_erase_personal_data_deletes_unfinished_notes_run(expert):
    run = enqueue_notes_run(expert)
    directories = get_run_directories(run)
    assert filter_existing(directories)
    assert [row["name"] for row in export_personal_data(expert)["runs"]] == ["Clinic"]
    erase_personal_data(expert)
    run_pending_jobs()
    assert not Run.objects.exists()
    assert not filter_existing(directories)
