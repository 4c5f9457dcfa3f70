"""Find the coursework that a composite can use: pairs of a known and a target disease within one assignment."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from django.db.models import Q, QuerySet

from accounts.models import User
from annotations.models import Standard
from annotations.services.withheld_diseases import get_withheld_disease_ids
from composite.services.consents import get_consenting_student_ids
from courses.models import Assignment, AssignmentDisease, Course, Submission
from ontology.models import Disease

Role = AssignmentDisease.Role


class RevisionIds(NamedTuple):
    """The ids of one student's two counted revisions."""

    known: int
    target: int


@dataclass(frozen=True)
class DiseasePair:
    """A known and a target disease, with the students who submitted both."""

    known: AssignmentDisease
    target: AssignmentDisease
    revisions_by_student: dict[int, RevisionIds]
    consenting_student_ids: frozenset[int] | None  # None until the assignment is finished, to hide who consents.

    @property
    def key(self) -> str:
        return f"{self.known.pk}-{self.target.pk}"

    @property
    def assignment(self) -> Assignment:
        return self.target.assignment

    @property
    def is_finished(self) -> bool:
        return self.consenting_student_ids is not None

    @property
    def sort_key(self) -> tuple[int, bool, str]:
        """The order of Chang et al. 2020: most students, then an expert's standard, then the known disease's id."""
        standard = self.known.standard
        has_expert_standard = standard is not None and standard.origin == Standard.Origin.EXPERT
        return -len(self.revisions_by_student), not has_expert_standard, self.known.disease_id

    def swap_roles(self) -> DiseasePair:
        """Return the pair with the known and the target disease exchanged."""
        revisions_by_student = {
            student_id: RevisionIds(known=revision_ids.target, target=revision_ids.known)
            for student_id, revision_ids in self.revisions_by_student.items()
        }
        return DiseasePair(self.target, self.known, revisions_by_student, self.consenting_student_ids)


def get_taught_assignments(user: User) -> QuerySet[Assignment]:
    return Assignment.objects.filter(course__in=Course.objects.filter_taught_by(user))


def get_eligible_targets(user: User) -> QuerySet[AssignmentDisease]:
    """Return the targets that `user` can build from: those of assignments that they teach or that are finished."""
    if not user.is_expert:
        return AssignmentDisease.objects.none()
    is_taught = Q(assignment__in=get_taught_assignments(user))
    is_finished = Q(assignment__in=Assignment.objects.filter_finished())
    targets = AssignmentDisease.objects.filter(is_taught | is_finished, role=Role.TARGET)
    return targets.exclude(disease__in=get_withheld_disease_ids(user))


def get_eligible_pairs(user: User, disease: Disease) -> list[DiseasePair]:
    """Return the pairs that `user` can build from whose target is `disease` or an equivalent, best first."""
    return build_disease_pairs(get_eligible_targets(user).filter(disease__twin_group=disease.twin_group))


def build_disease_pairs(targets: QuerySet[AssignmentDisease]) -> list[DiseasePair]:
    """Pair each of `targets` with each known disease that has a standard and a student in common, best first."""
    assignment_ids = set(targets.values_list("assignment", flat=True))
    is_graded_known = Q(role=Role.KNOWN, standard__isnull=False)
    is_requested_target = Q(pk__in=targets.values("pk"))
    diseases = AssignmentDisease.objects.filter(is_graded_known | is_requested_target, assignment__in=assignment_ids)
    diseases_by_assignment = defaultdict(list)
    for disease in diseases.select_related("disease", "standard", "assignment__course", "assignment__release"):
        diseases_by_assignment[disease.assignment_id].append(disease)
    revision_ids = _get_counted_revision_ids(diseases)
    finished_assignments = Assignment.objects.filter_finished().filter(pk__in=assignment_ids)
    consenting_ids = get_consenting_student_ids(set(finished_assignments.values_list("pk", flat=True)))

    pairs = []
    for assignment_id, assignment_diseases in diseases_by_assignment.items():
        known_diseases = [disease for disease in assignment_diseases if disease.role == Role.KNOWN]
        target_diseases = [disease for disease in assignment_diseases if disease.role == Role.TARGET]
        for known, target in product(known_diseases, target_diseases):
            revisions_by_student = _join_revision_ids(revision_ids[known.pk], revision_ids[target.pk])
            if not revisions_by_student:
                continue
            consenting_student_ids = None
            if assignment_id in consenting_ids:
                consenting_student_ids = frozenset(revisions_by_student.keys() & consenting_ids[assignment_id])
            pairs.append(DiseasePair(known, target, revisions_by_student, consenting_student_ids))
    return sorted(pairs, key=lambda pair: pair.sort_key)


def _get_counted_revision_ids(diseases: QuerySet[AssignmentDisease]) -> defaultdict[int, dict[int, int]]:
    """Return the revision id of each counted submission, by assignment disease id and then student id."""
    submissions = Submission.objects.filter_counted().filter(task__assignment_disease__in=diseases)
    rows = submissions.order_by("task__student").values_list("task__assignment_disease", "task__student", "revision")
    revision_ids: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for assignment_disease_id, student_id, revision_id in rows:
        revision_ids[assignment_disease_id][student_id] = revision_id
    return revision_ids


def _join_revision_ids(known_ids: dict[int, int], target_ids: dict[int, int]) -> dict[int, RevisionIds]:
    """Return both revision ids of each student who is a key of both `known_ids` and `target_ids`."""
    return {
        student_id: RevisionIds(known_ids[student_id], target_revision_id)
        for student_id, target_revision_id in target_ids.items()
        if student_id in known_ids
    }
