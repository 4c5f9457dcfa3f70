"""Reviews, anonymous grading, feedback, regrades, the grading policy and the statistics."""

import pytest

from annotations.core.content import FindingData
from common.errors import DomainError
from courses.models import Grade
from courses.services.grading.regrades import accept_terms
from courses.services.grading.reviews import claim_task
from tests.courses.terms import STANDARD_TERMS
from tests.support.course_factories import (
    add_days_to_now,
    appoint_staff,
    change_assignment,
    close_assignment,
    compute_student_result,
    enrol_student,
    finish_assignment,
    get_student_task,
    post_form,
    reverse_course_url,
    submit_pair,
    submit_terms,
    update_task_participation,
)
from tests.support.factories import AORTIC_ROOT_ANEURYSM, ARACHNODACTYLY, ATAXIA, ECTOPIA_LENTIS, SEIZURE, make_user

CONGENITAL_ONSET = "HP:0003577"


@pytest.fixture
def submitted_task(task, assignment):
    """A task whose submission has the standard's three terms, and Seizure."""
    extra_finding = FindingData(SEIZURE, frequency="7/12", onset=CONGENITAL_ONSET, references=("PMID:77",))
    submit_pair(assignment, task.student, [*STANDARD_TERMS, extra_finding], [SEIZURE])
    return get_student_task(assignment, task.student)


def build_review_data(task, **review_fields):
    """Return the request data of the first review of the last submission of `task`."""
    return {"submission": task.latest_id, "version": 0, **review_fields}


def post_review_form(client, task, **review_fields):
    return post_form(client, reverse_course_url("grade", task), build_review_data(task, **review_fields))


def put_review(client, task, **review_fields):
    return client.put(reverse_course_url("api-grade", task), build_review_data(task, **review_fields))


def compute_grade(task):
    return compute_student_result(task).mark


def add_student_with_standard_terms(assignment):
    """Enrol a student who submits exactly the standard's terms, and return the known disease's task."""
    student = enrol_student(assignment.course)
    submit_pair(assignment, student, STANDARD_TERMS, [SEIZURE])
    return get_student_task(assignment, student)


def test_review_page_compares_findings_by_organ_system(submitted_task, instructor_client):
    page = instructor_client.get(reverse_course_url("grade", submitted_task)).text

    for expected_text in ("Nervous system", "7 of 12", "Congenital onset", "Not in the standard"):
        assert expected_text in page
    assert page.count(">Ectopia lentis<") == 2


def test_adjustment_requires_reason(submitted_task, instructor_client):
    assert "Give a reason" in post_review_form(instructor_client, submitted_task, override=40).text


@pytest.mark.postgresql
def test_adjustment_changes_grade_but_not_score_and_is_logged(submitted_task, course, instructor_client):
    original_score = submitted_task.latest.grade.score

    post_review_form(
        instructor_client, submitted_task, override=40, reason="Uncited", comment="Hm", is_comment_reusable="on"
    )

    result = compute_student_result(submitted_task)
    assert result.mark == 70
    assert result.task_results[0].score.jaccard == original_score
    assert course.saved_comments.get().text == "Hm"
    log_entries = instructor_client.get(reverse_course_url("api-log", course)).json()["results"]
    assert log_entries[0]["details"].startswith("adjusted accuracy: none → 40")


@pytest.mark.parametrize("override", ["nan", "inf", 101, -1])
def test_review_rejects_adjustment_outside_percentage_range(submitted_task, instructor_client, override):
    assert put_review(instructor_client, submitted_task, override=override, reason="x").status_code == 400


def test_conflicting_review_is_rejected_and_page_shows_both_comments(
    submitted_task, course, instructor_client, create_api_client
):
    assistant_client = create_api_client(appoint_staff(course))
    post_review_form(instructor_client, submitted_task, comment="First comment")

    page = post_review_form(assistant_client, submitted_task, comment="Second comment").text
    api_response = put_review(assistant_client, submitted_task, comment="Second comment")

    for expected_text in ("First comment", "Second comment", 'name="version" value="1"'):
        assert expected_text in page
    assert api_response.status_code == 409
    assert Grade.objects.get(pk=submitted_task.latest_id).comment == "First comment"


def test_review_of_superseded_submission_is_rejected(submitted_task, instructor_client):
    stale_data = build_review_data(submitted_task, comment="For the old submission")
    submit_terms(submitted_task, SEIZURE)

    response = instructor_client.put(reverse_course_url("api-grade", submitted_task), stale_data)

    assert "submitted again" in response.json()["detail"]


