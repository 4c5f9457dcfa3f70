"""Reference profiles of a disease: grading standards and published composites."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from annotations.core.content import FindingData
from annotations.models.annotations import Revision
from ontology.models import Disease, Release


class Standard(models.Model):
    """A revision against which coursework is graded."""

    class Origin(models.TextChoices):
        EXPERT = "expert", "Expert annotation"
        HPOA = "hpoa", "HPOA"

    name = models.CharField(max_length=200)
    disease = models.ForeignKey(Disease, models.PROTECT, related_name="standards")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="standards")
    origin = models.CharField(max_length=10, choices=Origin)
    owner = models.ForeignKey(User, models.PROTECT, related_name="standards")
    is_private = models.BooleanField(default=True, help_text="Other experts cannot open or use it.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("annotations:standard", args=[self.pk])


class CrowdProfile(models.Model):
    """A published composite. A disease's profile includes the newest one that is not withdrawn."""

    disease = models.ForeignKey(Disease, models.PROTECT, related_name="crowd_profiles")
    release = models.ForeignKey(Release, models.PROTECT, related_name="+")
    findings = models.JSONField()
    url = models.CharField(max_length=200, blank=True, help_text="The publication’s page.")
    published_at = models.DateTimeField(default=timezone.now)
    withdrawn_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Crowd profile {self.pk} of {self.disease_id}"

    @property
    def parsed_findings(self) -> list[FindingData]:
        """The findings as published, with the term ids of `release`."""
        return [FindingData.from_json(values) for values in self.findings]
