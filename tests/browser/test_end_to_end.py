"""The main job through real browsers and a real `serve`: from an empty installation to a diagnosis."""

import json
import re
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.annotator_page import add_reference, add_term, click_submit_button
from tests.support.factories import (
    AORTIC_ROOT_ANEURYSM,
    ARACHNODACTYLY,
    CORACOCLAVICULAR,
    ECTOPIA_LENTIS,
    MARFAN,
    PASSWORD,
    SEIZURE,
)
from tests.support.processes import MANAGE_COMMAND, get_free_port, run_background_process, run_web_server
from tests.support.servers import PostgresServer, run_redis_server

SHOULDER_PAIN = "HP:0030834"
LIMITED_SHOULDER = "HP:0006467"
PARESTHESIA = "HP:0003401"
MYOPIA = "HP:0000545"
JAUNDICE = "HP:0000952"
PATIENT = [SHOULDER_PAIN, LIMITED_SHOULDER, PARESTHESIA]
TARGET_NAME = "Coracoclavicular joint, anomalous"
# Each student's terms for the known disease and for the target.
CLASS = [
    ([ARACHNODACTYLY, ECTOPIA_LENTIS, AORTIC_ROOT_ANEURYSM], PATIENT),
    ([ARACHNODACTYLY, ECTOPIA_LENTIS, MYOPIA], [*PATIENT, JAUNDICE]),
    ([ARACHNODACTYLY, AORTIC_ROOT_ANEURYSM, SEIZURE], PATIENT),
    ([ECTOPIA_LENTIS, JAUNDICE], [SHOULDER_PAIN, SEIZURE]),
]


@pytest.fixture(params=["embedded", "hosted"])
def server(request, chromium, tmp_path, installation_environment):
    """Hosted means PostgreSQL, Redis and one Celery worker for each queue."""
    with ExitStack() as stack:
        if request.param == "hosted":
            installation_environment["DATABASE_URL"] = stack.enter_context(PostgresServer()).url
            installation_environment["REDIS_URL"] = stack.enter_context(run_redis_server(get_free_port()))
            for queue in ("light", "heavy"):
                stack.enter_context(
                    run_background_process([*MANAGE_COMMAND, "worker", f"--queue={queue}"], **installation_environment)
                )
        server = stack.enter_context(run_web_server(tmp_path / "log", **installation_environment))
        server.setup_link = re.search(r"/setup/\S+", (tmp_path / "log").read_text())[0]
        yield server


def get_button(page, name):
    return page.get_by_role("main").get_by_role("button", name=name, exact=True)


def click_button(page, name):
    with page.expect_navigation():
        get_button(page, name).click()


def follow_link(page, name):
    with page.expect_navigation():
        page.get_by_role("main").get_by_role("link", name=name).first.click()


def sign_up(page, name, path="/sign-up/", code=None):
    page.goto(path)
    page.get_by_label("Full name").fill(f"Test {name}")
    page.get_by_label("Email").fill(f"{name}@example.org")
    page.get_by_label("Password").fill(PASSWORD)
    if code:
        page.get_by_label("Expert code").fill(code)
    page.get_by_label("Password").press("Enter")
    expect(page.get_by_role("heading", name=f"Welcome, Test {name}")).to_be_visible()
    return page


def issue_expert_code(administrator):
    administrator.goto("/people/codes/")
    administrator.get_by_label("Who it is for").fill("The genetics department")
    administrator.get_by_label("Accounts that may use it").fill("2")
    click_button(administrator, "Issue code")
    return administrator.locator("#secret").inner_text()


def set_deadline(page, days):
    page.get_by_label("Deadline").fill(f"{datetime.now(UTC) + timedelta(days=days):%Y-%m-%dT%H:%M}")
    with page.expect_navigation():
        page.get_by_label("Deadline").press("Enter")


def create_assignment(instructor):
    instructor.goto("/courses/new/")
    instructor.get_by_label("Title").fill("Medical genetics")
    click_button(instructor, "Create the course")
    class_code = instructor.locator("#class-code").inner_text()
    follow_link(instructor, "New assignment")
    instructor.get_by_label("Title").fill("Two diseases")
    set_deadline(instructor, 7)
    for disease_id, role in ((MARFAN, "known"), (CORACOCLAVICULAR, "target")):
        instructor.get_by_label("Disease", exact=True).fill(disease_id)
        instructor.get_by_label("Role", exact=True).select_option(role)
        click_button(instructor, "Add the disease")
        expect(instructor.get_by_role("table")).to_contain_text(disease_id)
    click_button(instructor, "Publish")
    return class_code, re.search(r"/assignments/(\d+)/", instructor.url)[1]


