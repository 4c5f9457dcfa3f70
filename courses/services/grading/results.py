"""Each student's state and mark in an assignment. Marks are computed on read, so a policy change leaves none stale."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from django.db.models import QuerySet
from django.utils import timezone

from courses.core.marks import GradingPolicy, MarkComponent, compute_days_late, compute_mark
from courses.core.scoring import Score
from courses.models import Assignment, AssignmentDisease, Participation, Task


class SubmissionState(StrEnum):
    NOT_JOINED = "not joined"
    NOT_STARTED = "not started"
    DRAFT = "draft"
    PARTLY_SUBMITTED = "partly handed in"
    SUBMITTED = "handed in"
    LATE = "late"
    MISSING = "missing"
    EXCUSED = "excused"


COMPLETE_STATES = (SubmissionState.SUBMITTED, SubmissionState.LATE)
NOT_STARTED_STATES = (SubmissionState.NOT_JOINED, SubmissionState.NOT_STARTED, SubmissionState.MISSING)


@dataclass(slots=True)
class TaskResult:
    task_id: int
    assignment_disease: AssignmentDisease
    is_started: bool
    submission_id: int | None
    days_late: int
    score: Score | None
    override: float | None
    accuracy: float | None = None  # `StudentResult.apply_policy` sets it.

    @property
    def is_submitted(self) -> bool:
        return self.submission_id is not None

    def compute_accuracy(self, policy: GradingPolicy) -> float | None:
        """Return the override, or else the accuracy of the score under `policy`, or None if there is no standard."""
        if self.override is not None:
            return self.override
        if not self.assignment_disease.standard_size:
            return None
        if self.score is None:
            return 0.0
        return policy.compute_accuracy(self.score, self.assignment_disease.baseline_score)


@dataclass(slots=True)
class StudentResult:
    """A participation's fields, with its task results, state and mark."""

    id: int  # The participation's id.
    assignment: Assignment
    membership_id: int
    name: str
    user_id: int | None
    alias: str
    extended_to: datetime | None
    is_excused: bool
    is_held: bool
    mark_override: float | None
    version: int
    task_results: list[TaskResult] = field(default_factory=list)
    state: SubmissionState = SubmissionState.NOT_STARTED
    # None while submissions are outstanding, and for a student who is excused or has not joined.
    mark: float | None = None

    @property
    def label(self) -> str:
        return self.assignment.format_student_label(self.name, self.alias)

    @property
    def due_at(self) -> datetime:
        return self.assignment.compute_due_time(self.extended_to)

    @property
    def points(self) -> float | None:
        return None if self.mark is None else round(self.mark * self.assignment.points / 100, 2)

    def apply_policy(self, policy: GradingPolicy, now: datetime) -> None:
        """Set each task's `accuracy`, then `state` and `mark`, as of `now`."""
        for task_result in self.task_results:
            task_result.accuracy = task_result.compute_accuracy(policy)
        is_closed = self.assignment.compute_closing_time(self.extended_to) < now
        self.state = self._compute_state(is_closed=is_closed)
        self.mark = self._compute_mark(policy, is_closed=is_closed)

    def _compute_state(self, *, is_closed: bool) -> SubmissionState:
        if self.is_excused:
            return SubmissionState.EXCUSED
        if self.user_id is None:
            return SubmissionState.NOT_JOINED
        submitted_results = [task_result for task_result in self.task_results if task_result.is_submitted]
        if submitted_results:
            if len(submitted_results) < len(self.task_results):
                return SubmissionState.PARTLY_SUBMITTED
            is_late = any(task_result.days_late for task_result in submitted_results)
            return SubmissionState.LATE if is_late else SubmissionState.SUBMITTED
        if any(task_result.is_started for task_result in self.task_results):
            return SubmissionState.DRAFT
        return SubmissionState.MISSING if is_closed else SubmissionState.NOT_STARTED

    def _compute_mark(self, policy: GradingPolicy, *, is_closed: bool) -> float | None:
        if self.is_excused:
            return None
        if self.mark_override is not None:
            return self.mark_override
        if self.user_id is None or not (is_closed or self.state in COMPLETE_STATES):
            return None
        components = [
            MarkComponent(task_result.is_submitted, task_result.accuracy, task_result.days_late)
            for task_result in self.task_results
        ]
        return compute_mark(components, policy)


