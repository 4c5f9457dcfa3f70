"""Who may reach each URL. Each app's module here has `extend(world)`, which adds its objects, and `ROWS`."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from types import SimpleNamespace

from django.db import transaction
from django.urls import reverse

from ontology.models import Release
from ontology.services.releases import load_bundled_release
from tests.support.factories import PASSWORD, make_user

APPS = "accounts jobs ontology recognition profiles annotator courses composite diagnosis mining screening site"

# The student, assistant and instructor share a course. The outsider and the expert have nothing to do with it.
EXPERTS = {"instructor", "expert", "administrator"}
SIGNED_IN = EXPERTS | {"student", "outsider", "assistant"}
EVERYONE = SIGNED_IN | {"anonymous"}
ADMINISTRATOR = {"administrator"}


@dataclass(frozen=True)
class AccessRule:
    """An allowed role gets past every access check, though a bare POST may then be rejected as invalid."""

    name: str
    allowed: set[str]
    args: Callable = lambda fixture_data: []
    method: str = "get"
    data: Callable = lambda fixture_data: {}

    def url(self, fixture_data):
        return reverse(self.name, args=self.args(fixture_data))


def import_rule_modules():
    return [import_module(f"tests.access.{app}") for app in APPS.split()]


def list_access_rules():
    return [rule for module in import_rule_modules() for rule in module.ROWS]


def send_and_roll_back(client, method, url, data=None):
    """Return the response to a request, and roll back its changes."""
    as_json = {"content_type": "application/json"} if url.startswith("/api/") and method != "get" else {}
    with transaction.atomic():
        response = getattr(client, method)(url, data, **as_json)
        transaction.set_rollback(True)
    return response


def build_fixture_data():
    """Create a user for each role and an object of every kind, and return them as attributes."""
    if not Release.objects.exists():
        # An earlier transactional test has flushed the database. The release's snapshots are still on disk.
        load_bundled_release()
    fixture_data = SimpleNamespace(anonymous=None)
    for role in sorted(SIGNED_IN):
        setattr(
            fixture_data, role, make_user(PASSWORD, is_expert=role in EXPERTS, is_superuser=role == "administrator")
        )
    for module in import_rule_modules():
        module.extend(fixture_data)
    return fixture_data
