"""The format version of a run's directory."""

from common.files.versions import write_directory_version
from jobs.services.embedded_worker import run_next_due_job
from tests.support.jobs import run_pending_jobs
from tests.support.mining_factories import EXPECTED_PATIENTS, complete_run, enqueue_notes_run, read_cohort_patients


def test_run_without_format_version_resumes(expert):
    run = enqueue_notes_run(expert)
    run_next_due_job()
    (run.directory / "format.json").unlink()
    complete_run(run)
    assert read_cohort_patients(run.cohort) == EXPECTED_PATIENTS


def test_run_of_newer_version_fails_and_retains_its_files(expert):
    run = enqueue_notes_run(expert)
    run_next_due_job()
    write_directory_version(run.directory, 2)
    run_pending_jobs()
    assert f"{run.directory.name} has format version 2" in run.pending_jobs.get(state="failed").error
    assert list(run.directory.rglob("*.jsonl"))
