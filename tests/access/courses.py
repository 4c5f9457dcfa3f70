"""The access rules of the `courses` URLs, and the course that they are checked against."""

from courses.services.assignments.allocation import start_preview
from courses.services.courses import ensure_sections
from courses.services.grading.regrades import accept_terms
from courses.services.grading.reviews import save_comment
from tests.access.table import EXPERTS, SIGNED_IN, AccessRule
from tests.support.course_factories import (
    appoint_staff,
    enrol_student,
    finish_assignment,
    get_instructor_membership,
    get_student_task,
    make_assignment,
    make_course,
    submit_pair,
)
from tests.support.factories import ATAXIA, CORACOCLAVICULAR, FRIEDREICH, GAIT_ATAXIA, MARFAN, SEIZURE

# The finished assignment and the practice use diseases that no running assignment withholds.
FINISHED_KNOWN_DISEASE_ID = FRIEDREICH
FINISHED_TARGET_DISEASE_ID = "OMIM:254210"
PRACTICE_DISEASE_ID = "OMIM:219700"
# Every student submits this term for the known disease, and the standard lacks it.
WRONG_TERM = "HP:0000365"
# Each student submits a longer prefix of these lists than the previous student.
KNOWN_DISEASE_TERMS = [GAIT_ATAXIA, WRONG_TERM, "HP:0001260", "HP:0001761", SEIZURE]
TARGET_DISEASE_TERMS = ["HP:0000508", "HP:0002104", ATAXIA]

INSTRUCTOR = {"instructor"}
STUDENT = {"student"}
STAFF = INSTRUCTOR | {"assistant"}
MEMBERS = STAFF | STUDENT


def extend(fixture_data):
    """Add a course with four students, a finished assignment and a running assignment to `fixture_data`."""
    course = make_course(fixture_data.instructor)
    staff = get_instructor_membership(course)
    appoint_staff(course, fixture_data.assistant)
    fixture_data.course = course
    fixture_data.classmates = [enrol_student(course, fixture_data.student)]
    fixture_data.classmates += [enrol_student(course) for _ in range(3)]
    add_finished_assignment(fixture_data, staff)
    add_running_assignment(fixture_data)
    fixture_data.section = ensure_sections(course, ["Monday"])["Monday"]
    fixture_data.saved_comment = save_comment(staff=staff, text="Well cited.")


def add_finished_assignment(fixture_data, staff):
    assignment = make_assignment(fixture_data.course, [FINISHED_KNOWN_DISEASE_ID], [FINISHED_TARGET_DISEASE_ID])
    for index, student in enumerate(fixture_data.classmates):
        submit_pair(assignment, student, KNOWN_DISEASE_TERMS[: index + 2], TARGET_DISEASE_TERMS[: index + 1])
    finish_assignment(assignment)
    graded_task = get_student_task(assignment, fixture_data.student)
    fixture_data.finished_assignment = assignment
    fixture_data.graded_task = graded_task
    fixture_data.regrade = accept_terms(assignment_disease=graded_task.assignment_disease, staff=staff, terms=[SEIZURE])


def add_running_assignment(fixture_data):
    assignment = make_assignment(fixture_data.course, [MARFAN], [CORACOCLAVICULAR], [PRACTICE_DISEASE_ID])
    for staff in fixture_data.course.memberships.filter_staff():
        start_preview(assignment=assignment, staff=staff)
    fixture_data.assignment = assignment
    fixture_data.open_task = get_student_task(assignment, fixture_data.student)
    fixture_data.practice_disease = assignment.diseases.get(role="practice")


def build_rules(get_args, method, allowed_roles, url_names, **options):
    """Return a rule for each of the space-separated `url_names`. `get_args` returns their URL arguments."""
    return [AccessRule(f"courses:{name}", allowed_roles, get_args, method, **options) for name in url_names.split()]


def get_no_args(fixture_data):
    return []


def get_course_args(fixture_data):
    return [fixture_data.course.pk]


def get_csv_args(fixture_data):
    return [fixture_data.course.pk, "csv"]


def get_workbook_args(fixture_data):
    return [fixture_data.course.pk, "xlsx"]


def get_comment_args(fixture_data):
    return [fixture_data.course.pk, fixture_data.saved_comment.pk]


def get_section_args(fixture_data):
    return [fixture_data.course.pk, fixture_data.section.pk]


def get_member_args(fixture_data):
    return [fixture_data.graded_task.participation.membership_id]


def get_finished_assignment_args(fixture_data):
    return [fixture_data.finished_assignment.pk]


def get_running_assignment_args(fixture_data):
    return [fixture_data.assignment.pk]


def get_assignment_disease_args(fixture_data):
    return [fixture_data.graded_task.assignment_disease_id]


def get_practice_disease_args(fixture_data):
    return [fixture_data.practice_disease.pk]


def get_regrade_args(fixture_data):
    return [fixture_data.regrade.pk]


def get_participation_args(fixture_data):
    return [fixture_data.graded_task.participation_id]


def get_graded_task_args(fixture_data):
    return [fixture_data.graded_task.pk]


def get_open_task_args(fixture_data):
    return [fixture_data.open_task.pk]


