"""The candidates' features in the likelihood model, which docs/diagnosis.md defines.

Feature names are keys of weights.json, where `own` is the primary profile and `second` the secondary profile.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csr_array

from common.numeric.arrays import BoolArray
from diagnosis.core.disease_matrices import DiseaseMatrices
from diagnosis.core.knowledge_base import DiagnosedPatients, KnowledgeBase
from diagnosis.core.matrices import count_row_entries, pad_rows, replace_values, scale_columns, scale_rows


class SignalScope(StrEnum):
    """The profile terms that count as evidence for a finding. Each is divided by its background frequency."""

    STATED = "stated"  # The finding's term, among the terms as annotated.
    IMPLIED = "implied"  # The finding's term, among the terms with their ancestors.
    ANCESTOR_MEAN = "ancestor mean"
    ANCESTOR_SUM = "ancestor sum"


class TraitMultiplier(StrEnum):
    """The patient-dependent value by which a disease's trait is multiplied."""

    ONE = "one"
    SQRT_FINDING_COUNT = "root count"
    FEMALE = "female"


class Signal(NamedTuple):
    scope: SignalScope
    frequencies: csr_array  # Candidates by terms.


class Trait(NamedTuple):
    multiplier: TraitMultiplier
    values: NDArray[np.number] | BoolArray  # By candidate.


@lru_cache(1)
def build_scope_matrices(disease_matrices: DiseaseMatrices) -> dict[SignalScope, csr_array]:
    """Return, for each scope, the matrix of findings by terms with the coefficient of each profile term."""
    ontology = disease_matrices.ontology
    background = disease_matrices.background
    identity = sparse.diags_array(ontology.is_phenotype.astype(np.float32), format="csr")
    ancestors = scale_columns(ontology.phenotype_ancestors - identity, 1 / background.implied_frequencies)
    return {
        SignalScope.STATED: scale_columns(identity, 1 / background.stated_frequencies),
        SignalScope.IMPLIED: scale_columns(identity, 1 / background.implied_frequencies),
        SignalScope.ANCESTOR_MEAN: scale_rows(ancestors, 1 / np.maximum(count_row_entries(ancestors), 1)),
        SignalScope.ANCESTOR_SUM: ancestors,
    }


@dataclass(frozen=True, eq=False)
class CandidateFeatures:
    signals: dict[str, Signal]  # Evidence for one finding, from the candidate's profiles.
    related_diseases: dict[str, csr_array]  # Candidates by HPOA's candidates: weights on other diseases' profiles.
    recalls: dict[str, csr_array]  # Candidates by terms: each term's fraction of the information in a profile.
    traits: dict[str, Trait]
    has_profile: BoolArray  # Only these candidates can be ranked.

    def __or__(self, other: Self) -> Self:
        return type(self)(
            signals=self.signals | other.signals,
            related_diseases=self.related_diseases | other.related_diseases,
            recalls=self.recalls | other.recalls,
            traits=self.traits | other.traits,
            has_profile=self.has_profile | other.has_profile,
        )


def build_features(knowledge_base: KnowledgeBase) -> CandidateFeatures:
    """Return the profile features, and the cohort features if `knowledge_base` has patients."""
    features = build_profile_features(knowledge_base)
    if len(knowledge_base.patients):
        features |= build_cohort_features(knowledge_base, knowledge_base.patients)
    return features


