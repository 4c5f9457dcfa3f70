"""The hierarchical model's weights and its forward pass, which accepts NumPy arrays or TensorFlow tensors."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import numpy as np
from scipy.special import expit

from common.files.versions import DEFAULT_VERSION, VERSION_KEY, check_format_version
from common.numeric.arrays import FloatArray
from composite.core.features.extractor import FeatureExtractor
from composite.core.features.inputs import TermProbabilities

# Covers the member names and the column order of `FeatureExtractor.compute_features`. Stored weights cannot be
# rebuilt, so `Weights.from_bytes` must read every earlier version.
FORMAT_VERSION = 1
DEFAULT_WEIGHTS_PATH = Path(__file__).with_name("hierarchical.npz")
MAX_Z_SCORE = 5.0


def _apply_relu(values: FloatArray) -> FloatArray:
    return np.maximum(values, 0.0)


def compute_logits(layers: Sequence[Any], inputs: Any, apply_relu: Callable[[Any], Any] = _apply_relu) -> Any:
    """Return one column of logits for each field of `TermProbabilities`. `layers` alternates matrices and biases."""
    *hidden_layers, output_matrix, output_bias = layers
    activations = inputs
    for matrix, bias in zip(hidden_layers[::2], hidden_layers[1::2], strict=True):
        activations = apply_relu(activations @ matrix + bias)
    return activations @ output_matrix + output_bias


@dataclass(frozen=True, eq=False)
class RoundNetwork:
    """The network of one round. Its features depend on the previous round's probabilities."""

    feature_means: FloatArray
    feature_scales: FloatArray
    layers: list[FloatArray]

    @property
    def arrays(self) -> list[FloatArray]:
        """All parameters, in stored order."""
        return [self.feature_means, self.feature_scales, *self.layers]

    def standardise_features(self, features: FloatArray) -> FloatArray:
        return ((features - self.feature_means) / self.feature_scales).clip(-MAX_Z_SCORE, MAX_Z_SCORE)

    def predict_probabilities(self, features: FloatArray) -> TermProbabilities:
        logits = compute_logits(self.layers, self.standardise_features(features))
        closure, exact, coverage = expit(logits.astype(float)).T
        return TermProbabilities(closure, exact, float(coverage.mean()))


@dataclass(frozen=True, eq=False)
class Weights:
    """The hierarchical model: one network for each round."""

    rounds: tuple[RoundNetwork, ...]

    def predict_round_probabilities(self, extractor: FeatureExtractor) -> list[TermProbabilities]:
        """Return the initial probabilities, followed by the output of each round."""
        predictions = [extractor.compute_initial_probabilities()]
        for network in self.rounds:
            features = extractor.compute_features(predictions[-1])
            predictions.append(network.predict_probabilities(features))
        return predictions

    def predict_probabilities(self, extractor: FeatureExtractor) -> TermProbabilities:
        """Return the mean over rounds, which is more accurate than the last round on classes unlike the simulated."""
        predictions = self.predict_round_probabilities(extractor)[1:]
        closure, exact = np.mean([[prediction.closure, prediction.exact] for prediction in predictions], axis=0)
        return TermProbabilities(closure, exact, fmean(prediction.coverage for prediction in predictions))

    def to_bytes(self) -> bytes:
        members: dict[str, Any] = {
            f"{round_index}.{array_index}": array
            for round_index, network in enumerate(self.rounds)
            for array_index, array in enumerate(network.arrays)
        }
        members[VERSION_KEY] = np.array(FORMAT_VERSION)
        buffer = io.BytesIO()
        np.savez(buffer, **members)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, *, name: str = "The weights file") -> Self:
        """Parse the output of `to_bytes`. An error message refers to `data` as `name`."""
        members = dict(np.load(io.BytesIO(data)))
        check_format_version(name, int(members.pop(VERSION_KEY, DEFAULT_VERSION)), FORMAT_VERSION)
        arrays_by_round: dict[str, list[FloatArray]] = {}
        for member_name, array in members.items():
            round_index = member_name.partition(".")[0]
            arrays_by_round.setdefault(round_index, []).append(array)
        return cls(tuple(RoundNetwork(means, scales, layers) for means, scales, *layers in arrays_by_round.values()))

    @cached_property
    def checksum(self) -> str:
        return sha256(b"".join(array.tobytes() for network in self.rounds for array in network.arrays)).hexdigest()


@cache
def load_default_weights() -> Weights:
    """Return the weights that ship with the package."""
    return Weights.from_bytes(DEFAULT_WEIGHTS_PATH.read_bytes())
