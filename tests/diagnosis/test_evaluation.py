"""Tests of the collaborative filter's cross-validation, metrics and disease matching."""

import html
import re
from itertools import pairwise

import numpy as np
import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from common.files.input_files import InputFile
from common.files.tables import read_grid
from common.numeric.sparse_matrices import build_incidence_matrix, get_row_indices
from diagnosis.core.cohort import build_cohort
from diagnosis.core.collaborative import Corpus, Neighbourhood
from diagnosis.core.evaluation import assign_folds
from diagnosis.core.evaluation_metrics import (
    MetricAccumulator,
    compute_nearest_errors,
    compute_threshold_errors,
    find_elbow_index,
)
from diagnosis.core.knowledge_base import build_knowledge_base
from diagnosis.core.matching import ClassificationScheme, read_parents
from diagnosis.core.neighbours import DocumentIndex
from diagnosis.core.patients import PatientRecord
from diagnosis.core.similarity import compute_tanimoto
from diagnosis.models import Evaluation
from diagnosis.services.hierarchies import get_disease_categories, load_hierarchy
from ontology.core.mondo import Mondo
from tests.support.diagnosis_factories import UNRELATED_FINDINGS, make_cohort, make_patient_records
from tests.support.factories import ARACHNODACTYLY, ATAXIA, ECTOPIA_LENTIS, FRIEDREICH, MARFAN, SEIZURE
from tests.support.jobs import run_pending_jobs


@given(st.lists(st.integers(0, 25), min_size=2).filter(lambda groups: len(set(groups)) > 1))
def test_assign_folds_never_splits_group_or_leaves_fold_empty(groups):
    folds = assign_folds(np.array(groups)).tolist()
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert set(folds) == set(range(min(10, len(set(groups)))))


def test_find_elbow_index_returns_point_furthest_below_chord():
    assert find_elbow_index(np.array([9, 8, 7, 2, 1.9, 1.8])) == 3
    assert find_elbow_index(np.exp(-np.arange(30) / 5)) == 9
    assert find_elbow_index(np.array([9, 9, 8.9, 8, 2])) == 4


def test_errors_use_summed_similarity_of_neighbours_with_each_term():
    documents = DocumentIndex(build_incidence_matrix([[0, 1], [0, 2, 3], [4]], 5))
    query = build_incidence_matrix([[0, 1]], 5)
    # The similarities are 1 and 1/4. With both neighbours, term 0 is estimated at 1.25 and term 1 at 1.
    neighbour_indices, similarities = documents.find_all_nearest(compute_tanimoto, 3, query)
    nearest_errors = compute_nearest_errors(documents, query, neighbour_indices, similarities)
    assert nearest_errors.tolist() == [0, 1 / 16, 1 / 16]
    threshold_errors = compute_threshold_errors(documents, get_row_indices(query, 0), compute_tanimoto)
    assert threshold_errors.tolist() == [1 / 16] * 24 + [0] * 75


def test_metrics_match_manual_calculation():
    accumulator = MetricAccumulator()
    is_first = np.array([True, False])
    accumulator.add_query(np.array([True, False, True, False]), np.array([0]), np.array([0, 1]), is_first)
    accumulator.add_query(np.array([False, False]), np.array([1]), np.array([0]), ~is_first)
    metrics = accumulator.compute_metrics(np.array([0, 1]), 2)
    assert metrics["map"] == pytest.approx((1 + 2 / 3) / 2 / 2, abs=1e-4)
    assert metrics["recall"] == [0.5] * 5 + [1] * 5
    assert metrics["precision"] == pytest.approx([1 / 2] * 2 + [1 / 4] * 3 + [1 / 3] * 2 + [1 / 4] * 3, abs=1e-4)
    assert metrics["area"] == pytest.approx(0.5 * 0.5 + 0.5 * (1 / 4 + 1 / 3) / 2, abs=1e-4)
    assert metrics["top_1"] == 0.5
    assert metrics["by_disease"] == [[0.5, 1, 0.6667], [0, 0, 0]]


def test_pruned_fusion_retains_only_literature_pairs_in_cohort(disease_matrices, ontology):
    cohort, _ = build_cohort(make_patient_records(MARFAN, [ARACHNODACTYLY, SEIZURE]), ontology)
    knowledge_base = build_knowledge_base(disease_matrices, cohorts=[cohort])
    corpora = {
        fusion: Corpus.from_fusion(knowledge_base.patients, knowledge_base.literature_terms, fusion)
        for fusion in ("cohort", "pruned", "literature")
    }
    assert [len(corpora[fusion].documents) for fusion in ("cohort", "pruned")] == [1, 2]
    assert [ontology.ids[term] for term in get_row_indices(corpora["pruned"].documents.terms, 1)] == [ARACHNODACTYLY]
    assert len(corpora["literature"].documents) > 11_000
    neighbours = corpora["pruned"].find_neighbours(
        ontology.get_term_indices([ARACHNODACTYLY]), Neighbourhood("tanimoto", 8)
    )
    assert corpora["pruned"].sum_votes(*neighbours)[knowledge_base.diseases.get_index(MARFAN)] == 1 + 1 / 2


