"""Baselines for the composite methods: majority vote, union, Crowd-Kit, and the training procedure of the paper."""

import warnings

import numpy as np
import pandas as pd
import tensorflow as tf
from crowdkit.aggregation import DawidSkene
from scipy.special import expit

from composite.core.class_annotations import ClassAnnotations
from composite.core.estimates import Estimate
from composite.core.methods import compute_vote_scores
from composite.core.votes import ClassVotes, VoteMatrix
from ontology.core.ontology import Ontology

# The settings of Chang et al. 2020.
RESTART_COUNT = 5
EPOCH_COUNT = 100_000


def estimate_by_majority(ontology: Ontology, class_annotations: ClassAnnotations) -> Estimate:
    students = class_annotations.students
    vote_matrix = VoteMatrix.from_term_sets(ontology, [student.target for student in students])
    vote_shares = vote_matrix.closed.sum(axis=0) / len(students)
    return Estimate(vote_matrix.hierarchy, vote_shares, fixed_threshold=0.5)


def estimate_by_union(ontology: Ontology, class_annotations: ClassAnnotations) -> Estimate:
    return estimate_by_majority(ontology, class_annotations).apply_threshold(0.0)


def build_crowd_kit_input(votes: ClassVotes) -> tuple[pd.DataFrame, pd.Series]:
    """Return each student's binary label for each candidate of both diseases, and the known disease's true labels."""
    (known_votes,) = votes.known_groups
    labels = np.hstack([votes.target.closed.toarray(), known_votes.matrix.closed.toarray()]).astype(int)
    worker_indices, task_indices = np.indices(labels.shape).reshape(2, -1)
    answers = pd.DataFrame({"task": task_indices, "worker": worker_indices, "label": labels.ravel()})
    known_task_indices = pd.RangeIndex(len(votes.target.hierarchy), labels.shape[1], name="task")
    return answers, pd.Series(known_votes.is_correct.astype(int), known_task_indices)


def fit_dawid_skene(answers: pd.DataFrame, true_labels: pd.Series) -> pd.DataFrame:
    """Return Crowd-Kit's probability of each label for each task."""
    with warnings.catch_warnings(action="ignore"):
        return DawidSkene().fit(answers, true_labels=true_labels).probas_


def estimate_by_dawid_skene(ontology: Ontology, class_annotations: ClassAnnotations) -> Estimate:
    votes = ClassVotes.from_annotations(ontology, class_annotations)
    hierarchy = votes.target.hierarchy
    label_probabilities = fit_dawid_skene(*build_crowd_kit_input(votes))
    probabilities = label_probabilities[1].sort_index().to_numpy()[: len(hierarchy)]
    # The maximum over descendants closes the result under ancestors, as the result of every other method is.
    return Estimate(hierarchy, hierarchy.ancestor_links.compute_max_below(probabilities), fixed_threshold=0.5)


@tf.function(jit_compile=True)
def _run_adam(scores: tf.Tensor, labels: tf.Tensor, parameters: tf.Tensor, epoch_count: tf.Tensor) -> tf.Tensor:
    """Return the bias and slope. The loop has no variables, so XLA compiles it once and the baseline is fast."""
    first_moment = tf.zeros(2)
    second_moment = tf.zeros(2)
    for epoch in tf.range(1, epoch_count + 1):
        residuals = tf.sigmoid(parameters[0] + parameters[1] * scores) - labels
        gradient = tf.stack([tf.reduce_mean(residuals), tf.reduce_mean(residuals * scores)])
        first_moment = 0.9 * first_moment + 0.1 * gradient
        second_moment = 0.999 * second_moment + 0.001 * gradient**2
        step = tf.cast(epoch, tf.float32)
        step_size = 1e-3 * tf.sqrt(1 - 0.999**step) / (1 - 0.9**step)
        parameters -= step_size * first_moment / (tf.sqrt(second_moment) + 1e-8)
    return parameters


def estimate_by_adam(votes: ClassVotes, rng: np.random.Generator, epoch_count: int = EPOCH_COUNT) -> Estimate:
    """Run Adam `RESTART_COUNT` times, and use the parameters with the best F1 on the known disease."""
    (known_votes,) = votes.known_groups
    grades = known_votes.grades
    labels = known_votes.is_correct
    known_scores = compute_vote_scores(known_votes.matrix, grades) * grades.sum()
    target_scores = compute_vote_scores(votes.target, grades) * grades.sum()

    def compute_training_f1(parameters: np.ndarray) -> float:
        is_included = parameters[0] + parameters[1] * known_scores >= 0
        return 2 * (is_included & labels).sum() / (is_included.sum() + labels.sum())

    fitted_parameters = [
        _run_adam(
            known_scores.astype(np.float32), labels.astype(np.float32), initial_parameters, np.int32(epoch_count)
        ).numpy()
        for initial_parameters in rng.normal(size=(RESTART_COUNT, 2)).astype(np.float32)
    ]
    bias, slope = max(fitted_parameters, key=compute_training_f1)
    return Estimate(votes.target.hierarchy, expit(bias + slope * target_scores), fixed_threshold=0.5)
