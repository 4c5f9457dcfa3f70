"""Previewing the effect of a grading policy before it is saved."""

import copy
from dataclasses import dataclass
from statistics import median
from typing import Any

from django.utils import timezone

from courses.core.marks import CurvePoint, GradingPolicy, MarkComponent, compute_mark
from courses.models import Assignment, AssignmentDisease, Membership
from courses.services.access import get_visible_participations
from courses.services.assignments.lifecycle import validate_assignment_settings
from courses.services.audit import apply_changes
from courses.services.grading.results import compute_results


@dataclass(frozen=True)
class MarkChange:
    student: str
    score: float | None
    before: float
    after: float


@dataclass(frozen=True)
class DiseaseCurve:
    disease: str
    points: list[CurvePoint]
    baseline_score: float
    baseline_mark: float  # The mark for submitting the guessing baseline for both diseases.


@dataclass(frozen=True)
class PolicyPreview:
    marks: list[MarkChange]
    curves: list[DiseaseCurve]

    @property
    def median_before(self) -> float | None:
        return median(change.before for change in self.marks) if self.marks else None

    @property
    def median_after(self) -> float | None:
        return median(change.after for change in self.marks) if self.marks else None


def preview_policy(*, assignment: Assignment, staff: Membership, **settings: Any) -> PolicyPreview:
    """Return each mark under the saved policy and under `settings`, highest first. Nothing is saved."""
    modified_assignment = copy.copy(assignment)
    apply_changes(modified_assignment, settings)
    validate_assignment_settings(modified_assignment)
    policy = modified_assignment.policy
    graded_diseases = assignment.diseases.exclude(role=AssignmentDisease.Role.PRACTICE).exclude(standard=None)
    return PolicyPreview(
        marks=_compute_mark_changes(assignment, staff, policy),
        curves=[_build_curve(graded_disease, policy) for graded_disease in graded_diseases.select_related("disease")],
    )


def _compute_mark_changes(assignment: Assignment, staff: Membership, policy: GradingPolicy) -> list[MarkChange]:
    now = timezone.now()
    changes = []
    for result in compute_results(get_visible_participations(staff, assignment), [assignment]):
        saved_mark = result.mark
        result.apply_policy(policy, now)
        if saved_mark is None or result.mark is None:
            continue
        scores = [task_result.score for task_result in result.task_results if task_result.score]
        score = policy.select_score(scores[0]) if scores else None
        changes.append(MarkChange(student=result.label, score=score, before=saved_mark, after=result.mark))
    return sorted(changes, key=lambda change: (-change.after, change.student))


def _build_curve(assignment_disease: AssignmentDisease, policy: GradingPolicy) -> DiseaseCurve:
    baseline_score = assignment_disease.baseline_score
    baseline_accuracy = policy.compute_accuracy(baseline_score, baseline_score)
    return DiseaseCurve(
        disease=assignment_disease.disease.name,
        points=policy.compute_curve_points(baseline_score),
        baseline_score=policy.select_score(baseline_score),
        baseline_mark=compute_mark([MarkComponent(is_submitted=True, accuracy=baseline_accuracy)], policy),
    )
