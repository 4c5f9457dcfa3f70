"""The rules for withholding a disease from a user while it is assigned as coursework."""

from django.db.models import Q, QuerySet

from accounts.models import User
from annotations.services.withheld_diseases import DiseaseWithheldError
from courses.models import Assignment, AssignmentDisease, Membership, Participation

STUDY_CONFLICT_MESSAGE = (
    "You are a student in a course that has set one of this {scope}’s diseases. "
    "Its standards, work and scores are withheld from you until that course releases its feedback."
)


def get_running_coursework() -> QuerySet[AssignmentDisease]:
    """Return the known and target diseases of every running assignment."""
    assignment_diseases = AssignmentDisease.objects.filter(assignment__in=Assignment.objects.filter_running())
    return assignment_diseases.exclude(role=AssignmentDisease.Role.PRACTICE)


def _get_student_coursework(user: User) -> QuerySet[AssignmentDisease]:
    """Return the running coursework in which `user` is a student.

    This includes assignments that `user` had before being dropped, since the membership can be restored.
    """
    memberships = Membership.objects.filter_students().filter(user=user)
    # These are subqueries because, as joins, they would produce a row count quadratic in the course size.
    is_enrolled = Q(course__in=memberships.filter_active().values("course"))
    has_participation = Q(pk__in=Participation.objects.filter(membership__in=memberships).values("assignment"))
    return get_running_coursework().filter(assignment__in=Assignment.objects.filter(is_enrolled | has_participation))


def list_coursework_disease_ids(user: User) -> list[str]:
    """Return the ids to withhold from `user`: all running coursework, or for an expert only what they study."""
    assignment_diseases = _get_student_coursework(user) if user.is_expert else get_running_coursework()
    return list(assignment_diseases.order_by().values_list("disease", flat=True).distinct())


def get_conflicting_assignments(user: User) -> QuerySet[Assignment]:
    """Return the assignments that `user` cannot access as staff, because they study one of the diseases elsewhere.

    Without this rule, a student could create a course to read a standard or to score guesses against it.
    """
    studied_groups = _get_student_coursework(user).values("disease__twin_group")
    return Assignment.objects.filter(diseases__disease__twin_group__in=studied_groups)


def require_no_study_conflict(user: User, assignment: Assignment) -> None:
    """Raise `DiseaseWithheldError` if `user` studies one of the diseases of `assignment` elsewhere."""
    if get_conflicting_assignments(user).filter(pk=assignment.pk).exists():
        raise DiseaseWithheldError(STUDY_CONFLICT_MESSAGE.format(scope="assignment"))
