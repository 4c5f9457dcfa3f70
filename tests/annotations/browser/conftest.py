"""Fixtures that keep the fixed cost of each annotator test in Chromium low."""

import pytest
from django.conf import settings
from django.test import Client

from ontology.models import Disease, Release
from tests.support.factories import MARFAN


@pytest.fixture
def release(transactional_db, bundled_release):
    """The bundled release with Marfan syndrome as its only disease row.

    Each test flushes the database, and activating the release would insert the whole catalogue again.
    """
    Disease.objects.get_or_create(pk=MARFAN, defaults={"name": "Marfan syndrome", "twin_group": MARFAN})
    fields = {
        "version": bundled_release.version,
        "annotations_version": bundled_release.annotations_version,
        "is_current": True,
    }
    release, _ = Release.objects.get_or_create(checksum=bundled_release.checksum, defaults=fields)
    return release


@pytest.fixture(scope="module")
def shared_context(chromium, live_server):
    """A browser context for all tests of a module, so that static files are fetched and compiled once."""
    context = chromium.new_context(base_url=live_server.url, viewport={"width": 1280, "height": 900})
    yield context
    context.close()


@pytest.fixture
def open_user_tab(shared_context, live_server, release):
    """Return a function that opens a tab as a user, with empty storage. A script or CSP error fails the test."""
    errors = []

    def record_script_error(web_error):
        errors.append(str(web_error.error))

    def record_csp_violation(console_message):
        if "Content Security Policy" in console_message.text:
            errors.append(console_message.text)

    def open_tab(user):
        page = shared_context.new_page()
        storage = {"origin": live_server.url, "storageTypes": "local_storage"}
        shared_context.new_cdp_session(page).send("Storage.clearDataForOrigin", storage)
        client = Client()
        client.force_login(user)
        cookie = client.cookies[settings.SESSION_COOKIE_NAME]
        shared_context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_server.url}])
        return page

    shared_context.on("weberror", record_script_error)
    shared_context.on("console", record_csp_violation)
    yield open_tab
    for page in shared_context.pages:
        page.close()
    shared_context.remove_listener("weberror", record_script_error)
    shared_context.remove_listener("console", record_csp_violation)
    shared_context.clear_cookies()
    shared_context.set_offline(False)
    assert errors == []