@pytest.mark.postgresql
def test_queue_navigation_skips_reviewed_and_claimed_tasks(assignment, course, instructor_client):
    tasks = [get_student_task(assignment, enrol_student(course, make_user(name=name))) for name in "ABCD"]
    for task in tasks:
        submit_terms(task, SEIZURE)
    first_task, reviewed_task, claimed_task, last_task = tasks
    first_url = reverse_course_url("grade", first_task)
    post_review_form(instructor_client, reviewed_task)
    assistant = appoint_staff(course)
    assert claim_task(task=claimed_task, grader=assistant) is None

    unfiltered_navigation = instructor_client.get(first_url).context["navigation"]
    response = post_form(instructor_client, f"{first_url}?view=unreviewed", build_review_data(first_task, next=""))
    claim_warning = instructor_client.post(reverse_course_url("claim", claimed_task)).text

    assert unfiltered_navigation.next_url == reverse_course_url("grade", reviewed_task)
    assert response.url == f"{reverse_course_url('grade', last_task)}?view=unreviewed"
    assert f"{assistant} has this submission open" in claim_warning


def test_anonymous_grading_separates_names_from_submissions_until_release(
    submitted_task, assignment, course, instructor_client
):
    student_name = submitted_task.student.name
    review_url = reverse_course_url("grade", submitted_task)
    log_url = reverse_course_url("log", course)
    change_assignment(assignment, is_anonymous=True)
    post_form(instructor_client, reverse_course_url("hold", submitted_task), {"hold": 1})
    accept_url = reverse_course_url("accept", submitted_task.assignment_disease)
    regrade_url = post_form(instructor_client, accept_url, {"term": SEIZURE}).url
    alias_urls = [
        review_url,
        regrade_url,
        reverse_course_url("api-grade", submitted_task),
        reverse_course_url("queue", assignment),
        reverse_course_url("api-grades", assignment),
        reverse_course_url("policy", assignment),
        f"{log_url}?kind=work",
        f"{log_url}?kind=student.arranged",
    ]
    name_urls = [
        reverse_course_url("assignment", assignment),
        reverse_course_url("api-results", assignment),
        reverse_course_url("participation", submitted_task.participation),
        reverse_course_url("gradebook", course),
        reverse_course_url("api-gradebook", course),
        reverse_course_url("download-gradebook", course, "csv"),
    ]

    for url in alias_urls:
        text = instructor_client.get(url).text
        assert submitted_task.participation.alias in text, url
        assert student_name not in text, url
    for url in name_urls:
        text = instructor_client.get(url).getvalue().decode()
        assert student_name in text, url
        for identifying_text in ("100.0", review_url, "Held"):
            assert identifying_text not in text, url

    finish_assignment(assignment)

    assert student_name in instructor_client.get(review_url).text


def test_feedback_requires_release_end_of_extensions_and_no_hold(submitted_task, assignment, course, student_client):
    def get_feedback():
        return student_client.get(reverse_course_url("api-task", submitted_task)).json()["feedback"]

    other_task = get_student_task(assignment, enrol_student(course))
    close_assignment(assignment)
    assert get_feedback() is None

    update_task_participation(other_task, extended_to=add_days_to_now(1))
    finish_assignment(assignment)
    assert get_feedback() is None

    update_task_participation(other_task, extended_to=None)
    verdicts = [term["verdict"] for term in get_feedback()["terms"]]
    assert sorted(verdicts) == ["exact", "exact", "exact", "not in the standard"]

    update_task_participation(submitted_task, is_held=True)
    assert get_feedback() is None
    assert "Your grade appears here when" in student_client.get(reverse_course_url("assignment", assignment)).text


@pytest.mark.postgresql
def test_regrade_request_is_queued_until_answered(submitted_task, assignment, instructor_client, student_client):
    request_url = reverse_course_url("api-regrade-requests", submitted_task)
    queue_url = f"{reverse_course_url('queue', assignment)}?view=requests"
    assert student_client.post(request_url, {"text": "Too early"}).status_code == 403

    finish_assignment(assignment)
    assert student_client.post(request_url, {"text": "See table 2"}).status_code == 201
    assert student_client.post(request_url, {"text": "See table 2"}).status_code == 409
    assert submitted_task.student.name in instructor_client.get(queue_url).text

    post_review_form(instructor_client, submitted_task, reply="Agreed", override=100, reason="Staff-only reason")
    assert submitted_task.student.name not in instructor_client.get(queue_url).text
    feedback_page = student_client.get(reverse_course_url("feedback", submitted_task)).text
    assert "Agreed" in feedback_page
    assert "Staff-only reason" not in feedback_page


