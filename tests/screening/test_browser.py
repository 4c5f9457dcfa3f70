"""A whole study in Chromium."""

from playwright.sync_api import expect

from tests.support.jobs import run_pending_jobs
from tests.support.screening_factories import make_extract


def test_owner_defines_study_trains_model_and_reviews_chart(create_user_page, expert):
    extract = make_extract(expert)
    page = create_user_page(expert)
    requested_urls = []
    page.on("request", lambda request: requested_urls.append(request.url))
    page.goto(extract.get_absolute_url())
    page.get_by_label("Look up a code").fill("porph")
    page.get_by_role("button", name="Acute intermittent porphyria").click()
    expect(page.get_by_label("Codes of known cases")).to_have_value("condition: E80.21")
    page.get_by_role("button", name="Find the cases").click()
    page.wait_for_url("**/studies/*/")
    run_pending_jobs()
    expect(page.get_by_text("Unreviewed").first).to_be_visible()

    page.get_by_role("link", name="Train").click()
    page.get_by_role("button", name="Train").click()
    page.wait_for_url("**/screening/runs/*/")
    run_pending_jobs()
    page.get_by_role("link", name="Open the lists").click()
    page.get_by_role("link", name="Review the next chart").click()
    page.locator(".reason-list button").first.click()
    expect(page.locator(".timeline-count")).to_contain_text("found")
    page.get_by_label("Search this chart").fill("zebra*")
    page.get_by_role("button", name="Search", exact=True).click()
    expect(page.locator(".timeline-count")).to_contain_text("0 records found")
    page.get_by_label("Testing likely indicated").check()
    page.get_by_role("button", name="Save and go to the next").click()
    expect(page.get_by_role("heading", name="Why rank 2")).to_be_visible()
    assert not any("zebra" in url or "porph" in url for url in requested_urls)
