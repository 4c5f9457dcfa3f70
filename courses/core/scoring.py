"""The automatic scores: the Jaccard index of Chang et al. 2020, and a variant weighted by term specificity."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ontology.core.catalogue import Catalogue

# Stored with each grade. Increment it with any change that alters a score.
SCORER_VERSION = 1
BASELINE_TERM_COUNT = 30


class Score(NamedTuple):
    jaccard: float
    weighted: float


class AnnotationScorer:
    """Scores annotations over ancestor-closed term sets, with term weights from `catalogue`."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.ontology = catalogue.ontology
        disease_counts = (catalogue.phenotype_matrix @ self.ontology.phenotype_ancestors).sum(axis=0)
        # Information content (Resnik 1995), smoothed so that no weight is zero or infinite.
        information_content = -np.log((disease_counts + 1) / (len(catalogue) + 2))
        # One column for each field of `Score`.
        self._term_weights = np.column_stack([np.ones(len(information_content)), information_content])

        annotation_counts = catalogue.phenotype_matrix.sum(axis=0)
        most_frequent_indices = np.argsort(-annotation_counts, kind="stable")[:BASELINE_TERM_COUNT]
        self.baseline_terms = [self.ontology.ids[index] for index in most_frequent_indices]

    def score_annotations(self, annotations: Sequence[Iterable[str]], standard_terms: Sequence[str]) -> list[Score]:
        """Return the score of each of `annotations`, a set of present and current terms, against `standard_terms`."""
        if not annotations:
            return []
        closure_matrix = self.ontology.build_closure_matrix(annotations)
        standard_indices = self.ontology.compute_closure_indices(standard_terms)
        standard_weights = self._term_weights[standard_indices]
        intersections = closure_matrix[:, standard_indices] @ standard_weights
        unions = closure_matrix @ self._term_weights + standard_weights.sum(axis=0) - intersections
        ratios = np.divide(intersections, unions, out=np.zeros(intersections.shape), where=unions > 0)
        jaccard_scores = ratios[:, 0].tolist()
        weighted_scores = ratios[:, 1].round(12).tolist()
        return list(map(Score, jaccard_scores, weighted_scores, strict=True))

    def score_baseline(self, standard_terms: Sequence[str]) -> Score:
        """Return the guessing baseline: the score of HPOA's most frequent terms against `standard_terms`."""
        return self.score_annotations([self.baseline_terms], standard_terms)[0]


@lru_cache(maxsize=4)
def get_scorer(catalogue: Catalogue) -> AnnotationScorer:
    return AnnotationScorer(catalogue)
