"""The annotator in Chromium loses no edit to a reload, network failure, expired session, conflict or deadline."""

from datetime import timedelta

import pytest
import time_machine
from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from annotations.core.content import FindingData
from annotations.models import Annotation, Revision
from annotations.services.drafts import set_draft_deadline
from tests.support.annotator_page import (
    add_note,
    add_reference,
    add_term,
    click_submit_button,
    locate_term_labels,
    open_finding,
    wait_until_ready,
    wait_until_saved,
)
from tests.support.factories import ATAXIA, PASSWORD, SEIZURE, fill_draft, make_annotation, make_user

DRAFT_API_GLOB = "**/api/v1/annotations/*/"
NOTE = "Walks on tiptoe"


@pytest.fixture
def author(release):
    return make_user(PASSWORD)


@pytest.fixture
def annotation(author):
    return make_annotation(author, ATAXIA)


@pytest.fixture
def page(open_user_tab, author, annotation):
    page = open_user_tab(author)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(annotation.get_absolute_url())
    wait_until_ready(page)
    return page


@pytest.fixture
def fake_clock_page(create_user_page, author):
    """A blank page in a separate browser context, whose timers `clock.fast_forward` can fire early."""
    page = create_user_page(author)
    page.clock.install()
    return page


def read_saved_content(annotation):
    annotation.refresh_from_db()
    return annotation.content


def block_draft_api(page):
    page.route(DRAFT_API_GLOB, lambda route: route.abort())


def restore_connection(page):
    page.unroute(DRAFT_API_GLOB)
    page.evaluate("dispatchEvent(new Event('online'))")


def wait_until_save_state(page, expected_text):
    expect(page.locator("[data-save-state]")).to_have_text(expected_text)


def sign_in(page, user):
    page.locator("[name=username]").fill(user.email)
    page.locator("[name=password]").fill(PASSWORD)
    with page.expect_navigation():
        page.locator("[name=password]").press("Enter")


def test_unsaved_edits_persist_across_reload(page, annotation):
    block_draft_api(page)
    add_term(page, "seizure")
    open_finding(page, SEIZURE).get_by_label("The source’s own words").fill("Half a sente")

    page.reload()
    expect(locate_term_labels(page)).to_have_text(["Ataxia", "Seizure"])
    wait_until_save_state(page, "2 edits not saved")

    restore_connection(page)
    wait_until_saved(page)
    assert read_saved_content(annotation).findings[1:] == (FindingData(SEIZURE, quote="Half a sente"),)
    assert page.evaluate("localStorage.length") == 0


