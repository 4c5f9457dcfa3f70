"""Users, their credentials, and the audit log."""

import hashlib
from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.db import models
from django.utils import timezone

from common.models import Immutable


def hash_secret(secret: str) -> str:
    """Return the digest of `secret`. Codes and tokens are stored hashed, so a copy of the database grants nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> User:
        return self.get(email=(username or "").strip().lower())

    def create_user(self, email: str, name: str, password: str | None = None, **flags: Any) -> User:
        user = self.model(email=email.strip().lower(), name=name, **flags)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, email: str, name: str, password: str | None = None) -> User:
        return self.create_user(email, name, password, is_expert=True, is_superuser=True)


class User(AbstractBaseUser, PermissionsMixin):
    """Addresses are not verified, so an address alone must never grant access to anything."""

    email = models.EmailField(unique=True)
    name = models.CharField(max_length=150)
    is_expert = models.BooleanField(default=False)
    is_active = models.BooleanField(default=True)
    joined_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"
    REQUIRED_FIELDS = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_administrator(self) -> bool:
        return self.is_superuser

    @property
    def is_staff(self) -> bool:
        """Django admin's name for an administrator."""
        return self.is_superuser

    @property
    def role(self) -> str:
        if self.is_superuser:
            return "administrator"
        return "expert" if self.is_expert else "non-expert"


class ExpertCode(models.Model):
    label = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True, blank=True)
    uses = models.PositiveIntegerField(default=0)
    max_uses = models.PositiveIntegerField()

    def __str__(self) -> str:
        return self.label

    @property
    def status(self) -> str:
        if self.revoked_at:
            return "revoked"
        if self.uses >= self.max_uses:
            return "used up"
        return "expired" if self.expires_at <= timezone.now() else "active"


class UpgradeRequest(models.Model):
    class State(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        DECLINED = "declined"

    user = models.ForeignKey(User, models.CASCADE, related_name="upgrade_requests")
    statement = models.TextField(max_length=2000)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    reply = models.CharField(max_length=500, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user"], condition=models.Q(state="pending"), name="one_open_upgrade")
        ]

    def __str__(self) -> str:
        return f"Upgrade request of {self.user}"


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.label


class AuditEvent(Immutable):
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    action = models.CharField(max_length=80)
    subject = models.CharField(max_length=120, db_index=True)
    # The course, cohort or extract whose staff may read this event.
    scope = models.CharField(max_length=120, blank=True, db_index=True)
    details = models.JSONField(default=dict, blank=True)
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"
