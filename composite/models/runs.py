"""A composite run, with its inputs, review answers and subsampling curves."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from annotations.models import Revision, Standard
from common.models import Immutable
from composite.core.run_results import RunResult
from composite.models.weights import StoredWeights
from courses.models import Assignment
from jobs.models import Job
from ontology.models import Disease, Release

METHOD_CHOICES = [("hierarchical", "Hierarchical"), ("sigmoid", "Sigmoid")]


class Run(models.Model):
    """One build of a composite. Its inputs are fixed at the start and its result at the end. Review changes neither."""

    disease = models.ForeignKey(Disease, models.PROTECT, related_name="+")
    release = models.ForeignKey(Release, models.PROTECT, related_name="+")
    assignments = models.ManyToManyField(Assignment, related_name="composite_runs")
    method = models.CharField(max_length=20, choices=METHOD_CHOICES)
    weights = models.ForeignKey(StoredWeights, models.PROTECT, null=True, blank=True, related_name="+")
    consented_only = models.BooleanField(help_text="Otherwise it is a preview, for the instructor alone.")
    students = models.PositiveIntegerField()
    is_simulated = models.BooleanField(default=False)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    built_at = models.DateTimeField(null=True, blank=True)
    result = models.JSONField(default=dict)
    threshold = models.FloatField(null=True, blank=True, help_text="An expert’s, in place of the method’s own.")

    reproduction = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    reproduction_error = models.FloatField(null=True, blank=True, help_text="The largest change in a probability.")

    def __str__(self) -> str:
        return f"Composite {self.pk} of {self.disease_id}"

    def get_absolute_url(self) -> str:
        return reverse("composite:run", args=[self.pk])

    @property
    def state(self) -> str:
        if self.built_at:
            return "done"
        return self.job.state if self.job else "failed"

    @property
    def parsed_result(self) -> RunResult:
        """The decoded `result`, which exists only after `built_at` is set."""
        return RunResult.from_json(self.result)


class RunInput(Immutable):
    """One student's two revisions, and the standard that the known-disease revision is graded against."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="inputs")
    student = models.ForeignKey(User, models.PROTECT, related_name="+")
    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="+")
    standard = models.ForeignKey(Standard, models.PROTECT, related_name="+")
    known = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    target = models.ForeignKey(Revision, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Input {self.pk}"


class Answer(models.Model):
    """An expert's verdict on one term of a run."""

    class Verdict(models.TextChoices):
        YES = "yes", "Yes"
        NO = "no", "No"
        ABSENT = "absent", "Reported absent"
        UNSURE = "unsure", "Not sure"

    run = models.ForeignKey(Run, models.CASCADE, related_name="answers")
    term = models.CharField(max_length=10)
    verdict = models.CharField(max_length=10, choices=Verdict)
    details = models.JSONField(null=True, blank=True, help_text="Frequency, onset and references, if edited.")
    expert = models.ForeignKey(User, models.PROTECT, related_name="+")
    answered_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["run", "term"], name="one_answer_per_term")]

    def __str__(self) -> str:
        return f"Answer {self.pk}"


class Subsampling(models.Model):
    """F1 by class size, against one of the run's reference profiles."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="subsamplings")
    reference_profile_key = models.CharField(max_length=60)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    curve = models.JSONField(default=list)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "reference_profile_key"], name="one_curve_per_reference_profile")
        ]

    def __str__(self) -> str:
        return f"Subsampling {self.pk}"
