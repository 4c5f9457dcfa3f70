"""Editing and submitting a draft with the annotator in Chromium."""

from functools import partial

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from annotations.core.content import FindingData
from annotations.models import Annotation, Citation, Revision
from annotations.presentation.annotator import build_annotator_context
from annotations.services.drafts import set_draft_deadline
from tests.support.accessibility import find_accessibility_violations
from tests.support.annotator_page import (
    add_reference,
    add_term,
    cite_reference,
    click_submit_button,
    locate_term_labels,
    open_finding,
    wait_until_ready,
    wait_until_saved,
)
from tests.support.factories import ARACHNODACTYLY, ATAXIA, GAIT_ATAXIA, MARFAN, SEIZURE, make_annotation

MAX_TAB_PRESSES = 25


@pytest.fixture
def open_annotator(open_user_tab, student):
    """Return a function that creates a draft with the findings passed to it, and returns its page."""

    def open_draft(*findings):
        page = open_user_tab(student)
        page.goto(make_annotation(student, *findings).get_absolute_url())
        wait_until_ready(page)
        return page

    return open_draft


def read_saved_content(page):
    """Wait until `page` has saved every edit, and return the content in the database."""
    wait_until_saved(page)
    return Annotation.objects.get().content


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def move_focus_to(locator, key="Tab"):
    """Press `key` until `locator` has the focus."""
    for _ in range(MAX_TAB_PRESSES):
        locator.page.keyboard.press(key)
        if locator.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"{locator} has no focus after {MAX_TAB_PRESSES} presses of {key}.")


def test_volunteer_selects_disease_annotates_it_and_submits(open_user_tab, student):
    page = open_user_tab(student)
    page.goto("/")
    page.get_by_label("Annotate a disease").fill(MARFAN)
    page.get_by_role("button", name="Start annotating").click()

    add_reference(page, "https://pubmed.ncbi.nlm.nih.gov/18178630/?from=search")
    expect(page.get_by_label("Current source").locator("option:checked")).to_contain_text("18178630")
    add_term(page, "arachnodactyly")
    add_term(page, "no seizures")
    expect(page.locator("[data-groups] h3")).to_have_text(["Limbs", "Nervous system"])
    cite_reference(page, SEIZURE, "doi: 10.1000/ABC.")
    click_submit_button(page)

    assert Revision.objects.get().content.findings == (
        FindingData(ARACHNODACTYLY, references=("PMID:18178630",)),
        FindingData(SEIZURE, present=False, references=("PMID:18178630", "DOI:10.1000/abc")),
    )


def test_annotation_is_entered_and_submitted_with_keyboard_only(open_annotator):
    page = open_annotator()

    press_keys(page, "Control+j")
    page.keyboard.type("PMID 5\n")
    press_keys(page, "Control+k")
    page.keyboard.type("ataxia")
    expect(page.locator(".hit").first).to_contain_text(ATAXIA)
    press_keys(page, "ArrowDown", "Enter")

    page.keyboard.type("seizure")
    press_keys(page, "Shift+Enter")
    expect(page.locator(f'[data-term="{SEIZURE}"] .finding-toggle')).to_be_focused()
    move_focus_to(page.get_by_label("Patients affected"))
    page.keyboard.type("7")
    press_keys(page, "Tab")
    page.keyboard.type("12")
    move_focus_to(page.get_by_label("Severity"))
    page.keyboard.type("Mi")
    press_keys(page, "Escape")
    expect(page.get_by_label("Add a term")).to_be_focused()

    move_focus_to(page.locator(f'[data-term="{ATAXIA}"] .finding-toggle'))
    press_keys(page, "ArrowDown", "Delete")
    expect(locate_term_labels(page)).to_have_text(["Ataxia"])
    press_keys(page, "Control+z")

    move_focus_to(page.get_by_role("button", name="Submit", exact=True), "Shift+Tab")
    with page.expect_navigation():
        press_keys(page, "Enter")
    assert Revision.objects.get().content.findings == (
        FindingData(ATAXIA, references=("PMID:5",)),
        FindingData(SEIZURE, frequency="7/12", severity="HP:0012825", references=("PMID:5",)),
    )


