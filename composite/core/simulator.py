"""Simulate classes with HPOA profiles as the ground truth, for training the default weights and for the demo.

simulator = ClassSimulator(catalogue)
simulated_class = simulator.simulate_class("OMIM:154700", "OMIM:229300", 25, np.random.default_rng(1))
simulated_class.annotations.students[0].target
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from composite.core.annotation_sampler import AnnotationSampler, NeighbourSampler
from composite.core.class_annotations import ClassAnnotations, GradedClass, StudentAnnotations, TermIds
from composite.core.simulation_parameters import DEFAULT_PARAMETERS, ClassSimulationParameters
from ontology.core.catalogue import Catalogue

# A term with no stated frequency is treated as HPO's "Frequent".
DEFAULT_FREQUENCY = 0.55
MIN_PROFILE_SIZE = 7
MAX_PROFILE_SIZE = 80
# The probability that a copier retains each term that they would have annotated independently.
COPIER_RETENTION_PROBABILITY = 0.03


@dataclass(frozen=True)
class SimulatedClass(GradedClass):
    known_id: str
    target_id: str
    student_types: tuple[str, ...]  # For each student: honest, lazy, spam or copier.
    copied_from: dict[str, str]  # The id of the student whom each copier copied, by the copier's id.


class ClassSimulator:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.ontology = catalogue.ontology
        self._neighbours = NeighbourSampler(catalogue)

    @cached_property
    def usable_disease_ids(self) -> list[str]:
        """The diseases whose profiles have a size that an instructor would assign."""
        profile_sizes = np.diff(self.catalogue.phenotype_matrix.indptr)
        is_usable = (profile_sizes >= MIN_PROFILE_SIZE) & (profile_sizes <= MAX_PROFILE_SIZE)
        return [self.catalogue.ids[disease_index] for disease_index in np.flatnonzero(is_usable)]

    def get_term_frequencies(self, disease_id: str) -> dict[str, float]:
        """Return the frequency of each present phenotype in the HPOA profile of `disease_id`."""
        return {
            profile_entry.term_id: profile_entry.frequency.value if profile_entry.frequency else DEFAULT_FREQUENCY
            for profile_entry in self.catalogue.get_profile(disease_id)
            if profile_entry.present and self.ontology.is_phenotype[self.ontology.index[profile_entry.term_id]]
        }

    def simulate_class(
        self,
        known_id: str,
        target_id: str,
        student_count: int,
        rng: Generator,
        parameters: ClassSimulationParameters = DEFAULT_PARAMETERS,
        *,
        profiles: Mapping[str, Mapping[str, float]] | None = None,
    ) -> SimulatedClass:
        """Return a simulated class. `profiles` maps a disease id to term frequencies that replace HPOA's."""
        profiles = profiles or {}
        known_profile = profiles.get(known_id) or self.get_term_frequencies(known_id)
        target_profile = profiles.get(target_id) or self.get_term_frequencies(target_id)
        if not known_profile or not target_profile:
            raise ValueError(f"known_id {known_id} and target_id {target_id} both need a profile to be simulated.")

        student_types = _draw_student_types(student_count, parameters, rng)
        shared_traits = np.sqrt(parameters.trait_correlation) * rng.normal(size=(2, student_count))
        term_sets_by_disease = []
        for profile in (known_profile, target_profile):
            disease_traits = np.sqrt(1 - parameters.trait_correlation) * rng.normal(size=(2, student_count))
            sampler = AnnotationSampler(
                self._neighbours, parameters, student_types, shared_traits + disease_traits, rng
            )
            term_sets_by_disease.append(sampler.draw_term_sets(profile))
        source_by_copier = _apply_copying(term_sets_by_disease, student_types, rng)

        student_ids = [f"s{index:02}" for index in range(student_count)]
        students = tuple(
            StudentAnnotations(student_id, self._get_term_ids(known_terms), self._get_term_ids(target_terms))
            for student_id, known_terms, target_terms in zip(student_ids, *term_sets_by_disease, strict=True)
        )
        return SimulatedClass(
            annotations=ClassAnnotations(standards=(tuple(known_profile),), students=students),
            target_standard=tuple(target_profile),
            known_id=known_id,
            target_id=target_id,
            student_types=tuple(student_types.tolist()),
            copied_from={student_ids[copier]: student_ids[source] for copier, source in source_by_copier.items()},
        )

    def simulate_random_class(
        self, student_count: int, rng: Generator, parameters: ClassSimulationParameters = DEFAULT_PARAMETERS
    ) -> SimulatedClass:
        """Return a simulated class for two diseases drawn from `usable_disease_ids`."""
        disease_ids = self.usable_disease_ids
        known_index, target_index = rng.choice(len(disease_ids), 2, replace=False)
        return self.simulate_class(disease_ids[known_index], disease_ids[target_index], student_count, rng, parameters)

    def _get_term_ids(self, term_indices: set[int]) -> TermIds:
        return tuple(self.ontology.ids[term_index] for term_index in sorted(term_indices))


def _draw_student_types(student_count: int, parameters: ClassSimulationParameters, rng: Generator) -> NDArray[np.str_]:
    fractions = [parameters.low_effort_fraction, parameters.spam_fraction, parameters.copy_fraction]
    type_names: NDArray[np.str_] = np.array(["lazy", "spam", "copier", "honest"])
    student_types = rng.choice(type_names, student_count, p=[*fractions, 1 - sum(fractions)])
    # Copiers need at least one source.
    student_types[:1] = "honest"
    return student_types


def _apply_copying(
    term_sets_by_disease: list[list[set[int]]], student_types: NDArray[np.str_], rng: Generator
) -> dict[int, int]:
    """Replace each copier's terms with an edited copy of an honest student's, and return each copier's source index."""
    source_by_copier = {}
    for copier_index in np.flatnonzero(student_types == "copier").tolist():
        source_index = int(rng.choice(np.flatnonzero(student_types == "honest")))
        source_by_copier[copier_index] = source_index
        copy_probability = rng.uniform(0.8, 1.0)
        for term_sets in term_sets_by_disease:
            retained_terms = {term for term in term_sets[copier_index] if rng.random() < COPIER_RETENTION_PROBABILITY}
            copied_terms = {term for term in term_sets[source_index] if rng.random() < copy_probability}
            term_sets[copier_index] = (copied_terms | retained_terms) or term_sets[source_index]
    return source_by_copier
