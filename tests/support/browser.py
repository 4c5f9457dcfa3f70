"""Chromium against a live server."""

import os
import shutil

import pytest
from django.conf import settings
from django.test import Client
from playwright.sync_api import expect, sync_playwright

# The headless shell is the same engine without the browser's own interface, and needs much less CPU.
BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]


def launch_chromium(playwright):
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        pytest.skip("Chromium is not on PATH, and CHROMIUM does not name it.")
    # Every name but loopback fails to resolve, so that no test can reach an outside host.
    resolver = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
    return playwright.chromium.launch(executable_path=program, args=[resolver, "--disable-gpu"])


@pytest.fixture(scope="session")
def chromium():
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def create_browser_page(chromium):
    """A function that opens a page on `base_url` in a new context. A script error or CSP violation fails the test."""
    contexts = []
    script_errors = []

    def record_script_errors(page):
        page.on("pageerror", lambda error: script_errors.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and script_errors.append(line.text))

    def open_browser(base_url, width=1280):
        contexts.append(chromium.new_context(base_url=base_url, viewport={"width": width, "height": 900}))
        contexts[-1].on("page", record_script_errors)
        return contexts[-1].new_page()

    yield open_browser
    for context in contexts:
        context.close()
    assert not script_errors


@pytest.fixture
def create_user_page(chromium, live_server, transactional_db, release, create_browser_page):
    """`create_user_page(user)` is a page on the live server, signed in as that user."""

    def create_page(user=None, width=1280):
        page = create_browser_page(live_server.url, width)
        if user:
            client = Client()
            client.force_login(user)
            cookie = client.cookies[settings.SESSION_COOKIE_NAME]
            page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_server.url}])
        return page

    return create_page
