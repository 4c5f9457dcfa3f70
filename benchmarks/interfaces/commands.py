"""The arguments with which `benchmarks.interfaces` times each command. No command downloads anything."""

import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil
from django.conf import settings
from django.core.management import get_commands

from benchmarks.interfaces import inputs
from benchmarks.interfaces.timings import Duration, Timing
from jobs.models import Job
from jobs.services.queue import enqueue_job
from ontology.core.bundled_release import get_bundled_file
from ontology.models import Release
from screening.core.simulation import DISEASE_CODE, simulate_extract, write_omop_tables
from tests.support import stub_encoder
from tests.support.diagnosis_factories import make_cohort
from tests.support.processes import (
    MANAGE_COMMAND,
    ROOT,
    run_background_process,
    run_command,
    run_web_server,
    wait_until,
)
from tests.support.screening_factories import EXTRACT_PARAMETERS

LIGHT_COMMAND_RUN_COUNT = 3


@dataclass(frozen=True)
class InputWriter:
    """Writes a command's input files, scaled by `size`, into `directory`."""

    fixture_data: Any
    size: int
    directory: Path

    def write_lines(self, build_lines: Callable[[Release, int], list[str]], suffix: str, scale: int = 1) -> Path:
        path = self.directory / f"{build_lines.__name__}.{suffix}"
        lines = build_lines(self.fixture_data.release, scale * self.size)
        path.write_text("\n".join(lines) + "\n", "utf-8")
        return path

    def create_small_cohort(self) -> str:
        records = inputs.simulate_patients(self.fixture_data.release.catalogue, self.size)
        return make_cohort(None, records, f"Small {self.size}").name

    def write_extract(self) -> Path:
        simulation = simulate_extract(replace(EXTRACT_PARAMETERS, patient_count=20 * self.size), inputs.rng)
        write_omop_tables(simulation, self.directory / "omop", inputs.rng)
        return self.directory / "omop"

    def write_encoder(self) -> Path:
        """Write a model of one layer. The timing therefore omits the minutes that the real model spends encoding."""
        (self.directory / "model.onnx").write_bytes(stub_encoder.build_onnx_model())
        (self.directory / "tokenizer.json").write_bytes(stub_encoder.build_tokenizer_json())
        return self.directory

    def write_changed_hpoa(self) -> Path:
        path = self.directory / "phenotype.hpoa"
        path.write_bytes(get_bundled_file("phenotype.hpoa").read_bytes() + b"\n")
        return path

    def write_backup(self) -> Path:
        path = self.directory / "backup.zip"
        run_successfully("backup", path)
        return path


type ArgumentBuilders = dict[str, Callable[[InputWriter], list[Any]]]

# A user waits for these, or a script calls them repeatedly.
LIGHT_COMMANDS: ArgumentBuilders = {
    "score_annotations": lambda writer: [writer.write_lines(inputs.build_annotation_pairs, "jsonl"), "--json"],
    "show_disease": lambda writer: [*writer.fixture_data.release.catalogue.ids[: writer.size], "--json"],
    "find_terms": lambda writer: [writer.write_lines(inputs.build_queries, "txt"), "--json"],
    "extract_terms": lambda writer: [writer.write_lines(inputs.build_text_lines, "jsonl"), "--json"],
    "diagnose": lambda writer: [writer.write_lines(inputs.build_patient_lines, "jsonl"), "--json"],
    "build_composite": lambda writer: [writer.write_lines(inputs.build_class_line, "jsonl"), "--json"],
    "export_composites": lambda writer: [],
    "load_cohort": lambda writer: [
        "Timed",
        writer.write_lines(inputs.build_patient_lines, "jsonl", scale=10),
        "--replace",
        "--json",
    ],
    "load_hierarchy": lambda writer: ["related", writer.write_lines(inputs.build_hierarchy_rows, "csv")],
    "load_phecodes": lambda writer: [
        writer.write_lines(inputs.build_icd_phecode_rows, "csv"),
        writer.write_lines(inputs.build_phecode_hpo_rows, "csv"),
    ],
}
# Batch commands, which are timed once.
BATCH_COMMANDS: ArgumentBuilders = {
    "find_neighbours": lambda writer: [writer.fixture_data.cohort.name, "--json"],
    "evaluate_cohort": lambda writer: [writer.create_small_cohort(), "--json"],
    "mine_notes": lambda writer: [
        f"Notes {writer.size}",
        writer.write_lines(inputs.build_note_rows, "csv", scale=10),
        "--workers=1",
        "--json",
    ],
    "mine_literature": lambda writer: [
        f"Articles {writer.size}",
        writer.write_lines(inputs.build_medline_records, "txt", scale=10),
        "--workers=1",
    ],
    "screen": lambda writer: [
        writer.write_extract(),
        f"--target={DISEASE_CODE}",
        "--no-profile",
        f"--out={writer.directory / 'out'}",
    ],
    "backup": lambda writer: [writer.directory / "backup.zip"],
    "restore": lambda writer: [writer.write_backup()],
    "serve": lambda writer: [],
    "worker": lambda writer: [],
    "make_demo": lambda writer: ["--demo"],
    "train_composite": lambda writer: [
        writer.directory / "weights.npz",
        f"--classes={writer.size // 10}",
        f"--steps={writer.size}",
    ],
    "tune_composite": lambda writer: [writer.write_lines(inputs.build_tuning_class_lines, "jsonl"), "--json"],
    "load_mondo": lambda writer: [writer.write_lines(inputs.build_mondo_stanzas, "obo")],
    "load_hpo": lambda writer: ["--hpoa", writer.write_changed_hpoa()],
    "load_encoder": lambda writer: ["--from", writer.write_encoder()],
}
FIXED_SIZE_COMMANDS = {"make_demo", "load_hpo", "load_encoder", "worker"}
COURSE_READING_COMMANDS = {"export_composites", "backup", "restore"}
COHORT_READING_COMMANDS = {"find_neighbours", "backup", "restore"}
# These would change the data that the others are timed on, so each gets its own installation.
EMPTY_INSTALLATION_COMMANDS = {"restore", "make_demo"}
RELEASE_INSTALLATION_COMMANDS = {"load_hpo", "load_mondo", "load_encoder", "tune_composite"}


