"""The review widget in Chromium, on the clinician's page."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.urls import reverse
from playwright.sync_api import expect

TEXT = "😀 <b>Long</b> story. Long fingers and toes. No seizures. Her mother has ataxia."


@pytest.fixture
def page(create_user_page, expert):
    page = create_user_page(expert, width=320)
    page.goto(reverse("diagnosis:diagnose"))
    page.evaluate("""() => {
        window.events = [];
        const widget = document.querySelector("text-mentions");
        widget.closest("details")?.setAttribute("open", "");
        for (const name of ["mention-accept", "mention-retract"])
            widget.addEventListener(name, (event) => events.push({ name, ...event.detail }));
    }""")
    page.locator("text-mentions textarea").fill(TEXT)
    return page


def test_widget_highlights_mentions_and_emits_accept_and_retract_events(page):
    widget = page.locator("text-mentions")
    widget.locator("textarea").press("Control+Enter")
    expect(widget.locator("mark")).to_have_text(["Long fingers", " and toes", "seizures", "ataxia"])
    expect(widget.locator(".passage")).to_have_text(TEXT)
    assert Axe().run(page, context="text-mentions").violations_count == 0

    widget.get_by_role("button", name="Reject Long toe").click()
    expect(widget.get_by_role("button", name="Accept Long fingers")).to_be_focused()
    widget.get_by_role("button", name="Accept the 2 clear-cut").click()
    widget.get_by_role("button", name="Undo Long fingers").click()
    events = [(event["name"], event["label"], event["absent"], event["quote"]) for event in page.evaluate("events")]
    assert events == [
        ("mention-accept", "Long fingers", False, "Long fingers and toes."),
        ("mention-accept", "Seizure", True, "No seizures."),
        ("mention-retract", "Long fingers", False, "Long fingers and toes."),
    ]
    expect(widget.get_by_role("button", name="Accept Ataxia")).to_be_visible()


def test_widget_retains_text_after_network_error(page):
    page.context.set_offline(True)
    page.get_by_role("button", name="Find terms").click()
    expect(page.locator("text-mentions [role=status]")).to_contain_text("cannot be reached")
    expect(page.locator("text-mentions textarea")).to_have_value(TEXT)