def get_submission_args(fixture_data):
    return [fixture_data.graded_task.latest_id]


ROWS = [
    *build_rules(get_no_args, "get", SIGNED_IN, "list join"),
    *build_rules(get_no_args, "get", EXPERTS, "new"),
    *build_rules(get_course_args, "get", MEMBERS, "course"),
    *build_rules(get_course_args, "get", STAFF, "students gradebook comments"),
    *build_rules(get_course_args, "get", INSTRUCTOR, "settings log add-student roster staff new-assignment"),
    *build_rules(get_course_args, "post", INSTRUCTOR, "code copy add-section staff roster"),
    *build_rules(get_csv_args, "get", STAFF, "download-gradebook"),
    *build_rules(get_comment_args, "post", STAFF, "remove-comment"),
    *build_rules(get_section_args, "post", INSTRUCTOR, "remove-section"),
    *build_rules(get_member_args, "get", INSTRUCTOR, "member"),
    *build_rules(get_member_args, "post", INSTRUCTOR, "drop link"),
    *build_rules(get_finished_assignment_args, "get", MEMBERS, "assignment"),
    *build_rules(get_finished_assignment_args, "get", STAFF, "setup queue statistics similarity"),
    *build_rules(get_finished_assignment_args, "get", INSTRUCTOR, "assignment-settings policy export"),
    *build_rules(get_finished_assignment_args, "post", STAFF, "collect"),
    *build_rules(get_running_assignment_args, "get", STAFF, "preview"),
    *build_rules(get_running_assignment_args, "post", INSTRUCTOR, "setup policy publish release delete-assignment"),
    *build_rules(get_assignment_disease_args, "get", STAFF, "standard"),
    *build_rules(get_assignment_disease_args, "get", STAFF, "accept", data=lambda _: {"term": WRONG_TERM}),
    *build_rules(get_assignment_disease_args, "post", INSTRUCTOR, "replace-standard remove-disease"),
    *build_rules(get_practice_disease_args, "post", MEMBERS, "practise"),
    *build_rules(get_regrade_args, "get", STAFF, "regrade"),
    *build_rules(get_participation_args, "get", STAFF, "participation api-late-edits"),
    *build_rules(get_participation_args, "post", STAFF, "collect-student-drafts late-edits api-late-edits"),
    *build_rules(get_open_task_args, "get", STUDENT, "task"),
    *build_rules(get_open_task_args, "post", STUDENT, "submit"),
    *build_rules(get_graded_task_args, "get", STUDENT, "feedback"),
    *build_rules(get_graded_task_args, "get", STAFF, "grade"),
    *build_rules(get_graded_task_args, "post", STAFF, "grade claim hold"),
    *build_rules(get_submission_args, "get", STUDENT, "receipt"),
    *build_rules(get_no_args, "get", SIGNED_IN, "api-courses api-tasks"),
    *build_rules(get_no_args, "post", SIGNED_IN, "api-join"),
    *build_rules(get_no_args, "post", EXPERTS, "api-courses"),
    *build_rules(get_course_args, "get", MEMBERS, "api-course api-assignments"),
    *build_rules(get_course_args, "get", STAFF, "api-students api-gradebook"),
    *build_rules(get_course_args, "get", INSTRUCTOR, "api-log"),
    *build_rules(
        get_course_args, "post", INSTRUCTOR, "api-code api-copy api-students api-roster api-invitations api-assignments"
    ),
    *build_rules(get_course_args, "patch", INSTRUCTOR, "api-course"),
    *build_rules(get_workbook_args, "get", STAFF, "api-gradebook-file"),
    *build_rules(get_member_args, "patch", INSTRUCTOR, "api-member"),
    *build_rules(get_finished_assignment_args, "get", MEMBERS, "api-assignment"),
    *build_rules(get_finished_assignment_args, "get", STAFF, "api-results api-grades api-statistics api-similarity"),
    *build_rules(get_finished_assignment_args, "post", STAFF, "api-collect"),
    *build_rules(get_finished_assignment_args, "post", INSTRUCTOR, "api-diseases api-policy-preview api-export"),
    *build_rules(get_finished_assignment_args, "patch", INSTRUCTOR, "api-assignment"),
    *build_rules(get_finished_assignment_args, "delete", INSTRUCTOR, "api-assignment"),
    *build_rules(get_participation_args, "patch", STAFF, "api-participation"),
    *build_rules(get_assignment_disease_args, "delete", INSTRUCTOR, "api-disease"),
    *build_rules(get_assignment_disease_args, "get", STAFF, "api-candidates"),
    *build_rules(
        get_assignment_disease_args,
        "post",
        STAFF,
        "api-candidates",
        data=lambda _: {"terms": [WRONG_TERM], "preview": True},
    ),
    *build_rules(get_practice_disease_args, "post", MEMBERS, "api-practice"),
    *build_rules(get_graded_task_args, "get", STUDENT, "api-task"),
    *build_rules(get_graded_task_args, "post", STUDENT, "api-submit api-regrade-requests"),
    *build_rules(get_graded_task_args, "get", STAFF, "api-grade"),
    *build_rules(get_graded_task_args, "put", STAFF, "api-grade"),
]
