"""A submission's comparison with its standard, and the feedback that its student can see."""

from collections import Counter
from dataclasses import dataclass

from annotations.core.content import FindingData
from annotations.models import Revision
from annotations.presentation.display import FindingDisplay, build_finding_display
from annotations.services.withheld_diseases import get_withheld_disease_ids
from courses.core.differences import FindingsDiff
from courses.core.feedback import ACCEPTABLE_VERDICTS, TermVerdict
from courses.core.scoring import Score
from courses.models import Task
from courses.services.grading.scoring import build_term_comparator
from ontology.core.ontology import Ontology
from ontology.services.serialization import group_by_organ_system

SUMMARY_VERDICTS = [
    TermVerdict.EXACT,
    TermVerdict.TOO_BROAD,
    TermVerdict.TOO_NARROW,
    TermVerdict.MISSED,
    TermVerdict.NOT_IN_STANDARD,
]


@dataclass(frozen=True)
class ComparisonLine:
    term: str
    verdict: TermVerdict | None  # None if there is no standard.
    student: FindingDisplay | None
    standard: FindingDisplay | None

    @property
    def is_acceptable(self) -> bool:
        """Whether staff can add the student's term to the standard."""
        return self.verdict in ACCEPTABLE_VERDICTS


@dataclass(frozen=True)
class Comparison:
    systems: dict[str, list[ComparisonLine]]  # By organ system.
    has_standard: bool

    @property
    def lines(self) -> list[ComparisonLine]:
        return [line for system_lines in self.systems.values() for line in system_lines]

    @property
    def counts(self) -> list[tuple[TermVerdict, int]]:
        """Each of `SUMMARY_VERDICTS` with its number of lines."""
        verdict_counts = Counter(line.verdict for line in self.lines)
        return [(verdict, verdict_counts[verdict]) for verdict in SUMMARY_VERDICTS]


@dataclass(frozen=True)
class Feedback:
    score: float | None
    accuracy: float | None
    is_adjusted: bool
    comment: str
    # None while another assignment, in any course, withholds the disease from this student.
    comparison: Comparison | None


def compare_with_standard(task: Task, revision: Revision, *, with_standard: bool = True) -> Comparison:
    """Return the findings of `revision` by organ system, compared with the task's standard if `with_standard`."""
    release = task.participation.assignment.release
    ontology = release.ontology
    findings = revision.content.findings
    standard = task.assignment_disease.standard if with_standard else None
    if standard is None:
        lines = [
            ComparisonLine(finding.term, verdict=None, student=build_finding_display(finding, ontology), standard=None)
            for finding in findings
        ]
    else:
        lines = [
            ComparisonLine(
                comparison.term,
                verdict=comparison.verdict,
                student=_build_optional_display(comparison.student, ontology),
                standard=_build_optional_display(comparison.standard, ontology),
            )
            for comparison in build_term_comparator(standard, release).compare_findings(findings)
        ]
    lines_by_system = group_by_organ_system(ontology, lines, lambda line: line.term)
    return Comparison(lines_by_system, has_standard=standard is not None)


def _build_optional_display(finding: FindingData | None, ontology: Ontology) -> FindingDisplay | None:
    return build_finding_display(finding, ontology) if finding else None


def compute_curved_accuracy(task: Task) -> float | None:
    """Return the policy's accuracy for the latest submission of `task`, or None if it has no submission or score."""
    if task.latest is None:
        return None
    grade = task.latest.grade
    if grade.score is None or grade.weighted_score is None:
        return None
    policy = task.participation.assignment.policy
    return policy.compute_accuracy(Score(grade.score, grade.weighted_score), task.assignment_disease.baseline_score)


def get_task_feedback(task: Task) -> Feedback | None:
    """Return the feedback that the student of `task` can see, or None. Practice feedback needs no release."""
    assignment_disease = task.assignment_disease
    participation = task.participation
    if task.latest is None or not (assignment_disease.is_practice or participation.has_feedback):
        return None
    is_withheld = False
    if not participation.is_preview:
        is_withheld = assignment_disease.disease_id in get_withheld_disease_ids(task.student)
    if is_withheld and assignment_disease.is_practice:
        # Practice allows unlimited submissions, so even the score would reveal the standard.
        return Feedback(score=None, accuracy=None, is_adjusted=False, comment="", comparison=None)

    grade = task.latest.grade
    is_standard_withheld = is_withheld and assignment_disease.standard_id is not None
    return Feedback(
        score=grade.score,
        accuracy=compute_curved_accuracy(task) if grade.override is None else grade.override,
        is_adjusted=grade.override is not None,
        comment=grade.comment,
        comparison=None if is_standard_withheld else compare_with_standard(task, task.latest.revision),
    )


def build_diff_display(changes: FindingsDiff, ontology: Ontology) -> dict[str, object]:
    """Return the fields of `changes` as a template context, with each finding as a `FindingDisplay`."""
    return {
        "added": [build_finding_display(finding, ontology) for finding in changes.added],
        "removed": [build_finding_display(finding, ontology) for finding in changes.removed],
        "changed": [
            [build_finding_display(old_finding, ontology), build_finding_display(new_finding, ontology)]
            for old_finding, new_finding in changes.changed
        ],
        "unchanged": changes.unchanged,
    }
