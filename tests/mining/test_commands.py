"""The `mine_notes` and `mine_literature` commands."""

import io
import json
import os

import pytest
from django.core.management import CommandError, call_command

from common.files.tables import write_csv
from diagnosis.models import Cohort, MinedLiterature
from jobs.models import Job
from jobs.services.embedded_worker import run_next_due_job
from mining.core.notes import tables
from mining.models import Run
from tests.support.mining_factories import (
    EXPECTED_PATIENTS,
    FABRY,
    MARFAN,
    MEDLINE_TEXT,
    NOTE_ROWS,
    read_cohort_patients,
)

pytestmark = pytest.mark.usefixtures("release")


@pytest.fixture
def notes_path(tmp_path):
    (tmp_path / "notes.csv").write_bytes(write_csv([["patient", "date", "text"], *NOTE_ROWS]))
    os.utime(tmp_path / "notes.csv", (0, 0))
    return tmp_path / "notes.csv"


def run_mining_command(*arguments):
    """Call a command in this process with one worker, and return its standard output."""
    output = io.StringIO()
    call_command(*map(str, arguments), "--workers=1", stdout=output, stderr=io.StringIO())
    return output.getvalue()


def test_mine_notes_creates_cohort_and_replaces_it_only_with_option(notes_path):
    result = json.loads(run_mining_command("mine_notes", "Clinic", notes_path, "--json"))
    assert read_cohort_patients(Cohort.objects.get(pk=result["cohort"])) == EXPECTED_PATIENTS
    with pytest.raises(CommandError, match="already a cohort"):
        run_mining_command("mine_notes", "Clinic", notes_path)
    assert "With a rare disease" in run_mining_command(
        "mine_notes", "Clinic", notes_path, "--replace", "--min-patients=1"
    )
    assert len(read_cohort_patients(Cohort.objects.get())) == 3
    assert Run.objects.count() == 1


def test_mine_notes_error_names_dates_option_for_ambiguous_dates(notes_path):
    notes_path.write_text("patient,date,text\nA,01/02/2020,Marfan syndrome with myopia\n")
    with pytest.raises(CommandError, match="--dates"):
        run_mining_command("mine_notes", "Clinic", notes_path)
    assert not Run.objects.exists()
    run_mining_command("mine_notes", "Clinic", notes_path, "--dates=month-first", "--min-patients=1")
    assert list(read_cohort_patients(Cohort.objects.get())) == ["A"]


def test_mine_notes_resumes_interrupted_run_unless_input_changed(notes_path, monkeypatch):
    monkeypatch.setattr(tables, "SHARD_BYTES", 60)
    run_mining_command("mine_notes", "Clinic", notes_path, "--background")
    run_next_due_job()  # The split.
    run_next_due_job()  # The first shard.
    shard_count = Run.objects.get().shards.count()
    Job.objects.filter_due().update(state=Job.State.RUNNING)  # As a killed process leaves it.
    with pytest.raises(CommandError, match="other files or options"):
        run_mining_command("mine_notes", "Clinic", notes_path, "--months=6")
    notes_path.touch()
    with pytest.raises(CommandError, match="other files or options"):
        run_mining_command("mine_notes", "Clinic", notes_path)
    os.utime(notes_path, (0, 0))
    run_mining_command("mine_notes", "Clinic", notes_path)
    assert read_cohort_patients(Cohort.objects.get()) == EXPECTED_PATIENTS
    assert list(Job.objects.filter(kind__endswith=".mine").values_list("attempt", flat=True)) == [1] * shard_count


def test_mine_literature_writes_documents_and_replaces_source(tmp_path):
    (tmp_path / "search.nbib").write_text(MEDLINE_TEXT)
    documents = [
        json.loads(line) for line in run_mining_command("mine_literature", "Search", tmp_path, "--json").splitlines()
    ]
    assert [(document["id"], len(document["terms"])) for document in documents] == [(MARFAN, 2), (FABRY, 1)]
    assert "Tinnitus" in run_mining_command("mine_literature", "Search", tmp_path, "--replace", "--min-articles=2")
    assert list(MinedLiterature.objects.get().terms) == [MARFAN]
    assert Run.objects.count() == 1
