"""Measures how a published composite changes the rank of its disease for the patients who have that disease."""

from dataclasses import dataclass
from math import ceil
from statistics import median_high

import numpy as np

from accounts.models import User
from annotations.core.content import FindingData
from annotations.core.release_upgrade import map_findings_to_release
from annotations.models import CrowdProfile
from annotations.services.profiles import get_crowd_findings
from common.numeric.arrays import FloatArray
from common.numeric.sparse_matrices import get_row_indices
from diagnosis.core.cohort import mask_small_count
from diagnosis.core.features import build_profile_features
from diagnosis.core.knowledge_base import KnowledgeBase, build_knowledge_base
from diagnosis.core.likelihood import LikelihoodRanker, compute_ranks
from diagnosis.core.patients import Patient
from diagnosis.models import Cohort
from diagnosis.services.ranking import require_ranking_access
from diagnosis.services.ranking_engine import RankingInputs, build_crowd_profiles, get_engine

# The patients are sampled at even intervals, to bound the response time.
MAX_SAMPLE_SIZE = 100


@dataclass(frozen=True)
class RankSummary:
    median_rank: int | None  # None for a disease with no profile, which is never ranked.
    top_one_fraction: float
    top_ten_fraction: float


@dataclass(frozen=True)
class CompositeImpact:
    masked_patient_count: str
    cohort_names: list[str]
    before: RankSummary
    after: RankSummary
    improved_fraction: float
    worsened_fraction: float
    is_sampled: bool


def compute_composite_impact(profile: CrowdProfile, *, viewer: User) -> CompositeImpact | None:
    """Compare ranks without and with `profile`. Return None if no cohort of `viewer` has a patient with its disease.

    The patients are ranked by profiles alone, since with their cohort each would be evidence for itself.
    """
    require_ranking_access(viewer)
    inputs = RankingInputs.from_current_data(list(Cohort.objects.filter_granted_to(viewer)))
    if not inputs.cohorts:
        return None
    knowledge_base = get_engine(inputs).knowledge_base
    disease_index = knowledge_base.diseases.find_index(profile.disease_id)
    if disease_index is None:
        return None
    patient_rows = knowledge_base.patients.diagnoses[:, [disease_index]].nonzero()[0]
    if not len(patient_rows):
        return None
    sample_step = ceil(len(patient_rows) / MAX_SAMPLE_SIZE)
    patients = [_build_patient(knowledge_base, row) for row in patient_rows[::sample_step]]
    competitor_scores = _score_other_diseases(profile.disease_id, patients)
    findings = map_findings_to_release(profile.parsed_findings, knowledge_base.ontology)
    ranks_before = compute_ranks(_score_disease(inputs, profile.disease_id, [], patients), competitor_scores)
    ranks_after = compute_ranks(_score_disease(inputs, profile.disease_id, findings, patients), competitor_scores)
    cohort_indices = np.unique(knowledge_base.patients.cohort_indices[patient_rows])
    return CompositeImpact(
        masked_patient_count=mask_small_count(len(patient_rows)),
        cohort_names=[inputs.cohorts[index].name for index in cohort_indices],
        before=_summarise_ranks(ranks_before),
        after=_summarise_ranks(ranks_after),
        improved_fraction=float(np.mean(ranks_after < ranks_before)),
        worsened_fraction=float(np.mean(ranks_after > ranks_before)),
        is_sampled=len(patients) < len(patient_rows),
    )


def _build_patient(knowledge_base: KnowledgeBase, patient_row: int) -> Patient:
    term_indices = get_row_indices(knowledge_base.patients.terms, patient_row)
    return Patient("", tuple(knowledge_base.ontology.ids[term_index] for term_index in term_indices))


def _score_other_diseases(disease_id: str, patients: list[Patient]) -> FloatArray:
    """Return the scores of `patients` by candidates, with −inf for `disease_id`."""
    ranker = get_engine(RankingInputs.from_current_data()).likelihood_ranker
    scores = ranker.score_patients(patients).scores
    disease_index = ranker.knowledge_base.diseases.find_index(disease_id)
    if disease_index is not None:
        scores[:, disease_index] = -np.inf
    return scores


def _score_disease(
    inputs: RankingInputs, disease_id: str, findings: list[FindingData], patients: list[Patient]
) -> FloatArray:
    """Return each patient's score for `disease_id` with `findings` as its composite. No other score depends on it."""
    # The other composites are included because an equivalent disease's composite is part of the same candidate.
    findings_by_disease = {**get_crowd_findings(inputs.release), disease_id: findings}
    crowd_profiles = build_crowd_profiles(findings_by_disease)
    knowledge_base = build_knowledge_base(inputs.load_disease_matrices(), crowd_profiles=crowd_profiles)
    features = build_profile_features(knowledge_base, disease_indices=[knowledge_base.diseases.get_index(disease_id)])
    return LikelihoodRanker(knowledge_base, features=features).score_patients(patients).scores[:, 0]


def _summarise_ranks(ranks: FloatArray) -> RankSummary:
    median_rank = median_high(ranks.tolist())
    return RankSummary(
        median_rank=int(median_rank) if median_rank < np.inf else None,
        top_one_fraction=float(np.mean(ranks == 1)),
        top_ten_fraction=float(np.mean(ranks <= 10)),
    )
