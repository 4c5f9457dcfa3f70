"""The review queue and the threshold control in Chromium."""

import pytest
from django.urls import reverse

from composite.services.review import RunReview

expect = pytest.importorskip("playwright.sync_api").expect


def test_queue_accepts_keyboard_shortcuts(create_user_page, composite_run, expert):
    first_question = RunReview(composite_run).question
    page = create_user_page(expert)
    page.goto(reverse("composite:review", args=[composite_run.pk]))

    for question_number, key in enumerate("yns", 1):
        expect(page.get_by_text(f"Question {question_number} ")).to_be_visible()
        expect(page.locator("#question")).to_be_focused()
        page.keyboard.press(key)
    expect(page.get_by_text("Question 4 ")).to_be_visible()

    assert [answer.verdict for answer in composite_run.answers.all()] == ["yes", "no", "unsure"]
    assert composite_run.answers.first().term == first_question.id


def test_threshold_control_updates_term_list_and_saves(create_user_page, composite_run, expert):
    page = create_user_page(expert)
    page.goto(reverse("composite:evaluation", args=[composite_run.pk]))
    term_list = page.get_by_role("group", name="Terms at this threshold")

    page.get_by_label("Threshold", exact=True).fill("0.01")
    expect(term_list).to_contain_text("Hepatomegaly")
    page.get_by_label("Threshold", exact=True).fill("0.95")
    expect(term_list).not_to_contain_text("Hepatomegaly")
    page.get_by_role("button", name="Use it for this composite").click()

    expect(page.get_by_text("now uses this threshold")).to_be_visible()
    composite_run.refresh_from_db()
    assert composite_run.threshold == 0.95
