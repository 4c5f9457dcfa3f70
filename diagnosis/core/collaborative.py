"""The collaborative filter of Shen et al. (AMIA 2017), with their fusion strategies (JMIR Med Inform 2018)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csr_array

from common.numeric.arrays import FloatArray, IndexArray
from common.numeric.ragged import expand_row_indices
from diagnosis.core.knowledge_base import DiagnosedPatients, KnowledgeBase
from diagnosis.core.matrices import count_row_entries
from diagnosis.core.neighbours import DocumentIndex, select_top_indices
from diagnosis.core.patients import Patient
from diagnosis.core.rankings import Ranking
from diagnosis.core.similarity import MEASURES

NEAREST = "nearest"
THRESHOLD = "threshold"
NEIGHBOURHOOD_LABELS = {NEAREST: "Nearest neighbours", THRESHOLD: "Threshold"}
COHORT_ONLY = "cohort"
LITERATURE = "literature"
PRUNED = "pruned"
FUSION_LABELS = {
    COHORT_ONLY: "Cohort only",
    LITERATURE: "Cohort and literature",
    PRUNED: "Cohort and pruned literature",
}
# Table 2 of the 2017 paper, by similarity measure.
DEFAULT_NEIGHBOUR_COUNTS = {"tanimoto": 8, "overlap": 11, "fager-mcgowan": 10, "log-likelihood": 4}
DEFAULT_THRESHOLDS = {"tanimoto": 0.21, "overlap": 0.34, "fager-mcgowan": 0.17, "log-likelihood": 0.84}


@dataclass(frozen=True)
class Neighbourhood:
    """The `neighbour_count` most similar documents or, if that is None, all whose similarity exceeds `threshold`."""

    measure_name: str
    neighbour_count: int | None
    threshold: float = 0.0

    @classmethod
    def from_parameter(cls, measure_name: str, kind: str, parameter: float | None = None) -> Self:
        """`parameter` is the neighbour count or the threshold, according to `kind`. The default is the paper's."""
        if kind == NEAREST:
            return cls(measure_name, int(parameter or DEFAULT_NEIGHBOUR_COUNTS[measure_name]))
        return cls(measure_name, None, DEFAULT_THRESHOLDS[measure_name] if parameter is None else parameter)


@dataclass(frozen=True, eq=False)
class Corpus:
    """One document for each patient, followed by one for each disease that has literature terms."""

    documents: DocumentIndex
    diagnoses: csr_array  # Documents by candidates.
    patient_count: int

    @classmethod
    def from_fusion(cls, patients: DiagnosedPatients, literature_terms: csr_array, fusion: str) -> Self:
        """Combine `patients` with `literature_terms` (candidates by terms) by the strategy `fusion`."""
        if fusion == PRUNED:
            # Textbox 2 as printed prunes every disease-term pair. The intent is to retain those in the cohort.
            literature_terms = literature_terms.multiply(patients.diagnoses.T @ patients.terms).tocsr()
        if fusion == COHORT_ONLY:
            disease_indices = np.empty(0, np.intp)
        else:
            disease_indices = np.flatnonzero(count_row_entries(literature_terms))
        literature_diagnoses = sparse.eye_array(literature_terms.shape[0], dtype=bool, format="csr")[disease_indices]
        terms = sparse.vstack([patients.terms, literature_terms[disease_indices]], format="csr")
        diagnoses = sparse.vstack([patients.diagnoses, literature_diagnoses], format="csr")
        return cls(DocumentIndex(terms), diagnoses, len(patients))

    def find_neighbours(
        self, term_indices: IndexArray, neighbourhood: Neighbourhood
    ) -> tuple[NDArray[np.intp], FloatArray]:
        """Return the indices and similarities of the documents in `neighbourhood`, most similar first."""
        similarities = self.documents.compute_similarities(term_indices, MEASURES[neighbourhood.measure_name])
        neighbour_indices = select_top_indices(
            similarities, limit=neighbourhood.neighbour_count, threshold=neighbourhood.threshold
        )
        return neighbour_indices, similarities[neighbour_indices]

    def sum_votes(self, neighbour_indices: NDArray[np.integer], similarities: FloatArray) -> FloatArray:
        """Return each candidate's score: the summed similarity of the neighbours that have that diagnosis."""
        # This equals a sparse product, whose overhead would dominate the running time of an evaluation.
        entry_indices, entry_rows = expand_row_indices(self.diagnoses.indptr, neighbour_indices)
        votes = np.bincount(self.diagnoses.indices[entry_indices], similarities[entry_rows], self.diagnoses.shape[1])
        return np.asarray(votes, np.float64)


def rank_by_neighbours(
    patients: Iterable[Patient], knowledge_base: KnowledgeBase, corpus: Corpus, neighbourhood: Neighbourhood, limit: int
) -> Iterator[Ranking]:
    """Yield the `limit` highest-scoring candidates for each of `patients`."""
    for patient in patients:
        term_indices = knowledge_base.ontology.get_term_indices(patient.observed)
        neighbour_indices, similarities = corpus.find_neighbours(term_indices, neighbourhood)
        votes = corpus.sum_votes(neighbour_indices, similarities)
        top_indices = select_top_indices(votes, limit=limit)
        yield Ranking(top_indices.tolist(), votes[top_indices].tolist())
