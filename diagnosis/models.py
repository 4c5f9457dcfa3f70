"""Cohorts and their evaluations, disease hierarchies, mined literature and saved cases."""

import uuid
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from jobs.models import Job


class CohortQuerySet(models.QuerySet["Cohort"]):
    def filter_granted_to(self, user: User) -> CohortQuerySet:
        """Return the cohorts whose patients `user` may see and rank against. Administrators get no implicit access."""
        return self.filter(models.Q(owner=user) | models.Q(pk__in=user.granted_cohorts.values("pk")))

    def filter_managed_by(self, user: User) -> CohortQuerySet:
        """Return the cohorts that `user` may share and delete. Administrators manage those that have no owner."""
        if user.is_administrator:
            return self.filter(models.Q(owner=user) | models.Q(owner=None))
        return self.filter(owner=user)

    def filter_visible_to(self, user: User) -> CohortQuerySet:
        return self.filter_granted_to(user) | self.filter_managed_by(user)


class Cohort(models.Model):
    """The metadata of an immutable file of diagnosed patients."""

    name = models.CharField(max_length=100)
    owner = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="cohorts")
    grantees = models.ManyToManyField(User, related_name="granted_cohorts", blank=True)
    origin = models.CharField(max_length=200, blank=True, help_text="Where the patients came from.")
    key = models.UUIDField(default=uuid.uuid4, unique=True)
    report = models.JSONField(help_text="What the import kept and left out, with small counts masked.")
    created_at = models.DateTimeField(default=timezone.now)

    objects = CohortQuerySet.as_manager()

    class Meta:
        ordering = ["name", "pk"]
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_cohort_of_a_name_per_owner")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("diagnosis:cohort", args=[self.pk])

    @property
    def directory(self) -> Path:
        """The directory of the patient file and of every file derived from it."""
        return settings.DATA_DIR / "cohorts" / self.key.hex

    @property
    def path(self) -> Path:
        return self.directory / "patients.npz"


class EvaluationQuerySet(models.QuerySet["Evaluation"]):
    def filter_granted_to(self, user: User) -> EvaluationQuerySet:
        return self.filter(cohort__in=Cohort.objects.filter_granted_to(user))


class Evaluation(models.Model):
    """A cross-validation of every configuration of the collaborative filter on one cohort."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="evaluations")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    report = models.JSONField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = EvaluationQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Evaluation {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("diagnosis:evaluation", args=[self.pk])


class Hierarchy(models.Model):
    """An imported disease classification that replaces Mondo in one of an evaluation's relaxed matchings."""

    class Kind(models.TextChoices):
        RELATED = "related", "Hierarchy, such as SNOMED CT’s"
        CATEGORY = "category", "Categories, such as GARD’s"

    kind = models.CharField(max_length=10, choices=Kind, unique=True)
    name = models.CharField(max_length=200)
    size = models.PositiveIntegerField(help_text="How many ids or names have a parent or a category.")
    parents = models.JSONField()
    loaded_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "hierarchies"

    def __str__(self) -> str:
        return self.name


class MinedLiterature(models.Model):
    """Disease phenotypes extracted by text mining. Only the collaborative filter's fusion strategies use them."""

    label = models.CharField(max_length=200, unique=True)
    terms = models.JSONField(help_text="HPO ids by disease id.")
    loaded_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "mined literature"

    def __str__(self) -> str:
        return self.label


class SavedCase(models.Model):
    """Findings that a clinician saved. Only the owner can open them, and the ranking is recomputed each time."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="saved_cases")
    name = models.CharField(max_length=100)
    observed = models.JSONField()
    excluded = models.JSONField()
    sex = models.CharField(max_length=10, blank=True)
    options = models.JSONField(default=dict)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-updated_at"]

    def __str__(self) -> str:
        return f"Case {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("diagnosis:case", args=[self.pk])
