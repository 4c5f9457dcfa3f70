"""The stored form of diagnosed patients. It holds term and disease ids, so it is independent of the release."""

from array import array
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from common.errors import DomainError
from common.files.archives import read_dataclass, write_dataclass
from common.numeric.arrays import IndexArray
from common.numeric.sparse_matrices import build_csr_matrix, build_incidence_matrix
from diagnosis.core.patients import PatientRecord, sanitise_text
from ontology.core.identifiers import parse_disease_id
from ontology.core.ontology import Ontology

# A cohort's file cannot be rebuilt, so `CohortPatients.load` must read every earlier version.
FORMAT_VERSION = 1
MAX_PATIENTS = 1_000_000
# Each disease adds a column to every score matrix. All catalogues together have about 12,000.
MAX_DISEASES = 20_000
SMALL_COUNT_THRESHOLD = 10
# Reasons for omitting a patient, as the import report stores them.
NO_DIAGNOSIS = "no diagnosis"
NO_PHENOTYPE = "no observed phenotype"
DUPLICATE_PATIENT = "listed twice"


class InvalidCohortError(DomainError):
    code = "UnusableCohort"


def mask_small_count(count: int) -> str:
    """Format a patient count for a report. A count below `SMALL_COUNT_THRESHOLD` could identify the patients."""
    return f"<{SMALL_COUNT_THRESHOLD}" if 0 < count < SMALL_COUNT_THRESHOLD else f"{count:,}"


@dataclass
class ImportCounts:
    """The number of patients for each omission reason, and for each notice about a term id."""

    omitted_patients: Counter[str] = field(default_factory=Counter)
    ignored_terms: Counter[str] = field(default_factory=Counter)
    replaced_terms: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True, eq=False)
class CohortPatients:
    """Each patient's terms and diagnoses in CSR form. A code is an index into `term_ids` or `diseases`."""

    ids: list[str] = field(metadata={"member": "ids"})
    groups: list[str] = field(metadata={"member": "groups"})
    term_ids: list[str] = field(metadata={"member": "term_ids"})
    term_pointers: IndexArray = field(metadata={"member": "term_pointers"})
    term_codes: IndexArray = field(metadata={"member": "term_codes"})
    diseases: dict[str, str] = field(metadata={"member": "diseases"})  # Names by id, in the order of their codes.
    disease_pointers: IndexArray = field(metadata={"member": "disease_pointers"})
    disease_codes: IndexArray = field(metadata={"member": "disease_codes"})

    def __len__(self) -> int:
        return len(self.ids)

    def build_term_matrix(self, ontology: Ontology) -> csr_array:
        """Return the matrix of patients by the terms of `ontology`. Retired ids are mapped to their replacements."""
        current_indices = [
            ontology.get_term_indices(ontology.resolve_phenotypes([term_id]).ids) for term_id in self.term_ids
        ]
        stored_terms = build_csr_matrix(self.term_pointers, self.term_codes, len(self.term_ids))
        return stored_terms @ build_incidence_matrix(current_indices, len(ontology))

    @property
    def diagnoses(self) -> csr_array:
        """The matrix of patients by `diseases`."""
        return build_csr_matrix(self.disease_pointers, self.disease_codes, len(self.diseases))

    def save(self, path: Path) -> None:
        write_dataclass(path, self, format_version=FORMAT_VERSION)

    @classmethod
    def load(cls, path: Path) -> Self:
        return read_dataclass(path, cls, format_version=FORMAT_VERSION)


def build_cohort(records: Iterable[PatientRecord], ontology: Ontology) -> tuple[CohortPatients, ImportCounts]:
    """Return the distinct `records` that have a diagnosis and an observed phenotype, and counts of what was omitted."""
    resolve_term = cache(lambda raw_id: ontology.resolve_phenotypes([sanitise_text(raw_id)]))
    normalise_disease_id = cache(lambda raw_id: parse_disease_id(raw_id) or sanitise_text(raw_id))
    counts = ImportCounts()
    builder = _CohortBuilder()
    patient_hashes: set[int] = set()
    for record in records:
        observed_ids: set[str] = set()
        for raw_id in dict.fromkeys(record.observed):
            resolution = resolve_term(raw_id)
            counts.ignored_terms.update(resolution.ignored.values())
            counts.replaced_terms.update(resolution.replaced.values())
            observed_ids.update(resolution.ids)
        term_ids = sorted(observed_ids)
        diagnoses = {normalise_disease_id(raw_id): name for raw_id, name in record.diagnoses.items()}
        patient_hash = hash((record.id, record.group, *term_ids, *sorted(diagnoses)))
        if not diagnoses:
            counts.omitted_patients[NO_DIAGNOSIS] += 1
        elif not term_ids:
            counts.omitted_patients[NO_PHENOTYPE] += 1
        elif patient_hash in patient_hashes:
            counts.omitted_patients[DUPLICATE_PATIENT] += 1
        else:
            patient_hashes.add(patient_hash)
            builder.add_patient(record, term_ids, diagnoses)
    if not patient_hashes:
        reasons = " and ".join(reason for reason, _ in counts.omitted_patients.most_common()) or "no patients"
        raise InvalidCohortError(
            f"A cohort needs patients with a diagnosis and an observed HPO phenotype. Found: {reasons}."
        )
    return builder.build_patients(), counts


class _CohortBuilder:
    """Accumulates patients, and enforces `MAX_PATIENTS` and `MAX_DISEASES`."""

    def __init__(self) -> None:
        self.patient_ids: list[str] = []
        self.groups: list[str] = []
        self.disease_names: dict[str, str] = {}
        self.term_encoder = _IdListEncoder()
        self.disease_encoder = _IdListEncoder()

    def add_patient(self, record: PatientRecord, term_ids: Collection[str], diagnoses: dict[str, str]) -> None:
        if len(self.patient_ids) == MAX_PATIENTS:
            raise InvalidCohortError(f"A cohort can have at most {MAX_PATIENTS:,} patients.")
        self.patient_ids.append(sanitise_text(record.id))
        self.groups.append(sanitise_text(record.group))
        self.term_encoder.append_row(term_ids)
        self.disease_encoder.append_row(diagnoses)
        for disease_id, name in diagnoses.items():
            if not self.disease_names.get(disease_id):
                self.disease_names[disease_id] = sanitise_text(name)
        if len(self.disease_names) > MAX_DISEASES:
            raise InvalidCohortError(
                f"A cohort can have at most {MAX_DISEASES:,} different diagnoses. Check that column."
            )

    def build_patients(self) -> CohortPatients:
        return CohortPatients(
            ids=self.patient_ids,
            groups=self.groups,
            term_ids=list(self.term_encoder.code_by_id),
            term_pointers=np.array(self.term_encoder.pointers, np.int32),
            term_codes=np.array(self.term_encoder.codes, np.int32),
            diseases=self.disease_names,
            disease_pointers=np.array(self.disease_encoder.pointers, np.int32),
            disease_codes=np.array(self.disease_encoder.codes, np.int32),
        )


class _IdListEncoder:
    """Encodes lists of ids as CSR rows of integer codes, which are assigned in order of first appearance."""

    def __init__(self) -> None:
        self.code_by_id: dict[str, int] = {}
        self.pointers = array("i", [0])
        self.codes = array("i")

    def append_row(self, identifiers: Iterable[str]) -> None:
        self.codes.extend(self.code_by_id.setdefault(identifier, len(self.code_by_id)) for identifier in identifiers)
        self.pointers.append(len(self.codes))
