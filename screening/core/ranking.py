"""Training a study's model and building its two candidate lists. Pages, the API and `screen` all use this."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy import sparse

from common.files.progress import ProgressCallback, ignore_progress
from common.numeric.arrays import FloatArray, IntArray
from screening.core.analysis import FeatureStatistics, StudyAnalysis
from screening.core.estimators import Estimator, RankingModel, TrainingData, score_patients
from screening.core.evaluation import cross_validate
from screening.core.fields import FieldType, classify_field
from screening.core.likelihood import LikelihoodEstimator
from screening.core.queries import find_patients_with_mention
from screening.core.store import ExtractStore, FeatureLabel
from screening.core.study import (
    CODED_OR_TESTED,
    GROUPS,
    KNOWN_CASE,
    MENTION,
    MIN_CROSS_VALIDATION_CASES,
    NO_MENTION,
    TrainingOptions,
    validate_sample_size,
)
from screening.core.svm import SvmEstimator

MAX_REASONS = 6
MIN_USEFUL_AUC = 0.55
MAX_PLAUSIBLE_AVERAGE_PRECISION = 0.9

type JsonObject = dict[str, Any]


@dataclass(frozen=True)
class Ranking:
    # Both lists, by descending score: the fields of `PatientSummary`, and patient, group, rank, score and reasons.
    candidates: list[dict[str, Any]]
    # The model's features by descending weight, then the leaks: `FeatureStatistics.to_json()`, status and weight.
    features: list[JsonObject]
    # Aggregate figures of the run, with no data about an individual patient.
    results: JsonObject
    scores: FloatArray  # By patient.
    group_indices: IntArray  # By patient, into `GROUPS`.


def build_estimator(data: TrainingData, options: TrainingOptions) -> Estimator:
    if options.method == "svm":
        encoding = None if options.encoding == "search" else options.encoding
        return SvmEstimator(data, encoding, options.gamma)
    return LikelihoodEstimator(data)


def rank_patients(
    analysis: StudyAnalysis,
    leaks: Sequence[FeatureStatistics],
    options: TrainingOptions,
    report_progress: ProgressCallback = ignore_progress,
) -> Ranking:
    """Cross-validate without `leaks`, train on all patients, and list the highest-scoring patients of two groups."""
    store = analysis.store
    data = _build_training_data(analysis, leaks)
    patient_count = data.counts.patient_count
    has_profile = bool(data.profile_priors[data.is_allowed].any())
    validate_sample_size(
        options.method, case_count=analysis.case_count, patient_count=patient_count, has_profile=has_profile
    )

    report_progress(0, "Preparing the features")
    estimator = build_estimator(data, options)
    evaluation = None
    if analysis.case_count >= MIN_CROSS_VALIDATION_CASES:
        evaluation = cross_validate(
            data, estimator, report_progress=lambda fraction, message: report_progress(0.1 + 0.6 * fraction, message)
        )

    report_progress(0.75, "Training on all patients")
    all_patients_mask = np.ones(patient_count, bool)
    model = estimator.fit_model(all_patients_mask)
    (scores,) = score_patients(data.counts, [(model, all_patients_mask)])

    report_progress(0.85, "Building the lists")
    group_indices = _assign_groups(analysis, leaks)
    group_sizes = np.bincount(group_indices, minlength=len(GROUPS)).tolist()
    results = {
        "patients": patient_count,
        "known_cases": analysis.case_count,
        "features": len(model.feature_indices),
        "leaks": len(leaks),
        "groups": dict(zip(GROUPS, group_sizes, strict=True)),
        "settings": model.settings,
        "evaluation": evaluation,
        "warnings": _list_warnings(model, evaluation, analysis.case_count),
    }
    labels = store.read_feature_labels(model.feature_indices.tolist())
    candidates = _build_candidates(store, model, labels, scores, group_indices, options.list_size) if labels else []
    return Ranking(candidates, _serialise_features(analysis, model, labels, leaks), results, scores, group_indices)


def _build_training_data(analysis: StudyAnalysis, leaks: Sequence[FeatureStatistics]) -> TrainingData:
    counts = analysis.store.counts
    is_allowed = np.ones(counts.feature_count, bool)
    is_allowed[[leak.index for leak in leaks]] = False
    profile_priors = np.zeros(counts.feature_count)
    profile_priors[list(analysis.profile_signs)] = [sign.prior for sign in analysis.profile_signs.values()]
    return TrainingData(counts, analysis.case_indices, is_allowed, profile_priors)


def _serialise_features(
    analysis: StudyAnalysis, model: RankingModel, labels: Mapping[int, FeatureLabel], leaks: Sequence[FeatureStatistics]
) -> list[JsonObject]:
    weights_and_indices = zip(model.weights.tolist(), model.feature_indices.tolist(), strict=True)
    features = []
    for weight, index in sorted(weights_and_indices, reverse=True):
        statistics = analysis.build_statistics(labels[index], {})
        features.append(statistics.to_json() | {"status": "used", "weight": weight})
    for leak in leaks:
        features.append(leak.to_json() | {"status": "leak", "weight": None})
    return features


def _assign_groups(analysis: StudyAnalysis, leaks: Sequence[FeatureStatistics]) -> IntArray:
    """Return each patient's index into `GROUPS`. A later group takes precedence over an earlier one."""
    counts = analysis.store.counts
    related_codes = _list_disease_related_codes(analysis, leaks)
    has_related_code = np.concatenate(
        [np.diff(block[:, related_codes].indptr) > 0 for _, block in counts.iterate_blocks()]
    )
    group_indices = np.full(counts.patient_count, GROUPS.index(NO_MENTION), np.int8)
    group_indices[find_patients_with_mention(analysis.store, analysis.mention_searches)] = GROUPS.index(MENTION)
    group_indices[has_related_code] = GROUPS.index(CODED_OR_TESTED)
    group_indices[list(analysis.rejected_patient_indices)] = GROUPS.index(CODED_OR_TESTED)
    group_indices[analysis.case_indices] = GROUPS.index(KNOWN_CASE)
    return group_indices


