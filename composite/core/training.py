"""Train the hierarchical model with TensorFlow and Keras. Only workers and batch commands import this module."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import tensorflow as tf
from numpy.random import Generator
from tensorflow import keras

from common.files.progress import ProgressCallback
from common.numeric.arrays import FloatArray
from composite.core.class_annotations import GradedClass
from composite.core.features.extractor import FeatureExtractor
from composite.core.features.inputs import TermProbabilities
from composite.core.network import RoundNetwork, Weights, compute_logits
from composite.core.simulation_parameters import DEFAULT_PARAMETERS, ClassSimulationParameters
from composite.core.simulator import ClassSimulator
from composite.core.votes import ClassVotes
from ontology.core.ontology import Ontology

ROUND_COUNT = 3
HIDDEN_LAYER_SIZES = (96, 48)
BATCH_SIZE = 512
ROWS_PER_CLASS = 256
LEARNING_RATE = 5e-3
L2_PENALTY = 1e-5
# One weight per field of `TermProbabilities`. The last two outputs serve only the next round and the threshold.
LOSS_WEIGHTS = (1.0, 0.5, 0.3)
CLASS_SIZE_RANGE = (3, 120)
PARAMETER_PRIORS = (
    DEFAULT_PARAMETERS.jitter_values,
    ClassSimulationParameters.from_broad_prior,
    ClassSimulationParameters.from_case_report_prior,
)
PRIOR_PROBABILITIES = (0.4, 0.4, 0.2)


class TrainingRows(NamedTuple):
    features: FloatArray
    labels: FloatArray


@dataclass(frozen=True, eq=False)
class TrainingExample:
    """One graded class. `labels` has a row per candidate, and a column per field of `TermProbabilities`."""

    extractor: FeatureExtractor
    labels: FloatArray

    @classmethod
    def from_graded_class(cls, ontology: Ontology, graded_class: GradedClass) -> Self:
        extractor = FeatureExtractor(ClassVotes.from_annotations(ontology, graded_class.annotations))
        closure_indices = ontology.compute_closure_indices(graded_class.target_standard)
        is_in_closure = extractor.hierarchy.build_mask(closure_indices)
        is_exact_term = extractor.hierarchy.build_mask(ontology.get_term_indices(graded_class.target_standard))
        coverage = np.full(len(is_in_closure), is_in_closure.sum() / len(closure_indices))
        return cls(extractor, np.column_stack([is_in_closure, is_exact_term, coverage]).astype(np.float32))

    def sample_rows(self, probabilities: TermProbabilities, rng: Generator) -> TrainingRows:
        """Return `ROWS_PER_CLASS` random rows, because the evaluation weights every class equally."""
        row_indices = np.resize(rng.permutation(len(self.labels)), ROWS_PER_CLASS)
        return TrainingRows(self.extractor.compute_features(probabilities)[row_indices], self.labels[row_indices])


def concatenate_rows(samples: Iterable[TrainingRows]) -> TrainingRows:
    features, labels = zip(*samples, strict=True)
    return TrainingRows(np.concatenate(features), np.concatenate(labels))


def configure_single_thread() -> None:
    """Fix the order of summation, so that a seed determines the weights. It has no effect after TensorFlow starts."""
    with suppress(RuntimeError):
        tf.config.threading.set_intra_op_parallelism_threads(1)
        tf.config.threading.set_inter_op_parallelism_threads(1)


def simulate_training_classes(simulator: ClassSimulator, class_count: int, rng: Generator) -> Iterator[GradedClass]:
    """Yield classes with parameters drawn from `PARAMETER_PRIORS`, and with log-uniform sizes."""
    for _ in range(class_count):
        draw_parameters = PARAMETER_PRIORS[rng.choice(len(PARAMETER_PRIORS), p=PRIOR_PROBABILITIES)]
        parameters = draw_parameters(rng)
        student_count = round(np.exp(rng.uniform(*np.log(CLASS_SIZE_RANGE))))
        yield simulator.simulate_random_class(student_count, rng, parameters)


def train_weights(
    simulator: ClassSimulator, rng: Generator, *, class_count: int, step_count: int, report_progress: ProgressCallback
) -> Weights:
    """Train each round on `class_count` new classes, so that its inputs have the earlier rounds' held-out errors."""
    weights = Weights(rounds=())
    for round_index in range(ROUND_COUNT):
        samples = []
        for class_index, graded_class in enumerate(simulate_training_classes(simulator, class_count, rng)):
            progress = (round_index + class_index / class_count) / ROUND_COUNT
            report_progress(progress, f"Round {round_index + 1} of {ROUND_COUNT}")
            example = TrainingExample.from_graded_class(simulator.ontology, graded_class)
            previous_probabilities = weights.predict_round_probabilities(example.extractor)[-1]
            samples.append(example.sample_rows(previous_probabilities, rng))
        rows = concatenate_rows(samples)
        initial_network = _initialise_network(rows.features, rng)
        network = fit_network(initial_network, rows, rng, step_count=step_count, learning_rate=LEARNING_RATE)
        weights = Weights((*weights.rounds, network))
    return weights


