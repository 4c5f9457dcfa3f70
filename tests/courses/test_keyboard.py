"""The review page's keyboard shortcuts, in Chromium."""

from playwright.sync_api import expect

from courses.models import Grade
from courses.services.grading.reviews import save_comment
from tests.support.course_factories import (
    compute_student_result,
    enrol_student,
    get_instructor_membership,
    get_student_task,
    make_assignment,
    make_course,
    reverse_course_url,
    submit_terms,
)
from tests.support.factories import SEIZURE, make_user


def test_grader_navigates_and_reviews_queue_with_keyboard(create_user_page):
    course = make_course()
    staff = get_instructor_membership(course)
    assignment = make_assignment(course, targets=[])
    first_task = get_student_task(assignment, enrol_student(course, make_user(name="First")))
    second_task = get_student_task(assignment, enrol_student(course, make_user(name="Second")))
    submit_terms(first_task, SEIZURE)
    submit_terms(second_task, SEIZURE)
    save_comment(staff=staff, text="Well cited.")
    page = create_user_page(staff.user)
    page.goto(reverse_course_url("grade", first_task))
    heading = page.get_by_role("heading", level=1)

    for key, expected_name in [("j", "Second"), ("k", "First")]:
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(heading).to_have_text(expected_name)
    # "1" inserts the first saved comment, "h" holds the feedback, and "a" focuses the accuracy field.
    page.keyboard.type("1h")
    expect(page.locator("#hold")).to_contain_text("lift the hold")
    page.keyboard.type("a70")
    page.keyboard.press("Tab")
    page.keyboard.type("just keys")
    page.keyboard.press("Control+Enter")
    expect(heading).to_have_text("Second")

    grade = Grade.objects.get(pk=first_task.latest_id)
    assert grade.override == 70
    assert grade.reason == "just keys"
    assert grade.comment == "Well cited."
    assert compute_student_result(first_task).is_held
