"""Creating and updating a course, its class code and its sections."""

import secrets
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts.models import User
from accounts.services.access import require_expert
from common.errors import DomainError
from courses.models import Course, Membership, Section
from courses.services.audit import apply_changes, record_course_event

# Omits 0, 1, I, L and O, which are easily confused on a lecture slide.
CODE_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"
CLASS_CODE_LENGTH = 8
DEFAULT_CODE_VALIDITY_DAYS = 21
MAX_CODE_VALIDITY_DAYS = 365
MAX_SECTIONS = 200
COURSE_SETTING_FIELDS = ["title", "term", "time_zone", "roster_only"]


def generate_code(length: int) -> str:
    return "".join(secrets.choice(CODE_ALPHABET) for _ in range(length))


@transaction.atomic
def create_course(*, actor: User, **settings: Any) -> Membership:
    """Create a course with `settings`, and return the instructor membership of `actor` in it."""
    require_expert(actor)
    code_expires_at = timezone.now() + timedelta(days=DEFAULT_CODE_VALIDITY_DAYS)
    course = Course.objects.create(code=generate_code(CLASS_CODE_LENGTH), code_expires_at=code_expires_at, **settings)
    instructor = course.memberships.create(user=actor, role=Membership.Role.INSTRUCTOR, name=actor.name)
    record_course_event(instructor, "course.created", course)
    return instructor


@transaction.atomic
def update_course(*, staff: Membership, **settings: Any) -> None:
    """Update any of `COURSE_SETTING_FIELDS` on the course of `staff`."""
    changes = apply_changes(staff.course, settings)
    if changes:
        staff.course.save(update_fields=list(changes))
        record_course_event(staff, "course.changed", staff.course, changes=changes)


@transaction.atomic
def rotate_class_code(*, staff: Membership, days: int) -> None:
    """Replace the class code with one that is valid for `days`. With 0, no student can join."""
    course = staff.course
    course.code = generate_code(CLASS_CODE_LENGTH)
    course.code_expires_at = timezone.now() + timedelta(days=days)
    course.save(update_fields=["code", "code_expires_at"])
    record_course_event(staff, "code.rotated" if days else "code.withdrawn", course)


def check_section_limit(course: Course, names: set[str]) -> None:
    """Raise `DomainError` if adding sections with `names` would give `course` more than `MAX_SECTIONS`."""
    section_count = len(names.union(course.sections.values_list("name", flat=True)))
    if section_count > MAX_SECTIONS:
        raise DomainError(
            f"A course has at most {MAX_SECTIONS} sections or groups, and this would make {section_count:,}."
        )


@transaction.atomic
def ensure_sections(course: Course, names: Iterable[str]) -> dict[str, Section]:
    """Create any of `names` that `course` lacks, and return all of its sections by name."""
    distinct_names = set(names)
    check_section_limit(course, distinct_names)
    Section.objects.bulk_create((Section(course=course, name=name) for name in distinct_names), ignore_conflicts=True)
    return {section.name: section for section in course.sections.all()}


@transaction.atomic
def remove_section(*, section: Section, staff: Membership) -> None:
    if section.members.filter_active().filter_staff().exists():
        # An assistant with no section would gain access to the whole course.
        raise DomainError(f"An assistant is limited to {section}. Change their sections first.")
    record_course_event(staff, "section.removed", staff.course, name=section.name)
    section.delete()
