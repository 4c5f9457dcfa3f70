"""Simulate notes and abstracts for the demo and the benchmarks. Each patient includes the expected result."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count
from typing import NamedTuple

from common.numeric.sparse_matrices import get_row_indices
from ontology.core.catalogue import Catalogue

START_DATE = date(2010, 1, 1)
PERIOD_DAYS = 6 * 365
# This is far above any PMID that PubMed has assigned.
FIRST_SIMULATED_PMID = 900_000_001
COMMON_FINDINGS = (
    "Hypertension",
    "Headache",
    "Back pain",
    "Cough",
    "Fatigue",
    "Obesity",
    "Asthma",
    "Anxiety",
    "Constipation",
    "Insomnia",
    "Arthralgia",
    "Fever",
    "Hyperlipidemia",
    "Vertigo",
    "Gastroesophageal reflux",
    "Osteoporosis",
    "Nausea",
    "Eczema",
    "Sinusitis",
    "Abdominal pain",
    "Tinnitus",
    "Gout",
)
MEDICINES = ("amlodipine", "omeprazole", "ibuprofen", "salbutamol", "atorvastatin", "sertraline", "paracetamol")
STATUS_TEMPLATES = (
    "stable since the last visit",
    "first noted {weeks} weeks ago",
    "better this month",
    "reviewed after {weeks} weeks",
)
DISTRACTOR_TEMPLATES = ("No evidence of {disease}.", "Possible {disease}.", "Her mother has {disease}.")
NOTE_TEMPLATE = """Simulated note.
History of present illness: Seen in clinic after {number} weeks. Reports {symptom} on most days, and sleeps well.

Family history: {family_history}

Medications: {medicine} {number} mg daily.

Problem list:
{problems}

Assessment: {assessment}

Plan: Blood tests today, and review in {number} weeks. Leaflet given.
"""
SENTENCE_TEMPLATES = (
    "{label} was present in {patient_count} of 12 simulated patients with {disease}.",
    "We also observed {lowercase_label} in {patient_count} cases.",
    "{label} is a recognised feature of {disease}.",
    "{label} appeared early in {patient_count} of them.",
)


@dataclass(frozen=True)
class DiseaseProfile:
    id: str
    name: str
    term_labels: list[str]


class SimulatedPatient(NamedTuple):
    id: str
    notes: list[tuple[date, str]]
    disease_id: str | None
    expected_labels: set[str]  # The phenotypes that mining with the default options should find.


def build_disease_profiles(catalogue: Catalogue, disease_ids: Sequence[str]) -> list[DiseaseProfile]:
    """Return the profile in `catalogue` of each of `disease_ids`."""
    profiles = []
    for disease_id in disease_ids:
        term_indices = get_row_indices(catalogue.phenotype_matrix, catalogue.index[disease_id]).tolist()
        term_labels = [catalogue.ontology.labels[term_index] for term_index in term_indices]
        profiles.append(DiseaseProfile(disease_id, catalogue.get_disease_name(disease_id), term_labels))
    return profiles


def simulate_patients(
    profiles: Sequence[DiseaseProfile], rng: random.Random, *, rare_disease_fraction: float, notes_per_patient: int
) -> Iterator[SimulatedPatient]:
    """Yield patients indefinitely. Their notes also have negated, uncertain and family mentions of other diseases.

    Diseases are drawn from `profiles` by Zipf's law, so that the last few have one patient or none.
    """
    weights = [1 / rank for rank in range(1, len(profiles) + 1)]
    for patient_number in count(1):
        note_count = rng.randint(2, 2 * notes_per_patient - 2)
        visit_dates = sorted(START_DATE + timedelta(offset) for offset in rng.sample(range(PERIOD_DAYS), note_count))
        profile = rng.choices(profiles, weights)[0] if rng.random() < rare_disease_fraction else None
        diagnosis_date = rng.choice(visit_dates)
        notes = []
        expected_labels = set[str]()
        for visit_date in visit_dates:
            problems = rng.sample(COMMON_FINDINGS, rng.randint(1, 3))
            distractor_name = rng.choice(profiles).name
            if profile:
                problems = problems[:1] + rng.sample(profile.term_labels, min(3, len(profile.term_labels)))
                if _is_in_preceding_year(visit_date, diagnosis_date):
                    expected_labels.update(problems)
            assessment = _simulate_assessment(distractor_name, rng)
            if profile and visit_date >= diagnosis_date:
                assessment = f"{profile.name}, confirmed. {assessment}"
            notes.append((visit_date, _simulate_note(problems, assessment, distractor_name, rng)))
        yield SimulatedPatient(f"SIM-{patient_number:07}", notes, profile.id if profile else None, expected_labels)


def _is_in_preceding_year(visit_date: date, diagnosis_date: date) -> bool:
    # Tuples are compared, because a year after 29 February is not a date.
    anniversary = (visit_date.year + 1, visit_date.month, visit_date.day)
    return visit_date <= diagnosis_date and anniversary >= (
        diagnosis_date.year,
        diagnosis_date.month,
        diagnosis_date.day,
    )


def _simulate_assessment(distractor_name: str, rng: random.Random) -> str:
    if rng.random() < 0.03:
        return rng.choice(DISTRACTOR_TEMPLATES).format(disease=distractor_name)
    return f"Denies {rng.choice(COMMON_FINDINGS).lower()}."


def _simulate_note(problems: list[str], assessment: str, distractor_name: str, rng: random.Random) -> str:
    number = rng.randint(2, 40)
    symptom = rng.choice(COMMON_FINDINGS).lower()
    family_history = f"An uncle has {distractor_name}." if rng.random() < 0.05 else "Nothing of note."
    medicine = rng.choice(MEDICINES)
    problem_lines = []
    for line_number, problem in enumerate(problems, 1):
        status = rng.choice(STATUS_TEMPLATES).format(weeks=rng.randint(2, 40))
        problem_lines.append(f"{line_number}. {problem}, {status}.")
    return NOTE_TEMPLATE.format(
        number=number,
        symptom=symptom,
        family_history=family_history,
        medicine=medicine,
        problems="\n".join(problem_lines),
        assessment=assessment,
    )


def simulate_medline_records(
    profiles: Sequence[DiseaseProfile], rng: random.Random, article_count: int
) -> Iterator[str]:
    """Yield `article_count` records in MEDLINE format. Each has one common finding in addition to its profile's."""
    for pmid in range(FIRST_SIMULATED_PMID, FIRST_SIMULATED_PMID + article_count):
        profile = rng.choice(profiles)
        labels = rng.sample(profile.term_labels, min(4, len(profile.term_labels)))
        labels.append(rng.choice(COMMON_FINDINGS))
        sentences = ["This abstract is simulated."]
        for label in labels:
            sentence = rng.choice(SENTENCE_TEMPLATES).format(
                label=label,
                lowercase_label=label[0].lower() + label[1:],
                disease=profile.name,
                patient_count=rng.randint(2, 9),
            )
            sentences.append(sentence)
        sentences.append(f"No patient had {rng.choice(COMMON_FINDINGS).lower()}.")
        title = f"A simulated case series of {profile.name}."
        yield f"PMID- {pmid}\nDP  - {rng.randint(2005, 2024)}\nTI  - {title}\nAB  - {' '.join(sentences)}\n\n"
