"""Assignments, their diseases and standards, and the history of regrades."""

from dataclasses import fields
from datetime import datetime, timedelta

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from annotations.models import Standard
from courses.core.marks import ANCHORED_CURVE, LINEAR_CURVE, GradingPolicy
from courses.core.scoring import Score
from courses.models.courses import Course
from ontology.models import Disease, Release

PERCENTAGE_VALIDATORS = [MinValueValidator(0), MaxValueValidator(100)]
FRACTION_VALIDATORS = [MinValueValidator(0), MaxValueValidator(1)]


class AssignmentQuerySet(models.QuerySet["Assignment"]):
    def filter_finished(self) -> AssignmentQuerySet:
        """Return the assignments whose feedback is released and whose last extension has ended."""
        return self.filter(feedback_released_at__isnull=False, closes_at__lt=timezone.now())

    def filter_running(self) -> AssignmentQuerySet:
        """Return the assignments that are published and not finished. Their diseases are withheld."""
        is_unfinished = models.Q(feedback_released_at=None) | models.Q(closes_at__gte=timezone.now())
        return self.filter(is_unfinished, published_at__isnull=False)


class Assignment(models.Model):
    """A set of diseases for a course to annotate, with its deadlines and grading policy."""

    class Curve(models.TextChoices):
        ANCHORED = ANCHORED_CURVE, "Anchored on the guessing baseline and on agreement between experts"
        LINEAR = LINEAR_CURVE, "Linear between two scores"

    course = models.ForeignKey(Course, models.CASCADE, related_name="assignments")
    title = models.CharField(max_length=200)
    instructions = models.TextField(max_length=10_000, blank=True)
    release = models.ForeignKey(Release, models.PROTECT, related_name="+")
    points = models.FloatField(
        default=100,
        validators=[MinValueValidator(0.01), MaxValueValidator(10_000)],
        help_text="The points for a grade of 100%.",
    )
    allow_text = models.BooleanField("students may find terms in pasted text", default=True)
    is_anonymous = models.BooleanField(
        "grade anonymously", default=False, help_text="Staff see work under an alias until feedback is released."
    )

    opens_at = models.DateTimeField("opens", null=True, blank=True, help_text="Otherwise it opens when published.")
    due_at = models.DateTimeField("deadline")
    late_days = models.PositiveSmallIntegerField(
        "days of late work", default=0, validators=[MaxValueValidator(60)], help_text="0 accepts none."
    )
    late_penalty = models.PositiveSmallIntegerField(
        "late penalty, % a day",
        default=10,
        validators=PERCENTAGE_VALIDATORS,
        help_text="Each day that has begun counts.",
    )
    # The latest closing time of any active student. `sync_deadlines` maintains it.
    closes_at = models.DateTimeField()

    completion_share = models.PositiveSmallIntegerField(
        "share for completion, %", default=GradingPolicy.completion_share, validators=PERCENTAGE_VALIDATORS
    )
    curve = models.CharField(max_length=10, choices=Curve, default=GradingPolicy.curve)
    by_specificity = models.BooleanField(
        "weigh terms by specificity",
        default=GradingPolicy.by_specificity,
        help_text="Terms of many diseases count less.",
    )
    expert_accuracy = models.PositiveSmallIntegerField(
        "accuracy for matching an expert, %", default=GradingPolicy.expert_accuracy, validators=PERCENTAGE_VALIDATORS
    )
    zero_at = models.FloatField(
        "score that earns nothing", default=GradingPolicy.zero_at, validators=FRACTION_VALIDATORS
    )
    full_at = models.FloatField(
        "score that earns everything", default=GradingPolicy.full_at, validators=FRACTION_VALIDATORS
    )

    published_at = models.DateTimeField(null=True, blank=True)
    is_allocated = models.BooleanField(default=False, help_text="Students have been given their diseases.")
    feedback_released_at = models.DateTimeField(null=True, blank=True)

    objects = AssignmentQuerySet.as_manager()

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("courses:assignment", args=[self.pk])

    @property
    def policy(self) -> GradingPolicy:
        return GradingPolicy(**{field.name: getattr(self, field.name) for field in fields(GradingPolicy)})

    def compute_due_time(self, extended_to: datetime | None) -> datetime:
        """Return the later of `due_at` and `extended_to`, since the deadline can be moved past an extension."""
        return max(self.due_at, extended_to or self.due_at)

    def compute_closing_time(self, extended_to: datetime | None) -> datetime:
        """Return the last time at which a student with this extension can submit late work."""
        return self.compute_due_time(extended_to) + timedelta(days=self.late_days)

    @property
    def has_opened(self) -> bool:
        return self.published_at is not None and (self.opens_at is None or self.opens_at <= timezone.now())

    @property
    def is_closed(self) -> bool:
        return self.closes_at < timezone.now()

    @property
    def is_finished(self) -> bool:
        return self.feedback_released_at is not None and self.is_closed

    @property
    def hides_names(self) -> bool:
        return self.is_anonymous and not self.is_finished

    def format_student_label(self, name: str, alias: str) -> str:
        """Return the label to display with a student's work: `alias` while names are hidden, otherwise `name`."""
        return f"Student {alias}" if self.hides_names else name

    @property
    def stage(self) -> str:
        if not self.has_opened:
            return "scheduled" if self.published_at else "unpublished"
        if self.is_finished:
            return "released"
        return "grading" if self.is_closed else "open"


class AssignmentDisease(models.Model):
    """A disease in an assignment, with its role and the standard that it is scored against."""

    class Role(models.TextChoices):
        KNOWN = "known"
        TARGET = "target"
        PRACTICE = "practice"

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="diseases")
    disease = models.ForeignKey(Disease, models.PROTECT, related_name="+")
    role = models.CharField(max_length=10, choices=Role)
    standard = models.ForeignKey(Standard, models.PROTECT, null=True, blank=True, related_name="+")
    # The standard's phenotype count and guessing baseline. `pin_standard` maintains them.
    standard_size = models.PositiveIntegerField(default=0)
    blind_score = models.FloatField(default=0)
    blind_weighted_score = models.FloatField(default=0)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["assignment", "disease", "role"], name="a_disease_is_set_once")]

    def __str__(self) -> str:
        return f"{self.disease_id} as {self.role}"

    @property
    def is_practice(self) -> bool:
        return self.role == self.Role.PRACTICE

    @property
    def baseline_score(self) -> Score:
        return Score(self.blind_score, self.blind_weighted_score)


class Regrade(models.Model):
    """A change of standard, with every score and mark before and after it."""

    assignment_disease = models.ForeignKey(AssignmentDisease, models.CASCADE, related_name="regrades")
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    previous = models.ForeignKey(Standard, models.PROTECT, null=True, blank=True, related_name="+")
    standard = models.ForeignKey(Standard, models.PROTECT, null=True, blank=True, related_name="+")
    accepted_terms = models.JSONField(default=list, blank=True)
    changes = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Regrade {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("courses:regrade", args=[self.pk])
