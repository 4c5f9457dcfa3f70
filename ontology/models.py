"""The loaded HPO and Mondo releases, and the diseases that they name."""

from pathlib import Path

from django.db import models
from django.urls import reverse
from django.utils import timezone

from ontology import snapshots
from ontology.core.catalogue import Catalogue
from ontology.core.identifiers import build_disease_url
from ontology.core.mondo import Mondo
from ontology.core.ontology import Ontology


class Release(models.Model):
    """One HPO file with one HPOA file. Their content never changes, so each process caches it."""

    version = models.CharField(max_length=40)
    annotations_version = models.CharField(max_length=200)
    checksum = models.CharField(max_length=64, unique=True)
    is_current = models.BooleanField(default=False)
    loaded_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["is_current"], condition=models.Q(is_current=True), name="one_current")
        ]

    def __str__(self) -> str:
        return f"HPO {self.version}"

    @property
    def directory(self) -> Path:
        """The directory of this release's sources, and of any file that is derived from them."""
        return snapshots.get_release_directory(self.checksum)

    @property
    def ontology(self) -> Ontology:
        return snapshots.get_ontology(self.checksum)

    @property
    def catalogue(self) -> Catalogue:
        return snapshots.get_catalogue(self.checksum)


class MondoRelease(models.Model):
    """One Mondo file. The most recently loaded one is current."""

    version = models.CharField(max_length=40)
    checksum = models.CharField(max_length=64, unique=True)
    loaded_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Mondo {self.version}"

    @property
    def mondo(self) -> Mondo:
        return snapshots.get_mondo(self.checksum)


class Disease(models.Model):
    """A disease of any loaded release. The row remains if a later release removes the disease."""

    id = models.CharField(primary_key=True, max_length=32)
    name = models.TextField()
    # The equivalence group, from `group_equivalent_diseases`.
    twin_group = models.CharField(max_length=32, db_index=True, help_text="Shared by entries for one disease.")

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"

    def get_absolute_url(self) -> str:
        # The disease page belongs to `annotations`, a higher layer. This URL name is the only dependency on it.
        return reverse("annotations:disease", args=[self.id])

    @property
    def source_url(self) -> str:
        return build_disease_url(self.id)

    @property
    def equivalent_diseases(self) -> models.QuerySet[Disease]:
        return Disease.objects.filter(twin_group=self.twin_group).exclude(pk=self.pk).order_by("pk")
