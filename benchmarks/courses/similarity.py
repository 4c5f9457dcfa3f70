"""Measure the similarity report's detection and false positive rates, on simulated classes and published patients.

python -m benchmarks.courses.similarity [DATA_DIRECTORY] [--seed N]

The report's parameters were tuned on seed 0. The default seed generates other classes.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmarks.courses.data import load_bundled_catalogue
from common.files.input_files import InputFile
from composite.core.class_annotations import StudentAnnotations
from composite.core.simulation_parameters import ClassSimulationParameters
from composite.core.simulator import ClassSimulator
from courses.core.copy_detection import ItemSets, find_flagged_pairs
from courses.core.hpoa_similarity import compute_profile_similarity
from ontology.core.ontology import Ontology

CLASS_COUNTS_BY_SIZE = {10: 100, 30: 50, 100: 15, 300: 5}
COPIER_FRACTION = 0.07
# The baseline flags two students whose exact terms have at least this Jaccard index.
MIN_BASELINE_OVERLAP = 0.6
HPOA_CLASS_COUNT = 400
HPOA_CLASS_SIZE = 20
MIN_COPIED_PROFILE_TERMS = 20

# Pairs of student indices, each in ascending order.
type StudentPairs = set[tuple[int, ...]]


def sample_terms(term_ids: Sequence[str], probability: float, generator: np.random.Generator) -> tuple[str, ...]:
    """Return each of `term_ids` independently with `probability`."""
    return tuple(term_id for term_id in term_ids if generator.random() < probability)


@dataclass(frozen=True)
class CopyStrategy:
    """On the diseases in `roles`, a copier submits a fraction of the source's terms and of the original terms."""

    source_fraction: float
    original_fraction: float
    roles: tuple[str, ...] = ("known", "target")

    def simulate_copy(
        self, copier: StudentAnnotations, source: StudentAnnotations, generator: np.random.Generator
    ) -> StudentAnnotations:
        terms_by_role = {}
        for role in self.roles:
            copied_terms = sample_terms(getattr(source, role), self.source_fraction, generator)
            original_terms = sample_terms(getattr(copier, role), self.original_fraction, generator)
            terms_by_role[role] = tuple(sorted({*copied_terms, *original_terms}))
        return replace(copier, **terms_by_role)


COPY_STRATEGIES = {
    "90% of both diseases": CopyStrategy(0.9, 0.03),
    "90% of one disease": CopyStrategy(0.9, 0.03, roles=("known",)),
    "60% of both": CopyStrategy(0.6, 0.03),
    "90%, added to own work": CopyStrategy(0.9, 1.0),
}


@dataclass
class DetectionCounts:
    student_count: int = 0
    copier_count: int = 0
    false_positive_count: int = 0  # Students who are flagged in a class with no copier.
    detected_counts: Counter[str] = field(default_factory=Counter)  # By the name of the copy strategy.


def find_pairs_by_likelihood_ratio(
    ontology: Ontology, students: Sequence[StudentAnnotations], standard_terms: Sequence[str]
) -> StudentPairs:
    """Return the pairs of `students` that the similarity report flags."""
    known_terms = {index: student.known for index, student in enumerate(students)}
    target_terms = {index: student.target for index, student in enumerate(students)}
    item_sets = [ItemSets(known_terms, ontology.compute_closure_ids(standard_terms)), ItemSets(target_terms)]
    return {flagged_pair.students for flagged_pair in find_flagged_pairs(item_sets)}


def find_pairs_by_overlap(
    ontology: Ontology, students: Sequence[StudentAnnotations], standard_terms: Sequence[str]
) -> StudentPairs:
    """Return the pairs of `students` that the baseline flags. It does not use `standard_terms`."""
    known_matrix = ontology.build_term_matrix([student.known for student in students]).astype(int)
    target_matrix = ontology.build_term_matrix([student.target for student in students]).astype(int)
    intersection_sizes = (known_matrix @ known_matrix.T + target_matrix @ target_matrix.T).toarray()
    term_counts = intersection_sizes.diagonal()
    union_sizes = np.add.outer(term_counts, term_counts) - intersection_sizes
    is_flagged = intersection_sizes >= MIN_BASELINE_OVERLAP * np.maximum(union_sizes, 1)
    return {tuple(pair) for pair in np.argwhere(np.triu(is_flagged, 1)).tolist()}


