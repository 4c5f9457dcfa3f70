"""Tests of rankings through the API, the pages and the `diagnose` command."""

import json

import pytest
from django.core.management import CommandError, call_command

from accounts.models import AuditEvent
from annotations.core.content import FindingData
from annotations.services.profiles import withdraw_crowd_profile
from diagnosis.services.literature import register_mined_literature, unregister_mined_literature
from tests.support.diagnosis_factories import (
    MARFAN_FINDINGS,
    UNRELATED_FINDINGS,
    make_cohort,
    make_patient_records,
    publish_crowd_profile,
)
from tests.support.factories import ARACHNODACTYLY, CORACOCLAVICULAR, ECTOPIA_LENTIS, MARFAN, MARFAN_ORPHA, SEIZURE


@pytest.fixture
def request_ranking(expert, create_api_client):
    def post_patient(observed, **options):
        response = create_api_client(expert).post("/api/v1/diagnose/", {"observed": observed, **options})
        assert response.status_code == 200, response.json()
        return response.json()

    return post_patient


def get_top_disease(result):
    return result["diseases"][0]


def test_equivalent_diseases_are_one_candidate(request_ranking):
    result = request_ranking(MARFAN_FINDINGS)
    assert get_top_disease(result)["ids"] == [MARFAN, MARFAN_ORPHA]
    assert result["poor_fit"] is False
    assert [disease for disease in result["diseases"][1:] if MARFAN_ORPHA in disease["ids"]] == []


@pytest.mark.parametrize("method", ["likelihood", "tanimoto", "fager-mcgowan", "log-likelihood"])
def test_sparsely_annotated_disease_ranks_first_while_composite_is_published(request_ranking, method):
    assert CORACOCLAVICULAR not in get_top_disease(request_ranking(UNRELATED_FINDINGS, method=method))["ids"]
    profile = publish_crowd_profile()
    top_disease = get_top_disease(request_ranking(UNRELATED_FINDINGS, method=method))
    assert top_disease["ids"] == [CORACOCLAVICULAR]
    assert top_disease["crowd"] is True
    assert [(match["id"], match["sources"]) for match in top_disease["matches"]] == [
        (term_id, ["crowd"]) for term_id in UNRELATED_FINDINGS
    ]
    assert (
        CORACOCLAVICULAR
        not in get_top_disease(request_ranking(UNRELATED_FINDINGS, method=method, use_crowd=False))["ids"]
    )
    withdraw_crowd_profile(profile)
    assert CORACOCLAVICULAR not in get_top_disease(request_ranking(UNRELATED_FINDINGS, method=method))["ids"]


def test_absent_findings_of_composite_are_not_evidence(request_ranking):
    publish_crowd_profile([FindingData(term, present=False) for term in UNRELATED_FINDINGS])
    assert [
        disease for disease in request_ranking(UNRELATED_FINDINGS)["diseases"] if CORACOCLAVICULAR in disease["ids"]
    ] == []


def test_unknown_and_non_phenotype_ids_are_reported_and_ignored(request_ranking):
    result = request_ranking([*MARFAN_FINDINGS, "HP:9999999", "HP:0003577", "nonsense"])
    assert result["ignored"] == ["HP:9999999", "HP:0003577", "nonsense"]
    assert result["notices"][0] == "HP:9999999 is not in HPO 2025-01-16."
    assert result["diseases"] == request_ranking(MARFAN_FINDINGS)["diseases"]


def test_patient_without_valid_findings_gets_empty_ranking(request_ranking):
    assert request_ranking(["HP:9999999"])["diseases"] == request_ranking([], method="tanimoto")["diseases"] == []


def test_unrelated_findings_are_flagged_as_poor_fit(request_ranking):
    assert request_ranking(UNRELATED_FINDINGS)["poor_fit"] is True


def test_explanation_lists_relations_unexplained_and_excluded_findings(request_ranking):
    lens_subluxation = "HP:0001132"
    ectopia_lentis = "HP:0001083"
    gout = "HP:0001997"
    publish_crowd_profile([ARACHNODACTYLY, lens_subluxation, SEIZURE, "HP:0000458", "HP:0000193"])
    focal_seizure = "HP:0007359"
    result = request_ranking(
        [ARACHNODACTYLY, ectopia_lentis, focal_seizure, gout, "HP:0000458"], excluded=["HP:0000193"], top=100
    )
    (candidate,) = [disease for disease in result["diseases"] if CORACOCLAVICULAR in disease["ids"]]
    assert [(match["id"], match["relation"], match["profile_term"]["id"]) for match in candidate["matches"]] == [
        (ARACHNODACTYLY, "exact", ARACHNODACTYLY),
        (ectopia_lentis, "narrower", lens_subluxation),
        (focal_seizure, "broader", SEIZURE),
        ("HP:0000458", "exact", "HP:0000458"),
    ]
    assert candidate["unexplained"] == [{"id": gout, "label": "Gout"}]
    assert [(match["id"], match["sources"]) for match in candidate["against"]] == [("HP:0000193", ["crowd"])]


