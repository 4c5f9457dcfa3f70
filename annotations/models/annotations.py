"""An annotation's editable draft, and the immutable revisions that are submitted from it."""

from dataclasses import fields

from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from annotations.core.content import AnnotationContent, FindingData
from common.models import Immutable
from ontology.models import Disease, Release


class Annotation(models.Model):
    """One author's work on one disease. `version` counts the saves of `draft`, for optimistic locking."""

    author = models.ForeignKey(User, models.PROTECT, related_name="annotations")
    disease = models.ForeignKey(Disease, models.PROTECT, related_name="annotations")
    release = models.ForeignKey(Release, models.PROTECT, related_name="+")
    draft = models.JSONField(default=dict)
    version = models.PositiveIntegerField(default=0)
    # Coursework is opened and submitted through its course, and is never listed as an expert's annotation.
    is_coursework = models.BooleanField(default=False)
    editable_until = models.DateTimeField(null=True, blank=True)
    # The draft with the edits that arrived after `editable_until`. It replaces `draft` if the deadline
    # is extended to `late_at`, the arrival time of the last of those edits.
    late_draft = models.JSONField(null=True, blank=True)
    late_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Annotation {self.pk} of {self.disease_id}"

    def get_absolute_url(self) -> str:
        return reverse("annotations:edit", args=[self.pk])

    @property
    def content(self) -> AnnotationContent:
        return AnnotationContent.from_json(self.draft)

    @property
    def late_content(self) -> AnnotationContent | None:
        return AnnotationContent.from_json(self.late_draft) if self.late_draft else None

    @property
    def is_closed(self) -> bool:
        return self.editable_until is not None and self.editable_until < timezone.now()

    @property
    def can_upgrade(self) -> bool:
        """Whether the draft may move to the current release. Coursework may not, so that no grade changes."""
        return not self.is_coursework and not self.release.is_current


class Revision(Immutable):
    """A snapshot of a draft. `annotation` is null if it was created from HPOA or by amending a standard."""

    annotation = models.ForeignKey(Annotation, models.PROTECT, null=True, blank=True, related_name="revisions")
    number = models.PositiveIntegerField(default=1)
    draft_version = models.PositiveIntegerField(default=0)
    disease = models.ForeignKey(Disease, models.PROTECT, related_name="+")
    release = models.ForeignKey(Release, models.PROTECT, related_name="+")
    notes = models.JSONField(default=list, blank=True)
    # The space-separated term ids of the present findings, denormalised so that scoring reads one row per student.
    present_terms = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["annotation", "number"], name="revisions_are_numbered")]

    def __str__(self) -> str:
        return f"Revision {self.number} of {self.disease_id}"

    def get_absolute_url(self) -> str:
        return reverse("annotations:revision", args=[self.pk])

    @property
    def content(self) -> AnnotationContent:
        """The submitted content. This takes two queries, unless `findings` and `references` were prefetched."""
        references = {reference.key: reference.text for reference in self.references.all()}
        findings = tuple(finding.finding_data for finding in self.findings.all())
        return AnnotationContent(findings, references, tuple(self.notes))


class Finding(Immutable):
    """One term of a revision. It has a column for each field of `FindingData`."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="findings")
    term = models.CharField(max_length=10)
    present = models.BooleanField()
    frequency = models.CharField(max_length=20, blank=True)
    onset = models.CharField(max_length=10, blank=True)
    pace = models.CharField(max_length=10, blank=True)
    severity = models.CharField(max_length=10, blank=True)
    temporal = models.CharField(max_length=10, blank=True)
    spatial = models.CharField(max_length=10, blank=True)
    laterality = models.CharField(max_length=10, blank=True)
    sex = models.CharField(max_length=6, blank=True)
    references = models.JSONField(default=list, blank=True)
    quote = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.term

    @property
    def finding_data(self) -> FindingData:
        return FindingData.from_json({field.name: getattr(self, field.name) for field in fields(FindingData)})


class Reference(Immutable):
    """One reference of a revision: its key, and the text that was pasted for it."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="references")
    key = models.TextField()
    text = models.TextField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.key
