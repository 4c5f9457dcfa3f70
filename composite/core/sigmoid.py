"""The model of Chang et al. 2020, in TensorFlow: Y = σ(bias + slope · C), with C = M · G.

The paper runs Adam five times for 100,000 epochs. The loss is convex in two parameters, so Newton's method
finds the same optimum in about seven steps. Only workers and batch commands import this module.
"""

import tensorflow as tf

from common.numeric.arrays import BoolArray, FloatArray

# The penalty makes the optimum finite when the scores separate the labels perfectly.
RIDGE_PENALTY = 1e-4
TOLERANCE = 1e-10
MAX_STEPS = 60
LINE_SEARCH_STEP_SIZES = [1.0, 0.5, 0.25, 0.05]
VECTOR_SPEC = tf.TensorSpec([None], tf.float64)


def fit_sigmoid(scores: FloatArray, labels: BoolArray) -> tuple[float, float]:
    """Return the bias and slope that minimise the sigmoid cross-entropy of `labels` given `scores`."""
    bias, slope = _run_newton_method(tf.constant(scores, tf.float64), tf.constant(labels.astype(float))).numpy()
    return float(bias), float(slope)


@tf.function(input_signature=[VECTOR_SPEC, VECTOR_SPEC])
def _run_newton_method(scores: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    design_matrix = tf.stack([tf.ones_like(scores), scores], axis=1)
    parameters = tf.zeros([2, 1], tf.float64)
    newton_decrement = tf.constant(1.0, tf.float64)
    while newton_decrement > TOLERANCE:
        tf.autograph.experimental.set_loop_options(maximum_iterations=MAX_STEPS)
        predictions = tf.sigmoid(design_matrix @ parameters)
        residuals = predictions - labels[:, None]
        gradient = tf.matmul(design_matrix, residuals, transpose_a=True) + RIDGE_PENALTY * parameters
        hessian = tf.matmul(design_matrix, design_matrix * predictions * (1 - predictions), transpose_a=True)
        newton_step = tf.linalg.solve(hessian + RIDGE_PENALTY * tf.eye(2, dtype=tf.float64), gradient)

        # One column for each step size.
        trial_parameters = parameters - newton_step * LINE_SEARCH_STEP_SIZES
        logits = design_matrix @ trial_parameters
        losses = tf.reduce_sum(tf.nn.softplus(logits) - labels[:, None] * logits, axis=0)
        penalties = RIDGE_PENALTY / 2 * tf.reduce_sum(trial_parameters**2, axis=0)
        parameters = tf.reshape(trial_parameters[:, tf.argmin(losses + penalties)], [2, 1])
        newton_decrement = tf.reduce_sum(newton_step * gradient)
    return parameters[:, 0]