def test_suggested_findings_are_undetermined_and_discriminate_top_candidates(request_ranking, ontology):
    suggestions = request_ranking([ARACHNODACTYLY, ECTOPIA_LENTIS])["next_findings"]
    assert len(suggestions) == 6
    assert all(max(suggestion["chances"]) - min(suggestion["chances"]) > 0.3 for suggestion in suggestions)
    next_suggestions = request_ranking(
        [ARACHNODACTYLY, ECTOPIA_LENTIS, suggestions[0]["id"]], excluded=[suggestions[1]["id"]]
    )["next_findings"]
    determined_ids = ontology.compute_closure_ids([ARACHNODACTYLY, ECTOPIA_LENTIS, suggestions[0]["id"]]) | {
        suggestions[1]["id"]
    }
    assert determined_ids.isdisjoint(suggestion["id"] for suggestion in next_suggestions)


@pytest.mark.parametrize(
    "options", [{}, {"method": "tanimoto", "fusion": "cohort"}, {"method": "overlap", "fusion": "pruned"}]
)
def test_cohort_only_disease_is_ranked_with_similar_patients(request_ranking, expert, options):
    cohort = make_cohort(
        expert, make_patient_records("OMIM:999999", UNRELATED_FINDINGS, 2, disease_name="New syndrome")
    )
    result = request_ranking(UNRELATED_FINDINGS[:4], cohorts=[cohort.pk], **options)
    assert get_top_disease(result)["ids"] == ["OMIM:999999"]
    assert get_top_disease(result)["name"] == "New syndrome"
    assert [(patient["id"], patient["cohort"], len(patient["shared"])) for patient in result["similar_patients"]] == [
        ("p0", "Clinic", 4),
        ("p1", "Clinic", 4),
    ]


def test_mined_literature_affects_only_collaborative_filter_and_is_labelled(request_ranking, expert):
    likelihood_result = request_ranking(UNRELATED_FINDINGS)
    register_mined_literature(label="Abstracts", terms={CORACOCLAVICULAR: UNRELATED_FINDINGS}, actor=expert)
    result = request_ranking(UNRELATED_FINDINGS, method="tanimoto")
    assert get_top_disease(result)["ids"] == [CORACOCLAVICULAR]
    assert result["mined_literature"] == ["Abstracts"]
    assert get_top_disease(result)["matches"][0]["sources"] == ["mined"]
    assert request_ranking(UNRELATED_FINDINGS) == likelihood_result
    unregister_mined_literature(label="Abstracts", actor=expert)
    assert CORACOCLAVICULAR not in get_top_disease(request_ranking(UNRELATED_FINDINGS, method="tanimoto"))["ids"]


def withhold_marfan(user):
    return [MARFAN]


def test_ranking_is_forbidden_when_disease_is_withheld(expert, create_api_client, settings):
    profile = publish_crowd_profile()
    settings.WITHHOLDING_RULE = f"{__name__}.withhold_marfan"
    client = create_api_client(expert)
    patient = {"observed": [SEIZURE]}
    for response in (
        client.get("/diagnose/"),
        client.post("/diagnose/results/", patient, format="multipart"),
        client.post("/diagnose/export.csv", patient, format="multipart"),
        client.post("/api/v1/diagnose/", patient),
        client.post("/api/v1/diagnose/batch/", {"patients": [patient]}),
    ):
        assert response.status_code == 403
        assert b"Rankings are withheld" in response.content
    assert b"Rankings are withheld" in client.get(f"/diagnose/effect/{profile.pk}/").content


def test_ranking_issues_only_select_queries(django_assert_max_num_queries, create_api_client, expert):
    client = create_api_client(expert)
    event_count = AuditEvent.objects.count()
    with django_assert_max_num_queries(12) as queries:
        client.post("/diagnose/results/", {"observed": MARFAN_FINDINGS}, format="multipart")
    assert all(query["sql"].startswith("SELECT") for query in queries)
    assert AuditEvent.objects.count() == event_count


def test_command_and_batch_api_agree_in_input_order(tmp_path, capsys, expert, create_api_client):
    patients = [{"id": "b", "observed": ["HP:9999999"]}, {"id": "a", "observed": MARFAN_FINDINGS, "sex": "FEMALE"}]
    (tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, patients)))
    call_command("diagnose", tmp_path / "p.jsonl", "--json", "--top=3")
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(line["id"], len(line["diseases"]), line["ignored"]) for line in lines] == [
        ("b", 0, ["HP:9999999"]),
        ("a", 3, []),
    ]
    assert lines == create_api_client(expert).post("/api/v1/diagnose/batch/", {"patients": patients, "top": 3}).json()
    call_command("diagnose", tmp_path / "p.jsonl")
    assert "Marfan syndrome" in capsys.readouterr().out


def test_invalid_line_fails_command_before_any_output(tmp_path, capsys, release):
    (tmp_path / "p.jsonl").write_text('{"id": "a", "observed": ["HP:0001250"]}\n{"id": "b"}\n')
    with pytest.raises(CommandError, match=r"p.jsonl, line 2: .*“observed”"):
        call_command("diagnose", tmp_path / "p.jsonl", "--json")
    assert capsys.readouterr().out == ""
