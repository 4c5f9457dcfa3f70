"""Five repetitions of two-fold cross-validation. Feature selection and tuning use only the training half."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from common.files.progress import ProgressCallback, ignore_progress
from common.numeric.arrays import BoolArray, FloatArray
from screening.core.estimators import Estimator, TrainingData, score_patients

REPETITION_COUNT = 5
PRECISION_CUTOFF = 100
METRIC_LABELS = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "precision_at_100": "Precision at 100",
    "log_loss": "Log loss",
}
RECALL_GRID = np.linspace(0.025, 1, 40)
FALSE_POSITIVE_RATE_GRID = np.linspace(0, 1, 40) ** 2
MAX_CALIBRATION_CONTROLS = 20_000


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    labels: BoolArray
    scores: FloatArray


@dataclass(frozen=True, eq=False)
class FoldResult:
    metrics: list[float]  # In the order of `METRIC_LABELS`.
    true_positive_rates: FloatArray  # At `FALSE_POSITIVE_RATE_GRID`.
    precisions: FloatArray  # At `RECALL_GRID`.


def cross_validate(
    data: TrainingData, estimator: Estimator, *, seed: int = 0, report_progress: ProgressCallback = ignore_progress
) -> dict[str, Any]:
    """Return each metric's mean, standard deviation and random baseline over the ten folds, and the mean curves."""
    labels = np.zeros(data.counts.patient_count, bool)
    labels[data.case_indices] = True
    training_masks = _draw_training_masks(labels, np.random.default_rng(seed))

    models_and_masks = []
    for fold_index, training_mask in enumerate(training_masks):
        message = f"Cross-validating, fold {fold_index + 1} of {len(training_masks)}"
        report_progress(fold_index / len(training_masks), message)
        models_and_masks.append((estimator.fit_model(training_mask), ~training_mask))

    report_progress(1, "Scoring the held-out patients")
    fold_scores = score_patients(data.counts, models_and_masks)
    folds = [HeldOutScores(labels[~mask], scores) for mask, scores in zip(training_masks, fold_scores, strict=True)]
    results = []
    for first_half, second_half in zip(folds[::2], folds[1::2], strict=True):
        results.append(_evaluate_fold(first_half, calibration_fold=second_half))
        results.append(_evaluate_fold(second_half, calibration_fold=first_half))
    return {
        "metrics": _summarise_metrics(results, prevalence=labels.mean()),
        "roc": _summarise_curves(FALSE_POSITIVE_RATE_GRID, [result.true_positive_rates for result in results]),
        "precision_recall": _summarise_curves(RECALL_GRID, [result.precisions for result in results]),
    }


def _draw_training_masks(labels: BoolArray, rng: np.random.Generator) -> list[BoolArray]:
    """Return, for each repetition, a random half that is stratified by `labels`, followed by its complement."""
    masks = []
    for _ in range(REPETITION_COUNT):
        mask = np.zeros(len(labels), bool)
        for stratum_indices in (np.flatnonzero(labels), np.flatnonzero(~labels)):
            mask[rng.permutation(stratum_indices)[::2]] = True
        masks += [mask, ~mask]
    return masks


def _evaluate_fold(fold: HeldOutScores, *, calibration_fold: HeldOutScores) -> FoldResult:
    from sklearn import metrics  # noqa: PLC0415 - slow import

    false_positive_rates, true_positive_rates, _ = metrics.roc_curve(fold.labels, fold.scores)
    auc = metrics.auc(false_positive_rates, true_positive_rates)
    precisions, recalls, _ = metrics.precision_recall_curve(fold.labels, fold.scores, drop_intermediate=True)
    average_precision = -np.diff(recalls) @ precisions[:-1]
    # Patients are in random order, so a stable sort breaks ties without bias.
    top_labels = fold.labels[np.argsort(-fold.scores, kind="stable")[:PRECISION_CUTOFF]]
    probabilities = _calibrate_scores(fold.scores, calibration_fold)
    label_probabilities = np.where(fold.labels, probabilities, 1 - probabilities)
    log_loss = -np.log(label_probabilities.clip(min=1e-15)).mean()
    return FoldResult(
        metrics=[auc, average_precision, top_labels.mean(), log_loss],
        true_positive_rates=np.interp(FALSE_POSITIVE_RATE_GRID, false_positive_rates, true_positive_rates),
        precisions=precisions[::-1][np.searchsorted(recalls[::-1], RECALL_GRID - 1e-9)],
    )


def _calibrate_scores(scores: FloatArray, calibration_fold: HeldOutScores) -> FloatArray:
    """Return `scores` as probabilities, by Platt scaling that is fitted to `calibration_fold`."""
    from sklearn.linear_model import LogisticRegression  # noqa: PLC0415 - slow import

    all_labels = calibration_fold.labels
    is_sampled = all_labels | (np.arange(len(all_labels)) < MAX_CALIBRATION_CONTROLS)
    labels = all_labels[is_sampled]
    control_weight = (~all_labels).sum() / (~labels).sum()
    mean = calibration_fold.scores.mean()
    standard_deviation = calibration_fold.scores.std() or 1

    def standardise_scores(raw_scores: FloatArray) -> FloatArray:
        return (raw_scores[:, None].astype(float) - mean) / standard_deviation

    regression = LogisticRegression(solver="newton-cholesky", tol=1e-8)
    regression.fit(standardise_scores(calibration_fold.scores[is_sampled]), labels, np.where(labels, 1, control_weight))
    return regression.predict_proba(standardise_scores(scores))[:, 1]


def _summarise_metrics(results: list[FoldResult], *, prevalence: float) -> dict[str, dict[str, float]]:
    """Return each metric's `mean` and `sd` over `results`, and as `chance` its value for a random ranking."""
    fold_metrics = [result.metrics for result in results]
    means = np.mean(fold_metrics, axis=0)
    standard_deviations = np.std(fold_metrics, axis=0, ddof=1)
    entropy = -(prevalence * np.log(prevalence) + (1 - prevalence) * np.log1p(-prevalence))
    baselines = [0.5, prevalence, prevalence, entropy]
    return {
        name: {"mean": float(means[index]), "sd": float(standard_deviations[index]), "chance": float(baselines[index])}
        for index, name in enumerate(METRIC_LABELS)
    }


def _summarise_curves(x_values: FloatArray, fold_curves: list[FloatArray]) -> dict[str, list[float]]:
    """Return the pointwise mean (`y`), minimum (`low`) and maximum (`high`) of `fold_curves`."""
    series = {
        "x": x_values,
        "y": np.mean(fold_curves, axis=0),
        "low": np.min(fold_curves, axis=0),
        "high": np.max(fold_curves, axis=0),
    }
    return {name: values.round(4).tolist() for name, values in series.items()}
