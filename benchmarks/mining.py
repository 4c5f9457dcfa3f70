"""Time `mine_notes` on simulated notes, and compare its cohort with the simulator's ground truth.

python -m benchmarks.mining 100000 1000000
"""

import argparse
import csv
import json
import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import psutil

import benchmarks.installation  # noqa: F401

# isort: split
from django.conf import settings

from diagnosis.core.cohort import CohortPatients
from diagnosis.models import Cohort
from mining.core.notes.sections import DEFAULT_SECTIONS, SectionFilter
from mining.core.rare_diseases import DiseaseLexicon
from mining.core.simulation import DiseaseProfile, build_disease_profiles, simulate_patients
from mining.services.inputs import get_disease_lexicon
from ontology.core.catalogue import Catalogue
from ontology.core.ontology import Ontology
from ontology.services.queries import get_current_release
from recognition.services import get_recogniser
from tests.support.processes import MANAGE_COMMAND

# As in Shen et al. 2017: 12.8 million notes of 729,000 patients, of whom 31,000 had one of 437 rare diseases.
PAPER_NOTE_COUNT = 12_800_000
NOTES_PER_PATIENT = 18
RARE_DISEASE_FRACTION = 0.043
DISEASE_COUNT = 437
MIN_PROFILE_SIZE = 10
SHUFFLE_BLOCK_SIZE = 20_000
SAMPLED_NOTE_COUNT = 3000

# The disease id and the phenotype labels of each patient who has a rare disease.
type GroundTruth = dict[str, tuple[str, set[str]]]
# The term ids of each pair of a patient id and a disease id.
type TermsByCase = dict[tuple[str, str], set[str]]


class CommandMeasurement(NamedTuple):
    last_record: dict[str, Any]
    wall_seconds: float
    cpu_seconds: float
    peak_megabytes: float  # Of the largest process.


def sample_profiles(catalogue: Catalogue, rng: random.Random) -> list[DiseaseProfile]:
    profile_sizes = catalogue.phenotype_matrix.sum(axis=1)
    eligible_ids = [
        disease_id
        for disease_id, profile_size in zip(catalogue.ids, profile_sizes, strict=True)
        if disease_id.startswith("ORPHA") and profile_size >= MIN_PROFILE_SIZE
    ]
    return build_disease_profiles(catalogue, rng.sample(eligible_ids, DISEASE_COUNT))


def write_notes(path: Path, note_count: int, profiles: list[DiseaseProfile], rng: random.Random) -> GroundTruth:
    """Write an OMOP table of `note_count` simulated notes to `path`, shuffled across patients."""
    patients = simulate_patients(
        profiles, rng, rare_disease_fraction=RARE_DISEASE_FRACTION, notes_per_patient=NOTES_PER_PATIENT
    )
    ground_truth = {}
    written_count = 0
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["note_id", "person_id", "note_date", "note_text"])
        while remaining_count := note_count - written_count:
            block = []
            while len(block) < min(SHUFFLE_BLOCK_SIZE, remaining_count):
                patient = next(patients)
                block += [(patient.id, day, text) for day, text in patient.notes]
                if patient.disease_id:
                    ground_truth[patient.id] = (patient.disease_id, patient.expected_labels)
            del block[remaining_count:]
            rng.shuffle(block)
            writer.writerows((note_id, *note) for note_id, note in enumerate(block, written_count))
            written_count += len(block)
    return ground_truth


def get_child_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def measure_command(*arguments: object) -> CommandMeasurement:
    """Run a management command with `arguments` and --json in a subprocess. Exit if it fails."""
    start_time = time.perf_counter()
    start_cpu_seconds = get_child_cpu_seconds()
    peak_bytes = 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen([*MANAGE_COMMAND, *map(str, arguments), "--json"], stdout=output)
        # Memory is polled, because the kernel's peak would include this process, from which the command is forked.
        while process.poll() is None:
            time.sleep(0.05)
            with suppress(psutil.Error):
                for monitored_process in [process, *process.children()]:
                    peak_bytes = max(peak_bytes, monitored_process.memory_info().rss)
        if process.returncode:
            sys.exit(f"{arguments[0]} exited with status {process.returncode}.")
        output.seek(0)
        last_record = json.loads(output.readlines()[-1])
    return CommandMeasurement(
        last_record=last_record,
        wall_seconds=time.perf_counter() - start_time,
        cpu_seconds=get_child_cpu_seconds() - start_cpu_seconds,
        peak_megabytes=peak_bytes / 2**20,
    )


