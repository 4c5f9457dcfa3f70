"""Cross-validates the collaborative filter in each configuration of measure, neighbourhood and fusion."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from common.files.progress import ProgressCallback
from common.numeric.arrays import FloatArray, IndexArray
from common.numeric.sparse_matrices import get_row_indices
from diagnosis.core.cohort import InvalidCohortError, mask_small_count
from diagnosis.core.collaborative import FUSION_LABELS, NEAREST, NEIGHBOURHOOD_LABELS, THRESHOLD, Corpus, Neighbourhood
from diagnosis.core.evaluation_metrics import (
    NEIGHBOUR_COUNT_GRID,
    THRESHOLD_GRID,
    MetricAccumulator,
    compute_nearest_errors,
    compute_threshold_errors,
    find_elbow_index,
)
from diagnosis.core.knowledge_base import DiagnosedPatients, KnowledgeBase
from diagnosis.core.matching import DiseaseMatcher
from diagnosis.core.matrices import count_row_entries
from diagnosis.core.neighbours import select_top_indices
from diagnosis.core.similarity import MEASURES

MAX_FOLDS = 10
PARAMETER_GRIDS: dict[str, NDArray[Any]] = {NEAREST: NEIGHBOUR_COUNT_GRID, THRESHOLD: THRESHOLD_GRID}
# A threshold neighbourhood grows with the cohort, so only a sample of a large cohort is tested.
MAX_COMPARISONS = 200_000_000
MIN_SAMPLE_SIZE = 1000


class Configuration(NamedTuple):
    measure_name: str
    neighbourhood_kind: str
    fusion: str


def assign_folds(groups: IndexArray) -> NDArray[np.intp]:
    """Return each patient's fold. Each group, from the largest down, is assigned whole to the smallest fold."""
    _, group_codes, group_sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(group_sizes) < 2:
        raise InvalidCohortError("An evaluation needs patients from at least two publications or families.")
    fold_sizes = [0] * min(MAX_FOLDS, len(group_sizes))
    fold_by_group = np.empty(len(group_sizes), np.intp)
    for group_code in np.argsort(-group_sizes, kind="stable").tolist():
        fold = fold_sizes.index(min(fold_sizes))
        fold_by_group[group_code] = fold
        fold_sizes[fold] += int(group_sizes[group_code])
    return fold_by_group[group_codes]


