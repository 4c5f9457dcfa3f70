"""Measures the accuracy and speed of `likelihood`, the collaborative filter and hpo3 on published patients.

    OPENBLAS_NUM_THREADS=1 python -m benchmarks.diagnosis DATA_DIRECTORY [--hpo3 INSTALL_DIRECTORY]

`likelihood` ranks each published patient with weights that were fitted without that patient's publication.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from benchmarks.diagnosis_baselines import (
    compute_hit_probabilities,
    measure_collaborative_filter,
    measure_cpu_time,
    measure_hpo3,
)
from common.numeric.arrays import FloatArray
from diagnosis.core.collaborative import Neighbourhood
from diagnosis.core.knowledge_base import KnowledgeBase
from diagnosis.core.likelihood import LikelihoodRanker
from diagnosis.core.matrices import count_row_entries
from diagnosis.core.patients import Patient, PatientRecord, resolve_patient
from diagnosis.core.simulation import simulate_findings
from training.diagnosis import LikelihoodTrainer
from training.diagnosis_data import DiagnosisDataset, read_dataset
from training.diagnosis_examples import LabelledCase, build_cases, resolve_observed_findings
from training.diagnosis_metrics import compute_true_disease_ranks

FOLD_COUNT = 5
REPETITION_COUNT = 2
TIMING_RUN_COUNT = 3
SIMULATED_PATIENT_COUNT = 500
MIN_SIMULATED_PROFILE_SIZE = 10
WEIGHT_SET_LABELS = {"starter": "starter data", "mondo": "with Mondo", "cohort": "with Mondo and the cohort"}
COLLABORATIVE_CONFIGURATIONS = [
    (Neighbourhood("tanimoto", 8), "cohort"),
    (Neighbourhood("tanimoto", 8), "literature"),
    (Neighbourhood("log-likelihood", 11), "literature"),
]

type PatientMetrics = dict[str, FloatArray]  # By metric name, with a row for each patient.
type Observation = tuple[str, int, Any]  # A metric name, a patient index and a value.


def filter_catalogued_records(dataset: DiagnosisDataset, knowledge_base: KnowledgeBase) -> list[PatientRecord]:
    """Return the dev records whose first diagnosis has an HPOA entry."""
    catalogue = knowledge_base.disease_matrices.catalogue
    return [record for record in dataset.dev_records if next(iter(record.diagnoses)) in catalogue]


def cross_validate(dataset: DiagnosisDataset, weight_set_name: str) -> PatientMetrics:
    """Return each patient's metrics, averaged over `REPETITION_COUNT` random partitions of the publications."""
    trainer = LikelihoodTrainer(dataset, weight_set_name)
    knowledge_base = trainer.knowledge_base
    cases = build_cases(filter_catalogued_records(dataset, knowledge_base), knowledge_base)
    complete_patients = {record.id: resolve_patient(record, knowledge_base.ontology) for record in dataset.dev_records}
    all_records = dataset.dev_records + dataset.cohort_records + dataset.unanswerable_records
    publications = sorted({record.group for record in all_records})
    observations: list[Observation] = []
    for repetition in range(REPETITION_COUNT):
        for fold in np.array_split(np.random.default_rng(repetition).permutation(publications), FOLD_COUNT):
            held_out_groups = set(fold.tolist())
            ranker = trainer.fit_ranker(held_out_groups)
            test_cases = {index: case for index, case in enumerate(cases) if case.group in held_out_groups}
            observations += measure_test_cases(ranker, test_cases, complete_patients)
            unanswerable_patients = {
                index: patient
                for index, (group, patient) in enumerate(trainer.unanswerable_patients)
                if group in held_out_groups and patient.observed
            }
            rankings = ranker.rank_patients(unanswerable_patients.values(), 1)
            for index, ranking in zip(unanswerable_patients, rankings, strict=True):
                observations.append(("unanswerable_poor_fit", index, ranking.is_poor_fit))
            if len(knowledge_base.patients) and repetition == 0:
                observations += measure_cohort_ablation(ranker, test_cases)
    return average_observations(observations)