@pytest.mark.postgresql
def test_accepting_term_regrades_as_previewed_and_preserves_adjustments(submitted_task, assignment, instructor_client):
    unadjusted_task = add_student_with_standard_terms(assignment)
    adjusted_task = add_student_with_standard_terms(assignment)
    put_review(instructor_client, adjusted_task, override=90, reason="Agreed", comment="Good")
    url = reverse_course_url("api-candidates", submitted_task.assignment_disease)
    # This is the grade for terms that differ from the standard by Seizure alone.
    partial_grade = compute_grade(submitted_task)
    assert instructor_client.get(url).json()["results"][0]["references"] == {"PMID:77": 1}

    preview = instructor_client.post(url, {"terms": [SEIZURE], "preview": True}).json()

    grade_changes = {change["task"]: (change["mark_before"], change["mark_after"]) for change in preview["changes"]}
    assert grade_changes == {
        submitted_task.pk: (partial_grade, 100),
        unadjusted_task.pk: (100, partial_grade),
        adjusted_task.pk: (95, 95),
    }
    assert compute_grade(submitted_task) == partial_grade

    assert instructor_client.post(url, {"terms": [SEIZURE]}).json() == preview

    assert compute_grade(submitted_task) == 100
    assert compute_grade(unadjusted_task) == partial_grade
    assert compute_grade(adjusted_task) == 95
    assert Grade.objects.get(pk=adjusted_task.latest_id).comment == "Good"


def test_regrade_can_be_undone_once(submitted_task, staff, standard, instructor_client):
    assignment_disease = submitted_task.assignment_disease
    original_grade = compute_grade(submitted_task)
    regrade = accept_terms(assignment_disease=assignment_disease, staff=staff, terms=[SEIZURE])
    assert assignment_disease.standard.revision.content.findings[-1].references == ("PMID:77",)
    undo_url = reverse_course_url("regrade", regrade)

    assert instructor_client.post(undo_url).status_code == 302
    assert instructor_client.post(undo_url).status_code == 409

    assignment_disease.refresh_from_db()
    assert assignment_disease.standard == standard
    assert compute_grade(submitted_task) == original_grade


def test_accept_terms_rejects_term_that_no_student_submitted(submitted_task, staff):
    with pytest.raises(DomainError, match="no student has submitted it"):
        accept_terms(assignment_disease=submitted_task.assignment_disease, staff=staff, terms=[ATAXIA])


def test_target_with_standard_counts_towards_accuracy(submitted_task, assignment, instructor_client):
    known_accuracy = compute_student_result(submitted_task).task_results[0].accuracy
    target_disease = assignment.diseases.get(role="target")

    post_form(instructor_client, reverse_course_url("replace-standard", target_disease), {"standard": "hpoa"})

    assert compute_grade(submitted_task) == pytest.approx(50 + known_accuracy / 4, abs=0.01)


def test_policy_changes_grades_only_when_saved(submitted_task, assignment, instructor_client):
    policy_data = {"completion_share": 100, "curve": "linear", "expert_accuracy": 80, "zero_at": 0, "full_at": 1}
    policy_url = reverse_course_url("policy", assignment)
    original_grade = compute_grade(submitted_task)

    api_preview = instructor_client.post(reverse_course_url("api-policy-preview", assignment), policy_data).json()
    assert [change["after"] for change in api_preview] == [100]
    assert "This is a preview" in instructor_client.get(policy_url, policy_data).text
    assert "must be above" in post_form(instructor_client, policy_url, policy_data | {"zero_at": 1}).text
    assert compute_grade(submitted_task) == original_grade < 100

    post_form(instructor_client, policy_url, policy_data)

    assert compute_grade(submitted_task) == 100


def test_statistics_list_frequent_errors_and_students_not_started(
    submitted_task, assignment, course, instructor_client
):
    submit_terms(get_student_task(assignment, enrol_student(course)), ARACHNODACTYLY, ECTOPIA_LENTIS, SEIZURE)
    inactive_student = enrol_student(course)

    statistics = instructor_client.get(reverse_course_url("api-statistics", assignment)).json()

    assert statistics["not_started"] == [inactive_student.name]
    assert sum(statistics["marks"].values()) == 1
    (disease,) = statistics["diseases"]
    assert [(term["id"], term["students"]) for term in disease["most_missed"]] == [(AORTIC_ROOT_ANEURYSM, 1)]
    assert [(term["id"], term["students"]) for term in disease["most_wrong"]] == [(SEIZURE, 2)]