class CrossValidation:
    def __init__(self, knowledge_base: KnowledgeBase, rng: np.random.Generator) -> None:
        self.knowledge_base = knowledge_base
        # The patients are shuffled, as in the papers: files are often sorted by disease, and order breaks ties.
        self.patients = knowledge_base.patients.select_rows(rng.permutation(len(knowledge_base.patients)))
        self.folds = assign_folds(self.patients.groups)
        self.fold_count = int(self.folds.max()) + 1
        max_document_count = len(self.patients) + len(knowledge_base.diseases)
        sample_size = max(MAX_COMPARISONS // max_document_count, MIN_SAMPLE_SIZE)
        self.is_tested = np.arange(len(self.patients)) < sample_size

    def _iter_splits(
        self, report_progress: ProgressCallback, initial_progress: float, activity: str
    ) -> Iterator[tuple[DiagnosedPatients, str, Corpus]]:
        """Yield the test patients, fusion and training corpus for each fold and fusion, as half of the progress.

        The literature is pruned by the training patients alone, since the test patients would leak their labels.
        """
        for fold in range(self.fold_count):
            training_patients = self.patients.select_rows(self.folds != fold)
            test_patients = self.patients.select_rows((self.folds == fold) & self.is_tested)
            if not len(test_patients):
                continue
            for fusion_index, fusion in enumerate(FUSION_LABELS):
                completed_fraction = (fold + fusion_index / len(FUSION_LABELS)) / self.fold_count
                message = f"{activity}, fold {fold + 1} of {self.fold_count}"
                report_progress(initial_progress + completed_fraction / 2, message)
                corpus = Corpus.from_fusion(training_patients, self.knowledge_base.literature_terms, fusion)
                yield test_patients, fusion, corpus

    def compute_error_curves(self, report_progress: ProgressCallback) -> dict[Configuration, FloatArray]:
        """Return each configuration's RMSE (Eq 7) at each value of its grid in `PARAMETER_GRIDS`."""
        squared_errors: defaultdict[Configuration, Any] = defaultdict(float)
        for test_patients, fusion, corpus in self._iter_splits(report_progress, 0, "Choosing k and t"):
            documents = corpus.documents
            queries = test_patients.terms
            for measure_name, measure in MEASURES.items():
                neighbour_indices, similarities = documents.find_all_nearest(
                    measure, len(NEIGHBOUR_COUNT_GRID), queries
                )
                nearest_errors = compute_nearest_errors(documents, queries, neighbour_indices, similarities)
                squared_errors[Configuration(measure_name, NEAREST, fusion)] += nearest_errors
                for row in range(len(test_patients)):
                    threshold_errors = compute_threshold_errors(documents, get_row_indices(queries, row), measure)
                    squared_errors[Configuration(measure_name, THRESHOLD, fusion)] += threshold_errors
        finding_count = self.patients.terms[self.is_tested].nnz
        return {configuration: np.sqrt(total / finding_count) for configuration, total in squared_errors.items()}

    def accumulate_metrics(
        self,
        parameters: Mapping[Configuration, float],
        matchers: Mapping[str, DiseaseMatcher],
        report_progress: ProgressCallback,
    ) -> dict[tuple[Configuration, str], MetricAccumulator]:
        """Return the totals by configuration and matching, with each configuration's k or t from `parameters`."""
        accumulators: defaultdict[tuple[Configuration, str], MetricAccumulator] = defaultdict(MetricAccumulator)
        for test_patients, fusion, corpus in self._iter_splits(report_progress, 0.5, "Scoring"):
            for diagnoses, queries in _group_queries_by_diagnoses(test_patients).items():
                true_indices = np.array(diagnoses, np.int32)
                match_masks = {kind: matcher.compute_match_mask(true_indices) for kind, matcher in matchers.items()}
                relevance_masks = {kind: corpus.diagnoses @ is_match for kind, is_match in match_masks.items()}
                for query_terms, measure_name, neighbourhood_kind in product(queries, MEASURES, NEIGHBOURHOOD_LABELS):
                    configuration = Configuration(measure_name, neighbourhood_kind, fusion)
                    parameter = parameters[configuration]
                    neighbourhood = Neighbourhood.from_parameter(measure_name, neighbourhood_kind, parameter)
                    neighbour_indices, similarities = corpus.find_neighbours(query_terms, neighbourhood)
                    top_indices = select_top_indices(corpus.sum_votes(neighbour_indices, similarities), limit=10)
                    for kind, is_match in match_masks.items():
                        is_relevant = relevance_masks[kind][neighbour_indices]
                        accumulators[configuration, kind].add_query(is_relevant, true_indices, top_indices, is_match)
        return accumulators


def _group_queries_by_diagnoses(patients: DiagnosedPatients) -> dict[tuple[int, ...], list[IndexArray]]:
    queries_by_diagnoses = defaultdict(list)
    for row in range(len(patients)):
        diagnoses = tuple(get_row_indices(patients.diagnoses, row).tolist())
        queries_by_diagnoses[diagnoses].append(get_row_indices(patients.terms, row))
    return queries_by_diagnoses


def evaluate_configurations(
    knowledge_base: KnowledgeBase,
    matchers: Mapping[str, DiseaseMatcher],
    rng: np.random.Generator,
    report_progress: ProgressCallback,
) -> dict[str, Any]:
    """Return the JSON report of a cross-validation on the patients of `knowledge_base`, with small counts masked."""
    validation = CrossValidation(knowledge_base, rng)
    error_curves = validation.compute_error_curves(report_progress)
    parameters = {
        configuration: PARAMETER_GRIDS[configuration.neighbourhood_kind][find_elbow_index(curve)].item()
        for configuration, curve in error_curves.items()
    }
    accumulators = validation.accumulate_metrics(parameters, matchers, report_progress)
    test_diagnoses = validation.patients.diagnoses[validation.is_tested]
    single_diagnoses = test_diagnoses[count_row_entries(test_diagnoses) == 1]
    disease_indices, patient_counts = np.unique(single_diagnoses.indices, return_counts=True)
    diseases = knowledge_base.diseases

    def serialize_result(configuration: Configuration) -> dict[str, Any]:
        return {
            "measure": configuration.measure_name,
            "neighbourhood": configuration.neighbourhood_kind,
            "fusion": configuration.fusion,
            "chosen": parameters[configuration],
            "rmse": error_curves[configuration].round(4).tolist(),
        } | {
            kind: accumulators[configuration, kind].compute_metrics(disease_indices, len(diseases)) for kind in matchers
        }

    return {
        "patients": mask_small_count(len(validation.patients)),
        "tested": mask_small_count(int(validation.is_tested.sum())),
        "folds": validation.fold_count,
        "is_grouped": len(np.unique(validation.patients.groups)) < len(validation.patients),
        "diseases": [
            {"id": diseases.ids[index][0], "name": diseases.names[index], "patients": mask_small_count(patient_count)}
            for index, patient_count in zip(disease_indices.tolist(), patient_counts.tolist(), strict=True)
        ],
        "settings": {kind: grid.tolist() for kind, grid in PARAMETER_GRIDS.items()},
        "combinations": [
            serialize_result(Configuration(*values))
            for values in product(MEASURES, NEIGHBOURHOOD_LABELS, FUSION_LABELS)
        ],
    }
