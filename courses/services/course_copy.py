"""Creating a course as a copy of an earlier one."""

from datetime import datetime, timedelta
from typing import Any

from django.db import transaction

from accounts.models import User
from annotations.models import Standard
from annotations.services.standards import get_or_create_hpoa_standard
from annotations.services.withheld_diseases import get_withheld_disease_ids
from common.errors import PermissionDeniedError
from courses.models import Assignment, AssignmentDisease, Course, Membership, SavedComment
from courses.services.assignments.lifecycle import ASSIGNMENT_SETTING_FIELDS, POLICY_FIELDS, create_assignment
from courses.services.courses import create_course, ensure_sections
from courses.services.grading.scoring import pin_standard
from courses.services.withheld_diseases import STUDY_CONFLICT_MESSAGE
from ontology.models import Release

DEFAULT_OFFSET_WEEKS = 52


@transaction.atomic
def copy_course(*, staff: Membership, weeks_later: int = DEFAULT_OFFSET_WEEKS, **settings: Any) -> Membership:
    """Copy the course of `staff`, and return the user's instructor membership in the copy.

    The copy has the sections, saved comments and assignments, but no other members and no submissions. Its
    assignments are unpublished, use the current release, and have their dates shifted by `weeks_later`.
    """
    source = staff.course
    actor = staff.get_user()
    disease_ids = AssignmentDisease.objects.filter(assignment__course=source).values_list("disease", flat=True)
    if not get_withheld_disease_ids(actor).isdisjoint(disease_ids):
        raise PermissionDeniedError(STUDY_CONFLICT_MESSAGE.format(scope="course"))

    inherited_settings = {"title": source.title, "time_zone": source.time_zone, "roster_only": source.roster_only}
    instructor = create_course(actor=actor, is_simulated=source.is_simulated, **(inherited_settings | settings))
    ensure_sections(instructor.course, source.sections.values_list("name", flat=True))
    SavedComment.objects.bulk_create(
        SavedComment(course=instructor.course, text=comment.text) for comment in source.saved_comments.all()
    )
    for assignment in source.assignments.order_by("pk"):
        _copy_assignment(assignment, instructor, timedelta(weeks=weeks_later))
    return instructor


def _copy_assignment(source: Assignment, instructor: Membership, offset: timedelta) -> None:
    """Create a copy of `source` in the course of `instructor`, with its dates shifted by `offset`."""
    settings = {name: getattr(source, name) for name in [*ASSIGNMENT_SETTING_FIELDS, *POLICY_FIELDS]}
    for name in ("opens_at", "due_at"):
        if settings[name] is not None:
            settings[name] = _shift_local_time(settings[name], offset, source.course, instructor.course)
    assignment = create_assignment(staff=instructor, **settings)
    for source_disease in source.diseases.select_related("disease", "standard"):
        standard = _resolve_copied_standard(source_disease, assignment.release, instructor.get_user())
        copied_disease = AssignmentDisease(
            assignment=assignment, disease=source_disease.disease, role=source_disease.role
        )
        pin_standard(copied_disease, standard)


def _shift_local_time(timestamp: datetime, offset: timedelta, source: Course, destination: Course) -> datetime:
    """Return `timestamp` plus `offset`, with the same wall-clock time in `destination` as it had in `source`."""
    local_time = timestamp.astimezone(source.zone_info) + offset
    return local_time.replace(tzinfo=destination.zone_info)


def _resolve_copied_standard(source_disease: AssignmentDisease, release: Release, actor: User) -> Standard | None:
    """Return the standard of `source_disease`, or its equivalent in `release` if it is an unamended HPOA profile."""
    standard = source_disease.standard
    is_hpoa_profile = standard is not None and standard.origin == Standard.Origin.HPOA and not standard.is_private
    if is_hpoa_profile and source_disease.disease_id in release.catalogue:
        return get_or_create_hpoa_standard(disease=source_disease.disease, release=release, actor=actor)
    return standard
