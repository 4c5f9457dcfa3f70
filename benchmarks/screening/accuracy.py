"""The accuracy of the ranking methods on simulated extracts, and of the leak rules on OMOP's GiBleed extract."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from benchmarks.screening.simulation import draw_syndromic_signs
from benchmarks.screening.timing import measure_cpu_seconds
from common.files.large.files import list_table_files
from common.numeric.arrays import FloatArray
from screening.core.analysis import StudyAnalysis
from screening.core.estimators import TrainingData
from screening.core.evaluation import cross_validate
from screening.core.feature_extraction import count_features
from screening.core.queries import find_cases
from screening.core.ranking import build_estimator
from screening.core.searches import parse_searches
from screening.core.selection import compute_associations, select_features
from screening.core.sharding import split_extract
from screening.core.simulation import ExtractSimulationParameters, SimulatedExtract, simulate_extract
from screening.core.simulation.records import FIRST_SIGN_INDEX, SIGN_NAMES, draw_independent_signs
from screening.core.store import ExtractStore
from screening.core.study import METHODS, TrainingOptions
from screening.core.svm import PAPER_GAMMA, encode_counts
from tests.screening.training_data import build_simulated_training_data, fit_and_score_patients

DESIGNS = {
    "independent": (ExtractSimulationParameters(), draw_independent_signs),
    "syndromic": (ExtractSimulationParameters(), draw_syndromic_signs),
    "independent, weaker": (ExtractSimulationParameters(max_odds_ratio=16), draw_independent_signs),
}
LIST_SIZE = 100
PROFILE_SIGN_COUNT = 16
HYPOTHYROIDISM_CONCEPT_ID = "140673"
EPILEPSY_CONCEPT_ID = "380378"
SHUFFLE_COUNT = 20

type Scorer = Callable[[], FloatArray]


def measure_ranking(*, seed_count: int) -> None:
    """Print each ranker's AUC, hidden cases in the top `LIST_SIZE` and CPU time, as means of `seed_count` extracts."""
    for design_name, (parameters, draw_signs) in DESIGNS.items():
        measurements_by_ranker = defaultdict(list)
        for seed in range(seed_count):
            rng = np.random.default_rng(seed)
            simulation = simulate_extract(parameters, rng, draw_signs=draw_signs)
            # With correlated signs, SVC can take minutes to converge.
            scorers = build_scorers(simulation, rng, include_svc=design_name == "independent")
            for ranker_name, scorer in scorers.items():
                measurements_by_ranker[ranker_name].append(evaluate_scorer(scorer, simulation))
        for ranker_name, measurements in measurements_by_ranker.items():
            mean_auc, mean_hit_count, mean_seconds = np.mean(measurements, axis=0)
            auc_deviation, hit_count_deviation, _ = np.std(measurements, axis=0)
            print(
                f"{design_name:20} {ranker_name:30} AUC {mean_auc:.3f} ± {auc_deviation:.3f}, "
                f"{mean_hit_count:4.1f} ± {hit_count_deviation:.1f} of {parameters.hidden_case_count} hidden cases "
                f"in the top {LIST_SIZE}, {mean_seconds:.2f} s",
                flush=True,
            )


def build_scorers(simulation: SimulatedExtract, rng: np.random.Generator, *, include_svc: bool) -> dict[str, Scorer]:
    """Return each ranker's scoring function by its name. Each has a copy of the data, so none reuses `case_rows`."""
    data = build_simulated_training_data(simulation)
    scorers: dict[str, Scorer] = {method: partial(compute_method_scores, replace(data), method) for method in METHODS}
    if include_svc:
        scorers["SVC"] = partial(compute_unweighted_svc_scores, replace(data))
    profile_priors = draw_noisy_profile(simulation.parameters.code_count, rng)
    for case_count in (30, 5, 0):
        profile_data = replace(data, case_indices=data.case_indices[:case_count], profile_priors=profile_priors)
        scorers[f"likelihood, profile, {case_count} cases"] = partial(compute_method_scores, profile_data, "likelihood")
    return scorers