DETECTORS = {"likelihood ratio": find_pairs_by_likelihood_ratio, "overlap": find_pairs_by_overlap}


def draw_class_parameters(generator: np.random.Generator, *, is_varied: bool) -> ClassSimulationParameters:
    """Return parameters with no copying: the defaults or, if `is_varied`, a draw from the broad prior."""
    parameters = ClassSimulationParameters.from_broad_prior(generator) if is_varied else ClassSimulationParameters()
    return replace(parameters, copy_fraction=0)


def draw_copy_sources(student_types: Sequence[str], generator: np.random.Generator) -> dict[int, int]:
    """Return the index of each copier's source, by the copier's index."""
    class_size = len(student_types)
    shuffled_indices = generator.permutation(class_size).tolist()
    # Sources come from the front, so that nobody copies from a student who submitted almost nothing.
    shuffled_indices.sort(key=lambda index: student_types[index] != "honest")
    copier_count = max(1, round(COPIER_FRACTION * class_size))
    return dict(zip(shuffled_indices[-copier_count:], shuffled_indices[:copier_count], strict=True))


def apply_copy_strategy(
    strategy: CopyStrategy,
    students: Sequence[StudentAnnotations],
    source_indices: dict[int, int],
    generator: np.random.Generator,
) -> list[StudentAnnotations]:
    """Return `students`, with each student whose index is a key of `source_indices` replaced by a copy."""
    updated_students = list(students)
    for copier_index, source_index in sorted(source_indices.items()):
        updated_students[copier_index] = strategy.simulate_copy(
            students[copier_index], students[source_index], generator
        )
    return updated_students


def count_detections(
    simulator: ClassSimulator, *, seed: int, class_size: int, class_count: int, is_varied: bool
) -> dict[str, DetectionCounts]:
    """Simulate `class_count` classes with and without copying. Return each detector's counts by its name."""
    generator = np.random.default_rng([seed, class_size, is_varied])
    counts_by_detector = {name: DetectionCounts() for name in DETECTORS}
    for _ in range(class_count):
        parameters = draw_class_parameters(generator, is_varied=is_varied)
        simulated_class = simulator.simulate_random_class(class_size, generator, parameters)
        independent_students = simulated_class.annotations.students
        standard_terms = simulated_class.annotations.standards[0]
        source_indices = draw_copy_sources(simulated_class.student_types, generator)
        copied_pairs = {tuple(sorted(pair)) for pair in source_indices.items()}
        students_by_strategy = {
            name: apply_copy_strategy(strategy, independent_students, source_indices, generator)
            for name, strategy in COPY_STRATEGIES.items()
        }
        for detector_name, find_pairs in DETECTORS.items():
            false_pairs = find_pairs(simulator.ontology, independent_students, standard_terms)
            counts = counts_by_detector[detector_name]
            counts.student_count += class_size
            counts.copier_count += len(source_indices)
            counts.false_positive_count += len(set().union(*false_pairs))
            for strategy_name, students in students_by_strategy.items():
                flagged_pairs = find_pairs(simulator.ontology, students, standard_terms)
                counts.detected_counts[strategy_name] += len(flagged_pairs & copied_pairs)
    return counts_by_detector


def print_pair_detection_rates(simulator: ClassSimulator, seed: int) -> None:
    rows = []
    for class_type, is_varied in {"typical": False, "varied": True}.items():
        for class_size, class_count in CLASS_COUNTS_BY_SIZE.items():
            counts_by_detector = count_detections(
                simulator, seed=seed, class_size=class_size, class_count=class_count, is_varied=is_varied
            )
            for detector_name, counts in counts_by_detector.items():
                rates = [f"{counts.detected_counts[name] / counts.copier_count:.0%}" for name in COPY_STRATEGIES]
                false_positive_rate = f"{counts.false_positive_count / counts.student_count:.2%}"
                rows.append([class_type, class_size, detector_name, *rates, false_positive_rate])
    print(tabulate(rows, ["Class", "Students", "Method", *COPY_STRATEGIES, "Honest students flagged"], "github"))


