"""Draw every simulated student's terms for one disease. Terms are ontology indices throughout."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, logit

from common.numeric.arrays import BoolArray, FloatArray, IndexArray
from common.numeric.sparse_matrices import get_row_indices
from composite.core.simulation_parameters import DEFAULT_PARAMETERS, ClassSimulationParameters
from ontology.core.catalogue import Catalogue

NEAREST_DISEASE_COUNT = 40
# Above this Jaccard index of closures, another catalogue entry is the same disease and gives no distractors.
MAX_SIMILAR_DISEASE_JACCARD = 0.6
LOW_EFFORT_LOG_ODDS_PENALTY = 3.5
# A uniform draw below the first limit substitutes a child, above the second a parent, and otherwise a sibling.
CHILD_DRAW_LIMIT = 0.35
SIBLING_DRAW_LIMIT = 0.62


class NeighbourSampler:
    """Draws related terms and similar diseases from a catalogue."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.ontology = catalogue.ontology

    @cached_property
    def _disease_closures(self) -> sparse.csr_array:
        return (self.catalogue.phenotype_matrix @ self.ontology.phenotype_ancestors).astype(np.float32)

    @cached_property
    def _annotated_children(self) -> list[list[int]]:
        """For each term, the children that some disease has. Students seldom select the others."""
        term_count = len(self.ontology)
        is_annotated = np.bincount(self.catalogue.phenotype_matrix.indices, minlength=term_count) > 0
        children_by_term = (get_row_indices(self.ontology.children, term_index) for term_index in range(term_count))
        return [children[is_annotated[children]].tolist() for children in children_by_term]

    def draw_substitute_term(self, term_index: int, rng: Generator) -> int:
        """Return a parent, sibling or child of `term_index`, or `term_index` if the draw is not a phenotype."""
        parents = get_row_indices(self.ontology.parents, term_index)
        parent_index = parents[int(rng.random() * len(parents))]
        direction_draw = rng.random()
        options = self._annotated_children[term_index if direction_draw < CHILD_DRAW_LIMIT else parent_index]
        if direction_draw > SIBLING_DRAW_LIMIT or not options:
            substitute_index = parent_index
        else:
            substitute_index = options[int(rng.random() * len(options))]
        return int(substitute_index) if self.ontology.is_phenotype[substitute_index] else term_index

    def draw_similar_profiles(self, term_indices: IndexArray, disease_count: int, rng: Generator) -> list[IndexArray]:
        """Return the terms of up to `disease_count` diseases whose profiles are similar to `term_indices`."""
        closure = np.zeros(len(self.ontology), np.float32)
        closure[self.ontology.phenotype_ancestors[term_indices].indices] = 1
        shared_counts = self._disease_closures @ closure
        jaccard = shared_counts / (np.diff(self._disease_closures.indptr) + closure.sum() - shared_counts)
        jaccard[jaccard > MAX_SIMILAR_DISEASE_JACCARD] = 0
        nearest_indices = np.sort(np.argpartition(-jaccard, NEAREST_DISEASE_COUNT)[:NEAREST_DISEASE_COUNT])
        disease_indices = rng.choice(nearest_indices, disease_count, replace=False)
        profiles = [get_row_indices(self.catalogue.phenotype_matrix, index) for index in disease_indices]
        return [profile for profile in profiles if len(profile)]