def complete_assignment(student, class_code, assignment, known, target):
    student.goto("/courses/join/")
    student.get_by_label("Class code").fill(class_code)
    click_button(student, "Join")
    for name, terms in (("Marfan syndrome", known), (TARGET_NAME, target)):
        student.goto(f"/assignments/{assignment}/")
        follow_link(student, f"Start {name}")
        add_reference(student, "PMID:1")
        for term_id in terms:
            add_term(student, term_id)
        click_submit_button(student)
        assert "/receipts/" in student.url
    student.goto(f"/consent/{assignment}/")
    student.get_by_role("radio", name=re.compile("^Yes")).check()
    click_button(student, "Save my choice")


def get_top_ranked_disease(expert, method):
    expert.goto("/diagnose/")
    expert.locator("select#method").select_option(method)
    expert.get_by_text("Paste HPO ids").click()
    expert.locator("#pasted-ids").fill(" ".join(PATIENT))
    get_button(expert, "Add these").click()
    top_candidate = expert.locator("#results .candidates > li").first
    expect(top_candidate).to_be_visible(timeout=120_000)
    return top_candidate


def test_a_class_gives_a_thin_disease_the_profile_that_diagnoses_it(server, create_browser_page):
    administrator = sign_up(create_browser_page(server.url), "administrator", server.setup_link)
    code = issue_expert_code(administrator)
    instructor, expert = (
        sign_up(create_browser_page(server.url), name, code=code) for name in ("instructor", "expert")
    )
    for page in (instructor, expert):
        page.on("dialog", lambda dialog: dialog.accept())
    expect(get_top_ranked_disease(expert, "tanimoto")).not_to_contain_text(TARGET_NAME)

    class_code, assignment = create_assignment(instructor)
    student = create_browser_page(server.url)
    for number, (known, target) in enumerate(CLASS):
        student.context.clear_cookies()
        sign_up(student, f"student{number}")
        complete_assignment(student, class_code, assignment, known, target)
    student.goto(f"/diseases/{MARFAN}/")
    expect(student.get_by_role("main")).to_contain_text("withheld")

    instructor.goto(f"/assignments/{assignment}/")
    for number in range(len(CLASS)):
        expect(instructor.get_by_role("row").filter(has_text=f"student{number}")).to_contain_text(
            re.compile(r"0\.\d\d")
        )
    follow_link(instructor, "Settings")
    set_deadline(instructor, -1)
    click_button(instructor, "Release feedback")
    student.reload()
    expect(student.get_by_role("main")).to_contain_text("Arachnodactyly")

    instructor.goto(f"/composites/new/{CORACOCLAVICULAR}/")
    instructor.get_by_label("Sigmoid").check()
    click_button(instructor, "Build the composite")
    expect(instructor.get_by_role("main")).to_contain_text("Shoulder pain", timeout=180_000)

    expert.goto(instructor.url)
    follow_link(expert, "Publish")
    click_button(expert, "Publish under my name")
    administrator.goto(expert.url)
    exports = {}
    for kind in ("hpoa", "json", "csv"):
        administrator.get_by_label("Format").select_option(kind)
        with administrator.expect_download() as download:
            get_button(administrator, "Download").click()
        exports[kind] = download.value.path().read_text(encoding="utf-8-sig")
    rows = [line.split("\t") for line in exports["hpoa"].splitlines() if line.startswith(CORACOCLAVICULAR)]
    assert {(len(row), row[3]) for row in rows} >= {(12, term_id) for term_id in PATIENT}
    assert SEIZURE not in exports["hpoa"], "Only the weakest student chose it."
    assert SHOULDER_PAIN in json.dumps(json.loads(exports["json"]))
    assert "Shoulder pain" in exports["csv"]

    for method in ("tanimoto", "likelihood"):
        expect(get_top_ranked_disease(expert, method)).to_contain_text(
            re.compile(f"{TARGET_NAME}.*Crowd-derived", re.S)
        )