def test_neighbour_with_two_diagnoses_votes_for_both():
    corpus = Corpus(
        DocumentIndex(build_incidence_matrix([[0]] * 3, 1)), build_incidence_matrix([[0, 2], [1], [2]], 3), 3
    )
    assert corpus.sum_votes(np.array([2, 0]), np.array([0.5, 0.25])).tolist() == [0.25, 0, 0.75]


def test_mondo_scheme_limits_depth_and_ignores_hereditary_disease():
    chain = ["MONDO:1", "MONDO:2", "MONDO:3", "MONDO:4", "MONDO:5", "MONDO:7770006"]
    parents = {child: [parent] for child, parent in pairwise(chain)}
    parents |= {"MONDO:1": ["MONDO:2", "MONDO:0003847"], "MONDO:0003847": ["MONDO:7770006"], "MONDO:7770006": []}
    mondo = Mondo("toy", {}, {}, parents, {"MONDO:1": [MARFAN]})
    assert ClassificationScheme("related", "", mondo=mondo).find_classes([MARFAN], "") == set(chain[:4])
    assert ClassificationScheme("category", "", mondo=mondo).find_classes([MARFAN], "") == {"MONDO:5"}


def test_read_parents_returns_active_snomed_is_a_rows():
    rows = [
        "id\tactive\tsourceId\tdestinationId\ttypeId",
        "1\t1\t10\t20\t116680003",
        "2\t0\t10\t30\t116680003",
        "3\t1\t10\t40\t363698007",
    ]
    parents = read_parents(read_grid(InputFile("rf2.txt", "\n".join(rows).encode())), "related")
    assert ClassificationScheme("related", "", parents).find_classes(["SCTID:10"], "") >= {"10", "20"}
    assert parents == {"10": ["20"]}


def test_get_disease_categories_matches_by_id_or_name(release):
    table = b"disease,category\nMIM 154700,Connective tissue; Eye\nFriedreich's ataxia,Nervous system\n"
    load_hierarchy(kind="category", input_file=InputFile("gard.csv", table), actor=None)
    assert get_disease_categories({MARFAN: "", FRIEDREICH: "Friedreich ataxia", "OMIM:1": ""}) == {
        MARFAN: ["Connective tissue", "Eye"],
        FRIEDREICH: ["Nervous system"],
        "OMIM:1": [],
    }


def get_metrics(report, fusion, matching="exact"):
    """Return the metrics of the first configuration that uses `fusion`."""
    return next(result[matching] for result in report["combinations"] if result["fusion"] == fusion)


def test_cross_validation_does_not_leak_between_relatives(expert, capsys):
    """Each disease has one family, so only a leak across folds could diagnose anyone from the cohort."""
    records = [
        PatientRecord(f"{disease}-{index}", (term, SEIZURE), diagnoses={disease: ""}, group=disease)
        for disease, term in ((MARFAN, ECTOPIA_LENTIS), (FRIEDREICH, ATAXIA))
        for index in range(4)
    ]
    make_cohort(expert, records)
    call_command("evaluate_cohort", "Clinic")
    report = Evaluation.objects.get().report
    assert report["folds"] == 2
    assert get_metrics(report, "cohort")["top_10"] == 0
    assert get_metrics(report, "pruned")["top_10"] == 0
    assert capsys.readouterr().out.count("Exact") == 24


@pytest.mark.postgresql
def test_evaluation_job_runs_every_configuration_and_masks_small_counts(expert, create_api_client, administrator):
    table = InputFile("gard.csv", b"disease,category\nOMIM:900001,Odd\nOMIM:900002,Odd\n")
    load_hierarchy(kind="category", input_file=table, actor=administrator)
    records = make_patient_records("OMIM:900001", UNRELATED_FINDINGS, 13) + make_patient_records(
        "OMIM:900002", UNRELATED_FINDINGS[:4], 1, id_prefix="q"
    )
    client = create_api_client(expert)
    cohort = make_cohort(expert, records)
    url = client.post(f"/cohorts/{cohort.pk}/evaluate/").url
    assert client.post(f"/cohorts/{cohort.pk}/evaluate/").url == url
    assert b"Waiting for a worker" in client.get(url).content
    run_pending_jobs()
    report = client.get(f"/api/v1/cohort-evaluations/{cohort.evaluations.get().pk}/").json()["report"]
    assert (
        len({(result["measure"], result["neighbourhood"], result["fusion"]) for result in report["combinations"]}) == 24
    )
    assert [disease["patients"] for disease in report["diseases"]] == ["13", "<10"]
    assert get_metrics(report, "cohort")["top_1"] == pytest.approx(13 / 14, abs=1e-4)
    assert get_metrics(report, "cohort", "category")["top_1"] == 1
    page = client.get(url, {"matching": "category", "combination": "3"}).content.decode()
    assert "&lt;10" in page
    assert "gard.csv" in page
    charts = [client.get(html.unescape(chart_url)).text for chart_url in re.findall('hx-get="(.*?)"', page)]
    assert len(set(charts)) == 5
    assert all("<figure" in chart for chart in charts)
    assert "Same category" in charts[-1]
    assert len(client.get(f"{url}diseases.csv").getvalue().splitlines()) == 1 + 24 * 2 * 2
