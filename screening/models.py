"""Extracts and studies. Patient records are in the extract's directory; these tables store decisions and results."""

import uuid
from functools import cached_property
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from jobs.models import Job, Upload
from ontology.models import Disease
from screening.core.label_leakage import DEFINITION_RULE, format_flags
from screening.core.outcomes import CATEGORY_LABELS_BY_GROUP
from screening.core.store import ExtractStore

BULK_BATCH_SIZE = 500


def ensure_extracts_directory() -> Path:
    """Return the parent directory of all extracts, after creating it with owner-only permissions if necessary."""
    directory = settings.DATA_DIR / "extracts"
    directory.mkdir(mode=0o700, exist_ok=True)
    return directory


class Extract(models.Model):
    name = models.CharField(max_length=200)
    key = models.UUIDField(default=uuid.uuid4, unique=True, help_text="The name of its directory.")
    path = models.TextField(blank=True, help_text="The source path on the server. Empty for an upload.")
    upload = models.ForeignKey(Upload, models.SET_NULL, null=True, blank=True, related_name="+")
    dates = models.CharField(max_length=12, blank=True, help_text="The date order. Empty to detect it.")
    store_name = models.CharField(max_length=40, blank=True, help_text="The subdirectory of the successful attempt.")
    shards = models.PositiveIntegerField(default=0)
    shards_counted = models.PositiveIntegerField(default=0)
    is_ready = models.BooleanField(default=False)
    # An import error can quote patient data, so it is stored here and not on the job, which administrators can read.
    error_message = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("screening:extract", args=[self.pk])

    @property
    def directory(self) -> Path:
        return ensure_extracts_directory() / self.key.hex

    @cached_property
    def store(self) -> ExtractStore:
        return ExtractStore(self.directory / self.store_name)

    @property
    def job_prefix(self) -> str:
        return f"extract-{self.key.hex}-"

    @property
    def jobs(self) -> models.QuerySet[Job]:
        """The jobs of the import and of all studies."""
        return Job.objects.filter(key__startswith=self.job_prefix)

    @property
    def blocking_job(self) -> Job | None:
        """The first failed or cancelled job of an incomplete import, or else its next job."""
        if self.is_ready:
            return None
        incomplete_jobs = self.jobs.exclude(state=Job.State.DONE).order_by("pk")
        stopped_jobs = incomplete_jobs.filter(state__in=[Job.State.FAILED, Job.State.CANCELLED])
        return stopped_jobs.first() or incomplete_jobs.first()


class Grant(models.Model):
    class Role(models.TextChoices):
        """Each role includes the permissions of the roles before it."""

        REVIEWER = "reviewer", "Reviewer: reads charts, blind to the model"
        ANALYST = "analyst", "Analyst: runs studies"
        OWNER = "owner", "Owner: also grants access and reads the log"

    extract = models.ForeignKey(Extract, models.CASCADE, related_name="grants")
    user = models.ForeignKey(User, models.CASCADE, related_name="extract_grants")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["extract", "user"], name="one_grant_per_extract")]

    def __str__(self) -> str:
        return f"{self.user} as {self.role}"


class Study(models.Model):
    extract = models.ForeignKey(Extract, models.CASCADE, related_name="studies")
    name = models.CharField(max_length=200)
    disease = models.ForeignKey(Disease, models.PROTECT, null=True, blank=True, related_name="+")
    definition = models.JSONField(default=list, help_text="Codes and searches that mark a known case.")
    mentions = models.JSONField(default=list, help_text="Searches for the disease’s names and related codes.")
    tests = models.JSONField(default=list, help_text="Searches for the disease’s specific tests.")
    confirmed_only = models.BooleanField(default=False, help_text="Count a case only once it is confirmed.")
    prevalence_denominator = models.PositiveIntegerField(default=100_000, help_text="N in a prevalence of 1 in N.")
    version = models.PositiveIntegerField(default=1, help_text="Incremented when an input of training changes.")
    cases_version = models.PositiveIntegerField(default=1, help_text="Incremented when a filter input changes.")
    filtered_version = models.PositiveIntegerField(default=0, help_text="The cases_version of the last filter result.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    run = models.ForeignKey("Run", models.SET_NULL, null=True, related_name="+", help_text="The active run.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("screening:cases", args=[self.pk])

    @property
    def job_prefix(self) -> str:
        return f"{self.extract.job_prefix}study-{self.pk}-"

    @property
    def is_filtered(self) -> bool:
        return self.filtered_version == self.cases_version


class Chart(models.Model):
    """A patient in a study. URLs and the access log use the primary key or `patient`, never `patient_id`."""

    patient = models.PositiveIntegerField(help_text="The patient’s index in the store.")
    patient_id = models.TextField()

    class Meta:
        abstract = True


class Case(Chart):
    class Decision(models.TextChoices):
        UNREVIEWED = "unreviewed"
        CONFIRMED = "confirmed"
        REJECTED = "rejected"

    study = models.ForeignKey(Study, models.CASCADE, related_name="cases")
    diagnosed = models.DateField(null=True)
    records = models.PositiveIntegerField()
    is_matched = models.BooleanField(default=True, help_text="False for a reviewed case outside the definition.")
    decision = models.CharField(max_length=10, choices=Decision, default=Decision.UNREVIEWED)
    note = models.CharField(max_length=2000, blank=True)
    decided_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "patient"], name="one_case_per_patient")]

    def __str__(self) -> str:
        return f"Case {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("screening:case", args=[self.pk])


