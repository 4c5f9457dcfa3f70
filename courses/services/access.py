"""Look-ups scoped to a user. A row outside the user's courses, role or sections raises `NotFoundError`."""

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import FETCH_PEERS, Model, QuerySet

from accounts.models import User
from common.errors import NotFoundError, PermissionDeniedError
from courses.models import Assignment, AssignmentDisease, Membership, Participation, Regrade, Submission, Task
from courses.models.courses import MembershipQuerySet
from courses.services.assignments.allocation import allocate_diseases_if_opened
from courses.services.withheld_diseases import require_no_study_conflict

type Roles = tuple[str, ...]

INSTRUCTOR_ROLES: Roles = (Membership.Role.INSTRUCTOR,)
STAFF_ROLES: Roles = (*INSTRUCTOR_ROLES, Membership.Role.ASSISTANT)
MEMBER_ROLES: Roles = (*STAFF_ROLES, Membership.Role.STUDENT)


def get_or_not_found[Row: Model](queryset: QuerySet[Row], **lookups: object) -> Row:
    """Return the row of `queryset` that matches `lookups`.

    This is `get_object_or_404`, except that it raises `NotFoundError`, which gives the API response its `code`.
    """
    try:
        return queryset.get(**lookups)
    except ObjectDoesNotExist:
        raise NotFoundError("Nothing is here, or it belongs to someone else.") from None


def get_memberships(user: User) -> QuerySet[Membership]:
    """Return the active memberships of `user`, newest course first."""
    return Membership.objects.filter_active().filter(user=user).select_related("course", "user").order_by("-course")


def get_membership(user: User, course_id: int, roles: Roles = MEMBER_ROLES) -> Membership:
    """Return the active membership of `user` in the course, if it has one of `roles`."""
    return get_or_not_found(get_memberships(user), course__pk=course_id, role__in=roles)


def is_limited_to_sections(staff: Membership) -> bool:
    return not staff.is_instructor and staff.sections.exists()


def require_whole_course(staff: Membership) -> None:
    """Raise `PermissionDeniedError` if `staff` is limited to sections."""
    if is_limited_to_sections(staff):
        raise PermissionDeniedError(
            "This affects every section, so it needs an instructor or an assistant for the whole course."
        )


def get_visible_students(staff: Membership) -> MembershipQuerySet:
    """Return the students that `staff` has access to, including dropped ones."""
    students = Membership.objects.filter_students().filter(course=staff.course_id)
    if is_limited_to_sections(staff):
        return students.filter(pk__in=Membership.objects.filter(sections__members=staff))
    return students


def get_visible_participations(staff: Membership, assignment: Assignment) -> QuerySet[Participation]:
    """Return the participations in `assignment` of the active students that `staff` has access to."""
    return assignment.participations.filter(membership__in=get_visible_students(staff).filter_active())


def get_visible_assignments(membership: Membership) -> QuerySet[Assignment]:
    """Return the course's assignments by deadline. A student gets only the published ones."""
    assignments = membership.course.assignments.order_by("due_at", "pk")
    return assignments if membership.is_staff else assignments.exclude(published_at=None)


def get_assignment(user: User, assignment_id: int, roles: Roles = MEMBER_ROLES) -> tuple[Assignment, Membership]:
    """Return the assignment and the membership of `user` in its course, allocating its diseases if that is due."""
    membership = get_or_not_found(get_memberships(user), course__assignments__pk=assignment_id, role__in=roles)
    assignment = get_or_not_found(get_visible_assignments(membership).select_related("release"), pk=assignment_id)
    if membership.is_staff:
        require_no_study_conflict(user, assignment)
    allocate_diseases_if_opened(assignment)
    return assignment, membership


def get_assignment_disease(
    user: User, assignment_disease_id: int, roles: Roles = STAFF_ROLES
) -> tuple[AssignmentDisease, Membership]:
    """Return the assignment disease and the membership of `user` in its course."""
    assignment_id = get_or_not_found(AssignmentDisease.objects.all(), pk=assignment_disease_id).assignment_id
    assignment, membership = get_assignment(user, assignment_id, roles)
    assignment_diseases = assignment.diseases.select_related("disease", "standard__revision")
    return get_or_not_found(assignment_diseases, pk=assignment_disease_id), membership


def get_regrade(user: User, regrade_id: int) -> tuple[Regrade, Membership]:
    """Return the regrade and the staff membership of `user` in its course."""
    regrades = Regrade.objects.select_related("actor", "previous", "standard", "assignment_disease__disease")
    regrade = get_or_not_found(regrades, pk=regrade_id)
    _, staff = get_assignment(user, regrade.assignment_disease.assignment_id, STAFF_ROLES)
    return regrade, staff


def get_member(user: User, membership_id: int) -> tuple[Membership, Membership]:
    """Return the membership with `membership_id` and the instructor membership of `user` in the same course."""
    staff = get_or_not_found(get_memberships(user), course__memberships__pk=membership_id, role__in=INSTRUCTOR_ROLES)
    member = get_or_not_found(staff.course.memberships.select_related("user"), pk=membership_id)
    return member, staff


def get_participation(user: User, participation_id: int) -> tuple[Participation, Membership]:
    """Return a student's participation and the staff membership of `user` in its course."""
    assignment_id = get_or_not_found(Participation.objects.all(), pk=participation_id).assignment_id
    assignment, staff = get_assignment(user, assignment_id, STAFF_ROLES)
    participations = get_visible_participations(staff, assignment).select_related("membership")
    return get_or_not_found(participations, pk=participation_id), staff


def get_graded_task(user: User, task_id: int) -> tuple[Task, Membership]:
    """Return a student's submitted task and the staff membership of `user` in its course."""
    tasks = Task.objects.filter_counted().select_related(
        "assignment_disease__disease",
        "assignment_disease__standard__revision",
        "latest__grade",
        "latest__revision",
        "participation__assignment__course",
        "participation__assignment__release",
        "participation__membership",
    )
    task = get_or_not_found(tasks.exclude(latest=None), pk=task_id)
    _, staff = get_participation(user, task.participation_id)
    return task, staff


def get_user_tasks(user: User) -> QuerySet[Task]:
    """Return the tasks of `user` in active memberships. Each relation is fetched once for the whole result."""
    tasks = Task.objects.filter(student=user, participation__membership__dropped_at=None)
    return tasks.fetch_mode(FETCH_PEERS)


def get_user_task(user: User, task_id: int) -> Task:
    """Return one of the tasks of `user`, with the rows that every task page displays."""
    tasks = get_user_tasks(user).select_related(
        "assignment_disease__disease", "participation__assignment__course", "participation__membership"
    )
    task = get_or_not_found(tasks, pk=task_id)
    _check_preview_access(user, task.participation)
    return task


def get_user_submission(user: User, submission_id: int) -> Submission:
    """Return one of the submissions of `user`, with the rows that its receipt displays."""
    submissions = Submission.objects.filter(task__in=get_user_tasks(user)).select_related(
        "revision",
        "task__assignment_disease__disease",
        "task__participation__assignment__course",
        "task__participation__assignment__release",
        "task__participation__membership",
    )
    submission = get_or_not_found(submissions, pk=submission_id)
    _check_preview_access(user, submission.task.participation)
    return submission


def _check_preview_access(user: User, participation: Participation) -> None:
    """Raise `DiseaseWithheldError` if `participation` is a staff preview of a disease that `user` studies elsewhere."""
    if participation.is_preview:
        require_no_study_conflict(user, participation.assignment)