def fit_network(
    initial_network: RoundNetwork, rows: TrainingRows, rng: Generator, *, step_count: int, learning_rate: float
) -> RoundNetwork:
    """Return `initial_network` after `step_count` steps of Adam (Kingma and Ba 2015) with cosine decay."""
    layers = [tf.Variable(layer) for layer in initial_network.layers]
    schedule = keras.optimizers.schedules.CosineDecay(learning_rate, decay_steps=step_count)
    # The default weights were trained with the schedule's steps counted from 1. Keras counts from 0.
    optimizer: keras.optimizers.Adam = keras.optimizers.Adam(lambda: schedule(optimizer.iterations + 1))
    optimizer.build(layers)

    @tf.function
    def run_steps(inputs: tf.Tensor, labels: tf.Tensor, batches: tf.Tensor) -> None:
        for row_indices in batches:
            with tf.GradientTape() as tape:
                loss = _compute_loss(layers, tf.gather(inputs, row_indices), tf.gather(labels, row_indices))
            optimizer.apply(tape.gradient(loss, layers))

    arguments = (
        tf.constant(initial_network.standardise_features(rows.features)),
        tf.constant(rows.labels),
        tf.constant(rng.integers(len(rows.features), size=(step_count, BATCH_SIZE), dtype=np.int32)),
    )
    # Each optimizer needs a new graph. Tracing it explicitly avoids TensorFlow's warning about retracing.
    run_graph = run_steps.get_concrete_function(*arguments)
    run_graph(*arguments)
    return replace(initial_network, layers=[layer.numpy() for layer in layers])


def _compute_loss(layers: Sequence[tf.Variable], inputs: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    logits = compute_logits(layers, inputs, tf.nn.relu)
    cross_entropies = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels, logits), axis=0)
    penalty = 2 * L2_PENALTY * tf.add_n([tf.nn.l2_loss(matrix) for matrix in layers[::2]])
    return tf.reduce_sum(cross_entropies * LOSS_WEIGHTS) + penalty


def _initialise_network(features: FloatArray, rng: Generator) -> RoundNetwork:
    """Return a network that standardises `features` and has random layers."""
    feature_means = np.mean(features, axis=0, dtype=float).astype(np.float32)
    feature_scales = np.std(features, axis=0, dtype=float).astype(np.float32) + 1e-6
    layers: list[FloatArray] = []
    for input_size, output_size in pairwise((len(feature_means), *HIDDEN_LAYER_SIZES, len(LOSS_WEIGHTS))):
        layers.append(rng.normal(0, input_size**-0.5, (input_size, output_size)).astype(np.float32))
        layers.append(np.zeros(output_size, np.float32))
    return RoundNetwork(feature_means, feature_scales, layers)