def test_details_are_validated_saved_undone_and_redone(open_annotator):
    page = open_annotator(SEIZURE)
    row = open_finding(page, SEIZURE)
    initial_content = read_saved_content(page)
    values_by_label = {
        "Frequency": "HP:0040282",
        "Onset": "HP:0011463",
        "Pace of progression": "HP:0003677",
        "Severity": "HP:0012825",
        "Temporal pattern": "HP:0031796",
        "Spatial pattern": "HP:0012837",
        "Laterality": "HP:0012832",
    }

    row.get_by_label("Patients affected").fill("9")
    row.get_by_label("Patients examined").fill("7")
    row.get_by_label("Patients examined").press("Tab")
    expect(row.get_by_role("alert")).to_contain_text("More patients are affected")

    for label, value in values_by_label.items():
        row.get_by_label(label).select_option(value)
    row.get_by_label("The source’s own words").press_sequentially("Fits in all")
    edited_content = read_saved_content(page)
    assert edited_content.findings == (
        FindingData(SEIZURE, True, *values_by_label.values(), references=("PMID:1",), quote="Fits in all"),
    )

    # All the keystrokes of the quotation are one step.
    step_count = len(values_by_label) + 1
    page.get_by_role("button", name="Undo").click(click_count=step_count)
    assert read_saved_content(page) == initial_content
    page.get_by_role("button", name="Redo").click(click_count=step_count)
    assert read_saved_content(page) == edited_content


def test_undoing_duplicate_reference_retains_existing_citation(open_annotator):
    page = open_annotator(SEIZURE)
    initial_content = read_saved_content(page)
    add_reference(page, "pubmed.gov/1")
    expect(page.locator("[data-message]")).to_have_text("That reference is already listed.")

    page.get_by_role("button", name="Undo").click()

    assert read_saved_content(page) == initial_content


def test_search_explains_results_and_offers_browser_and_note_without_match(open_annotator):
    page = open_annotator()
    search_input = page.get_by_label("Add a term")
    search_status = page.locator("term-search [role=status]")
    first_result = page.locator(".search-results li").first

    search_input.fill("farsightedness")
    for expected_text in ("Hypermetropia", "Also called “Farsightedness”", "refraction", "Broader", "narrower"):
        expect(first_result).to_contain_text(expected_text)
    search_input.press("Tab")
    expect(first_result.locator(".hit")).to_be_focused()
    expect(search_status).to_contain_text("match")

    search_input.fill("sdfsdf")
    search_status.get_by_role("button", name="browse by organ system").click()
    page.get_by_role("button", name="Abnormality of the eye", exact=True).click()
    page.get_by_role("button", name="Abnormal eye physiology", exact=True).click()
    expect(page.locator(".term-here")).to_contain_text("HP:0012373")
    page.get_by_role("button", name="Add this term").click()

    search_input.fill("sdfsdf")
    page.get_by_role("button", name="I can’t find it").click()
    content = read_saved_content(page)
    assert content.present_terms == ["HP:0012373"]
    assert content.notes == ("sdfsdf",)


def test_replacing_term_with_descendant_retains_details(open_annotator):
    page = open_annotator(FindingData(ATAXIA, frequency="1/2", references=("PMID:1",)))

    open_finding(page, ATAXIA).get_by_role("button", name="Gait ataxia", exact=True).click()
    page.get_by_role("button", name="Use this term instead").click()

    assert read_saved_content(page).findings == (FindingData(GAIT_ATAXIA, frequency="1/2", references=("PMID:1",)),)


