"""Simulated inputs for `benchmarks.interfaces`. Each `build_` function returns the lines of a file."""

import json

import numpy as np

from composite.core.class_io import serialize_class_annotations
from composite.core.simulator import ClassSimulator
from diagnosis.core.patients import PatientRecord
from ontology.core.catalogue import Catalogue
from ontology.models import Release
from tests.access.courses import FINISHED_KNOWN_DISEASE_ID, FINISHED_TARGET_DISEASE_ID

DISEASE_COUNT = 300
FINDINGS_PER_PATIENT = 8
TUNING_CLASS_SIZE = 20
FIRST_INVENTED_PMID = 900_000_001

rng = np.random.default_rng(1)


def simulate_patients(catalogue: Catalogue, patient_count: int) -> list[PatientRecord]:
    simulator = ClassSimulator(catalogue)
    disease_ids = np.random.default_rng(1).choice(simulator.usable_disease_ids, DISEASE_COUNT).tolist()
    profiles = {disease_id: list(simulator.get_term_frequencies(disease_id)) for disease_id in disease_ids}
    records = []
    for index, disease_id in enumerate(rng.choice(disease_ids, patient_count).tolist()):
        term_ids = set(rng.choice(profiles[disease_id], FINDINGS_PER_PATIENT).tolist())
        records.append(PatientRecord(f"p{index}", tuple(sorted(term_ids)), diagnoses={disease_id: ""}))
    return records


def _simulate_descriptions(release: Release, patient_count: int) -> list[tuple[str, list[str]]]:
    """Return each simulated patient's disease name and finding labels."""
    descriptions = []
    for record in simulate_patients(release.catalogue, patient_count):
        labels = [release.ontology.get_label(term_id).lower() for term_id in record.observed]
        descriptions.append((release.catalogue.get_disease_name(*record.diagnoses), labels))
    return descriptions


def build_queries(release: Release, size: int) -> list[str]:
    return [labels[0][:-1] for _, labels in _simulate_descriptions(release, size)]


def build_annotation_pairs(release: Release, size: int) -> list[str]:
    records = simulate_patients(release.catalogue, size)
    return [json.dumps({"student": record.observed, "standard": records[0].observed}) for record in records]


def build_patient_lines(release: Release, size: int) -> list[str]:
    return [
        json.dumps({"id": record.id, "observed": record.observed, "disease_id": next(iter(record.diagnoses))})
        for record in simulate_patients(release.catalogue, size)
    ]


def build_text_lines(release: Release, size: int) -> list[str]:
    return [
        json.dumps({"id": index, "text": f"Seen with {', '.join(labels)}."})
        for index, (_, labels) in enumerate(_simulate_descriptions(release, size))
    ]


def build_note_rows(release: Release, size: int) -> list[str]:
    return ["patient,date,text"] + [
        f'p{index},2020-01-01,"Assessment: {disease_name} with {", ".join(labels)}."'
        for index, (disease_name, labels) in enumerate(_simulate_descriptions(release, size))
    ]


def build_medline_records(release: Release, size: int) -> list[str]:
    return [
        f"PMID- {pmid}\nDP  - 2020\nTI  - {disease_name}.\nAB  - An invented patient had {', '.join(labels)}.\n"
        for pmid, (disease_name, labels) in enumerate(_simulate_descriptions(release, size), FIRST_INVENTED_PMID)
    ]


def build_class_line(release: Release, size: int) -> list[str]:
    simulator = ClassSimulator(release.catalogue)
    simulated_class = simulator.simulate_class(FINISHED_KNOWN_DISEASE_ID, FINISHED_TARGET_DISEASE_ID, size, rng)
    record = serialize_class_annotations(
        simulated_class.annotations, name="simulated", target_id=FINISHED_TARGET_DISEASE_ID
    )
    return [json.dumps(record)]


def build_tuning_class_lines(release: Release, size: int) -> list[str]:
    """Return `size // 10` classes, each with the true profile of its target disease."""
    simulator = ClassSimulator(release.catalogue)
    lines = []
    for known_id, target_id in rng.choice(simulator.usable_disease_ids, (size // 10, 2)).tolist():
        simulated_class = simulator.simulate_class(known_id, target_id, TUNING_CLASS_SIZE, rng)
        record = serialize_class_annotations(simulated_class.annotations, name=target_id, target_id=target_id)
        record["target"] = {"disease_id": target_id, "gold": list(simulator.get_term_frequencies(target_id))}
        lines.append(json.dumps(record))
    return lines


def build_hierarchy_rows(release: Release, size: int) -> list[str]:
    return ["child,parent", *(f"{100_000 + index},{100_000 + index // 4}" for index in range(1, 10 * size))]


def build_icd_phecode_rows(release: Release, size: int) -> list[str]:
    return ["ICD,phecode", *(f"R{index // 10}.{index % 10},{index % size + 1}" for index in range(10 * size))]


def build_phecode_hpo_rows(release: Release, size: int) -> list[str]:
    term_ids = release.ontology.ids[:size]
    return ["hpo_code,phecode", *(f"{term_id},{phecode}" for phecode, term_id in enumerate(term_ids, 1))]


def build_mondo_stanzas(release: Release, size: int) -> list[str]:
    return ["format-version: 1.2", "data-version: releases/2030-01-01"] + [
        f"\n[Term]\nid: MONDO:{number:07}\nname: {release.catalogue.get_disease_name(disease_id)}\n"
        f'xref: {disease_id} {{source="MONDO:equivalentTo"}}\nis_a: MONDO:{number // 10 + 1:07}'
        for number, disease_id in enumerate(release.catalogue.ids[: 10 * size], 1)
    ]
