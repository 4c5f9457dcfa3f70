"""Record whether a student's work may be published, and how the student is credited."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from accounts.models import User
from common.errors import DomainError, NotFoundError
from composite.models import Consent, Run, RunInput
from courses.models import Assignment, AssignmentDisease

ORCID_PATTERN = re.compile(r"(?:(?:https?://)?(?:www\.)?orcid\.org/|orcid:?)?(\d{15}[\dX])/?", re.IGNORECASE | re.ASCII)
ORCID_SEPARATOR_PATTERN = re.compile(r"[\s\-–]")


class InvalidOrcidError(DomainError):
    code = "InvalidOrcid"


@dataclass(frozen=True)
class Contributor:
    student_id: int
    name: str
    orcid: str


@dataclass(frozen=True)
class Credits:
    named_contributors: list[Contributor]
    anonymous_count: int


def get_consent_assignments(student: User) -> QuerySet[Assignment]:
    """Return the assignments in which `student` has work that a composite could use, latest first."""
    # One `filter` call applies all three conditions to the same task. A student has one target per assignment.
    assignments = Assignment.objects.filter(
        diseases__role=AssignmentDisease.Role.TARGET, diseases__tasks__student=student, diseases__tasks__is_counted=True
    )
    return assignments.select_related("course").order_by("-due_at")


def list_student_consents(student: User) -> list[Consent]:
    """Return a consent for each assignment of `student`. An undecided one is unsaved and not granted."""
    saved_consents = {consent.assignment_id: consent for consent in student.consents.all()}
    consents = []
    for assignment in get_consent_assignments(student):
        consent = saved_consents.get(assignment.pk) or Consent(student=student, is_granted=False)
        consent.assignment = assignment
        consents.append(consent)
    return consents


def record_consent(*, student: User, assignment: Assignment, is_granted: bool, credit: str, orcid: str = "") -> Consent:
    """Save and return the decision. It writes no audit event, because an administrator may also be the grader."""
    if not get_consent_assignments(student).filter(pk=assignment.pk).exists():
        raise NotFoundError("You have no work in this assignment.")
    if not is_granted:
        credit = Consent.Credit.ANONYMOUS
    orcid = parse_orcid(orcid) if credit == Consent.Credit.ORCID else ""
    consent, _ = Consent.objects.update_or_create(
        student=student,
        assignment=assignment,
        defaults={"is_granted": is_granted, "credit": credit, "orcid": orcid, "decided_at": timezone.now()},
    )
    return consent


def parse_orcid(text: str) -> str:
    """Return the ORCID iD in `text` in its hyphenated form. `text` may be a URL."""
    match = ORCID_PATTERN.fullmatch(ORCID_SEPARATOR_PATTERN.sub("", text))
    if not match:
        raise InvalidOrcidError("An ORCID iD has 16 digits, as in 0000-0002-1825-0097.")
    digits = match[1].upper()
    if digits[-1] != _compute_check_digit(digits[:-1]):
        raise InvalidOrcidError("This ORCID iD fails its check digit. Is one digit mistyped?")
    return "-".join(re.findall(".{4}", digits))


def _compute_check_digit(digits: str) -> str:
    """Return the ISO 7064 MOD 11-2 check character of `digits`."""
    total = 0
    for digit in digits:
        total = (total + int(digit)) * 2
    return "0123456789X"[(12 - total % 11) % 11]


def get_consenting_student_ids(assignment_ids: Collection[int]) -> dict[int, set[int]]:
    """Return the ids of the students who consent, for each of `assignment_ids`."""
    student_ids: dict[int, set[int]] = {assignment_id: set() for assignment_id in assignment_ids}
    consents = Consent.objects.filter(assignment__in=assignment_ids, is_granted=True)
    for assignment_id, student_id in consents.values_list("assignment", "student"):
        student_ids[assignment_id].add(student_id)
    return student_ids


def get_inputs_without_consent(run: Run) -> QuerySet[RunInput]:
    consents = Consent.objects.filter(student=OuterRef("student"), assignment=OuterRef("assignment"), is_granted=True)
    return run.inputs.filter(~Exists(consents))


def get_credits(run: Run) -> Credits:
    """Return the credits from the current consents, so that a student can remove their name after publication."""
    matching_inputs = run.inputs.filter(student=OuterRef("student"), assignment=OuterRef("assignment"))
    consents = Consent.objects.filter(Exists(matching_inputs), is_granted=True, student__is_active=True)
    named_consents = consents.exclude(credit=Consent.Credit.ANONYMOUS).order_by("student__name")
    contributors = [Contributor(*row) for row in named_consents.values_list("student", "student__name", "orcid")]
    return Credits(contributors, anonymous_count=run.students - len(contributors))
