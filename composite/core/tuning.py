"""Fine-tune the hierarchical model on an installation's graded classes, and cross-validate the result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from common.errors import DomainError
from common.files.progress import ProgressCallback
from composite.core.class_annotations import GradedClass
from composite.core.evaluation import evaluate_estimate
from composite.core.methods import InsufficientDataError, build_composite, build_validated_votes
from composite.core.network import Weights
from composite.core.training import TrainingExample, TrainingRows, concatenate_rows, fit_network
from ontology.core.ontology import Ontology

FOLD_COUNT = 5
STEP_COUNT = 200
LEARNING_RATE = 5e-4


class TooFewClassesError(DomainError):
    code = "TooFewClasses"


@dataclass(frozen=True)
class TuningResult:
    weights: Weights  # Fitted to every class.
    baseline_f1_scores: list[float]  # Each class's F1 with the initial weights.
    tuned_f1_scores: list[float]  # Each class's F1 with weights tuned without its target disease.

    @property
    def is_improvement(self) -> bool:
        """Whether the mean gain in F1 exceeds its standard error, so that noise seldom replaces the weights."""
        gains = np.subtract(self.tuned_f1_scores, self.baseline_f1_scores)
        standard_error = gains.std(ddof=1) / np.sqrt(len(gains))
        return bool(gains.mean() > standard_error)


def fine_tune_weights(
    initial_weights: Weights,
    ontology: Ontology,
    classes: Sequence[tuple[str, GradedClass]],
    rng: Generator,
    report_progress: ProgressCallback,
) -> TuningResult:
    """Tune on `classes`, which are pairs of target disease id and class. Classes of one disease share a fold."""
    usable_pairs = [
        (disease_id, graded_class) for disease_id, graded_class in classes if _is_usable(ontology, graded_class)
    ]
    graded_classes = [graded_class for _, graded_class in usable_pairs]
    class_folds = _assign_folds([disease_id for disease_id, _ in usable_pairs], rng)
    report_progress(0.0, "Reading the classes")
    class_samples = [
        _sample_round_rows(initial_weights, ontology, graded_class, rng) for graded_class in graded_classes
    ]

    baseline_f1_scores = []
    tuned_f1_scores = []
    for test_fold in range(FOLD_COUNT):
        report_progress((test_fold + 1) / (FOLD_COUNT + 2), f"Cross-validating, fold {test_fold + 1} of {FOLD_COUNT}")
        training_samples = [class_samples[index] for index, fold in enumerate(class_folds) if fold != test_fold]
        test_classes = [graded_classes[index] for index, fold in enumerate(class_folds) if fold == test_fold]
        fold_weights = _fit_rounds(initial_weights, training_samples, rng)
        for graded_class in test_classes:
            baseline_f1_scores.append(_compute_f1(initial_weights, ontology, graded_class))
            tuned_f1_scores.append(_compute_f1(fold_weights, ontology, graded_class))
    return TuningResult(_fit_rounds(initial_weights, class_samples, rng), baseline_f1_scores, tuned_f1_scores)


def _is_usable(ontology: Ontology, graded_class: GradedClass) -> bool:
    try:
        build_validated_votes(ontology, graded_class.annotations)
    except InsufficientDataError:
        return False
    return bool(graded_class.target_standard)


def _assign_folds(disease_ids: Sequence[str], rng: Generator) -> list[int]:
    """Return a random fold for each of `disease_ids`. Equal ids get the same fold."""
    distinct_ids = sorted(set(disease_ids))
    if len(distinct_ids) < FOLD_COUNT:
        raise TooFewClassesError(
            f"Cross-validation needs usable classes for at least {FOLD_COUNT} diseases that have a standard, "
            f"and there are {len(distinct_ids)}."
        )
    folds = rng.permutation(len(distinct_ids)) % FOLD_COUNT
    fold_by_disease = dict(zip(distinct_ids, folds.tolist(), strict=True))
    return [fold_by_disease[disease_id] for disease_id in disease_ids]


def _sample_round_rows(
    weights: Weights, ontology: Ontology, graded_class: GradedClass, rng: Generator
) -> list[TrainingRows]:
    """Return training rows from `graded_class` for each round of `weights`."""
    example = TrainingExample.from_graded_class(ontology, graded_class)
    round_inputs = weights.predict_round_probabilities(example.extractor)[:-1]
    return [example.sample_rows(probabilities, rng) for probabilities in round_inputs]


def _fit_rounds(initial_weights: Weights, class_samples: Sequence[list[TrainingRows]], rng: Generator) -> Weights:
    networks = []
    for round_index, initial_network in enumerate(initial_weights.rounds):
        rows = concatenate_rows(samples[round_index] for samples in class_samples)
        networks.append(fit_network(initial_network, rows, rng, step_count=STEP_COUNT, learning_rate=LEARNING_RATE))
    return Weights(tuple(networks))


def _compute_f1(weights: Weights, ontology: Ontology, graded_class: GradedClass) -> float:
    composite = build_composite(ontology, graded_class.annotations, weights=weights)
    return evaluate_estimate(composite.estimate, graded_class.target_standard).f1
