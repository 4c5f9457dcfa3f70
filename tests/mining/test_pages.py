"""The mining pages in Chromium."""

from playwright.sync_api import expect

from annotations.models import Annotation
from common.files.tables import write_csv
from tests.support.jobs import run_pending_jobs
from tests.support.mining_factories import MEDLINE_TEXT, TINNITUS


def submit_run(page, link_text, name, data):
    """Start a run from the page's form, and execute its jobs."""
    page.goto("/mining/")
    page.get_by_role("link", name=link_text).click()
    page.get_by_label("Name of the").fill(name)
    page.get_by_label("Files").set_input_files({"name": "upload.txt", "mimeType": "text/plain", "buffer": data})
    page.locator("main .btn-primary").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_pending_jobs()


def test_expert_mines_notes_and_literature_in_browser(create_user_page, expert):
    page = create_user_page(expert)
    rows = [[f"P{index}", "03/04/2020", "Marfan syndrome with myopia."] for index in range(12)]
    submit_run(page, "Mine notes", "Clinic", write_csv([["patient", "date", "text"], *rows]))
    page.get_by_label("Day first").check()
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_pending_jobs()
    expect(page.get_by_role("row", name="shared by 2 or more")).to_contain_text("12")

    submit_run(page, "Mine literature", "Search", MEDLINE_TEXT.encode())
    page.get_by_role("link", name="Marfan syndrome").click()
    page.get_by_label("Tinnitus").check()
    page.get_by_role("button", name="Add the ticked ones").click()
    expect(page.get_by_text("Added 1 phenotype to your draft.")).to_be_visible()
    assert Annotation.objects.get().content.present_terms == [TINNITUS]
