"""Mining runs, their shards, and the pairs that literature runs produce."""

import uuid
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from diagnosis.models import Cohort
from jobs.models import Job, JobQuerySet, Upload
from ontology.models import Disease, Release

STOPPED_JOB_STATES = (Job.State.FAILED, Job.State.CANCELLED)


def get_run_directory(directory_name: str) -> Path:
    return settings.DATA_DIR / "mining" / directory_name


class RunQuerySet(models.QuerySet["Run"]):
    def filter_visible_to(self, user: User) -> RunQuerySet:
        """Return all literature runs, and the notes runs that `user` owns or whose cohort they were granted."""
        is_granted = models.Q(cohort__in=Cohort.objects.filter_granted_to(user))
        return self.filter(models.Q(kind=Run.Kind.LITERATURE) | models.Q(owner=user) | is_granted)

    def filter_managed_by(self, user: User) -> RunQuerySet:
        """Return the runs that `user` owns. An administrator also manages literature runs and orphaned notes runs."""
        if not user.is_administrator:
            return self.filter(owner=user)
        is_orphaned = models.Q(owner=None, cohort=None)
        return self.filter(models.Q(owner=user) | models.Q(kind=Run.Kind.LITERATURE) | is_orphaned)

    def filter_accessible_to(self, user: User) -> RunQuerySet:
        """Return the runs that `user` can see or manage, annotated with `is_visible` and `has_stopped`."""
        visible_runs = Run.objects.filter_visible_to(user).filter(pk=models.OuterRef("pk"))
        has_stopped_job = models.Q(job__state__in=STOPPED_JOB_STATES) | models.Q(
            shards__job__state__in=STOPPED_JOB_STATES
        )
        stopped_runs = Run.objects.filter(has_stopped_job, pk=models.OuterRef("pk"))
        accessible_runs = self.filter_visible_to(user) | self.filter_managed_by(user)
        return accessible_runs.annotate(is_visible=models.Exists(visible_runs), has_stopped=models.Exists(stopped_runs))


class Run(models.Model):
    """One execution of the notes pipeline or the literature pipeline."""

    class Kind(models.TextChoices):
        NOTES = "notes"
        LITERATURE = "literature"

    class Stage(models.TextChoices):
        READING = "reading"
        AWAITING_DATE_ORDER = "asking", "Needs an answer"
        MINING = "mining"
        MERGING = "merging"
        DONE = "done"
        REJECTED = "refused", "No result"

    ACTIVE_STAGES = (Stage.READING, Stage.MINING, Stage.MERGING)
    FINAL_STAGES = (Stage.DONE, Stage.REJECTED)

    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=100)
    owner = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    release = models.ForeignKey(Release, models.PROTECT, related_name="+")
    key = models.UUIDField(default=uuid.uuid4, unique=True)
    options = models.JSONField()
    upload = models.ForeignKey(Upload, models.SET_NULL, null=True, blank=True, related_name="+")
    paths = models.JSONField(default=list, help_text="Files on the server, which are read and never changed.")
    origin = models.CharField(max_length=200)
    max_queued_shards = models.PositiveIntegerField(help_text="How many of its shards may be in the queue at once.")
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.READING)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    error_message = models.TextField(blank=True, help_text="It may quote the files, so no job or log repeats it.")
    report = models.JSONField(default=dict, blank=True)
    cohort = models.OneToOneField(Cohort, models.CASCADE, null=True, blank=True, related_name="mining_run")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Mining run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("mining:run", args=[self.pk])

    @property
    def directory(self) -> Path:
        """The directory of the shards and their results, which is erased when the run ends."""
        return get_run_directory(self.key.hex)

    @property
    def is_active(self) -> bool:
        return self.stage in self.ACTIVE_STAGES

    @property
    def has_pairs(self) -> bool:
        """Whether this is a finished literature run."""
        return self.kind == self.Kind.LITERATURE and self.stage == self.Stage.DONE

    @property
    def pending_jobs(self) -> JobQuerySet:
        """The job of the current stage, or the jobs of the unfinished shards."""
        shard_job_ids = self.shards.filter(counts__isnull=True).values("job")
        return Job.objects.filter(models.Q(pk=self.job_id) | models.Q(pk__in=shard_job_ids))


class Shard(models.Model):
    """A part of a run that one job mines. It is finished once it has `counts`."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="shards")
    number = models.PositiveIntegerField()
    path = models.TextField(help_text="Absolute, or relative to the data directory.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    counts = models.JSONField(null=True, blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_shard_of_a_number")]

    def __str__(self) -> str:
        return f"Shard {self.number + 1}"

    @property
    def input_path(self) -> Path:
        return settings.DATA_DIR / self.path

    @property
    def result_path(self) -> Path:
        return self.run.directory / f"result-{self.number:06}"


class Pair(models.Model):
    """A phenotype that literature associates with a disease. It is a suggestion, and not part of any profile."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="pairs")
    disease = models.ForeignKey(Disease, models.PROTECT, related_name="+")
    term = models.CharField(max_length=10)
    pmids = models.JSONField()
    evidence = models.JSONField(help_text="The strongest few statements.")
    is_new = models.BooleanField(help_text="Whether HPOA’s profile lacked it, and every narrower term.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "disease", "term"], name="one_pair_per_run")]
        indexes = [models.Index(fields=["run", "disease", "is_new"], name="pairs_by_disease")]

    def __str__(self) -> str:
        return f"Mined pair {self.pk}"
