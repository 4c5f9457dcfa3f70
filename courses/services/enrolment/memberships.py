"""Joining a course and managing its members. Email addresses are unverified, so joining always needs a code."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta
from itertools import batched
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts.models import User, hash_secret
from accounts.services.throttling import Throttle
from common.errors import ConflictError, DomainError
from courses.core.people import Person, PersonIndex
from courses.models import Course, Membership, Section
from courses.services.assignments.allocation import allocate_course_diseases
from courses.services.assignments.deadlines import ANONYMOUS_FIELDS, EDITABLE_PARTICIPATION_FIELDS
from courses.services.audit import apply_changes, record_course_event
from courses.services.courses import generate_code
from courses.services.enrolment.student_index import build_student_index, get_students_by_id
from courses.services.enrolment.sync import sync_enrolment
from courses.services.locking import lock_course

Role = Membership.Role

FAILED_JOIN_THROTTLE = Throttle("class-code", "10/15 minutes")
INVITATION_CODE_LENGTH = 16
INVITATION_VALIDITY_DAYS = 7
MEMBER_DETAIL_FIELDS = ["name", "email", "student_number", "username"]


class JoinCourseError(DomainError):
    code = "CannotJoin"


def join_course(*, user: User, code: str, identifier: str = "") -> Membership:
    """Add `user` to a course and return the membership. Failed attempts are throttled.

    `code` is a class code or a staff invitation code. `identifier` is a student number or username on the roster.
    """
    FAILED_JOIN_THROTTLE.check_limit(user.pk)
    normalised_code = re.sub(r"[\W_]", "", code).upper()
    try:
        return _redeem_code(user, normalised_code, identifier.strip())
    except JoinCourseError:
        # This is outside the transaction, so that the rollback does not discard the attempt.
        FAILED_JOIN_THROTTLE.record_attempt(user.pk)
        raise


@transaction.atomic
def _redeem_code(user: User, code: str, identifier: str) -> Membership:
    invitations = Membership.objects.filter_active().filter(user=None, invitation_expires_at__gt=timezone.now())
    if invitation := invitations.select_for_update().filter(invitation_digest=hash_secret(code)).first():
        return _accept_invitation(invitation, user)
    course = Course.objects.select_for_update(no_key=True).filter(code=code).first()
    if course is None:
        raise JoinCourseError("No course has this code. Check it, or ask your instructor for the current one.")
    return _enrol_student(course, user, identifier)


def _accept_invitation(invitation: Membership, user: User) -> Membership:
    """Assign `invitation` to `user` and return it. It can replace only a dropped staff membership."""
    course = invitation.course
    existing = course.memberships.filter(user=user).first()
    if existing and not (existing.is_staff and existing.dropped_at):
        raise ConflictError(f"This account is already in {course} as {existing.get_role_display().lower()}.")
    if invitation.is_instructor and not user.is_expert:
        raise DomainError("An instructor needs an expert account. Ask for one on your account page, then come back.")
    if existing:
        existing.user = None
        existing.save()
    invitation.user = user
    invitation.name = user.name
    invitation.invitation_digest = ""
    invitation.save()
    record_course_event(invitation, "staff.joined", invitation)
    return invitation


def _enrol_student(course: Course, user: User, identifier: str) -> Membership:
    """Return the existing membership of `user`, or else claim a roster row or create a membership."""
    if existing := course.memberships.filter(user=user).first():
        if existing.dropped_at:
            raise ConflictError(f"You were dropped from {course}. Ask its instructor to add you again.")
        return existing
    if not course.is_code_active:
        raise JoinCourseError("This class code has expired. Ask your instructor for a new one.")
    membership = _find_roster_membership(course, user, identifier)
    if membership is None:
        if course.roster_only:
            raise JoinCourseError(
                "You are not on this course’s roster. Give your student number or username as it is there."
            )
        membership = Membership(
            course=course, role=Role.STUDENT, name=user.name, email=user.email, student_number=identifier
        )
    membership.user = user
    membership.save()
    record_course_event(membership, "student.joined", membership)
    allocate_course_diseases(course)
    return membership


def _find_roster_membership(course: Course, user: User, identifier: str) -> Membership | None:
    """Return the roster row with the email address of `user`, or else with `identifier`, or None.

    Raise `JoinCourseError` if the match is ambiguous, dropped or already claimed.
    """
    rows = course.memberships.filter_students().values_list("pk", "email", "student_number", "username")
    index = PersonIndex({})
    for membership_id, email, student_number, username in rows:
        index.add_person(membership_id, Person(email=email, student_number=student_number, username=username))
    matching_ids = index.find_ids(Person(email=user.email))
    if not matching_ids:
        matching_ids = index.find_ids(Person(student_number=identifier, username=identifier))
    if not matching_ids:
        return None
    membership = course.memberships.filter_active().filter(pk__in=matching_ids, user=None).first()
    if membership is None or len(matching_ids) > 1:
        raise JoinCourseError("That place in the course is not free. Ask your instructor to check the roster.")
    return membership


@transaction.atomic
def invite_staff(*, staff: Membership, name: str, role: str, sections: Sequence[Section] = ()) -> str:
    """Create a staff invitation and return its single-use code. Only the code's digest is stored."""
    code = generate_code(INVITATION_CODE_LENGTH)
    invitation = staff.course.memberships.create(
        role=role,
        name=name,
        invitation_digest=hash_secret(code),
        invitation_expires_at=timezone.now() + timedelta(days=INVITATION_VALIDITY_DAYS),
    )
    if role == Role.ASSISTANT:
        invitation.sections.set(sections)
    record_course_event(staff, "staff.invited", invitation, role=role)
    return "-".join("".join(characters) for characters in batched(code, 4, strict=True))


