"""All the data that one ranking can use, indexed by one list of candidates."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csr_array

from common.numeric.arrays import BoolArray, IndexArray
from common.numeric.sparse_matrices import build_incidence_matrix
from diagnosis.core.candidate_diseases import CandidateDiseases
from diagnosis.core.cohort import CohortPatients
from diagnosis.core.disease_matrices import DiseaseMatrices
from diagnosis.core.matrices import count_row_entries, pad_rows, scale_rows
from diagnosis.core.profiles import compute_expected_frequency, propagate_frequencies
from ontology.core.frequency import Frequency
from ontology.core.ontology import Ontology


@dataclass(frozen=True)
class DiseaseProfile:
    """The present terms of a published composite, or the terms mined from the literature."""

    disease_id: str
    name: str
    frequency_by_term_id: Mapping[str, Frequency | None] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class DiagnosedPatients:
    """The patients of the selected cohorts, with one row each."""

    ids: NDArray[np.object_]
    cohort_indices: IndexArray
    groups: IndexArray  # A patient with no publication or family forms a group of one.
    terms: csr_array  # Patients by terms.
    diagnoses: csr_array  # Patients by candidates.

    def __len__(self) -> int:
        return len(self.ids)

    def select_rows(self, rows: BoolArray | NDArray[np.integer]) -> Self:
        return type(self)(
            self.ids[rows], self.cohort_indices[rows], self.groups[rows], self.terms[rows], self.diagnoses[rows]
        )


@dataclass(frozen=True, eq=False)
class KnowledgeBase:
    """Every matrix is candidates by terms. `diseases` starts with the candidates of `disease_matrices`."""

    disease_matrices: DiseaseMatrices
    diseases: CandidateDiseases
    crowd_frequencies: csr_array
    mined_frequencies: csr_array
    patients: DiagnosedPatients

    @property
    def ontology(self) -> Ontology:
        return self.disease_matrices.ontology

    @cached_property
    def primary_stated(self) -> csr_array:
        """The primary HPOA profiles, merged with the published composites."""
        hpoa_stated = pad_rows(self.disease_matrices.primary_stated, len(self.diseases))
        return hpoa_stated.maximum(self.crowd_frequencies) if self.crowd_frequencies.nnz else hpoa_stated

    @cached_property
    def primary_implied(self) -> csr_array:
        """`primary_stated` propagated to ancestors. Only the rows that have a composite are recomputed."""
        hpoa_implied = pad_rows(self.disease_matrices.primary_implied, len(self.diseases))
        if not self.crowd_frequencies.nnz:
            return hpoa_implied
        changed_rows = scale_rows(self.primary_stated, count_row_entries(self.crowd_frequencies) > 0)
        changed_rows.eliminate_zeros()
        return hpoa_implied.maximum(propagate_frequencies(changed_rows, self.ontology))

    @cached_property
    def secondary_stated(self) -> csr_array:
        return pad_rows(self.disease_matrices.secondary_stated, len(self.diseases))

    @cached_property
    def literature_terms(self) -> csr_array:
        """Each disease's literature document: the terms that any source other than a cohort states."""
        catalogue = self.disease_matrices.catalogue
        entry_indices = [
            [catalogue.index[disease_id] for disease_id in disease_ids]
            for disease_ids in self.disease_matrices.diseases.ids
        ]
        hpoa_terms = build_incidence_matrix(entry_indices, len(catalogue)) @ catalogue.phenotype_matrix
        padded_terms = pad_rows(hpoa_terms, len(self.diseases))
        return padded_terms + self.crowd_frequencies.astype(bool) + self.mined_frequencies.astype(bool)


def build_knowledge_base(
    disease_matrices: DiseaseMatrices,
    *,
    crowd_profiles: Sequence[DiseaseProfile] = (),
    mined_profiles: Sequence[DiseaseProfile] = (),
    cohorts: Sequence[CohortPatients] = (),
) -> KnowledgeBase:
    names_by_id = {profile.disease_id: profile.name for profile in (*crowd_profiles, *mined_profiles)}
    for cohort in cohorts:
        names_by_id |= {
            disease_id: name for disease_id, name in cohort.diseases.items() if not names_by_id.get(disease_id)
        }
    diseases = disease_matrices.diseases.copy_with_diseases(names_by_id)
    ontology = disease_matrices.ontology
    return KnowledgeBase(
        disease_matrices=disease_matrices,
        diseases=diseases,
        crowd_frequencies=_build_frequency_matrix(crowd_profiles, diseases, ontology),
        mined_frequencies=_build_frequency_matrix(mined_profiles, diseases, ontology),
        patients=_concatenate_cohorts(cohorts, diseases, ontology),
    )


def _build_frequency_matrix(
    profiles: Iterable[DiseaseProfile], diseases: CandidateDiseases, ontology: Ontology
) -> csr_array:
    """Return the matrix of candidates by terms, with the maximum frequency where several `profiles` state a term."""
    frequency_by_cell: dict[tuple[int, int], float] = {}
    for profile in profiles:
        disease_index = diseases.get_index(profile.disease_id)
        for raw_id, frequency in profile.frequency_by_term_id.items():
            if frequency is not None and not frequency.value:
                continue
            for term_id in ontology.resolve_phenotypes([raw_id]).ids:
                cell = (disease_index, ontology.index[term_id])
                frequency_by_cell[cell] = max(frequency_by_cell.get(cell, 0), compute_expected_frequency(frequency))
    rows, columns = np.array(list(frequency_by_cell), np.int32).reshape(-1, 2).T
    values = np.array(list(frequency_by_cell.values()), np.float32)
    return csr_array((values, (rows, columns)), (len(diseases), len(ontology)))


def _concatenate_cohorts(
    cohorts: Sequence[CohortPatients], diseases: CandidateDiseases, ontology: Ontology
) -> DiagnosedPatients:
    # The empty blocks set the column counts when there is no cohort.
    term_blocks = [build_incidence_matrix([], len(ontology))]
    diagnosis_blocks = [build_incidence_matrix([], len(diseases))]
    for cohort in cohorts:
        term_blocks.append(cohort.build_term_matrix(ontology))
        candidate_indices = [[diseases.get_index(disease_id)] for disease_id in cohort.diseases]
        diagnosis_blocks.append(cohort.diagnoses @ build_incidence_matrix(candidate_indices, len(diseases)))
    patients = DiagnosedPatients(
        ids=np.array([patient_id for cohort in cohorts for patient_id in cohort.ids], object),
        cohort_indices=np.repeat(np.arange(len(cohorts), dtype=np.int32), [len(cohort) for cohort in cohorts]),
        groups=_encode_groups(group for cohort in cohorts for group in cohort.groups),
        terms=sparse.vstack(term_blocks, format="csr"),
        diagnoses=sparse.vstack(diagnosis_blocks, format="csr"),
    )
    # A newer release may have retired all of a patient's terms.
    return patients.select_rows(count_row_entries(patients.terms) > 0)


def _encode_groups(groups: Iterable[str]) -> IndexArray:
    """Return each patient's group code, which is the row of the group's first patient."""
    first_row_by_group: dict[str, int] = {}
    codes = [first_row_by_group.setdefault(group, row) if group else row for row, group in enumerate(groups)]
    return np.array(codes, np.int32)
