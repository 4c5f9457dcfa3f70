"""The `likelihood` ranking method: a weighted sum of log likelihood ratios, one for each finding."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from itertools import batched
from operator import add
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from common.numeric.arrays import FloatArray, IndexArray
from diagnosis.core.features import (
    CandidateFeatures,
    SignalScope,
    TraitMultiplier,
    build_features,
    build_scope_matrices,
)
from diagnosis.core.knowledge_base import KnowledgeBase
from diagnosis.core.matrices import compute_dense_product, compute_entry_rows, get_values_at_pattern, replace_values
from diagnosis.core.neighbours import select_top_indices
from diagnosis.core.patient_batch import FINDING_FACTOR_NAMES, PatientBatch
from diagnosis.core.patients import Patient
from diagnosis.core.rankings import Ranking

WEIGHTS_PATH = Path(__file__).with_name("weights.json")
PATIENT_BATCH_SIZE = 1024
TERM_BATCH_SIZE = 512
MIN_SCORE = -1e30
# This weight is not fitted. Authors check the findings that are typical of a diagnosis they already know, so the
# optimum on published cases is zero. At this value, an exclusion reorders only candidates with similar scores.
EXCLUSION_WEIGHT = 0.1
# Keys of weights.json, in the column order of `BatchScores.fit_factors`.
FIT_FACTOR_NAMES = ("constant", "best", "spread", "information", "weight", "root count")


@dataclass(frozen=True)
class LikelihoodWeights:
    """One weight set. The field names are keys of weights.json."""

    evidence: Mapping[str, float]  # For signals and related diseases. All are non-negative.
    findings: Mapping[str, float]  # For `FINDING_FACTOR_NAMES`.
    traits: Mapping[str, float]  # For traits and recalls.
    poor_fit: Mapping[str, float]  # For `FIT_FACTOR_NAMES`. A positive weighted sum indicates a poor fit.


def get_weight_set_name(knowledge_base: KnowledgeBase) -> str:
    if len(knowledge_base.patients):
        return "cohort"
    return "mondo" if knowledge_base.diseases.mondo else "starter"


@cache
def load_weights(weight_set_name: str) -> LikelihoodWeights:
    return LikelihoodWeights(**json.loads(WEIGHTS_PATH.read_text())[weight_set_name])


class BatchScores(NamedTuple):
    scores: FloatArray  # Patients by candidates.
    log_normalisers: FloatArray  # The log-sum-exp of each patient's scores.
    fit_factors: FloatArray  # Patients by `FIT_FACTOR_NAMES`.


class LikelihoodRanker:
    """Multiplies the features by their weights once, so that scoring a batch takes a few matrix products."""

    def __init__(
        self,
        knowledge_base: KnowledgeBase,
        weights: LikelihoodWeights | None = None,
        features: CandidateFeatures | None = None,
    ) -> None:
        weights = weights or load_weights(get_weight_set_name(knowledge_base))
        features = features or build_features(knowledge_base)
        self.knowledge_base = knowledge_base
        self.disease_matrices = knowledge_base.disease_matrices
        self.weights = weights
        self._has_profile = features.has_profile
        self._primary_implied = features.signals["own.implied"].frequencies
        self._secondary_implied = features.signals["second.implied"].frequencies
        self._scope_matrices = build_scope_matrices(self.disease_matrices)
        self._stacked_scopes = sparse.hstack([self._scope_matrices[scope] for scope in SignalScope], format="csr")
        weighted_signals = []
        for scope in SignalScope:
            frequencies = {
                name: signal.frequencies for name, signal in features.signals.items() if signal.scope == scope
            }
            weighted_signals.append(_compute_transposed_weighted_sum(frequencies, weights.evidence))
        self._stacked_signals = sparse.vstack(weighted_signals, format="csr")
        self._weighted_related_diseases = _compute_transposed_weighted_sum(features.related_diseases, weights.evidence)
        self._weighted_recalls = _compute_transposed_weighted_sum(features.recalls, weights.traits)
        self._weighted_traits = np.zeros((len(TraitMultiplier), len(features.has_profile)), np.float32)
        for name, trait in features.traits.items():
            self._weighted_traits[list(TraitMultiplier).index(trait.multiplier)] += weights.traits[name] * trait.values

    def compute_log_ratios(self, term_indices: IndexArray) -> FloatArray:
        """Return the log likelihood ratios, as an array of `term_indices` by candidates."""
        ratios = compute_dense_product(self._stacked_scopes[term_indices], self._stacked_signals)
        implied_scope = self._scope_matrices[SignalScope.IMPLIED][term_indices]
        hpoa_ratios = implied_scope @ self.disease_matrices.primary_implied_by_term
        ratios += (hpoa_ratios @ self._weighted_related_diseases).toarray()
        ratios += 1
        return np.log(ratios, out=ratios)

    def score_patients(self, patients: Sequence[Patient]) -> BatchScores:
        """Score every candidate for each of `patients`, from the observed findings alone."""
        batch = PatientBatch(patients, self.disease_matrices)
        multipliers = batch.trait_multipliers
        factor_weights = np.array([self.weights.findings[name] for name in FINDING_FACTOR_NAMES], np.float32)
        finding_weights = replace_values(batch.observed_terms, np.maximum(batch.finding_factors @ factor_weights, 0))
        scores = compute_dense_product(replace_values(batch.implied_term_counts, 1), self._weighted_recalls)
        scores += np.column_stack([multipliers[multiplier] for multiplier in TraitMultiplier]) @ self._weighted_traits
        term_indices = np.unique(finding_weights.indices)
        for start in range(0, len(term_indices), TERM_BATCH_SIZE):
            term_batch = term_indices[start : start + TERM_BATCH_SIZE]
            scores += finding_weights[:, term_batch] @ self.compute_log_ratios(term_batch)
        scores[:, ~self._has_profile] = -np.inf

        max_scores = scores.max(axis=1, initial=MIN_SCORE)
        relative_totals = [
            np.exp(np.maximum(patient_scores - max_score, -50)).sum()
            for patient_scores, max_score in zip(scores, max_scores, strict=True)
        ]
        spreads = np.log(relative_totals)
        fit_columns = [
            multipliers[TraitMultiplier.ONE],
            max_scores,
            spreads,
            finding_weights @ self.disease_matrices.background.information,
            finding_weights.sum(axis=1),
            multipliers[TraitMultiplier.SQRT_FINDING_COUNT],
        ]
        return BatchScores(scores, max_scores + spreads, np.column_stack(fit_columns))

    @cached_property
    def _exclusion_penalties_by_term(self) -> csr_array:
        frequencies = self._primary_implied.maximum(self._secondary_implied)
        return replace_values(frequencies, -EXCLUSION_WEIGHT * np.log1p(-0.9 * frequencies.data)).T.tocsr()

    def compute_exclusion_penalties(self, patients: Sequence[Patient]) -> csr_array:
        """Return the non-negative penalties for excluded findings, as a matrix of `patients` by candidates.

        An excluded term adds no penalty if one of its ancestors is also excluded.
        """
        ontology = self.disease_matrices.ontology
        excluded_terms = ontology.build_term_matrix([patient.excluded for patient in patients])
        ancestors = ontology.phenotype_ancestors[excluded_terms.indices]
        is_excluded = get_values_at_pattern(ancestors, excluded_terms, compute_entry_rows(excluded_terms))
        # Each count includes the term itself.
        excluded_ancestor_counts = replace_values(ancestors, is_excluded).sum(axis=1)
        return replace_values(excluded_terms, excluded_ancestor_counts == 1) @ self._exclusion_penalties_by_term

    def rank_patients(self, patients: Iterable[Patient], limit: int) -> Iterator[Ranking]:
        """Yield the `limit` highest-scoring candidates for each of `patients`.

        Probabilities are normalised before the exclusion penalties, so that an exclusion cannot raise any of them.
        """
        poor_fit_weights = np.array([self.weights.poor_fit[name] for name in FIT_FACTOR_NAMES])
        for batch in batched(patients, PATIENT_BATCH_SIZE, strict=False):
            scores, log_normalisers, fit_factors = self.score_patients(batch)
            if any(patient.excluded for patient in batch):
                scores -= self.compute_exclusion_penalties(batch).toarray()
            is_poor_fit = fit_factors @ poor_fit_weights > 0
            for row, patient in enumerate(batch):
                if not patient.observed:
                    yield Ranking([], [], [])
                    continue
                top_indices = select_top_indices(scores[row], limit=limit, threshold=-np.inf)
                top_scores = scores[row, top_indices]
                probabilities = np.exp(top_scores - log_normalisers[row])
                yield Ranking(top_indices.tolist(), top_scores.tolist(), probabilities.tolist(), bool(is_poor_fit[row]))


def compute_ranks(target_scores: FloatArray, competitor_scores: FloatArray) -> FloatArray:
    """Return the rank of each of `target_scores` in its row of `competitor_scores`, after any ties.

    The rank is infinite for a disease with no profile.
    """
    preceding_counts = (competitor_scores >= target_scores[:, None]).sum(axis=1)
    return np.where(np.isfinite(target_scores), 1 + preceding_counts, np.inf)


def _compute_transposed_weighted_sum(matrices: Mapping[str, csr_array], weights: Mapping[str, float]) -> csr_array:
    """Return the weighted sum of `matrices`, transposed so that the candidates are columns."""
    return reduce(add, (np.float32(weights[name]) * matrix for name, matrix in matrices.items())).T.tocsr()
