"""The small fitted networks that score search results and mentions in text."""

import json
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class DenseNetwork:
    """Dense layers with ReLU between them, ending in one score."""

    weights: list[NDArray[np.float32]]
    biases: list[NDArray[np.float32]]

    def __call__(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        for weights, bias in zip(self.weights[:-1], self.biases, strict=False):
            features = features @ weights
            features += bias
            np.maximum(features, 0, out=features)
        return (features @ self.weights[-1] + self.biases[-1])[..., 0]

    @classmethod
    def from_file(cls, file: Traversable) -> Self:
        parts = json.loads(file.read_text("utf-8"))
        weights = [np.array(values, np.float32) for values in parts["weights"]]
        biases = [np.array(values, np.float32) for values in parts["biases"]]
        return cls(weights, biases)
