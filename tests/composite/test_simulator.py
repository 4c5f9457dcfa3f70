"""The class simulator."""

import numpy as np
import pytest

from composite.core.simulation_parameters import ClassSimulationParameters
from tests.support.factories import ATAXIA, FRIEDREICH, MARFAN, SEIZURE


def test_seed_determines_class(simulator, simulated_class):
    assert simulator.simulate_class(MARFAN, FRIEDREICH, 25, np.random.default_rng(1)) == simulated_class
    assert simulator.simulate_class(MARFAN, FRIEDREICH, 25, np.random.default_rng(2)) != simulated_class


@pytest.mark.parametrize(
    "draw_parameters", [ClassSimulationParameters.from_broad_prior, ClassSimulationParameters.from_case_report_prior]
)
def test_every_student_has_current_phenotypes_for_both_diseases(simulator, ontology, draw_parameters):
    rng = np.random.default_rng(3)
    for _ in range(20):
        for student in simulator.simulate_random_class(8, rng, draw_parameters(rng)).annotations.students:
            for term_ids in (student.known, student.target):
                assert term_ids
                assert ontology.resolve_phenotypes(term_ids).ids == term_ids


def test_copier_shares_most_terms_with_recorded_source(simulator):
    parameters = ClassSimulationParameters(copy_fraction=0.3)

    simulated_class = simulator.simulate_class(MARFAN, FRIEDREICH, 30, np.random.default_rng(4), parameters)

    terms_by_student = {
        student.id: set(student.known + student.target) for student in simulated_class.annotations.students
    }
    assert len(simulated_class.copied_from) == simulated_class.student_types.count("copier") > 0
    for copier_id, source_id in simulated_class.copied_from.items():
        copier_terms = terms_by_student[copier_id]
        source_terms = terms_by_student[source_id]
        assert len(copier_terms & source_terms) / len(copier_terms | source_terms) > 0.6


def test_disease_without_hpoa_profile_requires_explicit_profile(simulator):
    profiles = {"OMIM:1": {SEIZURE: 1.0, ATAXIA: 0.5}}
    rng = np.random.default_rng(5)

    assert simulator.simulate_class(MARFAN, "OMIM:1", 5, rng, profiles=profiles).target_standard == (SEIZURE, ATAXIA)
    with pytest.raises(ValueError, match="need a profile"):
        simulator.simulate_class(MARFAN, "OMIM:1", 5, rng)
