"""Note mining on simulated patients."""

import random
from itertools import islice

from mining.core.notes.cases import find_cases
from mining.core.notes.options import NoteMiningOptions
from mining.core.notes.tables import Note
from mining.core.simulation import DiseaseProfile, simulate_patients
from tests.support.mining_factories import FABRY, MARFAN

PROFILES = [
    DiseaseProfile(MARFAN, "Marfan syndrome", ["Myopia", "Scoliosis", "Pectus carinatum", "Joint hypermobility"]),
    DiseaseProfile(FABRY, "Fabry disease", ["Proteinuria", "Hypohidrosis", "Angiokeratoma", "Paresthesia"]),
]


def test_find_cases_returns_simulated_diagnoses_and_ignores_distractors(extractor, ontology):
    all_patients = simulate_patients(PROFILES, random.Random(1), rare_disease_fraction=0.3, notes_per_patient=12)
    patients = list(islice(all_patients, 80))
    notes = [Note(patient.id, day.toordinal(), text, None) for patient in patients for day, text in patient.notes]
    cases, _ = find_cases(lambda pass_index: notes, extractor, NoteMiningOptions())

    profile_labels = {label for profile in PROFILES for label in profile.term_labels}
    actual = {
        case.patient_id: (case.disease_ids, set(map(ontology.get_label, case.term_ids)) & profile_labels)
        for case in cases
    }
    expected = {
        patient.id: ([patient.disease_id], patient.expected_labels & profile_labels)
        for patient in patients
        if patient.disease_id
    }
    assert len(actual) > 10
    assert actual == expected
