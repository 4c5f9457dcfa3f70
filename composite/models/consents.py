"""Students' consent to the publication of their work."""

from django.db import models
from django.utils import timezone

from accounts.models import User
from courses.models import Assignment


class Consent(models.Model):
    """A student's consent decision for one assignment. A missing row means no consent.

    The `courses` package cannot import this model, so no grade can depend on it.
    """

    class Credit(models.TextChoices):
        ANONYMOUS = "anonymous", "Anonymously"
        NAME = "name", "By name"
        ORCID = "orcid", "By name and ORCID iD"

    student = models.ForeignKey(User, models.CASCADE, related_name="consents")
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="+")
    is_granted = models.BooleanField()
    credit = models.CharField(max_length=10, choices=Credit, default=Credit.ANONYMOUS)
    orcid = models.CharField(max_length=19, blank=True)
    decided_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["student", "assignment"], name="one_consent_per_assignment")]

    def __str__(self) -> str:
        return f"Consent {self.pk}"
