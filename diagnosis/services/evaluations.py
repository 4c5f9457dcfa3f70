"""Evaluates the collaborative filter on a cohort, and tabulates the results."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from django.db import transaction

from accounts.models import User
from accounts.services import audit
from common.files.progress import ProgressCallback
from common.files.tables import Cell
from diagnosis.core.cohort import mask_small_count
from diagnosis.core.collaborative import FUSION_LABELS, NEIGHBOURHOOD_LABELS
from diagnosis.core.evaluation import evaluate_configurations
from diagnosis.core.matching import EXACT, MATCHING_LABELS, DiseaseMatcher
from diagnosis.core.similarity import MEASURE_LABELS
from diagnosis.models import Cohort, Evaluation
from diagnosis.services.hierarchies import get_classification_schemes
from diagnosis.services.ranking import require_ranking_access
from diagnosis.services.ranking_engine import RankingInputs, load_cohort_patients
from jobs.services.queue import enqueue_job

RANDOM_SEED = 2017
CONFIGURATION_HEADER: list[Cell] = ["Matching", "Measure", "Neighbourhood", "Data", "k or t"]
METRIC_LABELS = {
    "map": "MAP",
    "area": "PR area",
    "top_1": "Top-1",
    "top_10": "Top-10",
    "macro_f": "Macro F",
    "weighted_f": "Weighted F",
}


@transaction.atomic
def start_cohort_evaluation(*, cohort: Cohort, actor: User) -> Evaluation:
    """Enqueue an evaluation of `cohort` and return it. If one is already unfinished, return that one."""
    require_ranking_access(actor)
    job = enqueue_job(
        "diagnosis.evaluate_cohort",
        title="Evaluate collaborative filtering",
        owner=actor,
        key=f"evaluate-cohort-{cohort.pk}",
    )
    evaluation, is_created = Evaluation.objects.get_or_create(cohort=cohort, job=job)
    if is_created:
        audit.record_audit_event(actor, "cohort.evaluated", cohort)
    return evaluation


def run_cohort_evaluation(cohort: Cohort, report_progress: ProgressCallback) -> dict[str, Any]:
    """Cross-validate every configuration on `cohort`, and return the value for `Evaluation.report`."""
    report_progress(0, "Reading the cohort")
    inputs = RankingInputs.from_current_data([cohort], use_mined=True)
    schemes = get_classification_schemes()
    knowledge_base = inputs.load_knowledge_base()
    matchers = {
        kind: DiseaseMatcher.from_scheme(schemes.get(kind), knowledge_base.diseases) for kind in (EXACT, *schemes)
    }
    cited_references = knowledge_base.disease_matrices.cited_references
    cited_patient_count = len([group for group in load_cohort_patients(cohort).groups if group in cited_references])
    literature_labels = ["HPOA"]
    if knowledge_base.crowd_frequencies.nnz:
        literature_labels.append("published composites")
    report = evaluate_configurations(knowledge_base, matchers, np.random.default_rng(RANDOM_SEED), report_progress)
    return report | {
        "release": inputs.release.version,
        "matchings": [{"kind": kind, "source": schemes[kind].name if kind in schemes else ""} for kind in matchers],
        "literature": [*literature_labels, *inputs.mined_labels],
        "cited_by_hpoa": mask_small_count(cited_patient_count) if cited_patient_count else None,
    }


def get_configuration_labels(configuration: dict[str, Any]) -> list[str]:
    """Return the measure, neighbourhood and fusion labels for an item of a report's `combinations`."""
    return [
        MEASURE_LABELS[configuration["measure"]],
        NEIGHBOURHOOD_LABELS[configuration["neighbourhood"]],
        FUSION_LABELS[configuration["fusion"]],
    ]


def build_configuration_table(report: dict[str, Any]) -> Iterator[list[Cell]]:
    """Yield a header, and a row of metrics for each matching and configuration."""
    yield [*CONFIGURATION_HEADER, *METRIC_LABELS.values()]
    for configuration_cells, metrics in _iter_results(report):
        yield [*configuration_cells, *(metrics[name] for name in METRIC_LABELS)]


def build_disease_table(report: dict[str, Any]) -> Iterator[list[Cell]]:
    """Yield a header, and a row of metrics for each matching, configuration and disease."""
    yield [*CONFIGURATION_HEADER, "Disease id", "Disease", "Patients", "Precision", "Recall", "F"]
    for configuration_cells, metrics in _iter_results(report):
        for disease, disease_metrics in zip(report["diseases"], metrics["by_disease"], strict=True):
            yield [*configuration_cells, disease["id"], disease["name"], disease["patients"], *disease_metrics]


def _iter_results(report: dict[str, Any]) -> Iterator[tuple[list[Cell], dict[str, Any]]]:
    """Yield the cells under `CONFIGURATION_HEADER`, and the metrics, for each matching and configuration."""
    for matching in report["matchings"]:
        kind = matching["kind"]
        for configuration in report["combinations"]:
            labels = get_configuration_labels(configuration)
            yield [MATCHING_LABELS[kind], *labels, configuration["chosen"]], configuration[kind]
