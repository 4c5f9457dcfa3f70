"""The cache of bibliographic metadata."""

from django.db import models
from django.utils import timezone

from annotations.core.references import MAX_KEY_LENGTH


class Citation(models.Model):
    """The metadata from NCBI or Crossref for one reference key, shared by all annotations that cite it."""

    class State(models.TextChoices):
        WAITING = "waiting"
        FOUND = "found"
        MISSING = "missing"
        UNCHECKED = "unchecked"

    key = models.CharField(max_length=MAX_KEY_LENGTH, unique=True)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    title = models.TextField(blank=True)
    authors = models.TextField(blank=True)
    journal = models.TextField(blank=True)
    year = models.CharField(max_length=4, blank=True)
    pmid = models.CharField(max_length=12, blank=True)
    doi = models.TextField(blank=True)
    is_retracted = models.BooleanField(default=False)
    # When the look-up may be repeated: soon after a failure, and periodically to detect a retraction.
    stale_at = models.DateTimeField(default=timezone.now)
    is_queued = models.BooleanField(default=True, db_index=True)

    def __str__(self) -> str:
        return self.key
