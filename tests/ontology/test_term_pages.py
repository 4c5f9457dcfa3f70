"""The term browser and the term API."""

from django.urls import reverse
from pytest_django.asserts import assertContains

from tests.support.factories import ATAXIA, GAIT_ATAXIA


def test_term_api_includes_system_and_parents(create_api_client, student):
    term = create_api_client(student).get(reverse("ontology:api-term", args=[GAIT_ATAXIA])).json()
    assert (term["label"], term["system"]) == ("Gait ataxia", "Nervous system")
    assert {"id": ATAXIA, "label": "Ataxia"} in term["parents"]


def test_term_page_links_ancestors_and_children(create_api_client, student):
    response = create_api_client(student).get(reverse("ontology:term", args=[ATAXIA]))
    assertContains(response, ">Abnormality of the nervous system</a>", count=1)
    assertContains(response, ">Gait ataxia</a>", count=1)
    assertContains(response, "<h2>Narrower terms</h2>", count=1)


def test_organ_system_page_shows_term_counts(create_api_client, student):
    response = create_api_client(student).get(reverse("ontology:browse"))
    assertContains(response, "18,386 phenotypic abnormalities")
    assertContains(response, "<strong>Voice</strong><span>28 terms</span>")


def test_alternative_id_redirects_to_current_term_with_notice(create_api_client, student):
    response = create_api_client(student).get(reverse("ontology:term", args=["HP:0200135"]), follow=True)
    assert response.redirect_chain == [(reverse("ontology:term", args=["HP:0000256"]), 302)]
    assert "HP:0200135 is an alternative id of Macrocephaly" in response.text


def test_api_error_names_unknown_term_or_release(create_api_client, student):
    client = create_api_client(student)
    term_response = client.get("/api/v1/terms/HP:9999999/")
    assert term_response.json()["detail"] == "HP:9999999 is not in HPO 2025-01-16."
    release_response = client.get("/api/v1/terms/", {"q": "fit", "release": "1999"})
    assert release_response.json()["detail"] == "HPO 1999 is not loaded here."
