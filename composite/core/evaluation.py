"""Score a composite against a standard as Chang et al. 2020 do, with both closed under ancestors."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from common.numeric.arrays import BoolArray, FloatArray
from composite.core.class_annotations import ClassAnnotations
from composite.core.estimates import Estimate
from composite.core.methods import MIN_STUDENTS, InsufficientDataError

SUBSAMPLE_SIZE_COUNT = 10
DRAWS_PER_SIZE = 10
SUFFICIENT_F1_FRACTION = 0.95

type Estimator = Callable[[ClassAnnotations], Estimate]


@dataclass(frozen=True)
class Scores:
    """Standard terms that are not candidates count as false negatives, except in `auroc`, which ranks candidates.

    The field names are keys in the API and in `build_composite --json`.
    """

    precision: float
    recall: float
    f1: float
    jaccard: float
    specific_f1: float  # Of the most specific terms on each side.
    auroc: float | None  # None if the candidates are all true or all false.


@dataclass(frozen=True)
class RocCurve:
    false_positive_rates: FloatArray
    true_positive_rates: FloatArray

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.true_positive_rates, self.false_positive_rates))


@dataclass(frozen=True)
class SubsampleResult:
    """The F1 of each random draw of `student_count` students. A draw that gives no composite scores 0."""

    student_count: int
    f1_scores: list[float]

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return cls(student_count=values["students"], f1_scores=values["f1"])

    def to_json(self) -> dict[str, Any]:
        """Return an item of `Subsampling.curve`, whose keys are stored and public."""
        return {"students": self.student_count, "f1": self.f1_scores}


def label_candidates(estimate: Estimate, standard: Sequence[str]) -> BoolArray:
    """Return whether each candidate of `estimate` is in the closure of `standard`."""
    hierarchy = estimate.hierarchy
    return hierarchy.build_mask(hierarchy.ontology.compute_closure_indices(standard))


def evaluate_estimate(estimate: Estimate, standard: Sequence[str]) -> Scores:
    ontology = estimate.hierarchy.ontology
    is_included = estimate.is_included
    true_positive_count = int((is_included & label_candidates(estimate, standard)).sum())
    included_count = int(is_included.sum())
    true_count = len(ontology.compute_closure_indices(standard))

    specific_included_ids = set(estimate.most_specific_term_ids)
    specific_true_ids = ontology.filter_most_specific(standard)
    specific_match_count = len(specific_included_ids.intersection(specific_true_ids))
    roc_curve = compute_roc_curve(estimate, standard)
    return Scores(
        precision=true_positive_count / max(included_count, 1),
        recall=true_positive_count / max(true_count, 1),
        f1=2 * true_positive_count / max(included_count + true_count, 1),
        jaccard=true_positive_count / max(included_count + true_count - true_positive_count, 1),
        specific_f1=2 * specific_match_count / max(len(specific_included_ids) + len(specific_true_ids), 1),
        auroc=roc_curve.area if roc_curve else None,
    )


def compute_roc_curve(estimate: Estimate, standard: Sequence[str]) -> RocCurve | None:
    """Return the ROC curve over the candidates, or None if they are all true or all false."""
    labels = label_candidates(estimate, standard)
    if labels.all() or not labels.any():
        return None
    from sklearn.metrics import roc_curve  # noqa: PLC0415 - slow import

    false_positive_rates, true_positive_rates, _ = roc_curve(labels, estimate.probabilities, drop_intermediate=False)
    return RocCurve(false_positive_rates, true_positive_rates)


def compute_subsample_sizes(student_count: int) -> list[int]:
    """Return the distinct sizes among 10%, 20% ... 100% of `student_count`, each at least `MIN_STUDENTS`."""
    sizes = (round(student_count * step / SUBSAMPLE_SIZE_COUNT) for step in range(1, SUBSAMPLE_SIZE_COUNT + 1))
    return sorted({max(MIN_STUDENTS, size) for size in sizes})


def iter_subsample_results(
    class_annotations: ClassAnnotations, standard: Sequence[str], estimator: Estimator, rng: Generator
) -> Iterator[SubsampleResult]:
    """Yield, for each subsample size, the F1 against `standard` of composites built from random students."""
    student_count = len(class_annotations.students)

    def score_random_draw(size: int) -> float:
        student_indices = np.sort(rng.choice(student_count, size, replace=False))
        try:
            estimate = estimator(class_annotations.select_students(student_indices))
        except InsufficientDataError:
            return 0.0
        return evaluate_estimate(estimate, standard).f1

    for size in compute_subsample_sizes(student_count):
        if size == student_count:
            # Every draw of the whole class is the same.
            yield SubsampleResult(size, [score_random_draw(size)] * DRAWS_PER_SIZE)
        else:
            yield SubsampleResult(size, [score_random_draw(size) for _ in range(DRAWS_PER_SIZE)])


def find_sufficient_student_count(curve: Sequence[SubsampleResult]) -> int:
    """Return the smallest size from which every mean F1 is at least `SUFFICIENT_F1_FRACTION` of the whole class's."""
    mean_f1_scores = [np.mean(result.f1_scores) for result in curve]
    min_f1 = SUFFICIENT_F1_FRACTION * mean_f1_scores[-1]
    return next(result.student_count for index, result in enumerate(curve) if min(mean_f1_scores[index:]) >= min_f1)