class Feature(models.Model):
    """A stored `FeatureStatistics`, with an expert's decision. `number` is the feature's index in the store."""

    class Decision(models.TextChoices):
        UNDECIDED = "undecided"
        LEAK = "leak"
        KEEP = "keep"

    study = models.ForeignKey(Study, models.CASCADE, related_name="features")
    number = models.PositiveIntegerField()
    field = models.TextField()
    code = models.TextField()
    name = models.TextField()
    cases = models.PositiveIntegerField()
    patients = models.PositiveIntegerField()
    odds_ratio = models.FloatField(null=True)
    p_value = models.FloatField(null=True)
    selected = models.BooleanField(help_text="It passed the univariate filter.")
    sign = models.TextField(blank=True, help_text="The label of the profile term that it matches.")
    flags = models.JSONField(default=dict, help_text="The evidence that it is a leak, by rule.")
    decision = models.CharField(max_length=10, choices=Decision, default=Decision.UNDECIDED)
    decided_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_row_per_feature")]

    def __str__(self) -> str:
        return f"Feature {self.pk}"

    @property
    def defines_cases(self) -> bool:
        return DEFINITION_RULE in self.flags

    @property
    def is_excluded(self) -> bool:
        """Whether training omits the feature. A flagged feature is excluded until an expert restores it."""
        if self.defines_cases or self.decision == self.Decision.LEAK:
            return True
        return self.decision == self.Decision.UNDECIDED and bool(self.flags)

    @property
    def flag_text(self) -> str:
        return format_flags(self.flags)


class Run(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="runs")
    options = models.JSONField()
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    version = models.PositiveIntegerField(default=0, help_text="The study’s version at training.")
    results = models.JSONField(null=True)
    features = models.JSONField(default=list)
    charts = models.JSONField(default=list, help_text="Rendered at training, since rendering is slow.")
    checked_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", help_text="Who approved it.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("screening:run", args=[self.pk])

    @property
    def is_outdated(self) -> bool:
        return self.results is not None and self.version != self.study.version


class Candidate(Chart):
    run = models.ForeignKey(Run, models.CASCADE, related_name="candidates")
    group = models.CharField(max_length=12)
    rank = models.PositiveIntegerField()
    score = models.FloatField()
    reasons = models.JSONField()
    sex = models.CharField(max_length=6, blank=True)
    age = models.IntegerField(null=True)
    deceased = models.BooleanField()
    first_record = models.DateField(null=True)
    last_record = models.DateField(null=True)

    def __str__(self) -> str:
        return f"Candidate {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("screening:candidate", args=[self.pk])

    @property
    def study(self) -> Study:
        return self.run.study


class ChartReview(models.Model):
    """A review refers to a patient instead of a `Candidate`, so that it applies to later runs too."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="reviews")
    patient = models.PositiveIntegerField()
    group = models.CharField(max_length=12, help_text="Each list has its own categories.")
    reviewer = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    blind = models.BooleanField(help_text="The reviewer’s grant hid the model’s features, scores and ranks.")
    category = models.CharField(max_length=12)
    explanation = models.CharField(max_length=300, blank=True)
    mention_reason = models.CharField(max_length=300, blank=True)
    notes = models.CharField(max_length=4000, blank=True)
    reviewed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "patient", "group", "reviewer"], name="one_review_per_reviewer")
        ]

    def __str__(self) -> str:
        return f"Chart review {self.pk}"

    @property
    def category_label(self) -> str:
        return CATEGORY_LABELS_BY_GROUP[self.group][self.category]
