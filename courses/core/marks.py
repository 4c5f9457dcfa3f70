"""Converting scores to accuracies, and accuracies to a mark. Accuracies and marks are percentages."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from courses.core.scoring import Score

ANCHORED_CURVE = "anchored"
LINEAR_CURVE = "linear"
# A gain is the fraction of the distance from the guessing baseline to 1 that Orphanet's profile covers, when scored
# against OMIM's profile of the same disease. `benchmarks.courses.grades` measures both.
MEDIAN_EXPERT_GAIN = Score(jaccard=0.31, weighted=0.26)
TOP_DECILE_EXPERT_GAIN = Score(jaccard=0.49, weighted=0.43)
MAX_BASELINE_SCORE = 0.9


class CurvePoint(NamedTuple):
    score: float
    accuracy: float


@dataclass(frozen=True)
class GradingPolicy:
    completion_share: int = 50
    curve: str = ANCHORED_CURVE
    by_specificity: bool = False
    expert_accuracy: int = 80  # For the anchored curve.
    zero_at: float = 0.0  # For the linear curve.
    full_at: float = 0.7  # For the linear curve.
    late_penalty: int = 10

    def select_score(self, score: Score) -> float:
        """Return the field of `score` that this policy grades by."""
        return score.weighted if self.by_specificity else score.jaccard

    def compute_curve_points(self, baseline_score: Score) -> list[CurvePoint]:
        """Return the points of the piecewise linear curve, for a standard with this guessing baseline."""
        if self.curve == LINEAR_CURVE:
            return [CurvePoint(self.zero_at, 0), CurvePoint(self.full_at, 100)]
        baseline = min(self.select_score(baseline_score), MAX_BASELINE_SCORE)
        median_expert_score = baseline + (1 - baseline) * self.select_score(MEDIAN_EXPERT_GAIN)
        top_expert_score = baseline + (1 - baseline) * self.select_score(TOP_DECILE_EXPERT_GAIN)
        return [
            CurvePoint(baseline, 0),
            CurvePoint(median_expert_score, self.expert_accuracy),
            CurvePoint(top_expert_score, 100),
        ]

    def compute_accuracy(self, score: Score, baseline_score: Score) -> float:
        """Return the accuracy of `score`, interpolated on the curve and clamped to its ends."""
        value = self.select_score(score)
        for start, end in pairwise(self.compute_curve_points(baseline_score)):
            if value <= end.score:
                offset = max(value - start.score, 0)
                return start.accuracy + (end.accuracy - start.accuracy) * offset / (end.score - start.score)
        return 100.0

    def compute_late_multiplier(self, days_late: int) -> float:
        """Return the fraction of the credit that remains after the late penalty."""
        return max(0.0, 1 - days_late * self.late_penalty / 100)


class MarkComponent(NamedTuple):
    """One task's contribution to a mark. `accuracy` is None if the task has no standard and no override."""

    is_submitted: bool
    accuracy: float | None
    days_late: int = 0


def compute_days_late(received_at: datetime, due_at: datetime) -> int:
    """Return the number of days from `due_at` to `received_at`, rounded up, or 0 if on time."""
    return max(0, math.ceil((received_at - due_at) / timedelta(days=1)))


def compute_mark(components: Sequence[MarkComponent], policy: GradingPolicy) -> float:
    """Return the weighted mean of completion and accuracy, each reduced by the late penalty.

    Completion is the percentage of `components` that are submitted. Accuracy is the mean over those that have one,
    and equals completion if none has.
    """
    if not components:
        return 0.0
    completion_credits = []
    accuracies = []
    for component in components:
        late_multiplier = policy.compute_late_multiplier(component.days_late)
        if component.is_submitted:
            completion_credits.append(late_multiplier)
        if component.accuracy is not None:
            accuracies.append(component.accuracy * late_multiplier)
    completion = 100 * sum(completion_credits) / len(components)
    accuracy = sum(accuracies) / len(accuracies) if accuracies else completion
    accuracy_share = 100 - policy.completion_share
    return round((policy.completion_share * completion + accuracy_share * accuracy) / 100, 2)
