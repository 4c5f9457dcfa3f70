import os
import socket

import pytest
from django.db import transaction

from tests.access.samples import build_request_samples
from tests.access.table import build_fixture_data

# PHENOTATE_TEST_DEPTH=10 tries ten times as many generated requests, and every edge-case value.
TEST_DEPTH = int(os.environ.get("PHENOTATE_TEST_DEPTH", "1"))


@pytest.fixture(scope="package")
def fixture_data(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), transaction.atomic():
        yield build_fixture_data()
        transaction.set_rollback(True)


@pytest.fixture(scope="package")
def request_samples(fixture_data):
    return build_request_samples(fixture_data)


@pytest.fixture
def block_network(monkeypatch):
    """No request may look a host up or connect to one. That is for jobs, which these tests do not run."""

    def fail_connection(*arguments, **options):
        raise AssertionError("A request tried to open a connection.")

    monkeypatch.setattr(socket, "getaddrinfo", fail_connection)
    monkeypatch.setattr(socket.socket, "connect", fail_connection)
