"""Who may be granted access to patient data. Cohorts and extracts share this rule."""

from django.db.models import QuerySet

from accounts.models import User
from common.errors import DomainError


def list_eligible_grantees() -> QuerySet[User]:
    """Return the active experts, by name."""
    return User.objects.filter(is_expert=True, is_active=True).order_by("name", "pk")


def get_grantee_by_email(email: str) -> User:
    user = list_eligible_grantees().filter(email=email.strip().lower()).first()
    if user is None:
        raise DomainError(f"No expert account has the address {email}.")
    return user