def measure_test_cases(
    ranker: LikelihoodRanker, cases_by_index: dict[int, LabelledCase], complete_patients: dict[str, Patient]
) -> Iterator[Observation]:
    """Yield the metrics of each case. `complete_patients` has the patients with their excluded findings, by id."""
    patients = [case.patient for case in cases_by_index.values()]
    scores = ranker.score_patients(patients).scores
    penalties = ranker.compute_exclusion_penalties([complete_patients[patient.id] for patient in patients]).toarray()
    rankings = list(ranker.rank_patients(patients, 1))
    for row, (index, case) in enumerate(cases_by_index.items()):
        top_probability = max(rankings[row].probabilities or [0])
        yield "hits", index, compute_hit_probabilities(scores[row], case.disease_index)
        yield "hits_with_exclusions", index, compute_hit_probabilities(scores[row] - penalties[row], case.disease_index)
        yield "poor_fit", index, rankings[row].is_poor_fit
        yield "confident", index, top_probability >= 0.5


def measure_cohort_ablation(ranker: LikelihoodRanker, cases_by_index: dict[int, LabelledCase]) -> Iterator[Observation]:
    """Yield each case's hit probabilities when the patients with its disease are removed from the cohort."""
    cohort_patients = ranker.knowledge_base.patients
    for disease_index in {case.disease_index for case in cases_by_index.values()}:
        has_disease = cohort_patients.diagnoses[:, [disease_index]].toarray().ravel()
        knowledge_base = replace(ranker.knowledge_base, patients=cohort_patients.select_rows(~has_disease))
        case_indices = [index for index, case in cases_by_index.items() if case.disease_index == disease_index]
        patients = [cases_by_index[index].patient for index in case_indices]
        score_rows = LikelihoodRanker(knowledge_base, ranker.weights).score_patients(patients).scores
        for index, scores in zip(case_indices, score_rows, strict=True):
            yield "ablation_hits", index, compute_hit_probabilities(scores, disease_index)


