"""The durable record of background work, and of the files that it reads."""

from pathlib import Path

from django.conf import settings
from django.core.signing import Signer
from django.db import models
from django.utils import timezone

from accounts.models import User


class JobQuerySet(models.QuerySet["Job"]):
    def filter_visible_to(self, user: User) -> JobQuerySet:
        return self if user.is_administrator else self.filter(owner=user)

    def filter_due(self) -> JobQuerySet:
        return self.filter(state=Job.State.QUEUED, not_before__lte=timezone.now()).order_by("pk")

    def filter_unfinished(self) -> JobQuerySet:
        return self.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING])

    def filter_failed_or_cancelled(self) -> JobQuerySet:
        return self.filter(state__in=[Job.State.FAILED, Job.State.CANCELLED])


class Job(models.Model):
    """One unit of background work. A broker can lose a message, so this row is the source of truth."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Queue(models.TextChoices):
        LIGHT = "light"
        HEAVY = "heavy"

    kind = models.CharField(max_length=120, help_text="The name under which its function is registered.")
    arguments = models.JSONField(default=dict)
    key = models.CharField(max_length=200, blank=True, help_text="Unfinished jobs never share a key.")
    title = models.CharField(max_length=200)
    owner = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    queue = models.CharField(max_length=10, choices=Queue)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)
    interruptions = models.PositiveIntegerField(default=0)
    lease_expires_at = models.DateTimeField(null=True, blank=True)
    progress = models.FloatField(default=0)
    message = models.CharField(max_length=200, blank=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    not_before = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = JobQuerySet.as_manager()

    TICKET_SIGNER = Signer(salt="job-progress")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["key"],
                condition=models.Q(state__in=["queued", "running"]) & ~models.Q(key=""),
                name="one_unfinished_job_per_key",
            )
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def is_finished(self) -> bool:
        return self.state not in (self.State.QUEUED, self.State.RUNNING)

    @property
    def ticket(self) -> str:
        """A signed id, with which anyone who was shown this job can poll its progress without owning it."""
        return self.TICKET_SIGNER.sign(str(self.pk))


class Upload(models.Model):
    """A directory of uploaded files.

    With a `job`, it is deleted when that job no longer needs it. Without one, another row refers to it, and that
    row's service deletes it.
    """

    path = models.CharField(max_length=200, unique=True, help_text="Relative to the data directory.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="uploads")

    def __str__(self) -> str:
        return self.path

    @property
    def directory(self) -> Path:
        return settings.DATA_DIR / self.path
