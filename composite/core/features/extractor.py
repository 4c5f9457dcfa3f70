"""Assemble the feature groups into the matrix that a round's network reads."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import expit

from common.numeric.arrays import FloatArray
from composite.core.features.dynamic import (
    TermCooccurrence,
    compute_cooccurrence_features,
    compute_neighbour_features,
    compute_weighted_vote_features,
    estimate_student_rates,
)
from composite.core.features.inputs import FeatureColumn, TermProbabilities, VoteStatistics
from composite.core.features.static import compute_static_features
from composite.core.votes import ClassVotes

# The logistic curve that converts a vote share into the first round's input probability.
INITIAL_MIDPOINT = 1 / 3
INITIAL_SLOPE = 10


class FeatureExtractor:
    """Computes one class's features, and caches the parts that do not change between rounds."""

    def __init__(self, votes: ClassVotes) -> None:
        self.hierarchy = votes.target.hierarchy
        self._statistics = VoteStatistics(votes)

    def compute_initial_probabilities(self) -> TermProbabilities:
        """Return the input of the first round, which depends on vote shares only."""
        return TermProbabilities(
            closure=expit(INITIAL_SLOPE * (self._statistics.closed_shares - INITIAL_MIDPOINT)),
            exact=expit(INITIAL_SLOPE * (self._statistics.exact_shares - INITIAL_MIDPOINT)),
            coverage=1.0,
        )

    def compute_features(self, probabilities: TermProbabilities) -> FloatArray:
        """Return the matrix of candidates by features, given the previous round's `probabilities`."""
        dynamic_columns = [
            *compute_weighted_vote_features(self._statistics, probabilities),
            *compute_neighbour_features(self._statistics, probabilities),
            *compute_cooccurrence_features(self._statistics, probabilities, self._cooccurrence),
        ]
        return np.hstack([self._static_features, self._stack_columns(dynamic_columns)])

    def compute_student_reliabilities(self, probabilities: TermProbabilities) -> FloatArray:
        """Return each student's log odds ratio of annotating a true term rather than a false one."""
        return estimate_student_rates(self._statistics, probabilities).log_odds_ratios

    @cached_property
    def _static_features(self) -> FloatArray:
        return self._stack_columns(compute_static_features(self._statistics))

    @cached_property
    def _cooccurrence(self) -> TermCooccurrence:
        return TermCooccurrence.from_statistics(self._statistics)

    def _stack_columns(self, columns: Sequence[FeatureColumn]) -> FloatArray:
        transposed = np.empty((len(columns), len(self.hierarchy)), np.float32)
        for index, column in enumerate(columns):
            transposed[index] = column
        return transposed.T
