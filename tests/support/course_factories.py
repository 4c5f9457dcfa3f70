"""Factories and helpers for courses, assignments and submissions."""

from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from courses.models import Membership, Participation, Task
from courses.services.assignments import lifecycle
from courses.services.assignments.deadlines import update_participation
from courses.services.assignments.submissions import submit_task
from courses.services.courses import create_course
from courses.services.enrolment.memberships import invite_staff, join_course
from courses.services.grading.results import compute_result
from ontology.services.queries import get_disease
from tests.support.factories import CORACOCLAVICULAR, MARFAN, fill_draft, make_user


def add_days_to_now(day_count):
    return timezone.now() + timedelta(days=day_count)


def make_course(instructor=None, **course_fields):
    instructor = instructor or make_user(is_expert=True)
    course_fields.setdefault("title", "Genetics")
    return create_course(actor=instructor, **course_fields).course


def get_instructor_membership(course):
    """Return the first instructor's membership, which services take as `staff`."""
    return course.memberships.filter(role=Membership.Role.INSTRUCTOR).earliest("pk")


def enrol_student(course, user=None):
    """Join `course` with its class code as `user`, by default a new user. Return the user."""
    return join_course(user=user or make_user(), code=course.code).user


def appoint_staff(course, user=None, role="assistant", sections=()):
    """Join `course` with a staff invitation as `user`, by default a new user. Return the user."""
    invitation_code = invite_staff(
        staff=get_instructor_membership(course), name="Invited", role=role, sections=sections
    )
    return join_course(user=user or make_user(), code=invitation_code).user


def _add_disease(assignment, staff, role, disease_id_or_standard):
    if isinstance(disease_id_or_standard, str):
        disease = get_disease(disease_id_or_standard)
        standard_choice = ""
    else:
        disease = disease_id_or_standard.disease
        standard_choice = str(disease_id_or_standard.pk)
    lifecycle.add_disease(assignment=assignment, staff=staff, disease=disease, role=role, standard=standard_choice)


def make_assignment(
    course, known=(MARFAN,), targets=(CORACOCLAVICULAR,), practice=(), is_published=True, **assignment_fields
):
    """Return a new assignment, by default published and due in a week.

    Each item of `known`, `targets` and `practice` is a disease id or a `Standard`. A disease id gets HPOA's profile
    as its standard, unless it is a target.
    """
    staff = get_instructor_membership(course)
    assignment_fields.setdefault("title", "Annotate")
    assignment_fields.setdefault("due_at", add_days_to_now(7))
    assignment = lifecycle.create_assignment(staff=staff, **assignment_fields)
    for role, diseases in {"known": known, "target": targets, "practice": practice}.items():
        for disease_id_or_standard in diseases:
            _add_disease(assignment, staff, role, disease_id_or_standard)
    if is_published:
        lifecycle.publish_assignment(assignment=assignment, staff=staff)
    return assignment


def get_student_task(assignment, student, role="known"):
    return Task.objects.get(participation__assignment=assignment, student=student, assignment_disease__role=role)


def submit_terms(task, *terms, received_at=None):
    """Replace the draft of `task` with `terms`, submit it and return the submission."""
    fill_draft(task.annotation, *terms)
    return submit_task(task=task, received_at=received_at or timezone.now())


def submit_pair(assignment, student, known, target):
    """Submit the terms `known` and `target` for the two tasks of `student`. Return both submissions."""
    known_submission = submit_terms(get_student_task(assignment, student, "known"), *known)
    target_submission = submit_terms(get_student_task(assignment, student, "target"), *target)
    return [known_submission, target_submission]


def change_assignment(assignment, **assignment_fields):
    """Update `assignment` as its instructor, and return it."""
    staff = get_instructor_membership(assignment.course)
    lifecycle.update_assignment(assignment=assignment, staff=staff, **assignment_fields)
    return assignment


def close_assignment(assignment):
    """Move the deadline of `assignment` to now, with no late days, and return it."""
    return change_assignment(assignment, due_at=timezone.now(), late_days=0)


def finish_assignment(assignment):
    """Close `assignment`, release its feedback and return it."""
    close_assignment(assignment)
    staff = get_instructor_membership(assignment.course)
    lifecycle.set_feedback_released(assignment=assignment, staff=staff, is_released=True)
    return assignment


def reverse_course_url(url_name, *arguments):
    """Return the URL `url_name` of the `courses` namespace. A model instance in `arguments` stands for its key."""
    return reverse(f"courses:{url_name}", args=[getattr(argument, "pk", argument) for argument in arguments])


def make_uploaded_file(content, name="roster.csv"):
    """Return an upload of `content`, which is bytes or text."""
    return SimpleUploadedFile(name, content if isinstance(content, bytes) else content.encode())


def post_form(client, url, form_data=None):
    """Send `form_data` as a browser does. The API client would otherwise send JSON."""
    return client.post(url, form_data or {}, format="multipart")


def update_task_participation(task, **participation_fields):
    """Update the participation of `task` as the instructor, and return it."""
    participation = Participation.objects.get(pk=task.participation_id)
    staff = get_instructor_membership(participation.assignment.course)
    return update_participation(
        participation=participation, staff=staff, version=participation.version, **participation_fields
    )


def compute_student_result(task):
    """Return the `StudentResult` of the student and assignment of `task`, from freshly loaded rows."""
    return compute_result(Participation.objects.get(pk=task.participation_id))
