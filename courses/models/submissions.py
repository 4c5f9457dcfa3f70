"""Each student's tasks, submissions and grades."""

import secrets
from datetime import datetime

from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from annotations.models import Annotation, Revision
from courses.models.assignments import PERCENTAGE_VALIDATORS, Assignment, AssignmentDisease
from courses.models.courses import Membership


def generate_alias() -> str:
    return secrets.token_hex(4).upper()


class Participation(models.Model):
    """One student's settings for one assignment. A staff member gets one to preview the assignment as a student."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="participations")
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="participations")
    alias = models.CharField(max_length=8, default=generate_alias)
    # The reason for an extension is not stored, because it is often a diagnosis.
    extended_to = models.DateTimeField("extension to", null=True, blank=True)
    is_excused = models.BooleanField("excused", default=False, help_text="There is no grade, which is not a zero.")
    is_held = models.BooleanField(
        "hold the feedback", default=False, help_text="The grade also stays out of the gradebook."
    )
    mark_override = models.FloatField(
        "final grade, %",
        null=True,
        blank=True,
        validators=PERCENTAGE_VALIDATORS,
        help_text="Replaces the calculated grade.",
    )
    version = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assignment", "membership"], name="one_part_per_assignment")]

    def __str__(self) -> str:
        return f"Participation {self.pk}"

    @property
    def label(self) -> str:
        return self.assignment.format_student_label(self.membership.name, self.alias)

    @property
    def is_preview(self) -> bool:
        return self.membership.is_staff

    @property
    def due_at(self) -> datetime:
        return self.assignment.compute_due_time(self.extended_to)

    @property
    def closes_at(self) -> datetime:
        return self.assignment.compute_closing_time(self.extended_to)

    @property
    def has_feedback(self) -> bool:
        return self.is_preview or (self.assignment.is_finished and not self.is_held)


class TaskQuerySet(models.QuerySet["Task"]):
    def filter_counted(self) -> TaskQuerySet:
        """Return the tasks that count for a mark, which excludes practice, previews and dropped students."""
        return self.filter(is_counted=True, participation__membership__dropped_at=None)


class Task(models.Model):
    """One student's work on one disease."""

    participation = models.ForeignKey(Participation, models.CASCADE, related_name="tasks")
    student = models.ForeignKey(User, models.PROTECT, related_name="tasks")
    assignment_disease = models.ForeignKey(AssignmentDisease, models.CASCADE, related_name="tasks")
    annotation = models.OneToOneField(Annotation, models.PROTECT, related_name="task")
    is_counted = models.BooleanField(default=True, help_text="Off for practice and for a view as a student.")
    latest = models.OneToOneField("Submission", models.SET_NULL, null=True, blank=True, related_name="latest_of")

    objects = TaskQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participation", "assignment_disease"], name="one_task_per_disease")
        ]

    def __str__(self) -> str:
        return f"Task {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("courses:task", args=[self.pk])

    @property
    def has_unsubmitted_changes(self) -> bool:
        submitted_version = self.latest.revision.draft_version if self.latest else 0
        return self.annotation.version > submitted_version

    def accepts_work_at(self, received_at: datetime) -> bool:
        """Return whether a submission dated `received_at` is accepted. Practice and previews never close."""
        return not self.is_counted or received_at <= self.participation.closes_at


class SubmissionQuerySet(models.QuerySet["Submission"]):
    def filter_counted(self) -> SubmissionQuerySet:
        """Return the latest submission of each task that counts for a mark."""
        return self.filter(latest_of__is_counted=True, latest_of__participation__membership__dropped_at=None)


class Submission(models.Model):
    """A revision that a student submitted, or that staff collected, for a task."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="submissions")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="submissions")
    # The later of the request's arrival and the draft's last edit. For a collected draft, its last edit.
    received_at = models.DateTimeField(default=timezone.now)
    is_collected = models.BooleanField(default=False)

    objects = SubmissionQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Submission {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("courses:receipt", args=[self.pk])


class Grade(models.Model):
    """A submission's automatic scores, which a regrade overwrites, and the staff review, which it preserves."""

    submission = models.OneToOneField(Submission, models.CASCADE, primary_key=True, related_name="grade")
    score = models.FloatField(null=True, blank=True, help_text="The Jaccard index, where there is a standard.")
    weighted_score = models.FloatField(null=True, blank=True)
    scorer_version = models.PositiveSmallIntegerField()

    override = models.FloatField("adjusted accuracy, %", null=True, blank=True, validators=PERCENTAGE_VALIDATORS)
    reason = models.CharField("reason for adjusting", max_length=300, blank=True, help_text="Only staff see it.")
    comment = models.TextField("comment for the student", max_length=10_000, blank=True)
    version = models.PositiveIntegerField(default=0)
    reviewed_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    claimed_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    claimed_until = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Grade {self.pk}"


class RegradeRequest(models.Model):
    """A student's request for a second review of a task, and the reply."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="regrade_requests")
    text = models.TextField("what should be looked at again, and why", max_length=2000)
    reply = models.TextField(max_length=2000, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    answered_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["task"], condition=models.Q(answered_at=None), name="one_open_regrade")
        ]

    def __str__(self) -> str:
        return f"Regrade request {self.pk}"
