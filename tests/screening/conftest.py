"""Fixtures of the screening tests. The extract, the study and the run are built once per module."""

import pytest
from django.db import transaction

from accounts.models import User
from ontology.models import Release
from ontology.services.releases import activate_release
from screening.models import Extract, Run, Study
from screening.services.access import grant_extract_access
from tests.support import screening_factories
from tests.support.factories import make_user


@pytest.fixture
def simulation():
    return screening_factories.get_simulated_extract()[0]


@pytest.fixture
def omop_directory():
    return screening_factories.get_simulated_extract()[1]


@pytest.fixture
def store():
    return screening_factories.get_simulated_extract()[2]


@pytest.fixture(scope="module")
def module_owner(django_db_setup, django_db_blocker, bundled_release):
    """An expert, created in a transaction that is rolled back after the module's last test."""
    with django_db_blocker.unblock(), transaction.atomic():
        # A transactional test in another module may have flushed the release.
        if not Release.objects.filter(is_current=True).exists():
            activate_release(bundled_release, actor=None)
        yield make_user(is_expert=True)
        transaction.set_rollback(True)


@pytest.fixture(scope="module")
def module_extract(module_owner):
    return screening_factories.make_extract(module_owner)


@pytest.fixture(scope="module")
def module_study(module_extract, module_owner):
    return screening_factories.make_study(module_extract, module_owner)


@pytest.fixture(scope="module")
def module_run(module_extract, module_owner):
    trained_study = screening_factories.make_study(module_extract, module_owner)
    return screening_factories.make_screening_run(trained_study, module_owner, list_size=10)


@pytest.fixture
def owner(module_owner, db):
    return User.objects.get(pk=module_owner.pk)


@pytest.fixture
def owner_client(create_api_client, owner):
    return create_api_client(owner)


@pytest.fixture
def extract(module_extract, db):
    """An imported extract. Its files are shared within the module, so a test must not modify them."""
    return Extract.objects.get(pk=module_extract.pk)


@pytest.fixture
def study(module_study, db):
    """A filtered study with no run."""
    return Study.objects.get(pk=module_study.pk)


@pytest.fixture
def run(module_run, db):
    """The active run of a second study, with ten patients per list."""
    return Run.objects.get(pk=module_run.pk)


@pytest.fixture
def reviewer(extract, owner):
    user = make_user(is_expert=True)
    grant_extract_access(extract=extract, user=user, role="reviewer", actor=owner)
    return user
