"""Changing an assignment disease's standard, and rescoring every submission against it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from django.db import transaction
from django.utils import timezone

from annotations.core.content import FindingData
from annotations.models import Standard
from annotations.services.standards import amend_standard
from common.errors import ConflictError, DomainError
from courses.models import AssignmentDisease, Membership, Participation, Regrade
from courses.services.access import get_visible_participations, require_whole_course
from courses.services.assignments.lifecycle import resolve_standard_choice
from courses.services.audit import record_course_event
from courses.services.grading.candidate_terms import add_candidate_evidence, list_candidate_terms
from courses.services.grading.results import compute_results
from courses.services.grading.scoring import (
    SubmissionScores,
    get_standard_phenotypes,
    pin_standard,
    save_automatic_scores,
    score_terms,
    set_standard_statistics,
)
from courses.services.locking import lock_assignment

MAX_ACCEPTED_TERMS = 200


@dataclass(frozen=True)
class RegradeChange:
    """One student's score and mark before and after a regrade. The field names are stored in `Regrade.changes`."""

    participation: int
    task: int
    score_before: float | None
    score_after: float | None
    mark_before: float | None
    mark_after: float | None
    is_overridden: bool

    @property
    def mark_difference(self) -> float:
        return (self.mark_after or 0) - (self.mark_before or 0)


def preview_term_acceptance(
    *, assignment_disease: AssignmentDisease, staff: Membership, terms: Sequence[str]
) -> list[RegradeChange]:
    """Return the changes that `accept_terms` would make. Nothing is saved."""
    require_whole_course(staff)
    standard = _require_standard(assignment_disease)
    findings = _build_accepted_findings(assignment_disease, standard, terms)
    standard_terms = get_standard_phenotypes(standard, assignment_disease.assignment.release)
    standard_terms += [finding.term for finding in findings]
    scores = _score_latest_submissions(assignment_disease, standard_terms)
    return _compute_changes(assignment_disease, standard_terms, scores)


@transaction.atomic
def accept_terms(*, assignment_disease: AssignmentDisease, staff: Membership, terms: Sequence[str]) -> Regrade:
    """Add `terms` to a copy of the standard, and regrade. Other assignments retain the original standard."""
    require_whole_course(staff)
    _lock_and_refresh(assignment_disease)
    distinct_terms = list(dict.fromkeys(terms))
    standard = _require_standard(assignment_disease)
    findings = _build_accepted_findings(assignment_disease, standard, distinct_terms)
    amended_standard = amend_standard(standard=standard, findings=findings, actor=staff.get_user())
    return _apply_standard(assignment_disease, amended_standard, staff, accepted_terms=distinct_terms)


@transaction.atomic
def replace_standard(*, assignment_disease: AssignmentDisease, staff: Membership, standard_choice: str) -> Regrade:
    """Regrade against the standard that `standard_choice` selects in `resolve_standard_choice`."""
    _lock_and_refresh(assignment_disease)
    standard = resolve_standard_choice(standard_choice, assignment_disease, staff.get_user())
    return _apply_standard(assignment_disease, standard, staff)


@transaction.atomic
def undo_regrade(*, regrade: Regrade, staff: Membership) -> Regrade:
    """Restore the standard that `regrade` replaced, and return the new regrade. Only the latest can be undone."""
    require_whole_course(staff)
    assignment_disease = regrade.assignment_disease
    _lock_and_refresh(assignment_disease)
    if assignment_disease.regrades.filter(pk__gt=regrade.pk).exists():
        raise ConflictError("The standard has changed again since. Undo the later change first.")
    return _apply_standard(assignment_disease, regrade.previous, staff)


def list_regrade_changes(regrade: Regrade) -> list[RegradeChange]:
    return [RegradeChange(**values) for values in regrade.changes]


def label_changes(
    changes: Sequence[RegradeChange], assignment_disease: AssignmentDisease, staff: Membership
) -> list[tuple[str, RegradeChange]]:
    """Return the `changes` of the students that `staff` has access to, each with the student's name or alias."""
    assignment = assignment_disease.assignment
    rows = get_visible_participations(staff, assignment).values_list("pk", "membership__name", "alias")
    labels = {participation_id: assignment.format_student_label(name, alias) for participation_id, name, alias in rows}
    return [(labels[change.participation], change) for change in changes if change.participation in labels]


def _lock_and_refresh(assignment_disease: AssignmentDisease) -> None:
    """Lock the assignment against submissions and other regrades, then reload `assignment_disease` in place."""
    lock_assignment(assignment_disease.assignment_id)
    assignment_disease.refresh_from_db()


