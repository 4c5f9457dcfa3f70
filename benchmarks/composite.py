"""Measure the accuracy and speed of the composite methods and their baselines.

pip install -r benchmarks/requirements-composite.txt
python -m benchmarks.composite DATA [--only accuracy copies review speed sigmoid tuning]

DATA/classes must contain simulated.jsonl and patients-as-readers.jsonl. Times are CPU time on one thread.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean, median, stdev
from typing import NamedTuple

import numpy as np
from tabulate import tabulate

from benchmarks import composite_baselines as baselines
from benchmarks.courses.data import load_bundled_catalogue
from common.files.input_files import InputFile
from common.files.progress import ignore_progress
from composite.core.class_annotations import ClassAnnotations, TermIds
from composite.core.class_io import ClassRecord, read_classes
from composite.core.estimates import Estimate
from composite.core.evaluation import Estimator, evaluate_estimate, label_candidates
from composite.core.methods import InsufficientDataError, Method, build_composite
from composite.core.network import load_default_weights
from composite.core.review import apply_answers, select_next_question
from composite.core.simulator import ClassSimulator
from composite.core.training import configure_single_thread
from composite.core.tuning import fine_tune_weights
from composite.core.votes import ClassVotes
from tests.support.calibration import compute_calibration_error

DATASET_NAMES = ("simulated", "patients-as-readers")
ANSWER_COUNTS = (0, 5, 10, 20)
MAX_CROWD_KIT_STUDENTS = 1000


class AccuracySummary(NamedTuple):
    mean_f1: float
    f1_standard_error: float
    mean_specific_f1: float
    calibration_error: float
    rejected_count: int


def print_table(title: str, header: list[str], rows: list[list[object]]) -> None:
    print(f"\n{title}\n{tabulate(rows, header, 'github', floatfmt='.4g')}", flush=True)


def measure_cpu_seconds(function: Callable[[], object], repeat_count: int = 1) -> float:
    """Return the median CPU time of `repeat_count` calls of `function`."""
    durations = []
    for _ in range(repeat_count):
        start_time = time.process_time()
        function()
        durations.append(time.process_time() - start_time)
    return median(durations)


def summarise_accuracy(estimator: Estimator, classes: list[ClassRecord]) -> AccuracySummary:
    """Score `estimator` on `classes`. A class that it rejects has an F1 of 0."""
    f1_scores = []
    specific_f1_scores = []
    probabilities = []
    labels = []
    for class_record in classes:
        try:
            estimate = estimator(class_record.annotations)
        except InsufficientDataError:
            f1_scores.append(0.0)
            specific_f1_scores.append(0.0)
            continue
        scores = evaluate_estimate(estimate, class_record.target_standard)
        f1_scores.append(scores.f1)
        specific_f1_scores.append(scores.specific_f1)
        probabilities.append(estimate.probabilities)
        labels.append(label_candidates(estimate, class_record.target_standard))
    return AccuracySummary(
        mean_f1=fmean(f1_scores),
        f1_standard_error=stdev(f1_scores) / len(classes) ** 0.5,
        mean_specific_f1=fmean(specific_f1_scores),
        calibration_error=compute_calibration_error(np.concatenate(probabilities), np.concatenate(labels)),
        rejected_count=len(classes) - len(probabilities),
    )


class CompositeBenchmark:
    def __init__(self, data_directory: Path) -> None:
        self.catalogue = load_bundled_catalogue()
        self.ontology = self.catalogue.ontology
        self.datasets = {
            name: read_classes(InputFile.from_file(data_directory / "classes" / f"{name}.jsonl"), self.ontology)
            for name in DATASET_NAMES
        }
        self.simulated_classes = self.datasets["simulated"]
        self.estimators: dict[str, Estimator] = {
            "hierarchical": partial(self._build_estimate, method=Method.HIERARCHICAL),
            "sigmoid": partial(self._build_estimate, method=Method.SIGMOID),
            "majority vote": partial(baselines.estimate_by_majority, self.ontology),
            "union": partial(baselines.estimate_by_union, self.ontology),
            "Crowd-Kit Dawid-Skene": partial(baselines.estimate_by_dawid_skene, self.ontology),
        }

    def measure_accuracy(self) -> None:
        header = ["Method", "F1", "± s.e.", "F1, specific terms", "Calibration error", "Rejected"]
        for dataset_name, classes in self.datasets.items():
            rows = [[name, *summarise_accuracy(estimator, classes)] for name, estimator in self.estimators.items()]
            print_table(dataset_name, header, rows)

    def measure_copy_robustness(self) -> None:
        scenarios = {
            "none": self.simulated_classes,
            "the weakest, exact": self._add_copies(grade_quantile=0, retention_probability=1),
            "lower quartile, exact": self._add_copies(grade_quantile=0.25, retention_probability=1),
            "lower quartile, 10% of terms dropped": self._add_copies(grade_quantile=0.25, retention_probability=0.9),
        }
        method_names = ["hierarchical", "sigmoid", "majority vote"]
        rows = []
        for scenario_name, classes in scenarios.items():
            f1_scores = [summarise_accuracy(self.estimators[name], classes).mean_f1 for name in method_names]
            rows.append([scenario_name, *f1_scores])
        print_table("F1 after adding 50% copies of one student", ["Copied", *method_names], rows)

    def measure_review_gain(self) -> None:
        scores_by_answer_count: dict[int, list[tuple[float, float]]] = {count: [] for count in ANSWER_COUNTS}
        for class_record in self.simulated_classes:
            model_estimate = self._build_estimate(class_record.annotations, Method.HIERARCHICAL)
            true_ids = self.ontology.compute_closure_ids(class_record.target_standard)
            answers: dict[str, bool] = {}
            for answer_count in range(max(ANSWER_COUNTS) + 1):
                estimate = apply_answers(model_estimate, answers)
                if answer_count in ANSWER_COUNTS:
                    scores = evaluate_estimate(estimate, class_record.target_standard)
                    scores_by_answer_count[answer_count].append((scores.f1, scores.specific_f1))
                if term_id := select_next_question(estimate):
                    answers[term_id] = term_id in true_ids
        rows = [[count, *np.mean(f1_pairs, axis=0)] for count, f1_pairs in scores_by_answer_count.items()]
        print_table("An expert who is always right", ["Answers", "F1", "F1, specific terms"], rows)

    def measure_speed(self) -> None:
        """Time each method from term ids to probabilities, and Crowd-Kit on its fit alone, with prepared input."""
        all_classes = [class_record.annotations for class_record in self.simulated_classes]
        classes_by_size = {}
        for student_count in (7, 73):
            matching_classes = [
                annotations for annotations in all_classes if len(annotations.students) == student_count
            ]
            classes_by_size[student_count] = matching_classes[:10]
        simulator = ClassSimulator(self.catalogue)
        rng = np.random.default_rng(1)
        for student_count in (1000, 10_000):
            classes_by_size[student_count] = [simulator.simulate_random_class(student_count, rng).annotations]

        rows = []
        for student_count, classes in classes_by_size.items():
            hierarchical_time = self._measure_method_milliseconds(classes, Method.HIERARCHICAL)
            sigmoid_time = self._measure_method_milliseconds(classes, Method.SIGMOID)
            crowd_kit_time = np.nan
            if student_count <= MAX_CROWD_KIT_STUDENTS:
                crowd_kit_time = self._measure_crowd_kit_milliseconds(classes)
            rows.append(
                [student_count, hierarchical_time, sigmoid_time, crowd_kit_time, crowd_kit_time / hierarchical_time]
            )
        print_table("Milliseconds for one class", ["Students", "hierarchical", "sigmoid", "Crowd-Kit", "Ratio"], rows)

    def compare_sigmoid_solvers(self) -> None:
        """Time the whole sigmoid method, and the paper's Adam procedure without compilation or matrix construction."""
        rng = np.random.default_rng(0)
        classes = self.simulated_classes[::5]
        newton_durations = []
        adam_durations = []
        match_count = 0
        for class_record in classes:
            votes = ClassVotes.from_annotations(self.ontology, class_record.annotations)
            # One epoch compiles the XLA program for this input shape.
            baselines.estimate_by_adam(votes, rng, epoch_count=1)
            start_time = time.process_time()
            adam_estimate = baselines.estimate_by_adam(votes, rng)
            adam_durations.append(time.process_time() - start_time)

            estimate_by_newton = partial(self._build_estimate, class_record.annotations, Method.SIGMOID)
            if adam_estimate.included_term_ids == estimate_by_newton().included_term_ids:
                match_count += 1
            newton_durations.append(measure_cpu_seconds(estimate_by_newton, repeat_count=5))
        newton_time = fmean(newton_durations) * 1000
        adam_time = fmean(adam_durations) * 1000
        row = [newton_time, adam_time, adam_time / newton_time, f"{match_count} of {len(classes)}"]
        print_table("The paper's model", ["Newton, ms", "Adam under XLA, ms", "Ratio", "Same composite"], [row])

    def measure_tuning_gain(self) -> None:
        rows = []
        for dataset_name, class_records in self.datasets.items():
            classes = [(class_record.target_id, class_record) for class_record in class_records]
            rng = np.random.default_rng(0)
            result = fine_tune_weights(load_default_weights(), self.ontology, classes, rng, ignore_progress)
            baseline_f1 = fmean(result.baseline_f1_scores)
            tuned_f1 = fmean(result.tuned_f1_scores)
            rows.append([dataset_name, len(result.baseline_f1_scores), baseline_f1, tuned_f1, result.is_improvement])
        header = ["Set", "Classes", "F1, shipped", "F1, tuned", "Kept"]
        print_table("Fine-tuning, cross-validated by disease", header, rows)

    def _build_estimate(self, class_annotations: ClassAnnotations, method: Method) -> Estimate:
        return build_composite(self.ontology, class_annotations, method).estimate

    def _add_copies(self, *, grade_quantile: float, retention_probability: float) -> list[ClassRecord]:
        """Return the simulated classes, each enlarged by half with edited copies of the student at `grade_quantile`."""
        enlarged_classes = []
        for class_record in self.simulated_classes:
            students = class_record.annotations.students
            grades = ClassVotes.from_annotations(self.ontology, class_record.annotations).grades
            source = students[np.argsort(grades)[int(grade_quantile * len(students))]]
            sample = partial(sample_terms, retention_probability=retention_probability, rng=np.random.default_rng(0))
            copies = [
                replace(source, known=sample(source.known), target=sample(source.target))
                for _ in range(len(students) // 2)
            ]
            class_annotations = replace(class_record.annotations, students=(*students, *copies))
            enlarged_classes.append(replace(class_record, annotations=class_annotations))
        return enlarged_classes

    def _measure_method_milliseconds(self, classes: list[ClassAnnotations], method: Method) -> float:
        durations = [
            measure_cpu_seconds(partial(self._build_estimate, class_annotations, method), repeat_count=3)
            for class_annotations in classes
        ]
        return fmean(durations) * 1000

    def _measure_crowd_kit_milliseconds(self, classes: list[ClassAnnotations]) -> float:
        durations = []
        for class_annotations in classes:
            votes = ClassVotes.from_annotations(self.ontology, class_annotations)
            answers, true_labels = baselines.build_crowd_kit_input(votes)
            durations.append(measure_cpu_seconds(partial(baselines.fit_dawid_skene, answers, true_labels)))
        return fmean(durations) * 1000


def sample_terms(term_ids: TermIds, *, retention_probability: float, rng: np.random.Generator) -> TermIds:
    """Return a random subset of `term_ids`, or all of them if the subset is empty."""
    return tuple(term_id for term_id in term_ids if rng.random() < retention_probability) or term_ids


SECTIONS = {
    "accuracy": CompositeBenchmark.measure_accuracy,
    "copies": CompositeBenchmark.measure_copy_robustness,
    "review": CompositeBenchmark.measure_review_gain,
    "speed": CompositeBenchmark.measure_speed,
    "sigmoid": CompositeBenchmark.compare_sigmoid_solvers,
    "tuning": CompositeBenchmark.measure_tuning_gain,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=list(SECTIONS), default=list(SECTIONS))
    options = parser.parse_args()
    configure_single_thread()
    benchmark = CompositeBenchmark(options.data)
    for section_name in options.only:
        run_section = SECTIONS[section_name]
        run_section(benchmark)


if __name__ == "__main__":
    main()