class AnnotationSampler:
    """Draws one class's annotations of one disease. An instance is used once.

    `traits` has two rows of standard normal values, one column per student: recall, then error rate.
    """

    def __init__(
        self,
        neighbours: NeighbourSampler,
        parameters: ClassSimulationParameters,
        student_types: NDArray[np.str_],
        traits: FloatArray,
        rng: Generator,
    ) -> None:
        self.neighbours = neighbours
        self.parameters = parameters
        self.student_types = student_types
        self.student_count = len(student_types)
        self.rng = rng
        recall_traits, error_traits = traits
        self.recall_log_odds = rng.normal(parameters.recall_log_odds, 0.3) + parameters.recall_spread * recall_traits
        self.recall_log_odds[student_types == "lazy"] -= LOW_EFFORT_LOG_ODDS_PENALTY
        self.log_error_rates = parameters.error_spread * error_traits
        self.term_sets: list[set[int]] = [set() for _ in range(self.student_count)]
        self.shared_substitutes: dict[int, int] = {}

    def draw_term_sets(self, term_frequencies: Mapping[str, float]) -> list[set[int]]:
        """Return each student's terms for a disease whose profile is `term_frequencies`."""
        profile_terms = self.neighbours.ontology.get_term_indices(term_frequencies)
        similar_profiles = self.neighbours.draw_similar_profiles(
            profile_terms, self.parameters.similar_disease_count, self.rng
        )
        foreign_terms = self.rng.permutation(np.setdiff1d(np.concatenate(similar_profiles), profile_terms))
        omitted_terms = foreign_terms[: self.rng.poisson(self.parameters.omitted_term_ratio * len(profile_terms))]
        omitted_frequencies = self.rng.uniform(0, 0.8, len(omitted_terms))
        true_terms = np.concatenate([profile_terms, omitted_terms])

        self._add_true_terms(true_terms, np.concatenate([list(term_frequencies.values()), omitted_frequencies]))
        self._add_distractors(similar_profiles, true_term_count=len(true_terms))
        self._add_random_terms()
        return self.term_sets

    def _add_true_terms(self, term_indices: IndexArray, frequencies: FloatArray) -> None:
        parameters = self.parameters
        term_count = len(term_indices)
        term_log_odds = parameters.frequency_effect * (frequencies - 0.5)
        term_log_odds += self.rng.normal(0, parameters.term_spread, term_count)
        is_obscure = self.rng.random(term_count) < parameters.obscure_term_fraction
        term_log_odds[is_obscure] -= parameters.obscure_term_penalty

        recall_probabilities = expit(self.recall_log_odds[:, None] + term_log_odds)
        is_selected = self.rng.random((self.student_count, term_count)) < recall_probabilities
        # Every student selects at least one term, drawn by the Gumbel-max trick.
        guaranteed_columns = np.argmax(term_log_odds + self.rng.gumbel(size=is_selected.shape), axis=1)
        is_selected[np.arange(self.student_count), guaranteed_columns] = True
        self._add_selected_terms(term_indices, is_selected, parameters.substitution_rate)

    def _add_distractors(self, similar_profiles: list[IndexArray], *, true_term_count: int) -> None:
        parameters = self.parameters
        class_confusion_rate = parameters.confusion_probability * self.rng.lognormal(0, 0.3)
        relative_recalls = expit(self.recall_log_odds) / expit(DEFAULT_PARAMETERS.recall_log_odds)
        confusion_rates = class_confusion_rate * np.exp(self.log_error_rates) * relative_recalls**1.2
        for profile_index, term_indices in enumerate(similar_profiles):
            if profile_index == 0:
                exposure_probability = parameters.misleading_source_probability
                source_factor = parameters.misleading_source_factor
                substitution_rate = parameters.substitution_rate
            else:
                exposure_probability = parameters.exposure_probability
                source_factor = 1.0
                substitution_rate = parameters.distractor_substitution_factor * parameters.substitution_rate
            size_discount = min(1, np.sqrt((true_term_count + 5) / len(term_indices)))
            term_factors = self.rng.lognormal(-0.4, 0.9, len(term_indices)) * size_discount
            is_exposed = self.rng.random(self.student_count) < exposure_probability
            selection_rates = source_factor * np.outer(np.where(is_exposed, confusion_rates, 0), term_factors)
            is_selected = self.rng.random(selection_rates.shape) < -np.expm1(-selection_rates)
            self._add_selected_terms(term_indices, is_selected, substitution_rate)

    def _add_random_terms(self) -> None:
        """Add unrelated terms, drawn in proportion to their number of diseases. Spam consists of these only."""
        annotated_terms = self.neighbours.catalogue.phenotype_matrix.indices
        term_counts = self.rng.poisson(self.parameters.mean_random_term_count * np.exp(self.log_error_rates))
        for student_index, term_count in enumerate(term_counts):
            if self.student_types[student_index] == "spam":
                self.term_sets[student_index] = set()
                term_count = self.rng.integers(10, 40)
            self.term_sets[student_index].update(self.rng.choice(annotated_terms, term_count).tolist())

    def _add_selected_terms(self, term_indices: IndexArray, is_selected: BoolArray, substitution_rate: float) -> None:
        """Add the terms marked in `is_selected`, a matrix of students by `term_indices`, with substitutions."""
        shared_fraction = self.parameters.shared_substitution_fraction
        # When nearly all substitutions agree, the source itself uses the other term, so every reader substitutes it.
        term_log_odds = self.rng.normal(logit(substitution_rate), 0.3 + 4 * shared_fraction**6, len(term_indices))
        substitution_probabilities = expit(self.log_error_rates[:, None] + term_log_odds)
        is_substituted = is_selected & (self.rng.random(is_selected.shape) < substitution_probabilities)
        is_retained = self.rng.random(is_selected.shape) < self.parameters.original_retention_rate

        for student_index, column in np.argwhere(is_selected & (~is_substituted | is_retained)).tolist():
            self.term_sets[student_index].add(int(term_indices[column]))
        for student_index, column in np.argwhere(is_substituted).tolist():
            term_index = int(term_indices[column])
            individual_substitute = self.neighbours.draw_substitute_term(term_index, self.rng)
            shared_substitute = self.shared_substitutes.setdefault(term_index, individual_substitute)
            is_shared = self.rng.random() < shared_fraction
            self.term_sets[student_index].add(shared_substitute if is_shared else individual_substitute)
