"""Disease profiles, crowd profiles and the list of sparse profiles."""

import json

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from annotations.core.content import FindingData
from annotations.services.profiles import (
    add_crowd_profile,
    get_crowd_cache_key,
    get_crowd_findings,
    withdraw_crowd_profile,
)
from annotations.services.sparse_profiles import list_sparse_profiles
from ontology.services.queries import get_disease
from tests.support.factories import ATAXIA, CORACOCLAVICULAR, MARFAN, SEIZURE, make_annotation


def publish_findings(release, *findings):
    return add_crowd_profile(disease=get_disease(CORACOCLAVICULAR), release=release, findings=findings)


def test_show_disease_lists_annotated_phenotypes(release, capsys):
    call_command("show_disease", "mim:616265", "--json")

    profile = json.loads(capsys.readouterr().out)
    assert profile["id"] == "OMIM:616265"
    assert profile["name"] == "Peeling skin syndrome 3"
    assert [(term["id"], term["frequency"]) for term in profile["present"]] == [("HP:0040190", 1.0)]
    assert [term["id"] for term in profile["absent"]] == ["HP:0000989", "HP:0001595", "HP:0010783"]


def test_show_disease_reports_unknown_id(release):
    with pytest.raises(CommandError, match="OMIM:1 is not in the catalogue of HPO 2025-01-16"):
        call_command("show_disease", MARFAN, "OMIM:1")


def test_profile_includes_published_composite_as_crowd_derived(release, create_api_client, student):
    publish_findings(release, FindingData(SEIZURE, frequency="7/14"), FindingData(ATAXIA, present=False))
    client = create_api_client(student)

    profile = client.get(reverse("annotations:api-disease", args=[CORACOCLAVICULAR])).json()
    html = client.get(reverse("annotations:disease", args=[CORACOCLAVICULAR])).text

    crowd_terms = [term for term in profile["present"] if term["source"] == "crowd"]
    assert crowd_terms == [{"id": SEIZURE, "label": "Seizure", "source": "crowd", "frequency": 0.5}]
    assert profile["absent"] == [{"id": ATAXIA, "label": "Ataxia", "source": "crowd"}]
    assert "Crowd-derived" in html
    assert "Seizure" in html


def test_withdrawal_restores_previous_crowd_profile_and_changes_cache_key(release):
    publish_findings(release, FindingData("HP:0001523"))
    cache_keys = {get_crowd_cache_key()}
    newer_profile = publish_findings(release, FindingData(SEIZURE))
    cache_keys.add(get_crowd_cache_key())
    assert get_crowd_findings(release) == {CORACOCLAVICULAR: [FindingData(SEIZURE)]}

    withdraw_crowd_profile(newer_profile)
    cache_keys.add(get_crowd_cache_key())

    assert get_crowd_findings(release) == {CORACOCLAVICULAR: [FindingData("HP:0008873")]}
    assert len(cache_keys) == 3


def test_sparse_profiles_are_sorted_by_priority(release):
    publish_findings(release, FindingData(SEIZURE))

    profiles = list_sparse_profiles(release, viewer=None)

    assert len(profiles) == 2_908
    assert profiles[0].term_count == 0
    assert profiles[-1].disease_id == CORACOCLAVICULAR


def test_catalogue_page_filters_sparse_profiles_by_source_and_query(create_api_client, student):
    make_annotation(student, disease=CORACOCLAVICULAR)

    response = create_api_client(student).get(reverse("annotations:diseases"), {"source": "OMIM", "q": "JOINT coraco"})

    assert [profile.disease_id for profile in response.context["page"]] == [CORACOCLAVICULAR]
    assert get_disease(CORACOCLAVICULAR).name in response.text
    assert "1 volunteer<" in response.text
