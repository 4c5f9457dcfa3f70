"""Builds the `likelihood` method's training examples: each is a diagnosed patient with sampled negative candidates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import FloatArray
from diagnosis.core.features import (
    CandidateFeatures,
    SignalScope,
    build_cohort_features,
    build_profile_features,
    build_scope_matrices,
)
from diagnosis.core.knowledge_base import KnowledgeBase
from diagnosis.core.matrices import replace_values
from diagnosis.core.patient_batch import PatientBatch
from diagnosis.core.patients import Patient, PatientRecord, resolve_patient

HARD_NEGATIVE_COUNT = 150
COHORT_NEGATIVE_COUNT = 40  # The hard negatives that are reserved for diseases with cohort patients.
RANDOM_NEGATIVE_COUNT = 30
MAX_CASES_PER_PUBLICATION = 10  # For each disease.
CASE_BATCH_SIZE = 32
INITIAL_EVIDENCE_WEIGHT = 0.08
APPROXIMATE_SIZE_WEIGHT = -0.8


@dataclass(frozen=True)
class LabelledCase:
    patient: Patient
    disease_index: int
    group: str
    # The patient's group code in the cohort. That group must be omitted when the patient is ranked.
    cohort_group: int | None = None


class TrainingExample(NamedTuple):
    """The features of one case for its sampled candidates, of which the first is the true disease."""

    case: LabelledCase
    evidence: FloatArray  # Findings by candidates by signals.
    finding_factors: FloatArray  # Findings by `FINDING_FACTOR_NAMES`.
    traits: FloatArray  # Candidates by traits.
    is_cohort_only: bool  # The true disease has no profile other than its cohort patients.


@dataclass(frozen=True)
class TrainingSet:
    examples: list[TrainingExample]
    evidence_names: list[str]
    trait_names: list[str]
    candidate_count: int


def resolve_observed_findings(record: PatientRecord, knowledge_base: KnowledgeBase) -> Patient:
    """Resolve `record` without its excluded findings, which leak the label: the authors knew the diagnosis."""
    return resolve_patient(replace(record, excluded=()), knowledge_base.ontology)


def build_cases(records: Sequence[PatientRecord], knowledge_base: KnowledgeBase) -> list[LabelledCase]:
    """Return a case for each record that has an observed phenotype and a single diagnosis that is a candidate."""
    cases = []
    for record in records:
        patient = resolve_observed_findings(record, knowledge_base)
        disease_indices = [knowledge_base.diseases.find_index(disease_id) for disease_id in record.diagnoses]
        if patient.observed and len(disease_indices) == 1 and disease_indices[0] is not None:
            cases.append(LabelledCase(patient, disease_indices[0], record.group or record.id))
    return cases


def build_uncited_cases(cohort_records: Sequence[PatientRecord], knowledge_base: KnowledgeBase) -> list[LabelledCase]:
    """Return the cases whose publication HPOA does not cite. The profiles were derived from the other cases."""
    cited_references = knowledge_base.disease_matrices.cited_references
    uncited_records = [record for record in cohort_records if record.group not in cited_references]
    patients = knowledge_base.patients
    group_by_patient_id = dict(zip(patients.ids.tolist(), patients.groups.tolist(), strict=True))
    case_counts = Counter[tuple[str, int]]()
    cases = []
    for case in build_cases(uncited_records, knowledge_base):
        case_counts[case.group, case.disease_index] += 1
        if case_counts[case.group, case.disease_index] <= MAX_CASES_PER_PUBLICATION:
            cases.append(replace(case, cohort_group=group_by_patient_id.get(case.patient.id)))
    return cases


def build_training_set(
    cases: Sequence[LabelledCase], knowledge_base: KnowledgeBase, rng: np.random.Generator
) -> TrainingSet:
    profile_features = build_profile_features(knowledge_base)
    features = profile_features
    examples = []
    for batch_cases, cohort_features in _iter_case_batches(cases, knowledge_base):
        features = profile_features | cohort_features if cohort_features else profile_features
        batch = PatientBatch([case.patient for case in batch_cases], knowledge_base.disease_matrices)
        batch_evidence = _compute_evidence(batch, features)
        batch_traits = _compute_traits(batch, features)
        for row, case in enumerate(batch_cases):
            if not features.has_profile[case.disease_index]:
                continue
            finding_slice = slice(*batch.observed_terms.indptr[row : row + 2])
            evidence = batch_evidence[finding_slice]
            finding_factors = batch.finding_factors[finding_slice]
            scores = _compute_approximate_scores(evidence, finding_factors, batch_traits[row], features)
            sampled_indices = _sample_candidates(case.disease_index, scores, features, cohort_features, rng)
            example = TrainingExample(
                case=case,
                evidence=evidence[:, sampled_indices],
                finding_factors=finding_factors,
                traits=batch_traits[row, sampled_indices],
                is_cohort_only=not profile_features.has_profile[case.disease_index],
            )
            examples.append(example)
    return TrainingSet(
        examples=examples,
        evidence_names=[*features.signals, *features.related_diseases],
        trait_names=[*features.recalls, *features.traits],
        candidate_count=np.count_nonzero(features.has_profile),
    )


def _iter_case_batches(
    cases: Sequence[LabelledCase], knowledge_base: KnowledgeBase
) -> Iterator[tuple[Sequence[LabelledCase], CandidateFeatures | None]]:
    """Yield batches of cases with the same `cohort_group`, and the features of the cohort without that group."""
    cases_by_group: dict[int | None, list[LabelledCase]] = {}
    for case in cases:
        cases_by_group.setdefault(case.cohort_group, []).append(case)
    patients = knowledge_base.patients
    for group, group_cases in cases_by_group.items():
        cohort_features = None
        if len(patients):
            cohort_features = build_cohort_features(knowledge_base, patients.select_rows(patients.groups != group))
        for batch_cases in batched(group_cases, CASE_BATCH_SIZE, strict=False):
            yield batch_cases, cohort_features


def _compute_evidence(batch: PatientBatch, features: CandidateFeatures) -> FloatArray:
    """Return the unweighted evidence, as an array of findings by candidates by signals."""
    scope_matrices = build_scope_matrices(batch.disease_matrices)
    term_indices = batch.observed_terms.indices
    matrices = [
        signal.frequencies @ scope_matrices[signal.scope][term_indices].T for signal in features.signals.values()
    ]
    hpoa_ratios = batch.disease_matrices.primary_implied @ scope_matrices[SignalScope.IMPLIED][term_indices].T
    matrices += [weights @ hpoa_ratios for weights in features.related_diseases.values()]
    return np.stack([matrix.T.toarray() for matrix in matrices], axis=-1)


def _compute_traits(batch: PatientBatch, features: CandidateFeatures) -> FloatArray:
    """Return the unweighted recalls and traits, as an array of patients by candidates by traits."""
    implied_terms = replace_values(batch.implied_term_counts, 1).T
    arrays = [(recall @ implied_terms).T.toarray() for recall in features.recalls.values()]
    arrays += [np.outer(batch.trait_multipliers[trait.multiplier], trait.values) for trait in features.traits.values()]
    return np.stack(arrays, axis=-1, dtype=np.float32)


def _compute_approximate_scores(
    evidence: FloatArray, finding_factors: FloatArray, traits: FloatArray, features: CandidateFeatures
) -> FloatArray:
    """Score every candidate for one patient with fixed weights, in order to select hard negatives."""
    is_size_trait = np.array([name.endswith(".size") for name in (*features.recalls, *features.traits)])
    finding_weights = finding_factors[:, :2].sum(axis=1)
    scores = finding_weights @ np.log1p(INITIAL_EVIDENCE_WEIGHT * evidence.sum(axis=-1))
    scores += traits @ np.where(is_size_trait, APPROXIMATE_SIZE_WEIGHT, 0) + features.traits["gene"].values
    return scores


def _sample_candidates(
    true_index: int,
    scores: FloatArray,
    features: CandidateFeatures,
    cohort_features: CandidateFeatures | None,
    rng: np.random.Generator,
) -> NDArray[np.intp]:
    """Return `true_index`, the negatives with the highest `scores`, and a random sample of the other negatives."""
    negatives = np.argsort(-scores, kind="stable")
    negatives = negatives[features.has_profile[negatives] & (negatives != true_index)]
    if cohort_features:
        cohort_positions = np.flatnonzero(cohort_features.has_profile[negatives])[:COHORT_NEGATIVE_COUNT]
        negatives = np.concatenate([negatives[cohort_positions], np.delete(negatives, cohort_positions)])
    random_negatives = rng.choice(negatives[HARD_NEGATIVE_COUNT:], RANDOM_NEGATIVE_COUNT, replace=False)
    return np.concatenate([[true_index], negatives[:HARD_NEGATIVE_COUNT], random_negatives])
