"""A simulated course, with a finished and an open assignment, and work in every state."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from accounts.models import User
from annotations.core.content import AnnotationContent, FindingData
from annotations.models import Annotation
from annotations.services.drafts import DraftClosedError, edit_draft, save_draft
from annotations.services.profiles import get_hpoa_findings
from composite.core.simulator import ClassSimulator
from courses.models import Assignment, Membership, Section, Task
from courses.services.assignments import lifecycle
from courses.services.assignments.deadlines import update_participation
from courses.services.assignments.submissions import submit_task
from courses.services.courses import create_course, ensure_sections
from courses.services.enrolment.memberships import add_student
from courses.services.grading import reviews
from courses.services.grading.candidate_terms import list_candidate_terms
from courses.services.grading.regrades import accept_terms
from ontology.services.queries import get_disease
from phenotate.demo.drafts import (
    CLASS_SIZE,
    MYASTHENIC_SYNDROME_ID,
    THIN_TARGET_ID,
    SimulatedStudent,
    simulate_students,
)
from phenotate.demo.state import DemoState

SECTION_NAMES = ["Monday tutorial", "Thursday tutorial"]
FRIEDREICH_ATAXIA_ID = "OMIM:229300"
FINISHED_DISEASE_ROLES = {FRIEDREICH_ATAXIA_ID: "known", MYASTHENIC_SYNDROME_ID: "target", THIN_TARGET_ID: "target"}
OPEN_DISEASE_ROLES = {"OMIM:154700": "known", "OMIM:160500": "target", "OMIM:219700": "practice"}
UNFINISHED_DRAFT_LENGTH = 6
SAVED_COMMENTS = [
    "Well cited. Look for the most specific term that your source supports.",
    "Several organ systems are missing. A review article is a good place to start.",
    "Record a frequency wherever your source counts patients.",
]


def seed_demo_data(demo: DemoState) -> None:
    builder = CourseBuilder(demo)
    builder.enrol_members()
    demo.finished_assignments.append(builder.create_finished_assignment())
    builder.create_open_assignment()


class CourseBuilder:
    def __init__(self, demo: DemoState) -> None:
        self.demo = demo
        self.simulator = ClassSimulator(demo.release.catalogue)
        self.now = timezone.now()
        self.instructor = create_course(
            actor=demo.users["instructor"],
            title="Human genetics (simulated)",
            term="Demo term",
            time_zone="America/Toronto",
            is_simulated=True,
        )
        self.course = self.instructor.course
        for text in SAVED_COMMENTS:
            reviews.save_comment(staff=self.instructor, text=text)

    def enrol_members(self) -> None:
        """Add the assistant, the students, and one roster row that no account has claimed."""
        sections = list(ensure_sections(self.course, SECTION_NAMES).values())
        user = self.demo.users["assistant"]
        self.assistant = self.course.memberships.create(user=user, name=user.name, role=Membership.Role.ASSISTANT)
        self.assistant.sections.add(sections[0])
        self._enrol_students(sections)
        add_student(staff=self.instructor, name="Simulated Student 99", student_number="000099", sections=sections[:1])

    def _enrol_students(self, sections: list[Section]) -> None:
        simulated_users = User.objects.bulk_create(
            User(email=f"simulated{number:02}@demo.example", name=f"Simulated Student {number:02}", password="!")
            for number in range(2, CLASS_SIZE + 1)
        )
        memberships = Membership.objects.bulk_create(
            Membership(
                course=self.course,
                user=user,
                role=Membership.Role.STUDENT,
                name=user.name,
                email=user.email,
                student_number=f"{number:06}",
                on_roster=True,
            )
            for number, user in enumerate([self.demo.users["student"], *simulated_users], 1)
        )
        for section_index, section in enumerate(sections):
            section.members.add(*memberships[section_index :: len(sections)])

    def create_finished_assignment(self) -> Assignment:
        """Return an assignment that closed two weeks ago, and is graded, with its feedback released."""
        assignment = self._publish_assignment(
            FINISHED_DISEASE_ROLES, title="Ataxia and two rarer diseases", due_at=self.now + timedelta(hours=1)
        )
        due_at = self.now - timedelta(days=14)
        students = simulate_students(assignment, self.simulator, self.demo.rng)
        *_, excused_student, absent_student, unsubmitted_student, late_student, hpoa_copier, peer_copier = students
        copy_peer_findings(peer_copier, students[1:-1])
        hpoa_findings = get_hpoa_findings(FRIEDREICH_ATAXIA_ID, self.demo.release)
        hpoa_copier.known.findings = [replace(finding, references=("Simulated source 1",)) for finding in hpoa_findings]

        for student in students:
            if student is excused_student or student is absent_student:
                continue
            for draft in student.drafts:
                hours_before_deadline = -30 if student is late_student else float(self.demo.rng.uniform(1, 120))
                finished_at = due_at - timedelta(hours=hours_before_deadline)
                save_findings(draft.task, draft.findings, finished_at)
                if student is not unsubmitted_student:
                    submit_task(task=draft.task, received_at=finished_at)
        lifecycle.update_assignment(assignment=assignment, staff=self.instructor, due_at=due_at, late_days=2)

        save_late_edit(students[5].known.task, students[5].known.findings[2:])
        self._update_participation(excused_student, is_excused=True)
        self._update_participation(peer_copier, is_held=True)
        self._review_and_release(assignment, students)
        return assignment

    def _review_and_release(self, assignment: Assignment, students: list[SimulatedStudent]) -> None:
        """Add a comment, an adjusted score and an accepted term, release the feedback, and request one regrade."""
        review_task(students[0].known.task, self.assistant, comment=SAVED_COMMENTS[0])
        review_task(
            students[2].known.task,
            self.instructor,
            comment=SAVED_COMMENTS[2],
            override=85.0,
            reason="Simulated: sound terms, all cited.",
        )
        known_disease = assignment.diseases.get(disease=FRIEDREICH_ATAXIA_ID)
        best_candidate = list_candidate_terms(known_disease, assignment.participations.all())[0]
        accept_terms(assignment_disease=known_disease, staff=self.instructor, terms=[best_candidate.term])
        lifecycle.set_feedback_released(assignment=assignment, staff=self.instructor, is_released=True)
        reviews.request_regrade(
            task=Task.objects.get(pk=students[4].known.task.pk),
            text="Simulated request: my source supports two terms marked as wrong.",
        )

    def create_open_assignment(self) -> None:
        """Create an assignment that is due in two weeks, with some drafts, submissions and an extension."""
        due_date = (self.now + timedelta(days=14)).astimezone(self.course.zone_info)
        due_at = due_date.replace(hour=23, minute=59, second=0, microsecond=0)
        assignment = self._publish_assignment(
            OPEN_DISEASE_ROLES, title="Connective tissue and muscle", due_at=due_at, late_days=2, is_anonymous=True
        )
        students = simulate_students(assignment, self.simulator, self.demo.rng)
        for draft in [students[0].known, *students[1].drafts, *students[2].drafts]:
            save_findings(draft.task, draft.findings[:UNFINISHED_DRAFT_LENGTH], self.now)
        submitted_drafts = [draft for student in students[3:7] for draft in student.drafts]
        for draft in [*submitted_drafts, students[7].known]:
            save_findings(draft.task, draft.findings, self.now)
            submit_task(task=draft.task, received_at=self.now)
        self._update_participation(students[8], extended_to=due_at + timedelta(days=5))

    def _publish_assignment(self, roles_by_disease_id: dict[str, str], **fields: Any) -> Assignment:
        instructions = "Annotate both diseases from the literature. Cite a source for every term."
        assignment = lifecycle.create_assignment(staff=self.instructor, instructions=instructions, points=10, **fields)
        for disease_id, role in roles_by_disease_id.items():
            disease = get_disease(disease_id)
            lifecycle.add_disease(assignment=assignment, staff=self.instructor, disease=disease, role=role)
        lifecycle.publish_assignment(assignment=assignment, staff=self.instructor)
        return assignment

    def _update_participation(self, student: SimulatedStudent, **changes: Any) -> None:
        participation = Task.objects.get(pk=student.known.task.pk).participation
        update_participation(
            participation=participation, staff=self.instructor, version=participation.version, **changes
        )


def copy_peer_findings(copier: SimulatedStudent, peers: list[SimulatedStudent]) -> None:
    """Give `copier` all but one finding of the most thorough of `peers` who has the same target disease."""
    target_disease_id = copier.target.task.assignment_disease_id
    same_target_peers = [peer for peer in peers if peer.target.task.assignment_disease_id == target_disease_id]
    source = max(same_target_peers, key=lambda peer: len(peer.known.findings))
    copier.known.findings = source.known.findings[1:]
    copier.target.findings = source.target.findings[1:]


def save_findings(task: Task, findings: list[FindingData], saved_at: datetime) -> None:
    """Save `findings` as the first draft of `task`, dated `saved_at`."""
    save_draft(annotation=task.annotation, content=AnnotationContent.from_findings(findings), version=0)
    Annotation.objects.filter(pk=task.annotation_id).update(updated_at=saved_at)


def save_late_edit(task: Task, findings: list[FindingData]) -> None:
    annotation = Annotation.objects.get(task=task)
    with suppress(DraftClosedError):
        edit_draft(annotation=annotation, content=AnnotationContent.from_findings(findings), version=annotation.version)


def review_task(task: Task, staff: Membership, **fields: Any) -> None:
    task = Task.objects.get(pk=task.pk)
    reviews.review_submission(task=task, staff=staff, submission=task.latest_id or 0, version=0, **fields)
