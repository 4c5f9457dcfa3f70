"""The CPU time of feature counting, and the time and memory of the whole `screen` command."""

import csv
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.screening.simulation import write_replicated_tables
from benchmarks.screening.timing import measure_cpu_seconds
from common.files.large.files import list_table_files
from screening.core.feature_extraction import count_features
from screening.core.fields import DEMOGRAPHICS
from screening.core.sharding import split_extract
from screening.core.simulation import (
    DISEASE_CODE,
    ExtractSimulationParameters,
    SimulatedExtract,
    simulate_extract,
    write_omop_tables,
)
from screening.core.store import ExtractStore

NOTE_COUNT = 60_000
SENTENCES_PER_NOTE = 8
MANAGE_SCRIPT = Path(__file__).parents[2] / "manage.py"
# A child process inherits its parent's peak memory, so the command runs under this small intermediate process.
RESOURCE_USAGE_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def read_corpus(data_directory: Path) -> list[str]:
    lines = (data_directory / "text/documents.jsonl").read_text().splitlines()
    return [json.loads(line)["text"] for line in lines]


def measure_counting(data_directory: Path) -> None:
    """Print the time to count simulated notes and simulated coded records, compared with `CountVectorizer`."""
    rng = np.random.default_rng(0)
    sentences = np.array([sentence for text in read_corpus(data_directory) for sentence in text.split(". ")], object)
    sentence_indices = rng.integers(0, len(sentences), (NOTE_COUNT, SENTENCES_PER_NOTE))
    notes = [". ".join(note_sentences) for note_sentences in sentences[sentence_indices]]
    simulation = simulate_extract(ExtractSimulationParameters(), rng)
    with TemporaryDirectory() as scratch_directory:
        notes_path = Path(scratch_directory, "notes.csv")
        write_notes_table(notes_path, notes)
        description = f"{sum(map(len, notes)) / 1e6:.0f} MB of notes"
        compare_with_vectorizer(description, notes_path, CountVectorizer(ngram_range=(1, 2), min_df=2), notes)

        omop_directory = Path(scratch_directory, "omop")
        write_omop_tables(simulation, omop_directory, rng)
        description = f"{len(simulation.code_indices) / 1e6:.1f} million coded rows"
        compare_with_vectorizer(
            description, omop_directory, CountVectorizer(analyzer=iter), list_codes_by_patient(simulation)
        )


def write_notes_table(path: Path, notes: Sequence[str]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["patient", "field", "value", "date"])
        writer.writerows([patient_index, "note", note, ""] for patient_index, note in enumerate(notes))


def list_codes_by_patient(simulation: SimulatedExtract) -> list[list[str]]:
    codes_by_patient: list[list[str]] = [[] for _ in range(simulation.parameters.patient_count)]
    records = zip(simulation.patient_indices.tolist(), simulation.code_indices.tolist(), strict=True)
    for patient_index, code_index in records:
        codes_by_patient[patient_index].append(f"field {code_index}")
    return codes_by_patient


def compare_with_vectorizer(
    description: str, input_path: Path, vectorizer: CountVectorizer, documents: Sequence[object]
) -> None:
    """Print both counting times. `count_features` reads and writes files; `vectorizer` has `documents` in memory."""
    store_directory = input_path.with_name(f"{input_path.name}-store")
    store, split_seconds = measure_cpu_seconds(split_extract, list_table_files(input_path), store_directory)
    _, seconds = measure_cpu_seconds(count_features, store)
    peer_matrix, peer_seconds = measure_cpu_seconds(vectorizer.fit_transform, documents)
    print(
        f"Counting {description}: {seconds:.2f} s against {peer_seconds:.2f} s, {peer_seconds / seconds:.1f}x "
        f"({count_occurrences(store):,} and {peer_matrix.sum():,} occurrences; "
        f"reading the files took {split_seconds:.2f} s)",
        flush=True,
    )


def count_occurrences(store: ExtractStore) -> int:
    """Return the sum of the count matrix, without the demographic features that the import adds."""
    demographic_count = next(field["records"] for field in store.manifest.fields if field["name"] == DEMOGRAPHICS)
    total_count = sum(int(block.data.sum()) for _, block in store.counts.iterate_blocks())
    return total_count - demographic_count


def measure_screen_command(data_directory: Path, *, replica_count: int) -> None:
    """Print the time and peak memory of `screen` on `replica_count` copies of a simulated extract in CSV."""
    word_counts = Counter(re.findall(r"[a-z]{2,}", " ".join(read_corpus(data_directory))))
    note_words = [word for word, _ in word_counts.most_common()]
    simulation = simulate_extract(ExtractSimulationParameters(), np.random.default_rng(0))
    with TemporaryDirectory() as scratch_directory:
        input_directory = Path(scratch_directory, "omop")
        output_directory = Path(scratch_directory, "output")
        write_replicated_tables(simulation, input_directory, replica_count=replica_count, note_words=note_words)
        input_bytes = sum(path.stat().st_size for path in input_directory.iterdir())
        arguments = ["screen", input_directory, "--target", DISEASE_CODE, "--no-profile", "--out", output_directory]
        usage = describe_command_usage(arguments, home_directory=Path(scratch_directory, "home"))
        with (output_directory / "candidates.csv").open(encoding="utf-8") as file:
            candidate_ids = {row["patient_id"] for row in csv.DictReader(file)}
    patient_count = replica_count * simulation.parameters.patient_count
    record_count = replica_count * len(simulation.code_indices)
    print(f"{patient_count:,} patients, {record_count:,} coded rows and notes, {input_bytes / 1e9:.2f} GB: {usage}")
    # Replicas of a known case share its background codes, so a replicated extract measures only time and memory.
    if replica_count == 1:
        hidden_ids = {str(patient_index + 1) for patient_index in simulation.hidden_cases}
        print(f"{len(hidden_ids & candidate_ids)} of {len(hidden_ids)} hidden cases are listed")


def describe_command_usage(arguments: Sequence[str | Path], *, home_directory: Path) -> str:
    """Run `manage.py` with `arguments`, and return its CPU time, elapsed time and peak memory as text."""
    environment = os.environ | {"PHENOTATE_HOME": str(home_directory)}
    # The first command initialises the data directory, which must not be measured.
    setup_command = [sys.executable, MANAGE_SCRIPT, "show_disease", "ORPHA:558"]
    subprocess.run(setup_command, env=environment, capture_output=True, check=True)
    command = [sys.executable, "-c", RESOURCE_USAGE_SCRIPT, sys.executable, MANAGE_SCRIPT, *arguments]
    start_time = time.monotonic()
    output = subprocess.check_output(command, env=environment, text=True)
    elapsed_seconds = time.monotonic() - start_time
    cpu_seconds, peak_kilobytes = map(float, output.splitlines()[-1].split())
    return f"{cpu_seconds:.0f} s of CPU, {elapsed_seconds:.0f} s elapsed, {peak_kilobytes / 2**20:.2f} GB peak memory"
