"""Tests of the `likelihood` ranking method."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.numeric.sparse_matrices import get_row_indices
from diagnosis.core.cohort import build_cohort
from diagnosis.core.disease_matrices import DiseaseMatrices
from diagnosis.core.features import compute_patient_weights
from diagnosis.core.knowledge_base import DiseaseProfile, build_knowledge_base
from diagnosis.core.likelihood import LikelihoodRanker
from diagnosis.core.patients import Patient, PatientRecord, resolve_patient
from diagnosis.core.related_diseases import compute_series_key
from tests.support.diagnosis_factories import MARFAN_FINDINGS, UNRELATED_FINDINGS, make_patient_records
from tests.support.factories import ARACHNODACTYLY, ATAXIA, ECTOPIA_LENTIS, GAIT_ATAXIA, MARFAN, MARFAN_ORPHA, SEIZURE
from training.diagnosis_metrics import compute_true_disease_ranks

TERM_IDS = [*MARFAN_FINDINGS, *UNRELATED_FINDINGS, SEIZURE, ATAXIA, GAIT_ATAXIA, "HP:0000707", "HP:0001249"]
FINDING_TUPLES = st.lists(st.sampled_from(TERM_IDS), min_size=1, max_size=6, unique=True).map(tuple)


@pytest.fixture(scope="module")
def ranker(disease_matrices):
    return LikelihoodRanker(build_knowledge_base(disease_matrices))


def score_all_candidates(ranker, patient):
    """Return the scores and the probabilities of all candidates, in index order."""
    (ranking,) = ranker.rank_patients([patient], 20_000)
    order = np.argsort(ranking.disease_indices)
    return np.array(ranking.scores)[order], np.array(ranking.probabilities)[order]


@given(FINDING_TUPLES, FINDING_TUPLES)
def test_exclusion_never_raises_score_or_probability(ranker, ontology, observed, excluded):
    scores_before, probabilities_before = score_all_candidates(ranker, Patient("", observed))
    scores_after, probabilities_after = score_all_candidates(
        ranker, resolve_patient(PatientRecord("", observed, excluded), ontology)
    )
    assert (scores_after <= scores_before).all()
    assert (probabilities_after <= probabilities_before).all()
    assert probabilities_before.sum() == pytest.approx(1, abs=1e-3)


def test_exclusion_lowers_score_and_is_not_counted_twice(ranker):
    def compute_marfan_score(*excluded):
        (ranking,) = ranker.rank_patients([Patient("", (ARACHNODACTYLY, "HP:0002616"), excluded)], 200)
        return ranking.scores[ranking.disease_indices.index(ranker.knowledge_base.diseases.get_index(MARFAN))]

    eye_abnormality = "HP:0000478"
    assert compute_marfan_score(eye_abnormality) < compute_marfan_score(ECTOPIA_LENTIS) < compute_marfan_score()
    assert compute_marfan_score(eye_abnormality, ECTOPIA_LENTIS) == compute_marfan_score(eye_abnormality)


@given(st.lists(FINDING_TUPLES, min_size=2, max_size=4))
def test_scores_are_independent_of_batch_and_finding_order(ranker, batch):
    batch_scores = ranker.score_patients([Patient("", observed) for observed in batch]).scores
    np.testing.assert_allclose(
        ranker.score_patients([Patient("", batch[-1][::-1])]).scores[0], batch_scores[-1], atol=1e-3
    )


def test_profile_omits_findings_annotated_as_absent(disease_matrices, ontology):
    terms = get_row_indices(disease_matrices.primary_stated, disease_matrices.diseases.get_index("OMIM:616265"))
    assert [ontology.ids[term] for term in terms] == ["HP:0040190"]


@pytest.mark.parametrize("id_prefix", ["ORPHA", "DECIPHER"])
def test_diseases_outside_omim_can_rank_first(ranker, disease_matrices, ontology, id_prefix):
    sizes = np.diff(disease_matrices.primary_stated.indptr)
    disease_indices = [
        index
        for index, ids in enumerate(disease_matrices.diseases.ids)
        if ids[0].startswith(id_prefix) and sizes[index] >= 8
    ][:30]
    patients = [
        Patient("", tuple(ontology.ids[term] for term in get_row_indices(disease_matrices.primary_stated, index)[:12]))
        for index in disease_indices
    ]
    assert np.mean(compute_true_disease_ranks(ranker, patients, disease_indices) == 1) > 0.6


def test_female_sex_lowers_score_of_x_linked_recessive_disease(ranker):
    duchenne_index = ranker.knowledge_base.diseases.get_index("OMIM:310200")
    male_scores, female_scores = ranker.score_patients(
        [Patient("", ("HP:0003707",), sex=sex) for sex in ("MALE", "FEMALE")]
    ).scores
    assert female_scores[duchenne_index] < male_scores[duchenne_index]
    assert (
        female_scores[ranker.knowledge_base.diseases.get_index(MARFAN)]
        == male_scores[ranker.knowledge_base.diseases.get_index(MARFAN)]
    )


def test_cohort_diseases_merge_with_equivalents_by_id_or_name(disease_matrices, ontology):
    records = [
        *make_patient_records("Orphanet_558", [ARACHNODACTYLY], id_prefix="a"),
        *make_patient_records("MARFAN SYNDROME", [SEIZURE], id_prefix="b"),
        *make_patient_records("GARD:1", [ATAXIA], disease_name="Unheard-of syndrome", id_prefix="c"),
    ]
    cohort, _ = build_cohort(records, ontology)
    knowledge_base = build_knowledge_base(disease_matrices, cohorts=[cohort])
    disease_ids = [knowledge_base.diseases.ids[disease] for disease in knowledge_base.patients.diagnoses.indices]
    assert disease_ids == [[MARFAN, MARFAN_ORPHA], [MARFAN, MARFAN_ORPHA], ["GARD:1"]]
    assert disease_matrices.diseases.find_index("GARD:1") is None


def test_four_relatives_have_weight_of_two_unrelated_patients(disease_matrices, ontology):
    family = [PatientRecord(f"r{index}", (SEIZURE,), diagnoses={MARFAN: ""}, group="F") for index in range(4)]
    cohort, _ = build_cohort([*family, *make_patient_records(MARFAN, [ATAXIA], 2)], ontology)
    weights = compute_patient_weights(build_knowledge_base(disease_matrices, cohorts=[cohort]).patients)
    assert weights.data.tolist() == pytest.approx([0.1] * 4 + [0.2] * 2)


def test_composite_adds_profile_for_new_disease(disease_matrices):
    knowledge_base = build_knowledge_base(
        disease_matrices, crowd_profiles=[DiseaseProfile("MONDO:9999999", "New", dict.fromkeys(UNRELATED_FINDINGS))]
    )
    (ranking,) = LikelihoodRanker(knowledge_base).rank_patients([Patient("", tuple(UNRELATED_FINDINGS[:4]))], 1)
    assert knowledge_base.diseases.ids[ranking.disease_indices[0]] == ["MONDO:9999999"]
    assert ranking.is_poor_fit is False


def test_series_key_is_equal_for_numbered_subtypes():
    assert (
        compute_series_key("Deafness, autosomal recessive 4B")
        == compute_series_key("Deafness, X-linked 1")
        == "deafness"
    )


def test_saved_disease_matrices_give_identical_rankings(disease_matrices, ranker, tmp_path):
    disease_matrices.save(tmp_path / "matrices.npz")
    loaded_ranker = LikelihoodRanker(
        build_knowledge_base(DiseaseMatrices.load(tmp_path / "matrices.npz", disease_matrices.catalogue, None))
    )
    patients = [Patient("", tuple(MARFAN_FINDINGS))]
    assert list(loaded_ranker.rank_patients(patients, 10)) == list(ranker.rank_patients(patients, 10))
