"""Fit a `DenseNetwork` with Keras. The search ranker and the mention scorer differ only in their loss."""

import json
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from common.numeric.arrays import Float32Array
from common.numeric.network import DenseNetwork

# About this many examples are used to estimate the mean and standard deviation of each feature.
STANDARDISATION_SAMPLE_SIZE = 5000

# Takes the scores of a batch and the indices of its examples. Returns the gradient of the summed loss in those scores.
type LossGradient = Callable[[Float32Array, NDArray[np.intp]], NDArray[np.floating]]


def write_network(network: DenseNetwork, output_path: Path) -> None:
    """Write `network` as the JSON that `DenseNetwork.from_file` reads, rounded to four decimal places."""
    arrays_by_key = {"weights": network.weights, "biases": network.biases}
    document = {
        key: [array.astype(float).round(4).tolist() for array in arrays] for key, arrays in arrays_by_key.items()
    }
    output_path.write_text(json.dumps(document, separators=(",", ":")) + "\n", "utf-8")


def average_networks(networks: Sequence[DenseNetwork]) -> DenseNetwork:
    """Return one network whose score is the mean score of `networks`, each of which has one hidden layer."""
    hidden_weights = np.hstack([network.weights[0] for network in networks])
    hidden_biases = np.concatenate([network.biases[0] for network in networks])
    output_weights = np.vstack([network.weights[1] for network in networks]) / np.float32(len(networks))
    output_bias = np.mean([network.biases[1] for network in networks], axis=0)
    return DenseNetwork([hidden_weights, output_weights], [hidden_biases, output_bias])


def fit_network(
    features: Float32Array,
    training_indices: NDArray[np.intp],
    compute_gradient: LossGradient,
    *,
    hidden_sizes: tuple[int, ...],
    epoch_count: int,
    max_batch_size: int,
    l2_coefficient: float,
    initial_learning_rate: float = 0.01,
    seed: int = 0,
) -> DenseNetwork:
    """Fit a network by Adam on the rows of `features` at the indices `training_indices`. The last axis has the inputs.

    `hidden_sizes` has the size of each hidden layer. `l2_coefficient` scales
    the L2 penalty on the weights. The learning rate falls linearly to zero. `seed` determines the initial
    weights and the batches.
    """
    rng = np.random.default_rng(seed)
    feature_count = features.shape[-1]
    model = _build_model([feature_count, *hidden_sizes, 1], l2_coefficient, rng)
    batches: list[NDArray[np.intp]] = []
    for _ in range(epoch_count):
        batches += np.array_split(rng.permutation(training_indices), len(training_indices) // max_batch_size + 1)
    sample_stride = max(1, len(training_indices) // STANDARDISATION_SAMPLE_SIZE)
    sample = features[training_indices[::sample_stride]].reshape(-1, feature_count)
    feature_means = sample.mean(axis=0)
    feature_scales = 1 / (sample.std(axis=0) + 0.1)

    def get_inputs(example_indices: NDArray[np.intp]) -> Float32Array:
        return ((features[example_indices] - feature_means) * feature_scales).astype(np.float32, copy=False)

    def compute_mean_gradient(scores: Float32Array, example_indices: NDArray[np.intp]) -> Float32Array:
        return (compute_gradient(scores, example_indices) / len(example_indices)).astype(np.float32)

    learning_rate = tf.keras.optimizers.schedules.PolynomialDecay(
        initial_learning_rate, len(batches), end_learning_rate=0
    )
    optimiser = tf.keras.optimizers.Adam(learning_rate, beta_2=0.99, epsilon=1e-6)
    optimiser.build(model.trainable_variables)

    @tf.function(input_signature=[tf.TensorSpec([None, *features.shape[1:]]), tf.TensorSpec([None], tf.int64)])
    def run_training_step(inputs: tf.Tensor, example_indices: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            scores = tf.reshape(model(tf.reshape(inputs, [-1, feature_count])), tf.shape(inputs)[:-1])
            score_gradients = tf.numpy_function(compute_mean_gradient, [scores, example_indices], tf.float32)
            # The caller supplies only the gradient of its loss. This surrogate has the same gradient.
            surrogate_loss = tf.reduce_sum(scores * tf.stop_gradient(score_gradients)) + tf.add_n(model.losses)
        optimiser.apply(tape.gradient(surrogate_loss, model.trainable_variables))

    for example_indices in batches:
        run_training_step(get_inputs(example_indices), example_indices.astype(np.int64))
    return _export_network(model, feature_means, feature_scales)


def _build_model(layer_sizes: list[int], l2_coefficient: float, rng: np.random.Generator) -> tf.keras.Sequential:
    """Return dense layers with ReLU between them. `layer_sizes` starts with the input size and ends with 1."""
    model = tf.keras.Sequential([tf.keras.Input([layer_sizes[0]])])
    for depth, (input_size, output_size) in enumerate(pairwise(layer_sizes), 1):
        is_output_layer = depth == len(layer_sizes) - 1
        layer = tf.keras.layers.Dense(
            output_size,
            activation=None if is_output_layer else "relu",
            # Keras does not halve the sum of squares, so this makes the penalty's gradient `l2_coefficient * weight`.
            kernel_regularizer=tf.keras.regularizers.L2(l2_coefficient / 2),
        )
        model.add(layer)
        # LeCun initialisation, drawn from `rng` so that a fit does not depend on the global seed of Keras.
        layer.kernel.assign(rng.normal(0, input_size**-0.5, (input_size, output_size)).astype(np.float32))
    return model


def _export_network(
    model: tf.keras.Sequential, feature_means: Float32Array, feature_scales: Float32Array
) -> DenseNetwork:
    """Return `model` as a `DenseNetwork` for raw features, with the standardisation folded into its first layer."""
    weights = [layer.kernel.numpy() for layer in model.layers]
    biases = [layer.bias.numpy() for layer in model.layers]
    biases[0] -= (feature_means * feature_scales) @ weights[0]
    weights[0] *= feature_scales[:, None]
    return DenseNetwork(weights, biases)
