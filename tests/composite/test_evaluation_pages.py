"""The evaluation page and its API."""

import pytest
from django.urls import reverse

from ontology.core.jaccard import compute_overlap
from tests.support.composite_factories import DYSARTHRIA, ECZEMA, make_class
from tests.support.factories import CORACOCLAVICULAR, GAIT_ATAXIA, make_revision, make_standard, make_user
from tests.support.jobs import run_pending_jobs

TARGET_STANDARD = [GAIT_ATAXIA, DYSARTHRIA, ECZEMA]


@pytest.fixture
def finished_class(expert):
    """A class whose target has a private standard."""
    return make_class(target=make_standard(expert, *TARGET_STANDARD, disease=CORACOCLAVICULAR), instructor=expert)


def test_scores_use_assigned_standard_and_requested_threshold(composite_run, expert, create_api_client, ontology):
    client = create_api_client(expert)
    url = reverse("composite:evaluation", args=[composite_run.pk])
    result = composite_run.parsed_result
    probability_by_id = dict(zip(result.candidate_ids, result.probabilities, strict=True))

    for threshold in (0.02, 0.6):
        response = client.get(url, {"threshold": threshold}, HTTP_HX_REQUEST="true")
        included_ids = [term_id for term_id, probability in probability_by_id.items() if probability >= threshold]
        assert response.context["scores"].jaccard == compute_overlap(ontology, included_ids, TARGET_STANDARD).jaccard
    assert "Area under the curve" in client.get(url).text
    assert client.get(url, {"threshold": "nan"}).status_code == 400


def test_private_standard_is_hidden_from_other_experts(composite_run, finished_class, create_api_client):
    url = reverse("composite:api-evaluation", args=[composite_run.pk])
    standard_key = create_api_client(finished_class.instructor).get(url).json()["standard"]
    client = create_api_client(make_user(is_expert=True))

    assert list(client.get(url).json()["standards"]) == [f"hpoa-{CORACOCLAVICULAR}"]
    assert client.get(url, {"standard": standard_key}).status_code == 404
    assert client.post(f"{url}?standard={standard_key}").status_code == 404


def test_jaccard_table_includes_expert_annotations(composite_run, expert, create_api_client, ontology):
    other_expert = make_user(is_expert=True)
    make_revision(other_expert, ECZEMA, disease=CORACOCLAVICULAR)

    evaluation = create_api_client(expert).get(reverse("composite:api-evaluation", args=[composite_run.pk])).json()

    expert_jaccard = compute_overlap(ontology, TARGET_STANDARD, [ECZEMA]).jaccard
    assert evaluation["jaccard_names"] == ["Composite", "Standard", other_expert.name]
    assert evaluation["jaccard"][1] == [evaluation["scores"]["jaccard"], 1, expert_jaccard]


@pytest.mark.parametrize("standard_key", ["", "composite"])
def test_subsampling_job_stores_curve(composite_run, expert, create_api_client, standard_key):
    client = create_api_client(expert)
    query = {"standard": standard_key}

    client.post(reverse("composite:subsample", args=[composite_run.pk]), query, format="multipart")
    run_pending_jobs()

    evaluation = client.get(reverse("composite:api-evaluation", args=[composite_run.pk]), query).json()
    curve = evaluation["subsampling"]
    assert {point["students"]: len(point["f1"]) for point in curve} == {3: 10, 4: 10, 5: 10, 6: 10}
    assert curve[-1]["f1"][0] == (1 if standard_key == "composite" else evaluation["scores"]["f1"])
    assert "reach 95%" in client.get(reverse("composite:evaluation", args=[composite_run.pk]), query).text