def compute_results(participations: QuerySet[Participation], assignments: Iterable[Assignment]) -> list[StudentResult]:
    """Return the result of each of `participations` in `assignments`, ordered by name. This takes three queries."""
    assignments_by_id = {assignment.pk: assignment for assignment in assignments}
    participations = participations.filter(assignment__in=assignments_by_id)
    assignment_diseases = AssignmentDisease.objects.filter(assignment__in=assignments_by_id)
    diseases_by_id = assignment_diseases.select_related("disease").in_bulk()
    results_by_id = _load_student_results(participations, assignments_by_id)
    _add_task_results(results_by_id, participations, diseases_by_id)

    now = timezone.now()
    policies_by_id = {assignment_id: assignment.policy for assignment_id, assignment in assignments_by_id.items()}
    for result in results_by_id.values():
        result.apply_policy(policies_by_id[result.assignment.pk], now)
    return sorted(results_by_id.values(), key=lambda result: (result.name.casefold(), result.id))


def _load_student_results(
    participations: QuerySet[Participation], assignments_by_id: Mapping[int, Assignment]
) -> dict[int, StudentResult]:
    """Return a result with no tasks for each of `participations`, by participation id."""
    # Rows are read as tuples because model instances are slow to build for a whole class.
    rows = participations.values_list(
        "id",
        "assignment_id",
        "membership_id",
        "membership__name",
        "membership__user",
        "alias",
        "extended_to",
        "is_excused",
        "is_held",
        "mark_override",
        "version",
        named=True,
    )
    return {
        row.id: StudentResult(
            id=row.id,
            assignment=assignments_by_id[row.assignment_id],
            membership_id=row.membership_id,
            name=row.membership__name,
            user_id=row.membership__user,
            alias=row.alias,
            extended_to=row.extended_to,
            is_excused=row.is_excused,
            is_held=row.is_held,
            mark_override=row.mark_override,
            version=row.version,
        )
        for row in rows
    }


def _add_task_results(
    results_by_id: Mapping[int, StudentResult],
    participations: QuerySet[Participation],
    diseases_by_id: Mapping[int, AssignmentDisease],
) -> None:
    """Append each non-practice task of `participations` to its student's `task_results`, known disease first."""
    graded_ids = [disease.pk for disease in diseases_by_id.values() if not disease.is_practice]
    tasks = Task.objects.filter(participation__in=participations, assignment_disease__in=graded_ids)
    rows = tasks.order_by("assignment_disease__role").values_list(
        "id",
        "participation_id",
        "assignment_disease_id",
        "annotation__version",
        "latest_id",
        "latest__received_at",
        "latest__grade__score",
        "latest__grade__weighted_score",
        "latest__grade__override",
        named=True,
    )
    for row in rows:
        result = results_by_id.get(row.participation_id)
        if result is None:  # The student joined after the participations were read.
            continue
        score = None
        if row.latest__grade__score is not None and row.latest__grade__weighted_score is not None:
            score = Score(row.latest__grade__score, row.latest__grade__weighted_score)
        received_at = row.latest__received_at
        task_result = TaskResult(
            task_id=row.id,
            assignment_disease=diseases_by_id[row.assignment_disease_id],
            is_started=row.annotation__version > 0,
            submission_id=row.latest_id,
            days_late=compute_days_late(received_at, result.due_at) if received_at else 0,
            score=score,
            override=row.latest__grade__override,
        )
        result.task_results.append(task_result)


def compute_result(participation: Participation) -> StudentResult:
    return compute_results(Participation.objects.filter(pk=participation.pk), [participation.assignment])[0]


def count_states(results: Sequence[StudentResult]) -> dict[SubmissionState, int]:
    """Return the number of `results` in each state that occurs, in the order of `SubmissionState`."""
    counts = Counter(result.state for result in results)
    return {state: counts[state] for state in SubmissionState if counts[state]}


def list_marks(results: Iterable[StudentResult]) -> list[float]:
    return [result.mark for result in results if result.mark is not None]


def filter_not_started(results: Iterable[StudentResult]) -> list[StudentResult]:
    return [result for result in results if result.state in NOT_STARTED_STATES]