@transaction.atomic
def add_student(*, staff: Membership, sections: Sequence[Section] = (), **details: str) -> Membership:
    """Create and return a roster row, which the student claims by joining with the class code."""
    lock_course(staff.course_id)
    membership = Membership(course=staff.course, role=Role.STUDENT, on_roster=True, **details)
    if not membership.person.has_identifier:
        raise DomainError("Give an address, a student number or a username.")
    _require_unique_identifiers(membership)
    membership.save()
    membership.sections.set(sections)
    record_course_event(staff, "student.added", membership)
    allocate_course_diseases(staff.course)
    return membership


@transaction.atomic
def update_member(
    *, membership: Membership, staff: Membership, sections: Sequence[Section] | None = None, **details: Any
) -> None:
    """Update any of `MEMBER_DETAIL_FIELDS`, and `sections` unless it is None. An edited student joins the roster."""
    lock_course(staff.course_id)
    changes = apply_changes(membership, details)
    if changes and not membership.is_staff:
        _require_unique_identifiers(membership)
        membership.on_roster = True
    membership.save(update_fields=[*changes, "on_roster"])
    if sections is not None:
        old_sections = list(membership.sections.all())
        if set(sections) != set(old_sections):
            changes["sections"] = [_format_sections(old_sections), _format_sections(sections)]
            membership.sections.set(sections)
    if changes:
        record_course_event(staff, "member.changed", membership, changes=changes)


def _format_sections(sections: Sequence[Section]) -> str:
    return ", ".join(section.name for section in sections)


def _require_unique_identifiers(membership: Membership) -> None:
    students_by_id = get_students_by_id(membership.course)
    matching_ids = build_student_index(students_by_id).find_ids(membership.person)
    if other_ids := matching_ids - {membership.pk}:
        raise ConflictError(f"{students_by_id[min(other_ids)]} already has that address, number or username.")


@transaction.atomic
def set_membership_dropped(*, membership: Membership, staff: Membership, is_dropped: bool) -> None:
    """Drop or restore `membership`. A dropped member loses access, but their work is retained."""
    lock_course(staff.course_id)
    if is_dropped and membership.is_instructor and membership.user_id:
        instructors = staff.course.memberships.filter_active().filter(role=Role.INSTRUCTOR).exclude(user=None)
        if not instructors.exclude(pk=membership.pk).exists():
            raise DomainError("A course needs an instructor. Invite another one first.")
    was_dropped = membership.dropped_at is not None
    if is_dropped == was_dropped:
        return
    membership.dropped_at = timezone.now() if is_dropped else None
    membership.save(update_fields=["dropped_at"])
    record_course_event(staff, "member.dropped" if is_dropped else "member.restored", membership)
    sync_enrolment(staff.course)


@transaction.atomic
def link_to_roster(*, membership: Membership, roster_membership: Membership, staff: Membership) -> None:
    """Merge the unclaimed `roster_membership` into the `membership` of a student who has joined, and delete it."""
    lock_course(staff.course_id)
    roster_membership.refresh_from_db()
    if roster_membership.user_id or not membership.user_id or membership.is_staff:
        raise ConflictError("Link a student who has joined to a roster row that nobody has taken up.")
    _copy_participation_fields(roster_membership, membership, EDITABLE_PARTICIPATION_FIELDS)
    membership.person = membership.person.merge_details(roster_membership.person)
    membership.on_roster = True
    membership.save()
    membership.sections.add(*roster_membership.sections.all())
    roster_membership.delete()
    record_course_event(staff, "student.linked", membership)
    sync_enrolment(staff.course)


@transaction.atomic
def unlink_from_roster(*, membership: Membership, staff: Membership) -> None:
    """Move the roster details of `membership` to a new, unclaimed row. The account retains its work and its name."""
    lock_course(staff.course_id)
    if not membership.user or not membership.on_roster:
        raise ConflictError("This student is not linked to a roster row.")
    roster_membership = staff.course.memberships.create(role=Role.STUDENT, on_roster=True, **asdict(membership.person))
    roster_membership.sections.set(membership.sections.all())
    # Holds and mark overrides concern the account's work, so they are not copied.
    field_names = [name for name in EDITABLE_PARTICIPATION_FIELDS if name not in ANONYMOUS_FIELDS]
    _copy_participation_fields(membership, roster_membership, field_names)
    membership.person = Person(name=membership.user.name)
    membership.on_roster = False
    membership.save()
    record_course_event(staff, "student.unlinked", membership)
    allocate_course_diseases(staff.course)


def _copy_participation_fields(source: Membership, destination: Membership, field_names: Sequence[str]) -> None:
    """Copy `field_names` from each edited participation of `source` to `destination`, where it has no value."""
    for source_participation in source.participations.filter(version__gt=0):
        participation, _ = destination.participations.get_or_create(assignment_id=source_participation.assignment_id)
        values = {}
        for name in field_names:
            current_value = getattr(participation, name)
            # A mark override of 0 is a value, so this cannot test truthiness.
            if current_value is None or current_value is False:
                values[name] = getattr(source_participation, name)
        if apply_changes(participation, values):
            participation.version += 1
            participation.save()