def _require_standard(assignment_disease: AssignmentDisease) -> Standard:
    if assignment_disease.standard is None:
        raise DomainError("This disease has no standard to add to.")
    return assignment_disease.standard


def _build_accepted_findings(
    assignment_disease: AssignmentDisease, standard: Standard, terms: Sequence[str]
) -> list[FindingData]:
    """Return a finding for each of `terms`, with its most cited references. Each term must be a candidate."""
    if not terms:
        raise DomainError("Choose at least one term to accept.")
    if len(terms) > MAX_ACCEPTED_TERMS or any("\0" in term for term in terms):
        raise DomainError(f"Choose up to {MAX_ACCEPTED_TERMS} terms from the list.")
    participations = assignment_disease.assignment.participations.all()
    candidates = list_candidate_terms(assignment_disease, participations, only_terms=terms)
    add_candidate_evidence(candidates, assignment_disease, participations)
    candidates_by_term = {candidate.term: candidate for candidate in candidates}

    standard_release = standard.revision.release
    findings = []
    for term in terms:
        candidate = candidates_by_term.get(term)
        if candidate is None:
            raise DomainError(f"{term[:20]} is already covered by the standard, or no student has submitted it.")
        if term not in standard_release.ontology:
            raise DomainError(f"{candidate.label} is newer than the standard, which is in {standard_release}.")
        findings.append(FindingData(term, references=tuple(key for key, _ in candidate.top_references)))
    return findings


def _apply_standard(
    assignment_disease: AssignmentDisease,
    standard: Standard | None,
    staff: Membership,
    *,
    accepted_terms: Sequence[str] = (),
) -> Regrade:
    """Pin `standard`, rescore each task's latest submission, and return the `Regrade` that records the changes."""
    assignment = assignment_disease.assignment
    previous_standard = assignment_disease.standard
    standard_terms = get_standard_phenotypes(standard, assignment.release)
    scores = _score_latest_submissions(assignment_disease, standard_terms)
    changes = _compute_changes(assignment_disease, standard_terms, scores)

    pin_standard(assignment_disease, standard)
    save_automatic_scores(scores)
    regrade = assignment_disease.regrades.create(
        actor=staff.get_user(),
        previous=previous_standard,
        standard=standard,
        accepted_terms=list(accepted_terms),
        changes=[asdict(change) for change in changes],
    )
    record_course_event(
        staff, "standard.changed", assignment, disease=assignment_disease.disease_id, regraded=len(changes)
    )
    return regrade


def _score_latest_submissions(assignment_disease: AssignmentDisease, standard_terms: Sequence[str]) -> SubmissionScores:
    rows = assignment_disease.tasks.exclude(latest=None).values_list("latest", "latest__revision__present_terms")
    terms_by_submission = {submission_id: present_terms.split() for submission_id, present_terms in rows}
    return score_terms(terms_by_submission, standard_terms, assignment_disease.assignment.release)


def _compute_changes(
    assignment_disease: AssignmentDisease, standard_terms: Sequence[str], scores: SubmissionScores
) -> list[RegradeChange]:
    """Return how `scores` against `standard_terms` would change each mark, largest change first."""
    assignment = assignment_disease.assignment
    policy = assignment.policy
    now = timezone.now()
    regraded_disease = AssignmentDisease(pk=assignment_disease.pk)
    set_standard_statistics(regraded_disease, standard_terms, assignment.release)
    submitted_tasks = assignment_disease.tasks.filter_counted().exclude(latest=None)
    participations = Participation.objects.filter(pk__in=submitted_tasks.values("participation"))

    changes = []
    for result in compute_results(participations, [assignment]):
        task_result = next(task for task in result.task_results if task.assignment_disease == assignment_disease)
        score_before = task_result.score
        score_after = scores.get(task_result.submission_id) if task_result.submission_id else None
        mark_before = result.mark
        task_result.assignment_disease = regraded_disease
        task_result.score = score_after
        result.apply_policy(policy, now)
        change = RegradeChange(
            participation=result.id,
            task=task_result.task_id,
            score_before=score_before.jaccard if score_before else None,
            score_after=score_after.jaccard if score_after else None,
            mark_before=mark_before,
            mark_after=result.mark,
            is_overridden=task_result.override is not None or result.mark_override is not None,
        )
        changes.append(change)
    return sorted(changes, key=lambda change: (-abs(change.mark_difference), change.participation))
