"""Starting, pooling, reproducing and rebuilding runs."""

import json

import pytest
from django.core.management import call_command
from django.db.models import FETCH_RAISE
from django.urls import reverse

from annotations.core.content import FindingData
from common.errors import ConflictError
from composite.core.methods import InsufficientDataError
from composite.models import Run
from composite.serializers.runs import CompositeSerializer
from composite.services.disease_pairs import get_eligible_pairs
from composite.services.review import RunReview, set_threshold
from composite.services.run_access import get_visible_runs
from composite.services.run_inputs import load_run_annotations
from composite.services.runs import rebuild_run, select_default_pairs, start_composite_run
from courses.models import Grade
from tests.support.composite_factories import (
    DYSARTHRIA,
    ECZEMA,
    build_composite_run,
    build_default_annotations,
    complete_run,
    make_class,
)
from tests.support.course_factories import (
    add_days_to_now,
    change_assignment,
    enrol_student,
    get_student_task,
    submit_pair,
    submit_terms,
)
from tests.support.factories import CORACOCLAVICULAR, FRIEDREICH, GAIT_ATAXIA, MARFAN, SEIZURE, make_standard, make_user
from tests.support.jobs import run_pending_jobs


@pytest.mark.parametrize("method", ["hierarchical", "sigmoid"])
def test_page_enqueues_run_that_includes_majority_terms(finished_class, create_api_client, method):
    client = create_api_client(finished_class.instructor)
    url = reverse("composite:new", args=[CORACOCLAVICULAR])
    initial_values = client.get(url).context["form"].initial

    response = client.post(url, initial_values | {"method": method}, format="multipart", follow=True)
    assert "Waiting for a worker" in response.text
    run = complete_run(Run.objects.get())

    assert run.method == method
    assert run.consented_only
    assert run.students == 6
    assert {GAIT_ATAXIA, DYSARTHRIA} <= RunReview(run).most_specific_ids
    assert "Gait ataxia" in client.get(run.get_absolute_url()).text


def test_mean_grade_equals_mean_automatic_score(composite_run):
    grades = Grade.objects.filter(submission__revision__in=composite_run.inputs.values("known"))

    expected_mean = sum(grades.values_list("score", flat=True)) / 6
    assert composite_run.parsed_result.mean_grade == pytest.approx(expected_mean, abs=1e-3)


def test_target_standard_does_not_change_probabilities(composite_run, finished_class):
    standard = make_standard(finished_class.instructor, ECZEMA, disease=CORACOCLAVICULAR)

    graded_run = build_composite_run(make_class(target=standard, instructor=finished_class.instructor))

    assert graded_run.parsed_result.probabilities == composite_run.parsed_result.probabilities


def test_run_excludes_students_without_present_term_for_each_disease(release):
    open_class = make_class(is_finished=False)
    assignment = open_class.assignment
    known_only_student = enrol_student(assignment.course)
    absent_only_student = enrol_student(assignment.course)
    submit_terms(get_student_task(assignment, known_only_student), SEIZURE)
    submit_pair(assignment, absent_only_student, [SEIZURE], [FindingData(ECZEMA, False, references=("PMID:1",))])

    run = build_composite_run(open_class)

    assert {run_input.student for run_input in run.inputs.all()} == set(open_class.students)


def test_start_rejects_too_few_students_without_creating_run(release):
    with pytest.raises(InsufficientDataError, match=r"at least 3 students.*there are 2"):
        build_composite_run(make_class(build_default_annotations()[:2], is_finished=False))
    assert not Run.objects.exists()


@pytest.mark.postgresql
def test_api_pools_classes_with_different_known_diseases(finished_class, create_api_client):
    annotation_pairs = [([GAIT_ATAXIA, term_id], [ECZEMA, term_id]) for term_id in (SEIZURE, DYSARTHRIA)]
    other_class = make_class(annotation_pairs, known=FRIEDREICH)
    body = {"disease": CORACOCLAVICULAR, "assignments": [finished_class.assignment.pk, other_class.assignment.pk]}

    response = create_api_client(make_user(is_expert=True)).post(reverse("composite:api-composites"), body)
    run = complete_run(Run.objects.get(pk=response.json()["id"]))

    assert run.students == 8
    assert len(load_run_annotations(run).standards) == 2
    assert RunReview(run).build_term(ECZEMA).support.supporter_count == 2