def draw_noisy_profile(code_count: int, rng: np.random.Generator) -> FloatArray:
    """Return profile priors for two thirds of the true signs, and for equally many background codes."""
    profile_priors = np.zeros(code_count)
    profile_priors[FIRST_SIGN_INDEX + rng.permutation(len(SIGN_NAMES))[:PROFILE_SIGN_COUNT]] = 0.5
    profile_priors[rng.integers(30, 1000, PROFILE_SIGN_COUNT)] = 0.5
    return profile_priors


def compute_method_scores(data: TrainingData, method: str) -> FloatArray:
    return fit_and_score_patients(build_estimator(data, TrainingOptions(method)), data)


def compute_unweighted_svc_scores(data: TrainingData) -> FloatArray:
    """Return the scores of the paper's method as written: all patients, no class weights, and `PAPER_GAMMA`."""
    counts = data.counts
    associations = compute_associations(counts, data.case_rows)
    feature_indices = select_features(associations, counts.field_indices, data.is_allowed)
    patient_indices = np.arange(counts.patient_count)
    rows = counts.read_rows(patient_indices)[:, feature_indices]
    encoded_rows = encode_counts(rows, "log", rows.max(axis=0).toarray().astype(float))
    labels = np.isin(patient_indices, data.case_indices)
    return SVC(gamma=PAPER_GAMMA).fit(encoded_rows, labels).decision_function(encoded_rows)


def evaluate_scorer(scorer: Scorer, simulation: SimulatedExtract) -> tuple[float, int, float]:
    """Return the AUC for the hidden cases, their number in the top `LIST_SIZE`, and the CPU seconds of `scorer`."""
    scores, seconds = measure_cpu_seconds(scorer)
    undiagnosed_patients = np.setdiff1d(np.arange(len(scores)), simulation.known_cases)
    labels = np.isin(undiagnosed_patients, simulation.hidden_cases)
    scores = scores[undiagnosed_patients]
    top_labels = labels[np.argsort(-scores, kind="stable")[:LIST_SIZE]]
    return roc_auc_score(labels, scores), np.count_nonzero(top_labels), seconds


def measure_leak_detection(data_directory: Path) -> None:
    """Print the flagged and unflagged features of two diseases, and the cross-validated precision for epilepsy."""
    with TemporaryDirectory() as store_directory:
        store = split_extract(list_table_files(data_directory / "ehr/omop-gibleed"), Path(store_directory))
        count_features(store)
        examine_concept(store, HYPOTHYROIDISM_CONCEPT_ID)
        epilepsy_data = examine_concept(store, EPILEPSY_CONCEPT_ID)
        for method in METHODS:
            estimator = build_estimator(epilepsy_data, TrainingOptions(method))
            evaluations = [cross_validate(epilepsy_data, estimator, seed=seed) for seed in range(SHUFFLE_COUNT)]
            precisions = [evaluation["metrics"]["average_precision"]["mean"] for evaluation in evaluations]
            print(
                f"Epilepsy, {method}: nested average precision {precisions[0]:.3f} as reported, "
                f"{np.mean(precisions):.3f} over {SHUFFLE_COUNT} shuffles "
                f"({min(precisions):.3f} to {max(precisions):.3f})",
                flush=True,
            )


def examine_concept(store: ExtractStore, concept_id: str) -> TrainingData:
    """Print the features of the study that `concept_id` defines, and return its data without the flagged ones."""
    definition_searches = parse_searches([concept_id], store)
    diagnosis_dates = {case.patient_index: case.diagnosis_date for case in find_cases(store, definition_searches)}
    analysis = StudyAnalysis(store, diagnosis_dates, definition_searches, mention_searches=[])
    features = analysis.examine_features()
    leaks = [feature for feature in features if feature.flags]
    print(f"{concept_id} flagged:", "; ".join(leak.name for leak in leaks))
    print(f"{concept_id} not flagged:", "; ".join(feature.name for feature in features if not feature.flags))
    feature_count = store.counts.feature_count
    is_allowed = ~np.isin(np.arange(feature_count), [leak.index for leak in leaks])
    return TrainingData(store.counts, analysis.case_indices, is_allowed, profile_priors=np.zeros(feature_count))
