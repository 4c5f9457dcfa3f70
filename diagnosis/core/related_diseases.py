"""Finds the diseases that are related by class, by gene or by profile similarity.

A profile has only the findings reported so far. The profiles of related diseases estimate the unreported ones.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from diagnosis.core.candidate_diseases import CandidateDiseases
from diagnosis.core.matrices import build_averaging_matrix, compute_dense_product, scale_rows
from ontology.core.disease_equivalence import normalise_disease_name

MAX_SIMILAR_DISEASES = 20
MAX_SIBLING_CLASS_SIZE = 150
ROW_BATCH_SIZE = 1024
# Words that distinguish the members of a series, as in "Deafness, autosomal recessive 4B".
SUBTYPE_WORD_PATTERN = re.compile(
    r"\d+[a-z]{0,2}\d*|[ivx]+[a-d]?|[a-z]\d*"
    r"|autosomal|dominant|recessive|linked|syndrome|disease|complementation|group|familial|hereditary"
)


def compute_series_key(name: str) -> str:
    """Return the normalised `name` without its subtype words, which is equal for the members of a numbered series."""
    return " ".join(word for word in normalise_disease_name(name).split() if not SUBTYPE_WORD_PATTERN.fullmatch(word))


class DiseaseClasses:
    """The classes of each candidate: its Mondo parents, smallest first, and then its series."""

    def __init__(self, diseases: CandidateDiseases, subtype_indices: Iterable[int]) -> None:
        """Only `subtype_indices` are class members: the OMIM diseases, which are split by gene, in id order."""
        parents_by_concept = diseases.mondo.parents if diseases.mondo else {}
        parent_ids = [
            [parent_id for concept_id in concept_ids for parent_id in parents_by_concept[concept_id]]
            for concept_ids in diseases.concept_ids
        ]
        self.series_keys = [compute_series_key(name) for name in diseases.names]
        self.members_by_class: defaultdict[str, list[int]] = defaultdict(list)
        for disease_index in subtype_indices:
            for class_key in {*parent_ids[disease_index], self.series_keys[disease_index]}:
                self.members_by_class[class_key].append(disease_index)
        self.class_keys: list[list[str]] = []
        for disease_parent_ids, series_key in zip(parent_ids, self.series_keys, strict=True):
            class_keys = sorted(disease_parent_ids, key=lambda parent_id: len(self.members_by_class[parent_id]))
            if series_key:
                class_keys.append(series_key)
            self.class_keys.append(class_keys)

    def count_earlier_subtypes(self, disease_index: int) -> int:
        """Count the series members with a lower OMIM number. More frequent subtypes tend to be discovered first."""
        members = self.members_by_class[self.series_keys[disease_index]]
        return members.index(disease_index) if disease_index in members else 0

    def list_siblings(self, disease_index: int) -> list[int]:
        """Return the other members of the candidate's first class that has 2 to `MAX_SIBLING_CLASS_SIZE` members."""
        for class_key in self.class_keys[disease_index]:
            members = self.members_by_class[class_key]
            if 1 < len(members) <= MAX_SIBLING_CLASS_SIZE and disease_index in members:
                return [member for member in members if member != disease_index]
        return []


def build_shared_gene_weights(
    disease_ids_by_gene: Mapping[str, Sequence[str]], diseases: CandidateDiseases
) -> csr_array:
    """Return the matrix that averages, for each candidate, the other OMIM diseases that share one of its genes."""
    related_indices: list[set[int]] = [set() for _ in diseases.ids]
    for disease_ids in disease_ids_by_gene.values():
        indices = {
            diseases.index_by_key[disease_id]
            for disease_id in disease_ids
            if disease_id.startswith("OMIM") and disease_id in diseases.index_by_key
        }
        for index in indices:
            related_indices[index] |= indices - {index}
    return build_averaging_matrix(list(map(sorted, related_indices)), len(diseases))


def build_similar_disease_weights(profiles: csr_array) -> csr_array:
    """Return the matrix that averages each row's nearest other rows of `profiles`, weighted by squared cosine."""
    norms = np.sqrt(profiles.power(2).sum(axis=1))
    unit_rows = scale_rows(profiles, 1 / np.maximum(norms, 1e-9))
    unit_columns = unit_rows.T.tocsr()
    row_count = unit_rows.shape[0]
    neighbour_count = min(MAX_SIMILAR_DISEASES, row_count)
    blocks = []
    for start in range(0, row_count, ROW_BATCH_SIZE):
        cosines = compute_dense_product(unit_rows[start : start + ROW_BATCH_SIZE], unit_columns)
        np.fill_diagonal(cosines[:, start:], 0)
        neighbour_indices = np.argpartition(cosines, -neighbour_count, axis=1)[:, -neighbour_count:].astype(np.int32)
        weights = np.take_along_axis(cosines, neighbour_indices, axis=1) ** 2
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
        pointers = np.arange(len(cosines) + 1, dtype=np.int32) * neighbour_count
        blocks.append(csr_array((weights.ravel(), neighbour_indices.ravel(), pointers), cosines.shape))
    return sparse.vstack(blocks, format="csr")
