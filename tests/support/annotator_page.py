"""Browser actions on the annotator, on the draft page or in an assignment."""

from playwright.sync_api import expect


def wait_until_ready(page):
    expect(page.locator("#annotator:not([inert])")).to_be_visible()


def wait_until_saved(page):
    expect(page.locator("[data-save-state]")).to_have_text("Saved")


def locate_term_labels(page):
    return page.locator(".finding-summary strong")


def add_reference(page, pasted_text):
    """Add a reference, which becomes the current source: terms that are added afterwards cite it."""
    wait_until_ready(page)
    _enter_text(page.get_by_label("Add a reference"), pasted_text)
    expect(page.locator(".reference").first).to_be_visible()


def add_term(page, query):
    """Add the best search result for `query`, which may be a term id."""
    wait_until_ready(page)
    term_count = locate_term_labels(page).count()
    _enter_text(page.get_by_label("Add a term"), query)
    expect(locate_term_labels(page)).to_have_count(term_count + 1)


def open_finding(page, term_id):
    """Expand the details of the finding with `term_id`, and return the locator of its row."""
    row = page.locator(f'.finding[data-term="{term_id}"]')
    row.locator(".finding-toggle").click()
    return row


def cite_reference(page, term_id, pasted_text):
    """Add a reference that only the finding with `term_id` cites."""
    _enter_text(open_finding(page, term_id).get_by_label("New reference for this term"), pasted_text)


def click_submit_button(page, label="Submit"):
    """Click the annotator's button with `label`, and wait for the navigation that follows."""
    with page.expect_navigation():
        page.locator("#annotator").get_by_role("button", name=label, exact=True).click()


def add_note(page, text):
    _enter_text(page.get_by_label("Describe it in a note"), text)


def _enter_text(text_input, text):
    text_input.fill(text)
    text_input.press("Enter")
