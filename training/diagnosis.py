"""Fits the weights of the `likelihood` method to diagnosed patients, by softmax cross-entropy on sampled candidates.

    python -m training.diagnosis DATA_DIRECTORY

This overwrites diagnosis/core/weights.json.
"""

import argparse
import json
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression

from common.numeric.arrays import FloatArray
from diagnosis.core.features import build_features
from diagnosis.core.likelihood import FIT_FACTOR_NAMES, WEIGHTS_PATH, LikelihoodRanker, LikelihoodWeights
from diagnosis.core.patient_batch import FINDING_FACTOR_NAMES
from diagnosis.core.patients import Patient
from training.diagnosis_data import DiagnosisDataset, read_dataset
from training.diagnosis_examples import (
    HARD_NEGATIVE_COUNT,
    INITIAL_EVIDENCE_WEIGHT,
    RANDOM_NEGATIVE_COUNT,
    TrainingExample,
    TrainingSet,
    build_cases,
    build_training_set,
    build_uncited_cases,
    resolve_observed_findings,
)

COHORT_FEATURE_PREFIX = "cohort."
L2_PENALTY = 0.008
# The fraction of the loss in which the true disease has no cohort patients. Without it, the ranker learns that the
# true disease is always in the cohort, and ranks other diseases too low.
COHORT_DROPOUT_RATE = 0.5
# The total weight of a disease with n training patients is n to this power.
DISEASE_WEIGHT_EXPONENT = 0.5
# The poor-fit threshold is set to flag this fraction of the training patients whose disease is not a candidate.
POOR_FIT_RECALL = 0.65
# The two candidate columns for the true disease: without its cohort features, and with them.
DROPOUT_COLUMN = 0
COMPLETE_COLUMN = 1


class RankingObjective:
    """The regularised loss of a parameter vector: log evidence weights, finding weights, and then trait weights."""

    def __init__(self, training_set: TrainingSet) -> None:
        examples = training_set.examples
        evidence = np.concatenate([example.evidence for example in examples])
        traits = np.stack([example.traits for example in examples])
        self.evidence = _prepend_dropout_column(evidence, training_set.evidence_names)
        self.traits = _prepend_dropout_column(traits, training_set.trait_names)
        self.finding_factors = np.concatenate([example.finding_factors for example in examples])
        self.finding_pointers = np.cumsum([0, *(len(example.finding_factors) for example in examples)])
        self.example_by_finding = np.repeat(np.arange(len(examples)), np.diff(self.finding_pointers))

        # Each random negative represents an equal fraction of the candidates that are not hard negatives.
        inverse_sampling_rate = (training_set.candidate_count - HARD_NEGATIVE_COUNT) / RANDOM_NEGATIVE_COUNT
        self.sampling_offsets = np.zeros(self.traits.shape[1], np.float32)
        self.sampling_offsets[-RANDOM_NEGATIVE_COUNT:] = np.log(inverse_sampling_rate)

        example_weights = _compute_example_weights(examples)
        is_cohort_only = [example.is_cohort_only for example in examples]
        self.dropout_weights = np.where(is_cohort_only, 0, COHORT_DROPOUT_RATE * example_weights)
        self.complete_weights = (1 - COHORT_DROPOUT_RATE) * example_weights

        initial_log_weights = np.full(len(training_set.evidence_names), np.log(INITIAL_EVIDENCE_WEIGHT))
        initial_factor_weights = [1.0 if name == "constant" else 0.0 for name in FINDING_FACTOR_NAMES]
        initial_trait_weights = np.zeros(len(training_set.trait_names))
        self.initial_parameters = np.concatenate([initial_log_weights, initial_factor_weights, initial_trait_weights])
        self.split_indices = np.cumsum([len(initial_log_weights), len(initial_factor_weights)])

    def compute_loss_and_gradient(self, parameters: FloatArray) -> tuple[float, FloatArray]:
        log_weights, factor_weights, trait_weights = np.split(parameters.astype(np.float32), self.split_indices)
        evidence_weights = np.exp(log_weights)
        ratios = 1 + self.evidence @ evidence_weights
        log_ratios = np.log(ratios)
        finding_weights = self.finding_factors @ factor_weights
        weight_matrix = csr_array((finding_weights, np.arange(len(finding_weights)), self.finding_pointers))
        scores = weight_matrix @ log_ratios + self.traits @ trait_weights + self.sampling_offsets
        loss, score_gradients = self._compute_cross_entropy(scores.astype(np.float64))

        finding_gradients = score_gradients.round(12).astype(np.float32)[self.example_by_finding]
        ratio_gradients = finding_gradients * finding_weights[:, None] / ratios
        log_weight_gradient = np.tensordot(ratio_gradients, self.evidence) * evidence_weights
        factor_gradient = (finding_gradients * log_ratios).sum(axis=1) @ self.finding_factors
        trait_gradient = np.tensordot(score_gradients, self.traits)
        gradient = np.concatenate([log_weight_gradient, factor_gradient, trait_gradient])
        deviation = parameters - self.initial_parameters
        return loss + L2_PENALTY * deviation @ deviation, gradient + 2 * L2_PENALTY * deviation

    def _compute_cross_entropy(self, scores: FloatArray) -> tuple[float, FloatArray]:
        """Return the loss, summed over both columns of the true disease, and its gradient with respect to `scores`."""
        loss = 0.0
        gradients = np.zeros_like(scores)
        for true_column, masked_column, example_weights in (
            (DROPOUT_COLUMN, COMPLETE_COLUMN, self.dropout_weights),
            (COMPLETE_COLUMN, DROPOUT_COLUMN, self.complete_weights),
        ):
            logits = scores.copy()
            logits[:, masked_column] = -np.inf
            log_probabilities = logits - logsumexp(logits, axis=1, keepdims=True)
            loss -= example_weights @ log_probabilities[:, true_column]
            residuals = np.exp(log_probabilities)
            residuals[:, true_column] -= 1
            gradients += example_weights[:, None] * residuals
        return loss, gradients