def _list_disease_related_codes(analysis: StudyAnalysis, leaks: Sequence[FeatureStatistics]) -> list[int]:
    """Return the indices of the coded features that define, name or specifically test for the disease."""
    store = analysis.store
    indices = {index for index, label in store.read_feature_labels(analysis.search_flags).items() if not label.is_text}
    for leak in leaks:
        is_coded_test = classify_field(leak.field) == FieldType.TEST and leak.field not in store.manifest.text_fields
        # A test is specific only if few other patients have it, unlike a blood count on the day of diagnosis.
        if is_coded_test and leak.case_count >= leak.patient_count / 2:
            indices.add(leak.index)
    return sorted(indices)


def _build_candidates(
    store: ExtractStore,
    model: RankingModel,
    labels: Mapping[int, FeatureLabel],
    scores: FloatArray,
    group_indices: IntArray,
    list_size: int,
) -> list[dict[str, Any]]:
    ranks = _rank_within_lists(scores, group_indices, list_size)
    patient_indices = np.array(sorted(ranks), int)
    rows = store.counts.read_rows(patient_indices)[:, model.feature_indices]
    contributions = model.compute_contributions(rows, patient_indices)
    column_labels = [labels[index] for index in model.feature_indices.tolist()]
    summaries = store.read_patient_summaries(patient_indices)
    candidates = []
    for row_index, patient_index in enumerate(patient_indices.tolist()):
        ranking_fields = {
            "group": GROUPS[group_indices[patient_index]],
            "rank": ranks[patient_index],
            "score": float(scores[patient_index]),
            "patient": patient_index,
            "reasons": _build_reasons(rows, contributions, row_index, column_labels),
        }
        candidates.append(asdict(summaries[patient_index]) | ranking_fields)
    return sorted(candidates, key=lambda candidate: (-candidate["score"], candidate["rank"]))


def _rank_within_lists(scores: FloatArray, group_indices: IntArray, list_size: int) -> dict[int, int]:
    """Return the 1-based rank, by patient index, of the `list_size` highest-scoring patients of each listed group."""
    sorted_patients = np.argsort(-scores, kind="stable")
    ranks = {}
    for group in (NO_MENTION, MENTION):
        group_patients = sorted_patients[group_indices[sorted_patients] == GROUPS.index(group)]
        for rank, patient_index in enumerate(group_patients[:list_size].tolist(), start=1):
            ranks[patient_index] = rank
    return ranks


def _build_reasons(
    rows: sparse.csr_array, contributions: sparse.csr_array, row_index: int, column_labels: Sequence[FeatureLabel]
) -> list[JsonObject]:
    """Return the largest positive `contributions` of one row. Both matrices have the same sparsity structure."""
    offsets = np.arange(rows.indptr[row_index], rows.indptr[row_index + 1])
    order = np.argsort(-contributions.data[offsets], kind="stable")
    reasons = []
    for offset in offsets[order[:MAX_REASONS]]:
        label = column_labels[rows.indices[offset]]
        weight = float(contributions.data[offset])
        if weight > 0:
            reason = {
                "field": label.field,
                "code": label.code,
                "name": label.name,
                "is_text": label.is_text,
                "count": int(rows.data[offset]),
                "weight": round(weight, 3),
            }
            reasons.append(reason)
    return reasons


def _list_warnings(model: RankingModel, evaluation: JsonObject | None, case_count: int) -> list[str]:
    if not len(model.feature_indices):
        return ["No feature is left that sets the cases apart, so there is nobody to list."]
    if evaluation is None:
        shortfall = f"{case_count} known, {MIN_CROSS_VALIDATION_CASES} needed"
        return [f"Too few cases to cross-validate: {shortfall}. The ranking is untested."]
    metrics = evaluation["metrics"]
    if metrics["auc"]["mean"] - metrics["auc"]["sd"] < MIN_USEFUL_AUC:
        return ["The model ranks held-out cases little better than chance, so its lists may not repay review."]
    if metrics["average_precision"]["mean"] > MAX_PLAUSIBLE_AVERAGE_PRECISION:
        return ["The model finds held-out cases almost perfectly. Look among its features for a leak."]
    return []