def is_flagged_as_hpoa_copy(term_ids: Sequence[str], profile_terms: Sequence[str]) -> bool:
    """Apply the HPOA rule to terms alone, because simulated students give no frequencies."""
    return compute_profile_similarity(dict.fromkeys(term_ids, ""), dict.fromkeys(profile_terms, "")).is_probable_copy


def simulate_hpoa_copies(
    profile_terms: Sequence[str], original_terms: Sequence[str], generator: np.random.Generator
) -> dict[str, Sequence[str]]:
    """Return three annotations that copy `profile_terms`, by their descriptions."""
    partial_copy = sample_terms(profile_terms, 0.7, generator)
    padded_copy = sample_terms(profile_terms, 0.7, generator) + sample_terms(original_terms, 0.1, generator)
    return {"all of HPOA": profile_terms, "70% of HPOA": partial_copy, "70%, and a tenth of own work": padded_copy}


def print_hpoa_detection_rates(simulator: ClassSimulator, seed: int) -> None:
    generator = np.random.default_rng(seed)
    flags_by_description = defaultdict(list)
    for class_index in range(HPOA_CLASS_COUNT):
        is_varied = class_index % 2 == 1
        parameters = draw_class_parameters(generator, is_varied=is_varied)
        annotations = simulator.simulate_random_class(HPOA_CLASS_SIZE, generator, parameters).annotations
        profile_terms = annotations.standards[0]
        honest_description = "honest, varied" if is_varied else "honest, typical"
        for student in annotations.students:
            flags_by_description[honest_description].append(is_flagged_as_hpoa_copy(student.known, profile_terms))
        if len(profile_terms) >= MIN_COPIED_PROFILE_TERMS:
            copies = simulate_hpoa_copies(profile_terms, annotations.students[0].known, generator)
            for description, term_ids in copies.items():
                flags_by_description[description].append(is_flagged_as_hpoa_copy(term_ids, profile_terms))
    rows = [[description, len(flags), f"{np.mean(flags):.1%}"] for description, flags in flags_by_description.items()]
    print()
    print(tabulate(rows, ["Annotation", "Count", "Flagged as matching HPOA"], "github"))


def print_patient_flag_counts(ontology: Ontology, data_directory: Path) -> None:
    """Print how many pairs are flagged when published patients take the place of students.

    One author described all the patients of a paper. Patients of different papers are independent.
    """
    pair_counts: Counter[str] = Counter()
    flagged_counts: Counter[str] = Counter()
    input_file = InputFile.from_file(data_directory / "classes" / "patients-as-readers.jsonl")
    for _, record in input_file.iter_json_records():
        patients = [
            StudentAnnotations(patient["id"], patient["known"], patient["target"]) for patient in record["students"]
        ]
        # The first two parts of a patient's id identify its paper.
        paper_ids = [patient.id.split("_")[:2] for patient in patients]
        flagged_pairs = find_pairs_by_likelihood_ratio(ontology, patients, record["known"]["gold"])
        for first_index, second_index in combinations(range(len(patients)), 2):
            pair_type = "one paper" if paper_ids[first_index] == paper_ids[second_index] else "different papers"
            pair_counts[pair_type] += 1
            if (first_index, second_index) in flagged_pairs:
                flagged_counts[pair_type] += 1
    for pair_type in ("one paper", "different papers"):
        print(f"\nPairs of patients from {pair_type}: {flagged_counts[pair_type]} of {pair_counts[pair_type]} flagged")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, nargs="?")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    simulator = ClassSimulator(load_bundled_catalogue())
    print_pair_detection_rates(simulator, arguments.seed)
    print_hpoa_detection_rates(simulator, arguments.seed)
    if arguments.data_directory:
        print_patient_flag_counts(simulator.ontology, arguments.data_directory)


if __name__ == "__main__":
    main()
