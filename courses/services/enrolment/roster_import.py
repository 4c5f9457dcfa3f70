"""Updating a course's students from an uploaded roster."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.utils import timezone

from common.errors import FileFormatError
from common.files.input_files import InputFile
from common.files.tables import read_grid
from courses.core.people import IDENTIFIER_FIELDS, MAX_FIELD_LENGTHS, Person
from courses.core.roster import ParsedRoster, RosterRow, parse_roster
from courses.models import Course, Membership
from courses.services.audit import record_course_event
from courses.services.courses import check_section_limit, ensure_sections
from courses.services.enrolment.student_index import build_student_index, get_students_by_id
from courses.services.enrolment.sync import sync_enrolment
from courses.services.locking import lock_course

SectionMembership = Membership.sections.through


@dataclass
class RosterPlan:
    """The changes that importing a roster makes."""

    columns: dict[str, str]  # The file's heading for each recognised field.
    skipped: list[tuple[int, str]]  # A line number and the reason.
    added: list[RosterRow] = field(default_factory=list)
    updated: list[tuple[Membership, RosterRow]] = field(default_factory=list)
    unchanged: int = 0
    absent: list[Membership] = field(default_factory=list)  # Active students who are not in the file.

    @property
    def updated_rows(self) -> list[RosterRow]:
        return [row for _, row in self.updated]

    @property
    def skipped_lines(self) -> list[str]:
        return [f"Line {line}: {reason}" for line, reason in self.skipped]

    @property
    def has_sections(self) -> bool:
        return "sections" in self.columns


def plan_roster_import(*, staff: Membership, source: InputFile) -> RosterPlan:
    """Return the changes that `import_roster` would make. Nothing is saved."""
    return _build_plan(staff.course, parse_roster(read_grid(source)))


def import_roster(*, staff: Membership, source: InputFile, drop_absent: bool = False) -> RosterPlan:
    """Import `source` atomically and return the changes. A dropped student who is in the file is restored."""
    roster = parse_roster(read_grid(source))
    with transaction.atomic():
        lock_course(staff.course_id)
        plan = _build_plan(staff.course, roster)
        _apply_plan(plan, staff, drop_absent=drop_absent)
    return plan


def _build_plan(course: Course, roster: ParsedRoster) -> RosterPlan:
    table = roster.table
    headings = {field_name: table.header[index].strip() for field_name, index in table.columns.items()}
    plan = RosterPlan(columns=headings, skipped=roster.skipped_rows)
    students_by_id = get_students_by_id(course)
    section_names_by_id = _load_section_names(students_by_id)
    rows_by_id = _match_rows(roster, students_by_id)
    check_section_limit(course, {name for row in rows_by_id.values() for name in row.sections})

    for student_id, row in rows_by_id.items():
        student = students_by_id.get(student_id)
        if student is None:
            plan.added.append(row)
            continue
        has_new_details = student.person.merge_details(row.person) != student.person
        has_new_sections = plan.has_sections and set(row.sections) != section_names_by_id[student_id]
        if student.dropped_at or not student.on_roster or has_new_details or has_new_sections:
            plan.updated.append((student, row))
        else:
            plan.unchanged += 1
    active_students = [student for student in students_by_id.values() if not student.dropped_at]
    plan.absent = [student for student in active_students if student.pk not in rows_by_id]
    return plan


def _load_section_names(students_by_id: Mapping[int, Membership]) -> defaultdict[int, set[str]]:
    """Return each student's section names, by membership id."""
    section_memberships = SectionMembership.objects.filter(membership__in=list(students_by_id))
    names_by_id = defaultdict(set)
    for student_id, name in section_memberships.values_list("membership", "section__name"):
        names_by_id[student_id].add(name)
    return names_by_id


def _match_rows(roster: ParsedRoster, students_by_id: Mapping[int, Membership]) -> dict[int, RosterRow]:
    """Return one merged row for each student in `roster`, by membership id.

    A new student's temporary id is the negative of their first line number, so that later rows can match it too.
    """
    file_name = roster.table.name
    index = build_student_index(students_by_id)
    rows_by_id: dict[int, RosterRow] = {}
    for row in roster.rows:
        matching_ids = index.find_ids(row.person)
        if len(matching_ids) > 1:
            names = sorted(
                students_by_id[match_id].name if match_id in students_by_id else str(rows_by_id[match_id].person)
                for match_id in matching_ids
            )
            raise FileFormatError(file_name, f"this row has details of both {' and '.join(names)}.", line=row.line)
        student_id = matching_ids.pop() if matching_ids else -row.line
        student = students_by_id.get(student_id)
        if student and student.conflicts_with(row.person):
            cause = f"{student} is on the roster with this address or username, but with another number."
            raise FileFormatError(file_name, cause, line=row.line)
        earlier_row = rows_by_id.get(student_id)
        rows_by_id[student_id] = _merge_rows(earlier_row, row, file_name) if earlier_row else row
        index.add_person(student_id, row.person)
    return rows_by_id


def _merge_rows(first: RosterRow, second: RosterRow, file_name: str) -> RosterRow:
    """Combine two rows for one student. A registrar's export has a row for each of a student's sections."""
    if first.person.name != second.person.name or first.person.conflicts_with(second.person):
        cause = f"{second.person} shares an address, number or username with line {first.line}."
        raise FileFormatError(file_name, cause, line=second.line)
    sections = tuple(dict.fromkeys(first.sections + second.sections))
    return RosterRow(first.line, first.person.merge_details(second.person), sections)


def _apply_plan(plan: RosterPlan, staff: Membership, *, drop_absent: bool) -> None:
    course = staff.course
    added = [(Membership(course=course, role=Membership.Role.STUDENT), row) for row in plan.added]
    for student, row in added + plan.updated:
        _set_roster_details(student, row.person)
    Membership.objects.bulk_create(student for student, _ in added)
    # An upsert is faster than `bulk_update`, which builds a CASE expression for each field.
    Membership.objects.bulk_create(
        (student for student, _ in plan.updated),
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["name", *IDENTIFIER_FIELDS, "on_roster", "dropped_at"],
    )
    if plan.has_sections:
        _replace_sections(course, added + plan.updated)

    dropped_ids = [student.pk for student in plan.absent] if drop_absent else []
    Membership.objects.filter(pk__in=dropped_ids).update(dropped_at=timezone.now())
    record_course_event(
        staff, "roster.imported", course, added=len(plan.added), updated=len(plan.updated), dropped=len(dropped_ids)
    )
    sync_enrolment(course)


def _set_roster_details(student: Membership, person: Person) -> None:
    """Make `student` an active roster member with the details of `person`, without saving it."""
    student.person = student.person.merge_details(person)
    # A student with no name is displayed by an identifier, which can exceed the name's maximum length.
    student.name = str(student.person)[: MAX_FIELD_LENGTHS["name"]]
    student.on_roster = True
    student.dropped_at = None


def _replace_sections(course: Course, students_with_rows: Sequence[tuple[Membership, RosterRow]]) -> None:
    """Set each student's sections to those in their row, creating any that `course` lacks."""
    sections_by_name = ensure_sections(course, (name for _, row in students_with_rows for name in row.sections))
    SectionMembership.objects.filter(membership__in=[student.pk for student, _ in students_with_rows]).delete()
    SectionMembership.objects.bulk_create(
        SectionMembership(membership_id=student.pk, section_id=sections_by_name[name].pk)
        for student, row in students_with_rows
        for name in row.sections
    )
