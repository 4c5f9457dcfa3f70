"""The findings that the demo's simulated students enter."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched
from typing import Any

import numpy as np
from django.db.models import FETCH_PEERS

from annotations.core.content import FindingData
from composite.core.simulation_parameters import ClassSimulationParameters
from composite.core.simulator import ClassSimulator
from courses.models import Assignment, Task
from ontology.core.frequency import FREQUENCY_BANDS

CLASS_SIZE = 34
MYASTHENIC_SYNDROME_ID = "OMIM:254210"
# HPOA has two terms for this disease. The profile is invented: it is what the simulated students find.
THIN_TARGET_ID = "OMIM:121350"
THIN_TARGET_PROFILE = {
    "HP:0030834": 0.9,
    "HP:0006467": 0.8,
    "HP:0002758": 0.6,
    "HP:0003401": 0.5,
    "HP:0000889": 0.8,
    "HP:0030833": 0.4,
    "HP:0003484": 0.4,
    "HP:0003834": 0.2,
    "HP:0001387": 0.5,
}
SIMULATION_PARAMETERS = ClassSimulationParameters(
    recall_log_odds=0.6, similar_disease_count=4, confusion_probability=0.12, copy_fraction=0, spam_fraction=0
)
# Source numbers are geometrically distributed, so that students often cite the same ones.
SOURCE_NUMBER_PROBABILITY = 0.125
SOURCES_PER_DRAFT = 4


@dataclass
class SimulatedDraft:
    task: Task
    findings: list[FindingData]


@dataclass
class SimulatedStudent:
    known: SimulatedDraft
    target: SimulatedDraft

    @property
    def drafts(self) -> list[SimulatedDraft]:
        return [self.known, self.target]


def simulate_students(
    assignment: Assignment, simulator: ClassSimulator, rng: np.random.Generator
) -> list[SimulatedStudent]:
    """Return the unsaved drafts of each student of `assignment`, in order of enrolment."""
    tasks = Task.objects.filter(participation__assignment=assignment).fetch_mode(FETCH_PEERS)
    ordered_tasks = tasks.order_by("participation__membership", "assignment_disease__role")
    annotations_by_target: dict[str, Iterator[Any]] = {}
    students = []
    for known_task, target_task in batched(ordered_tasks, 2, strict=True):
        known_id = known_task.assignment_disease.disease_id
        target_id = target_task.assignment_disease.disease_id
        if target_id not in annotations_by_target:
            simulated_class = simulator.simulate_class(
                known_id,
                target_id,
                CLASS_SIZE,
                rng,
                SIMULATION_PARAMETERS,
                profiles={THIN_TARGET_ID: THIN_TARGET_PROFILE},
            )
            annotations_by_target[target_id] = iter(simulated_class.annotations.students)
        annotations = next(annotations_by_target[target_id])
        known_draft = SimulatedDraft(known_task, _build_cited_findings(annotations.known, rng))
        target_draft = SimulatedDraft(target_task, _build_cited_findings(annotations.target, rng))
        students.append(SimulatedStudent(known_draft, target_draft))
    return students


def _build_cited_findings(term_ids: tuple[str, ...], rng: np.random.Generator) -> list[FindingData]:
    """Return a finding for each of `term_ids`, with a simulated source and sometimes a frequency."""
    sources = [f"Simulated source {number}" for number in rng.geometric(SOURCE_NUMBER_PROBABILITY, SOURCES_PER_DRAFT)]
    frequencies = ["", "", *(band.id for band in FREQUENCY_BANDS[1:4])]
    findings = []
    for term_id in term_ids:
        frequency = frequencies[rng.integers(len(frequencies))]
        source = sources[rng.integers(len(sources))]
        findings.append(FindingData(term_id, frequency=frequency, references=(source,)))
    return findings