def test_sigmoid_defaults_to_known_disease_with_most_students(finished_class):
    make_class(build_default_annotations()[:4], known=FRIEDREICH)
    pairs = get_eligible_pairs(finished_class.instructor, finished_class.disease)

    assert [pair.known.disease_id for pair in select_default_pairs(pairs, "sigmoid")] == [MARFAN]
    assert [pair.known.disease_id for pair in select_default_pairs(pairs, "hierarchical")] == [MARFAN, FRIEDREICH]


def test_open_class_of_other_instructor_is_not_eligible(expert):
    open_class = make_class(is_finished=False)

    assert get_eligible_pairs(expert, open_class.disease) == []
    with pytest.raises(InsufficientDataError):
        start_composite_run(actor=expert, disease=open_class.disease, pairs=[])


@pytest.mark.postgresql
def test_reproduction_is_exact_after_new_submissions(release, create_api_client):
    open_class = make_class(is_finished=False)
    run = build_composite_run(open_class)
    client = create_api_client(open_class.instructor)
    for student in open_class.students:
        submit_terms(get_student_task(open_class.assignment, student, "target"), ECZEMA)

    client.post(reverse("composite:reproduce", args=[run.pk]))
    run_pending_jobs()

    assert client.get(reverse("composite:api-composite", args=[run.pk])).json()["reproduction_error"] == 0
    assert "probabilities agree" in client.get(reverse("composite:provenance", args=[run.pk])).text


def test_reproduction_reports_changed_probability(composite_run, finished_class, create_api_client):
    composite_run.result["probabilities"][0] -= 0.25
    composite_run.save()

    create_api_client(finished_class.instructor).post(reverse("composite:api-reproduce", args=[composite_run.pk]))
    run_pending_jobs()

    assert Run.objects.get().reproduction_error == pytest.approx(0.25)


def test_downloaded_inputs_are_anonymous_and_reproduce_run(
    composite_run, finished_class, create_api_client, tmp_path, capsys
):
    client = create_api_client(finished_class.instructor)
    data = client.get(reverse("composite:inputs", args=[composite_run.pk])).getvalue()
    (tmp_path / "class.jsonl").write_bytes(data)

    call_command("build_composite", tmp_path / "class.jsonl", "--json", "--weights", composite_run.weights_id[:12])

    terms = json.loads(capsys.readouterr().out)["terms"]
    result = composite_run.parsed_result
    expected_probabilities = dict(zip(result.candidate_ids, result.probabilities, strict=True))
    assert {term["id"]: term["probability"] for term in terms} == expected_probabilities
    assert [student["id"] for student in json.loads(data)["students"]] == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("url_name", ["composite:list", "composite:api-composites"])
def test_list_query_count_is_independent_of_run_count(
    composite_run, finished_class, create_api_client, django_assert_max_num_queries, url_name
):
    client = create_api_client(finished_class.instructor)
    with django_assert_max_num_queries(20) as captured_queries:
        client.get(reverse(url_name))
    query_count = len(captured_queries)
    for _ in range(2):
        build_composite_run(finished_class)

    with django_assert_max_num_queries(query_count):
        assert client.get(reverse(url_name)).status_code == 200


def test_visible_runs_serialize_without_lazy_fetches(composite_run, expert):
    runs = get_visible_runs(expert).select_related("release").fetch_mode(FETCH_RAISE)

    assert [record["id"] for record in CompositeSerializer(runs, many=True).data] == [composite_run.pk]


def test_rebuild_retains_threshold(composite_run, expert):
    set_threshold(run=composite_run, threshold=0.8, actor=expert)

    assert rebuild_run(run=composite_run, actor=expert).threshold == 0.8


def test_rebuild_rejects_reopened_assignment(finished_class, expert):
    other_class = make_class()
    pairs = get_eligible_pairs(expert, other_class.disease)
    run = complete_run(start_composite_run(actor=expert, disease=other_class.disease, pairs=pairs))
    change_assignment(other_class.assignment, due_at=add_days_to_now(1))

    with pytest.raises(ConflictError, match="until feedback on “Annotate” is released"):
        rebuild_run(run=run, actor=expert)
