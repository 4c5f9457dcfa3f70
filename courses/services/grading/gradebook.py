"""Exporting marks, as a table or into one column of an LMS export."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rapidfuzz import fuzz

from common.errors import ConflictError, DomainError
from common.files.tables import Cell
from courses.core.lms import CANVAS, GradeColumn, LmsExport
from courses.core.roster import RosterRow
from courses.models import Assignment, Course, Membership, Participation
from courses.models.courses import MembershipQuerySet
from courses.services.access import get_visible_participations, get_visible_students
from courses.services.assignments.submissions import get_unsubmitted_drafts
from courses.services.enrolment.student_index import build_student_index, get_students_by_id
from courses.services.grading.results import StudentResult, SubmissionState, compute_results
from courses.services.withheld_diseases import get_conflicting_assignments

ANONYMOUS_GRADING_MESSAGE = (
    "This assignment is graded anonymously, so grades are shown with names only once feedback is released."
)
CANVAS_EXCUSED_VALUE = "EX"
EMPTY_CELL_VALUES = ("", "-")
MAX_HEADINGS_IN_MESSAGE = 20


@dataclass(frozen=True)
class GradebookRow:
    student: Membership
    results: list[StudentResult | None]  # One for each assignment. None if the student has no participation.

    @property
    def existing_results(self) -> list[StudentResult]:
        return [result for result in self.results if result]

    @property
    def total(self) -> float | None:
        """The mean mark, weighted by points. Held and missing marks are left out, so an excuse has no penalty."""
        weighted_marks = []
        weights = []
        for result in self.existing_results:
            if result.mark is not None and not result.is_held:
                weighted_marks.append(result.mark * result.assignment.points)
                weights.append(result.assignment.points)
        return round(sum(weighted_marks) / sum(weights), 2) if weights else None


@dataclass
class GradebookFillPlan:
    """The values to write into one column of an LMS export, and the rows and students left out."""

    column: GradeColumn
    points: float
    values: dict[int, float | str] = field(default_factory=dict)  # By line number.
    replaced_count: int = 0  # The number of those cells that already have a value.
    skipped_rows: list[tuple[str, str]] = field(default_factory=list)  # A student's name and the reason.
    unmatched_rows: list[RosterRow] = field(default_factory=list)
    unmatched_students: list[str] = field(default_factory=list)


def partition_gradebook_assignments(staff: Membership) -> tuple[list[Assignment], list[Assignment]]:
    """Return the published assignments whose marks `staff` can see with names, and the other published ones."""
    conflicting_assignments = get_conflicting_assignments(staff.get_user()).filter(course=staff.course)
    conflicting_ids = set(conflicting_assignments.values_list("pk", flat=True))
    visible_assignments = []
    hidden_assignments = []
    for assignment in staff.course.assignments.exclude(published_at=None).order_by("due_at", "pk"):
        if assignment.pk in conflicting_ids or assignment.hides_names:
            hidden_assignments.append(assignment)
        else:
            visible_assignments.append(assignment)
    return visible_assignments, hidden_assignments


def get_gradebook_students(staff: Membership) -> MembershipQuerySet:
    return get_visible_students(staff).filter_active().order_by_name()


def build_gradebook_rows(students: Sequence[Membership], assignments: Sequence[Assignment]) -> list[GradebookRow]:
    participations = Participation.objects.filter(membership__in=[student.pk for student in students])
    results = compute_results(participations, assignments)
    results_by_key = {(result.membership_id, result.assignment.pk): result for result in results}
    rows = []
    for student in students:
        student_results = [results_by_key.get((student.pk, assignment.pk)) for assignment in assignments]
        rows.append(GradebookRow(student, student_results))
    return rows


def count_uncollected_drafts(staff: Membership, assignments: Sequence[Assignment]) -> int:
    students = get_visible_students(staff).filter_active()
    participations = Participation.objects.filter(membership__in=students, assignment__in=assignments)
    return get_unsubmitted_drafts(participations).count()


def iter_gradebook_table(staff: Membership) -> Iterator[list[Cell]]:
    """Yield the header, then a row for each student that `staff` has access to."""
    assignments, _ = partition_gradebook_assignments(staff)
    header: list[Cell] = ["Name", "Student number", "Username", "Email", "Sections"]
    for assignment in assignments:
        header += [f"{assignment.title} (of {assignment.points:g})", f"{assignment.title}: status"]
    section_names_by_student = defaultdict(list)
    for student_id, section_name in staff.course.sections.values_list("members", "name"):
        section_names_by_student[student_id].append(section_name)

    yield [*header, "Total, %"]
    for row in build_gradebook_rows(list(get_gradebook_students(staff)), assignments):
        student = row.student
        section_names = "; ".join(section_names_by_student[student.pk])
        cells: list[Cell] = [student.name, student.student_number, student.username, student.email, section_names]
        for result in row.results:
            cells += _build_result_cells(result)
        yield [*cells, row.total]


def _build_result_cells(result: StudentResult | None) -> list[Cell]:
    """Return the points cell and the status cell for one assignment."""
    if result is None:
        return [None, ""]
    if result.is_held and not result.is_excused:
        return [None, "held"]
    return [result.points, result.state.value]


def select_export_column(
    export: LmsExport, assignment: Assignment, heading: str, *, allow_fuzzy_match: bool
) -> GradeColumn:
    """Return the column of `export` with `heading`.

    If `heading` is empty, return the only column or, with `allow_fuzzy_match`, the closest to the assignment's title.
    """
    if not heading and (allow_fuzzy_match or len(export.columns) == 1):
        title = assignment.title.casefold()
        return max(export.columns, key=lambda column: fuzz.partial_ratio(title, column.heading.casefold()))
    matches = [column for column in export.columns if column.heading == heading.strip()]
    if not matches:
        headings = ", ".join(f"“{column.heading}”" for column in export.columns[:MAX_HEADINGS_IN_MESSAGE])
        raise DomainError(f"Name the column to fill. The file has {headings}.")
    if len(matches) > 1:
        raise DomainError(f"{len(matches)} columns are headed “{matches[0].heading}”. Export only the one to fill.")
    return matches[0]


def plan_gradebook_fill(
    *, export: LmsExport, column: GradeColumn, assignment: Assignment, staff: Membership, points: float | None = None
) -> GradebookFillPlan:
    """Return the plan for writing the marks of `assignment` into `column`.

    Marks are scaled to `points`, or else to the column's maximum, or else to the assignment's points.
    """
    if assignment.hides_names:
        raise ConflictError(ANONYMOUS_GRADING_MESSAGE)
    plan = GradebookFillPlan(column, points or column.max_points or assignment.points)
    results = compute_results(get_visible_participations(staff, assignment), [assignment])
    matches = _match_rows(export.roster.rows, {result.membership_id: result for result in results}, staff.course, plan)
    match_counts = Counter(result.id for _, result in matches)
    for row, result in matches:
        if match_counts[result.id] > 1:
            plan.skipped_rows.append((str(row.person), f"several rows match {result.name}"))
        elif result.is_excused and export.system == CANVAS:
            plan.values[row.line] = CANVAS_EXCUSED_VALUE
        elif result.mark is None or result.is_held:
            plan.skipped_rows.append((str(row.person), _describe_missing_mark(result)))
        else:
            plan.values[row.line] = round(result.mark * plan.points / 100, 2)
    old_cells = [export.get_cell(line, column).strip() for line in plan.values]
    plan.replaced_count = sum(1 for cell in old_cells if cell not in EMPTY_CELL_VALUES)
    plan.unmatched_students = [result.name for result in results if result.id not in match_counts]
    return plan


def _match_rows(
    rows: Sequence[RosterRow],
    results_by_membership: Mapping[int, StudentResult],
    course: Course,
    plan: GradebookFillPlan,
) -> list[tuple[RosterRow, StudentResult]]:
    """Return each of `rows` that identifies exactly one student, with the result. Add the other rows to `plan`."""
    students_by_id = get_students_by_id(course)
    student_index = build_student_index(students_by_id)
    matches = []
    for row in rows:
        membership_ids = list(student_index.find_ids(row.person) & results_by_membership.keys())
        if not membership_ids:
            plan.unmatched_rows.append(row)
        elif len(membership_ids) > 1 or students_by_id[membership_ids[0]].conflicts_with(row.person):
            plan.skipped_rows.append((str(row.person), "the row’s details and the roster’s disagree"))
        else:
            matches.append((row, results_by_membership[membership_ids[0]]))
    return matches


def _describe_missing_mark(result: StudentResult) -> str:
    if result.is_excused:
        return "excused, which this system cannot import: exempt them there"
    if result.is_held:
        return "the grade is held"
    if result.state == SubmissionState.NOT_JOINED:
        return "has not joined"
    return "still has time to submit"