def test_offline_edits_are_saved_after_reconnection(page, annotation):
    page.context.set_offline(True)
    add_reference(page, "https://doi.org/10.1000/ABC")
    open_finding(page, ATAXIA).get_by_label("[2]").check()
    add_note(page, NOTE)
    wait_until_save_state(page, "3 edits not saved")
    page.get_by_role("button", name="Submit", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("nothing was sent")

    page.context.set_offline(False)
    wait_until_saved(page)

    content = read_saved_content(annotation)
    assert content.findings[0].references == ("PMID:1", "DOI:10.1000/abc")
    assert content.notes == (NOTE,)
    assert not Revision.objects.exists()


def test_save_with_lost_response_is_retried_without_duplicates(page, annotation):
    def drop_response(route):
        route.fetch()
        route.abort()

    page.route(DRAFT_API_GLOB, drop_response, times=1)
    with page.expect_event("requestfailed"):
        add_reference(page, "pmid 5")
    wait_until_saved(page)

    assert list(read_saved_content(annotation).references) == ["PMID:1", "PMID:5"]
    assert annotation.version == 2
    expect(page.locator(".reference")).to_have_count(2)


def test_edits_persist_across_expired_session(page, author, annotation):
    Session.objects.all().delete()
    add_note(page, NOTE)
    wait_until_save_state(page, "1 edit not saved")

    page.get_by_role("link", name="Sign in again").click()
    sign_in(page, author)

    wait_until_saved(page)
    assert read_saved_content(annotation).notes == (NOTE,)


def test_edits_from_two_tabs_are_synchronised_and_merged(page, annotation):
    second_tab = page.context.new_page()
    second_tab.goto(page.url)
    add_term(second_tab, "seizure")
    expect(locate_term_labels(page)).to_have_text(["Ataxia", "Seizure"])

    block_draft_api(page)
    open_finding(page, SEIZURE).get_by_label("Onset").select_option(label="Childhood onset")
    block_draft_api(second_tab)
    open_finding(second_tab, SEIZURE).get_by_label("Severity").select_option(label="Mild")
    restore_connection(page)
    restore_connection(second_tab)

    for tab in (page, second_tab):
        wait_until_saved(tab)
        expect(tab.locator(f'[data-term="{SEIZURE}"] .finding-summary .tag')).to_have_text(["Childhood onset", "Mild"])
    expected_finding = FindingData(SEIZURE, onset="HP:0011463", severity="HP:0012825")
    assert read_saved_content(annotation).findings[1:] == (expected_finding,)


def test_stale_page_merges_edit_with_save_from_another_device(page, annotation):
    fill_draft(annotation, SEIZURE)

    open_finding(page, ATAXIA).get_by_label("Severity").select_option(label="Mild")

    expect(locate_term_labels(page)).to_have_text(["Ataxia", "Seizure"])
    wait_until_saved(page)
    findings = read_saved_content(annotation).findings
    assert [(finding.term, finding.severity) for finding in findings] == [(SEIZURE, ""), (ATAXIA, "HP:0012825")]


def test_shared_browser_retains_edits_for_author_and_hides_them_from_next_user(page, author, annotation):
    next_user = make_user(PASSWORD)
    next_user_annotation = make_annotation(next_user, SEIZURE)
    block_draft_api(page)
    add_note(page, NOTE)

    second_tab = page.context.new_page()
    second_tab.goto("/")
    second_tab.get_by_role("button", name="Sign out").click()
    restore_connection(page)
    expect(page.get_by_role("link", name="Sign in again")).to_be_visible()

    second_tab.goto(next_user_annotation.get_absolute_url())
    sign_in(second_tab, next_user)
    wait_until_saved(second_tab)
    restore_connection(page)
    expect(page.locator("[data-notices]")).to_contain_text("Someone else is signed in")
    assert NOTE not in second_tab.inner_text("body")
    assert NOTE not in page.inner_text("body")
    assert "Ataxia" not in page.inner_text("body")
    assert read_saved_content(next_user_annotation).notes == ()
    assert read_saved_content(annotation).notes == ()

    page.close()
    second_tab.get_by_role("button", name="Sign out").click()
    second_tab.goto(annotation.get_absolute_url())
    sign_in(second_tab, author)
    wait_until_saved(second_tab)
    assert read_saved_content(annotation).notes == (NOTE,)


def test_late_edits_from_two_devices_are_displayed_and_applied_after_extension(page, fake_clock_page):
    fake_clock_page.goto(page.url)
    wait_until_ready(fake_clock_page)
    set_draft_deadline(Annotation.objects.all(), timezone.now())

    for device_page, note in ((fake_clock_page, "One"), (page, "Two")):
        add_note(device_page, note)
        wait_until_save_state(device_page, "Closed")
    fake_clock_page.reload()
    for device_page in (fake_clock_page, page):
        expect(device_page.locator("[data-notices] li")).to_have_text(["Added the note One", "Added the note Two"])
        expect(device_page.locator(".note")).to_have_count(0)
        expect(device_page.get_by_label("Add a term")).to_be_hidden()

    set_draft_deadline(Annotation.objects.all(), timezone.now() + timedelta(hours=1))
    # A closed page polls the server on a timer.
    fake_clock_page.clock.fast_forward("00:05")
    expect(fake_clock_page.locator(".note")).to_have_text(["One", "Two"])
    expect(fake_clock_page.get_by_label("Add a term")).to_be_visible()


def test_open_page_locks_at_deadline(fake_clock_page, annotation):
    deadline = timezone.now() + timedelta(minutes=10)
    set_draft_deadline(Annotation.objects.all(), deadline)
    fake_clock_page.goto(annotation.get_absolute_url())
    wait_until_saved(fake_clock_page)

    with time_machine.travel(deadline + timedelta(seconds=5)):
        fake_clock_page.clock.fast_forward("10:05")
        expect(fake_clock_page.locator("[data-notices]")).to_contain_text("The deadline has passed")


def test_rejected_edit_is_reported_and_does_not_block_other_edits(page, annotation):
    block_draft_api(page)
    add_reference(page, "???")
    add_note(page, NOTE)

    restore_connection(page)
    expect(page.locator("[data-notices]")).to_contain_text("“???” is not a reference")
    page.get_by_role("button", name="Dismiss").click()

    wait_until_saved(page)
    content = read_saved_content(annotation)
    assert list(content.references) == ["PMID:1"]
    assert content.notes == (NOTE,)


def test_full_browser_storage_is_reported_and_edits_are_still_saved(page, annotation):
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') } }")
    block_draft_api(page)
    add_note(page, NOTE)
    expect(page.locator("[data-notices]")).to_contain_text("keep this page open")

    restore_connection(page)

    wait_until_saved(page)
    assert read_saved_content(annotation).notes == (NOTE,)


def test_submission_includes_note_that_was_typed_but_not_added(page):
    page.get_by_label("Describe it in a note").fill(NOTE)

    click_submit_button(page)

    revision = Revision.objects.get()
    expect(page.get_by_role("status")).to_contain_text("Revision 1 was received")
    expect(page.locator(".lede time")).to_have_attribute("datetime", revision.created_at.isoformat())
    expect(page.locator(".findings li")).to_contain_text(["Ataxia", NOTE])
