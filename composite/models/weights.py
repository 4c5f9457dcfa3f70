"""Stored weights of the hierarchical model, and fine-tuning attempts."""

from django.db import models
from django.utils import timezone

from accounts.models import User
from common.models import Immutable
from jobs.models import Job


class StoredWeights(Immutable):
    """Weights that a run or tuning used. The defaults are stored too, so that runs reproduce after an upgrade."""

    checksum = models.CharField(primary_key=True, max_length=64)
    data = models.BinaryField()

    class Meta:
        verbose_name_plural = "stored weights"

    def __str__(self) -> str:
        return self.checksum[:12]


class Tuning(models.Model):
    """One fine-tuning of the default weights. `weights` is set only if cross-validation showed an improvement."""

    owner = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    classes = models.PositiveIntegerField(default=0)
    diseases = models.JSONField(default=list, help_text="Those whose standards were learnt from.")
    f1_before = models.FloatField(null=True, blank=True)
    f1_after = models.FloatField(null=True, blank=True)
    weights = models.ForeignKey(StoredWeights, models.PROTECT, null=True, blank=True, related_name="+")
    in_use = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["in_use"], condition=models.Q(in_use=True), name="one_in_use")]

    def __str__(self) -> str:
        return f"Tuning {self.pk}"