def _prepend_dropout_column(values: FloatArray, feature_names: list[str]) -> FloatArray:
    """Prepend a copy of the first candidate of `values`, the true disease, with its cohort features set to zero."""
    is_cohort_feature = [name.startswith(COHORT_FEATURE_PREFIX) for name in feature_names]
    return np.concatenate([np.where(is_cohort_feature, 0, values[:, :1]), values], axis=1)


def _compute_example_weights(examples: list[TrainingExample]) -> FloatArray:
    counts_by_disease = Counter(example.case.disease_index for example in examples)
    disease_counts = np.array([counts_by_disease[example.case.disease_index] for example in examples], float)
    weights = disease_counts ** (DISEASE_WEIGHT_EXPONENT - 1)
    return weights / weights.sum()


def fit_weights(training_set: TrainingSet) -> LikelihoodWeights:
    """Fit all weights except `poor_fit`. The evidence weights are fitted as logarithms, so they are positive."""
    objective = RankingObjective(training_set)
    result = minimize(
        objective.compute_loss_and_gradient,
        objective.initial_parameters,
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": 60, "ftol": 1e-6},
    )
    log_weights, factor_weights, trait_weights = np.split(result.x, objective.split_indices)
    return LikelihoodWeights(
        evidence=_label_weights(training_set.evidence_names, np.exp(log_weights)),
        findings=_label_weights(FINDING_FACTOR_NAMES, factor_weights),
        traits=_label_weights(training_set.trait_names, trait_weights),
        poor_fit=dict.fromkeys(FIT_FACTOR_NAMES, 0.0),
    )


def fit_poor_fit_weights(
    ranker: LikelihoodRanker, answerable_patients: Sequence[Patient], unanswerable_patients: Sequence[Patient]
) -> dict[str, float]:
    """Fit a classifier that detects `unanswerable_patients`. No patient of either list may be in the cohort."""
    factors = np.concatenate(
        [
            ranker.score_patients(patients).fit_factors[:, 1:]
            for patients in (answerable_patients, unanswerable_patients)
        ]
    )
    is_unanswerable = np.arange(len(factors)) >= len(answerable_patients)
    coefficients = LogisticRegression(max_iter=1000).fit(factors, is_unanswerable).coef_[0]
    intercept = -np.quantile(factors[is_unanswerable] @ coefficients, 1 - POOR_FIT_RECALL)
    return _label_weights(FIT_FACTOR_NAMES, np.array([intercept, *coefficients]))


def _label_weights(names: Sequence[str], values: FloatArray) -> dict[str, float]:
    return {name: round(value, 4) for name, value in zip(names, values.tolist(), strict=True)}


class LikelihoodTrainer:
    """Builds the examples for one weight set once, and fits rankers to subsets of them."""

    def __init__(self, dataset: DiagnosisDataset, weight_set_name: str) -> None:
        self.knowledge_base = dataset.knowledge_bases[weight_set_name]
        self.features = build_features(self.knowledge_base)
        self.dev_cases = build_cases(dataset.dev_records, self.knowledge_base)
        cases = self.dev_cases + build_uncited_cases(dataset.cohort_records, self.knowledge_base)
        self.training_set = build_training_set(cases, self.knowledge_base, np.random.default_rng(0))
        # Pairs of a publication and a patient.
        self.unanswerable_patients = [
            (record.group, resolve_observed_findings(record, self.knowledge_base))
            for record in dataset.unanswerable_records
        ]

    def fit_ranker(self, held_out_groups: Collection[str] = ()) -> LikelihoodRanker:
        """Return a ranker that is fitted without the patients of the publications in `held_out_groups`."""
        examples = [example for example in self.training_set.examples if example.case.group not in held_out_groups]
        weights = fit_weights(replace(self.training_set, examples=examples))
        ranker = LikelihoodRanker(self.knowledge_base, weights, self.features)
        answerable_patients = [case.patient for case in self.dev_cases if case.group not in held_out_groups]
        unanswerable_patients = [
            patient
            for group, patient in self.unanswerable_patients
            if patient.observed and group not in held_out_groups
        ]
        poor_fit_weights = fit_poor_fit_weights(ranker, answerable_patients, unanswerable_patients)
        ranker.weights = replace(weights, poor_fit=poor_fit_weights)
        return ranker


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, help="the directory that contains patients/ and releases/")
    parser.add_argument("--out", type=Path, default=WEIGHTS_PATH)
    arguments = parser.parse_args()
    dataset = read_dataset(arguments.data_directory)
    weight_sets = {}
    for name in dataset.knowledge_bases:
        ranker = LikelihoodTrainer(dataset, name).fit_ranker()
        weight_sets[name] = asdict(ranker.weights)
    arguments.out.write_text(json.dumps(weight_sets, indent=2) + "\n")


if __name__ == "__main__":
    main()