def list_untimed_commands() -> list[str]:
    project_commands = {name for name, app_name in get_commands().items() if (ROOT / app_name).is_dir()}
    return sorted(project_commands - {*LIGHT_COMMANDS, *BATCH_COMMANDS})


def run_successfully(*arguments: Any, **environment: str) -> None:
    result = run_command(*arguments, **environment)
    if result.returncode:
        raise SystemExit(f"{arguments[0]} failed:\n{result.stderr}")


def time_command(name: str, fixture_data: Any, size: int) -> Timing:
    """Return the timing in seconds of the command `name`, on inputs scaled by `size`."""
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        if name == "serve":
            return _time_serve(directory)
        if name == "worker":
            return _time_worker()
        arguments = (LIGHT_COMMANDS | BATCH_COMMANDS)[name](InputWriter(fixture_data, size, directory))
        environment = {}
        if name in EMPTY_INSTALLATION_COMMANDS | RELEASE_INSTALLATION_COMMANDS:
            environment = {"PHENOTATE_HOME": str(directory / "home"), "DATABASE_URL": ""}
        if name in RELEASE_INSTALLATION_COMMANDS:
            shutil.copytree(settings.DATA_DIR / "releases", directory / "home" / "releases")
            run_successfully("show_disease", fixture_data.release.catalogue.ids[0], **environment)
        durations = []
        for _ in range(LIGHT_COMMAND_RUN_COUNT if name in LIGHT_COMMANDS else 1):
            wall_start = time.perf_counter()
            cpu_start = _get_finished_children_cpu_seconds()
            run_successfully(name, *arguments, **environment)
            durations.append(
                Duration(time.perf_counter() - wall_start, _get_finished_children_cpu_seconds() - cpu_start)
            )
    return Timing.from_durations(durations)


def _time_serve(directory: Path) -> Timing:
    """Return the time until `serve` listens."""
    started_at = time.perf_counter()
    with run_web_server(directory / "log") as process:
        return Timing(Duration(time.perf_counter() - started_at, _get_process_tree_cpu_seconds(process.pid)), None)


def _time_worker() -> Timing:
    """Return the time until `worker` has finished its first job."""
    job = enqueue_job("ontology.build_disease_index", title="Load the disease index", queue=Job.Queue.LIGHT)
    started_at = time.perf_counter()
    with run_background_process([*MANAGE_COMMAND, "worker"]) as process:
        wait_until(lambda: not Job.objects.filter_unfinished().filter(pk=job.pk).exists())
        return Timing(Duration(time.perf_counter() - started_at, _get_process_tree_cpu_seconds(process.pid)), None)


def _get_finished_children_cpu_seconds() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


def _get_process_tree_cpu_seconds(pid: int) -> float:
    root_process = psutil.Process(pid)
    cpu_times = [process.cpu_times() for process in (root_process, *root_process.children(recursive=True))]
    return sum(times.user + times.system for times in cpu_times)