def average_observations(observations: list[Observation]) -> PatientMetrics:
    values_by_metric: defaultdict[str, defaultdict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for metric_name, patient_index, value in observations:
        values_by_metric[metric_name][patient_index].append(value)
    return {
        metric_name: np.array([np.mean(values_by_patient[index], axis=0) for index in sorted(values_by_patient)])
        for metric_name, values_by_patient in values_by_metric.items()
    }


def measure_batch_time(dataset: DiagnosisDataset, knowledge_base: KnowledgeBase) -> float:
    """Return the median CPU milliseconds per patient, from raw ids to the top ten diseases."""
    ranker = LikelihoodRanker(knowledge_base)
    records = filter_catalogued_records(dataset, knowledge_base)

    def rank_records() -> None:
        patients = (resolve_observed_findings(record, knowledge_base) for record in records)
        list(ranker.rank_patients(patients, 10))

    durations = [measure_cpu_time(rank_records)[1] for _ in range(TIMING_RUN_COUNT)]
    return float(np.median(durations)) / len(records)


def measure_simulated_accuracy(knowledge_base: KnowledgeBase, id_prefix: str) -> float:
    """Return the top-1 percentage for simulated patients whose disease's first id starts with `id_prefix`.

    No published patient in the data set has a disease outside OMIM. This shows only that such diseases can rank first.
    """
    rng = np.random.default_rng(0)
    ontology = knowledge_base.ontology
    matrices = knowledge_base.disease_matrices
    profiles = matrices.primary_stated
    is_eligible = (count_row_entries(profiles) >= MIN_SIMULATED_PROFILE_SIZE) & ~matrices.is_parent_class
    eligible_indices = [
        index for index in np.flatnonzero(is_eligible) if matrices.diseases.ids[index][0].startswith(id_prefix)
    ]
    disease_indices = rng.choice(eligible_indices, SIMULATED_PATIENT_COUNT).tolist()
    noise_term_ids = [ontology.ids[term_index] for term_index in profiles.indices]
    patients = []
    for disease_index in disease_indices:
        row = profiles[[disease_index]]
        profile = {ontology.ids[index]: frequency for index, frequency in zip(row.indices, row.data, strict=True)}
        patients.append(Patient("", simulate_findings(profile, noise_term_ids, ontology, rng)))
    ranks = compute_true_disease_ranks(LikelihoodRanker(knowledge_base), patients, disease_indices)
    return 100 * float(np.mean(ranks == 1))


def print_table(header: list[str], rows: list[list[Any]]) -> None:
    print(tabulate(rows, header, floatfmt=".2f"), end="\n\n", flush=True)


def print_cohort_ablation(
    results: dict[str, PatientMetrics], cases: list[LabelledCase], knowledge_base: KnowledgeBase
) -> None:
    cohort_patient_counts = knowledge_base.patients.diagnoses.sum(axis=0)
    is_outside_cohort = cohort_patient_counts[[case.disease_index for case in cases]] == 0
    hits_without_cohort = results["mondo"]["hits"][:, 0]
    hits_with_cohort = results["cohort"]["hits"][:, 0]
    ablation_hits = results["cohort"]["ablation_hits"][:, 0]
    rows = [
        [
            f"The {np.count_nonzero(is_outside_cohort)} whose disease it lacks",
            100 * hits_without_cohort[is_outside_cohort].mean(),
            100 * hits_with_cohort[is_outside_cohort].mean(),
        ],
        ["All, each with its disease removed from it", 100 * hits_without_cohort.mean(), 100 * ablation_hits.mean()],
    ]
    print_table(["Effect of the cohort", "Top-1 without", "Top-1 with"], rows)


def print_calibration(results: dict[str, PatientMetrics]) -> None:
    rows = []
    for name, label in WEIGHT_SET_LABELS.items():
        metrics = results[name]
        top_one_hits = metrics["hits"][:, 0]
        fractions = [
            metrics["unanswerable_poor_fit"].mean(),
            metrics["poor_fit"].mean(),
            np.average(metrics["poor_fit"], weights=top_one_hits),
            np.average(top_one_hits, weights=metrics["confident"]),
            metrics["hits_with_exclusions"][:, 0].mean(),
        ]
        rows.append([label, *(100 * fraction for fraction in fractions)])
    header = [
        "",
        "Poor fit: unanswerable",
        "dev",
        "dev, ranked first",
        "Correct at 0.5 or more",
        "Top-1 with exclusions",
    ]
    print_table(header, rows)


def print_simulated_accuracy(dataset: DiagnosisDataset) -> None:
    rows = [
        [label, *(measure_simulated_accuracy(dataset.knowledge_bases[name], prefix) for prefix in ("OMIM", "ORPHA"))]
        for name, label in WEIGHT_SET_LABELS.items()
    ]
    print_table(["Simulated patients, top-1", "OMIM", "ORPHA only"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, help="the directory that contains patients/ and releases/")
    parser.add_argument("--hpo3", type=Path, help="the directory that hpo3 is installed in")
    parser.add_argument("--resnik", action="store_true", help="also hpo3’s slower and less accurate Resnik ranking")
    arguments = parser.parse_args()
    dataset = read_dataset(arguments.data_directory)
    knowledge_base = dataset.knowledge_bases["cohort"]
    cases = build_cases(filter_catalogued_records(dataset, knowledge_base), knowledge_base)
    results = {name: cross_validate(dataset, name) for name in WEIGHT_SET_LABELS}

    rows = []
    for name, label in WEIGHT_SET_LABELS.items():
        hit_percentages = 100 * results[name]["hits"].mean(axis=0)
        milliseconds = measure_batch_time(dataset, dataset.knowledge_bases[name])
        rows.append([f"likelihood, {label}", *hit_percentages, milliseconds])
    for neighbourhood, fusion in COLLABORATIVE_CONFIGURATIONS:
        rows.append(measure_collaborative_filter(cases, knowledge_base, neighbourhood, fusion))
    if arguments.hpo3:
        rows += measure_hpo3(arguments.hpo3, cases, knowledge_base, include_resnik=arguments.resnik)
    print_table([f"{len(cases)} patients", "Top-1", "Top-10", "CPU ms per patient"], rows)
    print_cohort_ablation(results, cases, knowledge_base)
    print_calibration(results)
    print_simulated_accuracy(dataset)


if __name__ == "__main__":
    main()