def read_cohort_cases(cohort: Cohort, ontology: Ontology) -> TermsByCase:
    patients = CohortPatients.load(cohort.path)
    term_rows = patients.build_term_matrix(ontology).tolil().rows
    diagnosis_rows = patients.diagnoses.tolil().rows
    disease_ids = list(patients.diseases)
    terms_by_case = {}
    for record_id, term_indices, disease_indices in zip(patients.ids, term_rows, diagnosis_rows, strict=True):
        patient_id = record_id.split()[0]  # A second case has the id "ID (2)".
        for disease_index in disease_indices:
            terms_by_case[patient_id, disease_ids[disease_index]] = {ontology.ids[index] for index in term_indices}
    return terms_by_case


def build_expected_cases(ground_truth: GroundTruth, lexicon: DiseaseLexicon) -> TermsByCase:
    """Return the cases of `ground_truth` whose disease has at least two patients."""
    ontology = lexicon.catalogue.ontology
    id_by_name = {
        synonym.text.casefold(): term_id for term_id in ontology.ids for synonym in ontology.get_synonyms(term_id)
    }
    id_by_name |= {label.casefold(): term_id for term_id, label in zip(ontology.ids, ontology.labels, strict=True)}
    patient_counts = Counter(lexicon.group_by_disease[disease_id] for disease_id, _ in ground_truth.values())
    terms_by_case = {}
    for patient_id, (disease_id, labels) in ground_truth.items():
        group_id = lexicon.group_by_disease[disease_id]
        if patient_counts[group_id] > 1:
            term_ids = {id_by_name[label.casefold()] for label in labels}
            terms_by_case[patient_id, group_id] = term_ids - lexicon.find_name_terms(group_id)
    return terms_by_case


def evaluate_cohort(cohort: Cohort, ground_truth: GroundTruth, lexicon: DiseaseLexicon) -> dict[str, float]:
    """Return the precision and recall of the cases in `cohort`, and of the phenotypes of the correct cases."""
    actual = read_cohort_cases(cohort, lexicon.catalogue.ontology)
    expected = build_expected_cases(ground_truth, lexicon)
    correct_cases = actual.keys() & expected.keys()
    other_cases = actual.keys() - correct_cases
    secondary_cases = [patient_id for patient_id, _ in other_cases if patient_id in ground_truth]
    correct_term_count = sum(len(actual[case] & expected[case]) for case in correct_cases)
    return {
        "case precision": len(correct_cases) / len(actual),
        "case recall": len(correct_cases) / len(expected),
        "other cases, of rare patients": len(secondary_cases),
        "other cases, of other patients": len(other_cases) - len(secondary_cases),
        "phenotype precision": correct_term_count / sum(len(actual[case]) for case in correct_cases),
        "phenotype recall": correct_term_count / sum(len(expected[case]) for case in correct_cases),
    }


def compute_mean_section_length(path: Path) -> float:
    """Return the mean number of characters in the default sections of the first notes in `path`."""
    section_filter = SectionFilter(DEFAULT_SECTIONS)
    with path.open(encoding="utf-8", newline="") as stream:
        rows = islice(csv.DictReader(stream), SAMPLED_NOTE_COUNT)
        return fmean(len(section_filter.extract_text(row["note_text"]).text) for row in rows)


def print_metrics(metrics: dict[str, Any], digit_count: int = 3) -> None:
    rounded_metrics = {
        name: round(value, digit_count) if isinstance(value, float) else value for name, value in metrics.items()
    }
    print(json.dumps(rounded_metrics), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", nargs="+", type=int)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    release = get_current_release()
    path = settings.DATA_DIR / "note.csv"
    get_recogniser(release)  # A site builds it once, so it is not timed.
    for note_count in options.notes:
        rng = random.Random(options.seed)
        ground_truth = write_notes(path, note_count, sample_profiles(release.catalogue, rng), rng)
        measurement = measure_command("mine_notes", note_count, path, "--workers", options.workers)
        report = measurement.last_record
        metrics = {
            "notes": note_count,
            "bytes a note": path.stat().st_size / note_count,
            "kept characters a note": compute_mean_section_length(path),
            "patients": report["steps"][0]["patients"],
            "cohort": report["steps"][-1]["patients"],
            "wall seconds": measurement.wall_seconds,
            "CPU seconds": measurement.cpu_seconds,
            "notes a CPU second": note_count / measurement.cpu_seconds,
            "peak MB": measurement.peak_megabytes,
            "CPU hours for 12.8 million": measurement.cpu_seconds / note_count * PAPER_NOTE_COUNT / 3600,
        }
        cohort = Cohort.objects.get(pk=report["cohort"])
        print_metrics(metrics | evaluate_cohort(cohort, ground_truth, get_disease_lexicon(release)))


if __name__ == "__main__":
    main()
