"""One account for each role. Their random passwords are kept beside the demo’s data, to be printed at each start."""

import json
import secrets

from django.conf import settings

from accounts.models import User
from common.files.atomic import atomic_write

FLAGS_BY_ROLE = {
    "student": {},
    "assistant": {},
    "instructor": {"is_expert": True},
    "expert": {"is_expert": True},
    "administrator": {"is_expert": True, "is_superuser": True},
}
CREDENTIALS_PATH = settings.DATA_DIR / "passwords.json"


def create_accounts() -> dict[str, User]:
    return {
        role: User.objects.create_user(f"{role}@demo.example", f"Demo {role.title()}", None, **flags)
        for role, flags in FLAGS_BY_ROLE.items()
    }


def issue_passwords() -> None:
    """Give each account a new random password, and write the credentials to `CREDENTIALS_PATH`."""
    credentials = {}
    for role in FLAGS_BY_ROLE:
        user = User.objects.get(email=f"{role}@demo.example")
        password = secrets.token_urlsafe(12)
        user.set_password(password)
        user.save()
        credentials[role] = (user.email, password)
    with atomic_write(CREDENTIALS_PATH, private=True) as temporary_path:
        temporary_path.write_text(json.dumps(credentials))


def read_demo_credentials() -> dict[str, list[str]]:
    """Return each role's email address and password. The result is empty until the demo is complete."""
    return json.loads(CREDENTIALS_PATH.read_text()) if CREDENTIALS_PATH.exists() else {}
