"""The inputs of serializers that combine a row with computed values."""

from dataclasses import dataclass
from typing import Self, cast

from courses.models import AssignmentDisease, Participation, RegradeRequest, Submission, Task
from courses.services.grading.feedback import (
    Comparison,
    Feedback,
    compare_with_standard,
    compute_curved_accuracy,
    get_task_feedback,
)
from courses.services.grading.regrades import RegradeChange
from courses.services.grading.results import compute_result


@dataclass(frozen=True)
class TaskDetail:
    """The input of `TaskDetailSerializer`: the `Task` attributes that `TaskSerializer` reads, and the feedback."""

    id: int
    participation: Participation
    assignment_disease: AssignmentDisease
    annotation_id: int
    latest: Submission | None
    regrade_requests: list[RegradeRequest]
    feedback: Feedback | None
    mark: float | None

    @classmethod
    def from_task(cls, task: Task) -> Self:
        """Return `task` as its student may read it: `feedback` and `mark` are None until they are released."""
        participation = task.participation
        return cls(
            id=task.pk,
            participation=participation,
            assignment_disease=task.assignment_disease,
            annotation_id=task.annotation_id,
            latest=task.latest,
            regrade_requests=list(task.regrade_requests.all()),
            feedback=get_task_feedback(task),
            mark=compute_result(participation).mark if participation.has_feedback else None,
        )


@dataclass(frozen=True)
class GradeDetail:
    """The input of `GradeDetailSerializer`: the `Task` attributes that `GradeSerializer` reads, and the comparison."""

    id: int
    participation: Participation
    assignment_disease: AssignmentDisease
    latest: Submission
    regrade_requests: list[RegradeRequest]
    accuracy: float | None
    comparison: Comparison

    @classmethod
    def from_task(cls, task: Task) -> Self:
        """Return `task`, which must have a submission, as a grader reads it."""
        submission = cast(Submission, task.latest)
        return cls(
            id=task.pk,
            participation=task.participation,
            assignment_disease=task.assignment_disease,
            latest=submission,
            regrade_requests=list(task.regrade_requests.all()),
            accuracy=compute_curved_accuracy(task),
            comparison=compare_with_standard(task, submission.revision),
        )


@dataclass(frozen=True)
class LabelledRegradeChange:
    """The input of `ChangeSerializer`. `student_label` is a name, or an alias while grading is anonymous."""

    student_label: str
    change: RegradeChange