def build_profile_features(
    knowledge_base: KnowledgeBase, disease_indices: Sequence[int] | None = None
) -> CandidateFeatures:
    """Return the features that derive from profiles, for `disease_indices` or else for every candidate."""
    matrices = knowledge_base.disease_matrices
    candidate_count = len(knowledge_base.diseases)
    marginal_information = matrices.background.marginal_information

    def select_rows(matrix: csr_array) -> csr_array:
        padded_matrix = pad_rows(matrix, candidate_count)
        return padded_matrix if disease_indices is None else padded_matrix[disease_indices]

    def select_values(values: NDArray[Any], default: float = 0) -> NDArray[Any]:
        """`default` is the value for a candidate that is not in HPOA."""
        padded_values = np.pad(values, (0, candidate_count - len(values)), constant_values=default)
        return padded_values if disease_indices is None else padded_values[disease_indices]

    def compute_information_fractions(frequencies: csr_array) -> csr_array:
        smoothed_totals = frequencies @ marginal_information + 5
        return scale_rows(scale_columns(frequencies, marginal_information), 1 / smoothed_totals)

    def build_size_trait(sizes: NDArray[Any]) -> Trait:
        return Trait(TraitMultiplier.SQRT_FINDING_COUNT, np.log1p(sizes / 5) / 3)

    primary_stated = select_rows(knowledge_base.primary_stated)
    primary_implied = select_rows(knowledge_base.primary_implied)
    secondary_stated = select_rows(matrices.secondary_stated)
    secondary_implied = select_rows(matrices.secondary_implied)
    primary_sizes = primary_stated.sum(axis=1)
    sibling_sizes = select_values(matrices.sibling_weights @ matrices.primary_stated.sum(axis=1))
    return CandidateFeatures(
        signals={
            "own.stated": Signal(SignalScope.STATED, primary_stated),
            "own.implied": Signal(SignalScope.IMPLIED, primary_implied),
            "own.listed": Signal(SignalScope.IMPLIED, replace_values(primary_implied, 1)),
            "own.nearby": Signal(SignalScope.ANCESTOR_MEAN, primary_implied),
            "own.broader": Signal(SignalScope.ANCESTOR_SUM, primary_stated),
            "second.implied": Signal(SignalScope.IMPLIED, secondary_implied),
            "second.broader": Signal(SignalScope.ANCESTOR_SUM, secondary_stated),
        },
        related_diseases={
            "siblings": select_rows(matrices.sibling_weights),
            "gene_mates": select_rows(matrices.shared_gene_weights),
            "lookalikes": select_rows(matrices.similar_disease_weights),
        },
        recalls={
            "own.recall": compute_information_fractions(primary_implied),
            "second.recall": compute_information_fractions(secondary_implied),
        },
        traits={
            # The size traits correct for the random matches of a long profile.
            "own.size": build_size_trait(primary_sizes),
            "second.size": build_size_trait(secondary_stated.sum(axis=1)),
            "siblings.size": build_size_trait(sibling_sizes),
            "gene": Trait(TraitMultiplier.ONE, select_values(matrices.has_gene, default=True)),
            "twin": Trait(TraitMultiplier.ONE, select_values(matrices.has_equivalent)),
            "late_subtype": Trait(TraitMultiplier.ONE, np.log1p(select_values(matrices.earlier_subtype_counts))),
            "umbrella": Trait(TraitMultiplier.ONE, select_values(matrices.is_parent_class)),
            "x_linked": Trait(TraitMultiplier.FEMALE, select_values(matrices.is_x_linked)),
        },
        has_profile=primary_sizes > 0,
    )


def compute_patient_weights(patients: DiagnosedPatients) -> csr_array:
    """Return the matrix of candidates by patients with each patient's weight in the disease's term frequencies.

    The n patients of one family or publication count as √n. The denominator includes a pseudocount of one patient.
    """
    diagnoses = patients.diagnoses.tocoo()
    patient_count, candidate_count = diagnoses.shape
    group_disease_keys = patients.groups[diagnoses.row].astype(np.int64) * candidate_count + diagnoses.col
    _, key_codes, key_counts = np.unique(group_disease_keys, return_inverse=True, return_counts=True)
    values = key_counts[key_codes] ** -0.5
    weights = csr_array((values, (diagnoses.col, diagnoses.row)), (candidate_count, patient_count))
    return scale_rows(weights, 1 / (weights.sum(axis=1) + 1))


def build_cohort_features(knowledge_base: KnowledgeBase, patients: DiagnosedPatients) -> CandidateFeatures:
    """Return the features that derive from `patients`."""
    patient_weights = compute_patient_weights(patients)
    stated = patient_weights @ patients.terms
    implied = patient_weights @ (patients.terms @ knowledge_base.ontology.phenotype_ancestors)
    # A finding is stronger evidence for a disease whose patients have few findings.
    length_normalisation = 8 / (stated.sum(axis=1) + 3)
    normalised_implied = scale_rows(implied, length_normalisation)
    has_patients = count_row_entries(patient_weights) > 0
    total_information = implied @ knowledge_base.disease_matrices.background.marginal_information
    has_no_primary_profile = count_row_entries(knowledge_base.primary_stated) == 0
    return CandidateFeatures(
        signals={
            "cohort.stated": Signal(SignalScope.STATED, scale_rows(stated, length_normalisation)),
            "cohort.implied": Signal(SignalScope.IMPLIED, normalised_implied),
            "cohort.nearby": Signal(SignalScope.ANCESTOR_MEAN, normalised_implied),
        },
        related_diseases={},
        recalls={},
        traits={
            "cohort.size": Trait(TraitMultiplier.SQRT_FINDING_COUNT, np.log1p(total_information / 15) / 3),
            "cohort.seen": Trait(TraitMultiplier.ONE, has_patients),
            "cohort.only": Trait(TraitMultiplier.ONE, has_patients & has_no_primary_profile),
        },
        has_profile=has_patients,
    )
