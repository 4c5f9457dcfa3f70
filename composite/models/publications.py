"""Published versions of composites, and their withdrawals."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from annotations.core.content import FindingData
from annotations.models import CrowdProfile
from common.models import Immutable
from composite.core.published_terms import PublishedTerm
from composite.models.runs import Run
from ontology.models import Disease, Release


class Publication(Immutable):
    """A snapshot of a reviewed composite that an expert approved. A change requires a new version."""

    disease = models.ForeignKey(Disease, models.PROTECT, related_name="publications")
    version = models.PositiveIntegerField()
    run = models.ForeignKey(Run, models.PROTECT, related_name="publications")
    release = models.ForeignKey(Release, models.PROTECT, related_name="+")
    content = models.JSONField()
    provenance = models.JSONField()
    note = models.TextField(blank=True)
    publisher = models.ForeignKey(User, models.PROTECT, related_name="+")
    published_at = models.DateTimeField(default=timezone.now)
    crowd_profile = models.OneToOneField(CrowdProfile, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["disease", "version"], name="publications_are_numbered")]

    def __str__(self) -> str:
        return f"{self.disease_id}, version {self.version}"

    def get_absolute_url(self) -> str:
        return reverse("composite:publication", args=[self.disease_id, self.version])

    def list_terms(self, *, include_implied: bool = False) -> list[PublishedTerm]:
        """Return the published terms. `include_implied` adds their ancestors."""
        terms = (PublishedTerm.from_json(values) for values in self.content)
        return [term for term in terms if include_implied or not term.is_implied]

    @property
    def findings(self) -> list[FindingData]:
        return [term.finding for term in self.list_terms()]

    @property
    def is_withdrawn(self) -> bool:
        return hasattr(self, "withdrawal")


class Withdrawal(Immutable):
    """The removal of a publication from its disease's profile."""

    publication = models.OneToOneField(Publication, models.PROTECT, related_name="withdrawal")
    reason = models.TextField()
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    withdrawn_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Withdrawal of {self.publication}"
