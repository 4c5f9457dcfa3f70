"""Reviewing a run through the services, the pages and the API."""

from functools import partial

import pytest
from django.urls import reverse

from annotations.models import Citation
from common.errors import DomainError
from composite.services.review import RunReview, record_term_answer, set_threshold
from tests.support.composite_factories import ANAEMIA, DYSARTHRIA, HEPATOMEGALY, INFANTILE_ONSET
from tests.support.factories import ATAXIA, GAIT_ATAXIA, SEIZURE


@pytest.fixture
def record_answer(composite_run, expert):
    return partial(record_term_answer, run=composite_run, actor=expert)


@pytest.fixture
def expert_client(expert, create_api_client):
    return create_api_client(expert)


@pytest.mark.postgresql
def test_term_has_support_references_and_attributes(composite_run):
    term = RunReview(composite_run).build_term(GAIT_ATAXIA)

    assert term.support.supporter_count == 6
    assert term.support.weight == 1
    assert term.hpoa_relation == "new"
    assert term.finding.frequency == "7/12"
    assert term.finding.onset == INFANTILE_ONSET
    assert term.finding.references == ("PMID:7",)


def test_unsure_answer_removes_reported_absence(composite_run, record_answer):
    review = RunReview(composite_run)
    finding = review.build_term(SEIZURE).finding
    assert review.absent_ids == {SEIZURE}
    assert not finding.present
    assert finding.references == ("PMID:8",)

    record_answer(term=SEIZURE, verdict="unsure")

    assert RunReview(composite_run).absent_ids == set()


def test_queue_advances_after_answer_and_reverts_after_undo(composite_run, expert_client):
    url = reverse("composite:review", args=[composite_run.pk])
    first_question = expert_client.get(url).context["term"]

    def post_verdict(verdict):
        form_data = {"term": first_question.id, "verdict": verdict}
        return expert_client.post(url, form_data, format="multipart", HTTP_HX_REQUEST="true")

    assert post_verdict("yes").context["term"].id != first_question.id
    assert first_question.id in RunReview(composite_run).included_ids
    assert post_verdict("undo").context["term"] == first_question


@pytest.mark.postgresql
def test_answer_replaces_contradicted_answers(composite_run, record_answer):
    record_answer(term=ATAXIA, verdict="no")
    assert GAIT_ATAXIA not in RunReview(composite_run).included_ids

    contradicted_ids = record_answer(term=GAIT_ATAXIA, verdict="yes")

    assert contradicted_ids == [ATAXIA]
    assert {ATAXIA, GAIT_ATAXIA} <= RunReview(composite_run).included_ids


def test_expert_can_add_term_that_is_not_candidate(composite_run, expert_client, ontology):
    form_data = {"verdict": "yes", "frequency": "3 of 4", "references": "https://pubmed.ncbi.nlm.nih.gov/18178630/"}

    expert_client.post(reverse("composite:term", args=[composite_run.pk, ANAEMIA]), form_data, format="multipart")

    review = RunReview(composite_run)
    finding = review.build_term(ANAEMIA).finding
    assert ontology.compute_closure_ids([ANAEMIA]) <= review.included_ids
    assert finding.frequency == "3/4"
    assert finding.references == ("PMID:18178630",)


@pytest.mark.parametrize(
    ("term_id", "body", "expected_message"),
    [
        ("HP:0000006", {"verdict": "yes"}, "mode of inheritance"),
        ("HP:9999999", {"verdict": "yes"}, "not in HPO"),
        (ATAXIA, {"verdict": "yes", "details": {"frequency": "9/7"}}, "more patients affected"),
        (ATAXIA, {"verdict": "yes", "details": {"frequency": "0/7"}}, "absent"),
        (ATAXIA, {"verdict": "yes", "details": {"onset": SEIZURE}}, "value of onset"),
    ],
)
def test_api_rejects_invalid_answer(composite_run, expert_client, term_id, body, expected_message):
    response = expert_client.put(reverse("composite:api-answer", args=[composite_run.pk, term_id]), body)

    assert response.status_code == 400
    assert expected_message in response.json()["detail"]
    assert not composite_run.answers.exists()


def test_retracted_paper_contributes_no_reference_or_frequency(composite_run):
    Citation.objects.update_or_create(key="PMID:7", defaults={"is_retracted": True})

    finding = RunReview(composite_run).build_term(GAIT_ATAXIA).finding

    assert finding.frequency == ""
    assert finding.references == ()


def test_threshold_is_validated_and_does_not_override_answers(composite_run, expert, record_answer):
    record_answer(term=HEPATOMEGALY, verdict="yes")
    record_answer(term=DYSARTHRIA, verdict="no")

    for threshold in (0.01, 0.99):
        set_threshold(run=composite_run, threshold=threshold, actor=expert)
        review = RunReview(composite_run)
        assert review.estimate.threshold == threshold
        assert HEPATOMEGALY in review.included_ids
        assert DYSARTHRIA not in review.included_ids
    with pytest.raises(DomainError):
        set_threshold(run=composite_run, threshold=0, actor=expert)


def test_model_probability_of_one_is_not_expert_confirmation(composite_run):
    """The sigmoid saturates when the votes separate the known disease's terms perfectly."""
    probabilities = composite_run.result["probabilities"]
    composite_run.result["probabilities"] = [1.0 if probability > 0.5 else 0.0 for probability in probabilities]

    assert {term.evidence_code for term in RunReview(composite_run).build_published_terms()} == {"IEA"}


def test_term_form_labels_depend_on_reported_absence(composite_run, expert_client):
    absent_term_page = expert_client.get(reverse("composite:term", args=[composite_run.pk, SEIZURE])).text
    present_term_page = expert_client.get(reverse("composite:term", args=[composite_run.pk, ATAXIA])).text

    assert "No: leave it out" not in absent_term_page
    assert "No: leave it out" in present_term_page


def test_api_lists_explicit_terms_and_paginates_candidates(composite_run, expert_client):
    result = composite_run.parsed_result

    terms = expert_client.get(reverse("composite:api-review", args=[composite_run.pk])).json()["terms"]
    page = expert_client.get(reverse("composite:api-terms", args=[composite_run.pk]), {"page_size": 5}).json()

    assert {term["id"] for term in terms} == RunReview(composite_run).most_specific_ids | {SEIZURE}
    assert page["count"] == len({*result.candidate_ids, SEIZURE})
    assert [term["probability"] for term in page["results"]] == sorted(result.probabilities, reverse=True)[:5]
