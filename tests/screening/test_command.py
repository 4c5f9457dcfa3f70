"""The `screen` command."""

import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command

from screening.models import ensure_extracts_directory
from tests.support.screening_factories import build_patient_ids

pytestmark = pytest.mark.usefixtures("release")


def run_screen_command(input_path, output_directory, *arguments):
    """Run `screen`, and return its JSON summary."""
    stdout = io.StringIO()
    path_arguments = [str(input_path), "--out", str(output_directory)]
    call_command("screen", *path_arguments, "--json", *arguments, stdout=stdout, stderr=io.StringIO())
    return json.loads(stdout.getvalue())


def read_csv_rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8"))))


def read_feature_statuses(output_directory):
    return {row["name"]: row["status"] for row in read_csv_rows(output_directory / "features.csv")}


@pytest.mark.parametrize("method_arguments", [[], ["--method", "svm", "--gamma", "0.04"]], ids=["likelihood", "svm"])
def test_screen_writes_candidates_features_scores_and_report(omop_directory, simulation, tmp_path, method_arguments):
    (ensure_extracts_directory() / "command-stale").mkdir()
    summary = run_screen_command(omop_directory, tmp_path, "--target", "E80.21", *method_arguments)
    assert summary["patients"] == 1500
    assert summary["known_cases"] == 20

    candidates = read_csv_rows(tmp_path / "candidates.csv")
    assert list(candidates[0])[:4] == ["patient_id", "score", "group", "reasons"]
    scores = [float(row["score"]) for row in candidates]
    assert scores == sorted(scores, reverse=True)
    assert [row["group"] for row in candidates].count("no_mention") == 100

    scored_ids = {row["patient_id"] for row in read_csv_rows(tmp_path / "scores.csv")}
    assert scored_ids == build_patient_ids(range(1500)) - build_patient_ids(simulation.known_cases)
    statuses = read_feature_statuses(tmp_path)
    assert statuses["Hemin injection"] == statuses["porphyria"] == "leak"
    assert "Average precision" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not list(ensure_extracts_directory().glob("command-*"))


def test_screen_applies_reject_keep_and_leak_options(omop_directory, simulation, tmp_path):
    rejected_path = tmp_path / "rejected.txt"
    rejected_path.write_text("\n".join(build_patient_ids(simulation.known_cases[:15])))
    arguments = ["--reject", str(rejected_path), "--keep", "hemin*", "--leak", "Nausea", "--top", "3"]
    summary = run_screen_command(omop_directory, tmp_path, "--target", "E80.21", *arguments)
    assert summary["known_cases"] == 5
    assert summary["metrics"] is None
    assert summary["candidates"] == 6
    statuses = read_feature_statuses(tmp_path)
    assert statuses["Hemin injection"] == "used"
    assert statuses["Nausea"] == "leak"


@pytest.mark.parametrize(
    ("arguments", "expected_message"), [(["--target", "999999"], "“999999”"), ([], "Give --target")]
)
def test_screen_writes_no_output_on_error(omop_directory, tmp_path, arguments, expected_message):
    with pytest.raises(CommandError, match=expected_message):
        run_screen_command(omop_directory, tmp_path, *arguments)
    assert not list(tmp_path.iterdir())