def test_missing_reference_blocks_submission_and_warnings_require_confirmation(open_annotator, monkeypatch):
    build_coursework_context = partial(build_annotator_context, require_references=True, allow_text=False)
    monkeypatch.setattr("annotations.views.drafts.build_annotator_context", build_coursework_context)
    Citation.objects.create(key="PMID:1", state="found", title="An invented study", is_retracted=True)
    page = open_annotator(FindingData(ATAXIA, present=False), GAIT_ATAXIA)
    dialog = page.get_by_role("dialog")
    submit_button = page.get_by_role("button", name="Submit", exact=True)
    expect(page.locator("text-mentions")).to_have_count(0)

    submit_button.click()
    expect(dialog).to_contain_text("1 term has none")
    expect(dialog.get_by_role("button", name="Submit anyway")).to_be_hidden()
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Cite for the term with no reference").click()
    submit_button.click()
    expect(dialog).to_contain_text("Ataxia cannot be absent while Gait ataxia")
    expect(dialog).to_contain_text("retracted:An invented study")
    assert not Revision.objects.exists()

    click_submit_button(page, "Submit anyway")
    assert Revision.objects.get().findings.count() == 2


def test_terms_from_passage_quote_their_sentence_and_cite_current_source(open_annotator):
    page = open_annotator()
    add_reference(page, "PMID:5")

    page.get_by_text("Find terms in a passage").click()
    page.get_by_label("Passage from a paper").fill("All had ataxia and arachnodactyly. There were no seizures.")
    page.get_by_role("button", name="Find terms").click()
    page.get_by_role("button", name="Accept all").click()
    page.get_by_role("button", name="Undo Arachnodactyly").click()

    assert read_saved_content(page).findings == (
        FindingData(ATAXIA, references=("PMID:5",), quote="All had ataxia and arachnodactyly."),
        FindingData(SEIZURE, present=False, references=("PMID:5",), quote="There were no seizures."),
    )


def test_import_is_previewed_corrected_and_merged_without_overwriting(open_annotator):
    page = open_annotator(FindingData(SEIZURE, frequency="1/2"))
    csv_data = b"Term;Frequency;Reference\nSeizure;3/4;PMID:5\nataxiaa;1/3;PMID 6\n<b>sdfsdf</b>;;\n"
    csv_file = {"name": "terms.csv", "mimeType": "text/csv", "buffer": csv_data}

    page.get_by_role("button", name="Import").click()
    page.get_by_label("Choose a file").set_input_files(csv_file)
    page.get_by_role("button", name="Preview").click()
    expect(page.locator(".remark .code")).to_have_text(["Line 3: ataxiaa · 1/3 · PMID 6", "Line 4: <b>sdfsdf</b>"])
    page.get_by_label("What line 3 means").get_by_label("Ataxia", exact=True).check()
    page.get_by_label("What line 4 means").get_by_label("Keep it as a note").check()
    page.get_by_role("button", name="Add to my draft").click()

    assert read_saved_content(page).findings == (
        FindingData(SEIZURE, frequency="1/2", references=("PMID:5",)),
        FindingData(ATAXIA, frequency="1/3", references=("PMID:6",)),
    )
    expect(page.locator(".note")).to_have_text("<b>sdfsdf</b>")


def test_every_state_passes_axe_and_fits_320_pixels(open_annotator):
    page = open_annotator(FindingData(ATAXIA, present=False), GAIT_ATAXIA, SEIZURE, "HP:0002069")
    page.set_viewport_size({"width": 320, "height": 900})
    violations = []

    def record_violations(state_name, ready_selector):
        expect(page.locator(ready_selector).first).to_be_visible()
        violations.extend(f"{state_name}: {violation}" for violation in find_accessibility_violations(page))

    add_reference(page, "https://example.org/" + "long" * 40)
    open_finding(page, SEIZURE)
    page.get_by_label("Add a term").fill("curved spine")
    expect(page.locator(".hit").first).to_be_visible()
    record_violations("editing", ".term-step")

    page.get_by_role("button", name="Import").click()
    page.get_by_label("Or paste a list").fill("ASD\nHP:0200135")
    page.get_by_role("button", name="Preview").click()
    record_violations("importing", ".remark")

    page.keyboard.press("Escape")
    page.get_by_role("button", name="Submit", exact=True).click()
    record_violations("submitting", "[data-review] li")

    set_draft_deadline(Annotation.objects.all(), timezone.now())
    page.reload()
    record_violations("closed", "[data-notices] .alert")

    assert not violations, "\n".join(violations)
