"""The per-candidate matrices that depend only on the HPOA release and Mondo, and are cached in a file."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from common.files.archives import read_dataclass, write_dataclass
from common.numeric.arrays import BoolArray
from common.numeric.sparse_matrices import get_row_indices
from diagnosis.core.candidate_diseases import CandidateDiseases
from diagnosis.core.genes import GeneAnnotations
from diagnosis.core.matrices import build_averaging_matrix, count_row_entries, scale_columns, scale_rows
from diagnosis.core.profiles import TermBackground, compute_expected_frequency, propagate_frequencies
from diagnosis.core.related_diseases import DiseaseClasses, build_shared_gene_weights, build_similar_disease_weights
from ontology.core.bundled_release import get_bundled_package_version
from ontology.core.catalogue import Catalogue
from ontology.core.mondo import Mondo
from ontology.core.ontology import Ontology

# Increment when `build_disease_matrices` returns different content or a stored field is renamed, so that the
# stored matrices are rebuilt.
FORMAT_VERSION = 3
X_LINKED_RECESSIVE = "HP:0001419"
OTHER_MENDELIAN_MODES = {"HP:0000006", "HP:0000007", "HP:0001417", "HP:0001423"}


@dataclass(frozen=True, eq=False)
class DiseaseMatrices:
    """Each matrix has a row per candidate. A `*_weights` row averages catalogue entries or other candidates.

    A "stated" matrix has the frequencies of terms as annotated, and an "implied" one includes their ancestors.
    """

    catalogue: Catalogue
    diseases: CandidateDiseases
    primary_entry_weights: csr_array  # The OMIM entry, or the other entries if there is none.
    secondary_entry_weights: csr_array  # The equivalent entries, or else Orphanet's entry for the parent class.
    sibling_weights: csr_array  # A candidate without siblings has its row of `similar_disease_weights`.
    shared_gene_weights: csr_array
    similar_disease_weights: csr_array
    has_gene: BoolArray
    has_equivalent: BoolArray  # Better-known diseases are in more than one catalogue.
    is_parent_class: BoolArray  # A class that OMIM splits into subtypes.
    is_x_linked: BoolArray  # Recessive, with no other mode of inheritance.
    earlier_subtype_counts: NDArray[np.int64]  # The subtypes of the same series that were catalogued earlier.

    @property
    def ontology(self) -> Ontology:
        return self.catalogue.ontology

    @cached_property
    def entry_frequencies(self) -> csr_array:
        return build_entry_frequencies(self.catalogue)

    @cached_property
    def primary_stated(self) -> csr_array:
        return self.primary_entry_weights @ self.entry_frequencies

    @cached_property
    def primary_implied(self) -> csr_array:
        return propagate_frequencies(self.primary_stated, self.ontology)

    @cached_property
    def primary_implied_by_term(self) -> csr_array:
        return self.primary_implied.T.tocsr()

    @cached_property
    def secondary_stated(self) -> csr_array:
        return self.secondary_entry_weights @ self.entry_frequencies

    @cached_property
    def secondary_implied(self) -> csr_array:
        return propagate_frequencies(self.secondary_stated, self.ontology)

    @cached_property
    def background(self) -> TermBackground:
        return TermBackground.from_profiles(self.primary_stated, self.primary_implied, self.ontology)

    @cached_property
    def cited_references(self) -> set[str]:
        """The ids of the publications that HPOA cites."""
        reference_fields = (detail.split("\t")[3] for detail in self.catalogue.details)
        return {reference for field in reference_fields for reference in field.split(";") if reference}

    def save(self, path: Path) -> None:
        # `shared_gene_weights` and `has_gene` are computed from the bundled gene annotations.
        write_dataclass(
            path,
            self,
            format_version=FORMAT_VERSION,
            input_key=get_bundled_package_version(),
            excluded_types=[Catalogue, Mondo | None],
        )

    @classmethod
    def load(cls, path: Path, catalogue: Catalogue, mondo: Mondo | None) -> Self:
        return read_dataclass(
            path,
            cls,
            format_version=FORMAT_VERSION,
            input_key=get_bundled_package_version(),
            excluded_values={Catalogue: catalogue, Mondo | None: mondo},
        )


def build_entry_frequencies(catalogue: Catalogue) -> csr_array:
    """Return the matrix of catalogue entries by terms with the frequency of each phenotype annotated as present."""
    frequency_by_code = np.array(list(map(compute_expected_frequency, catalogue.frequencies)), np.float32)
    is_present_phenotype = catalogue.present & catalogue.ontology.is_phenotype[catalogue.terms]
    values = np.where(is_present_phenotype, frequency_by_code[catalogue.frequency_codes], 0)
    shape = (len(catalogue), len(catalogue.ontology))
    matrix = csr_array((values, catalogue.terms, catalogue.pointers), shape, copy=True)
    matrix.eliminate_zeros()
    return matrix


def build_disease_matrices(catalogue: Catalogue, mondo: Mondo | None, genes: GeneAnnotations) -> DiseaseMatrices:
    diseases = CandidateDiseases.from_names(dict(zip(catalogue.ids, catalogue.names, strict=True)), mondo)
    disease_indices = range(len(diseases))
    entry_frequencies = build_entry_frequencies(catalogue)
    omim_entries, other_entries = _partition_entries(diseases, catalogue, entry_frequencies)
    classes = DiseaseClasses(diseases, [index for index in disease_indices if omim_entries[index]])
    parent_indices = _find_parent_candidates(diseases, classes, omim_entries, other_entries)

    is_parent_class = np.zeros(len(diseases), bool)
    is_parent_class[[parent for parents in parent_indices for parent in parents if not omim_entries[parent]]] = True
    primary_entries = [omim_entries[index] or other_entries[index] for index in disease_indices]
    secondary_entries: list[list[int]] = [[] for _ in disease_indices]
    for index in disease_indices:
        if omim_entries[index] and other_entries[index]:
            secondary_entries[index] = other_entries[index]
        elif parent_indices[index]:
            secondary_entries[index] = other_entries[parent_indices[index][0]]

    primary_entry_weights = build_averaging_matrix(primary_entries, len(catalogue))
    stated = primary_entry_weights @ entry_frequencies
    implied = propagate_frequencies(stated, catalogue.ontology)
    background = TermBackground.from_profiles(stated, implied, catalogue.ontology)
    similar_disease_weights = build_similar_disease_weights(scale_columns(implied, background.information))
    sibling_weights = build_averaging_matrix([classes.list_siblings(index) for index in disease_indices], len(diseases))
    has_no_siblings = count_row_entries(sibling_weights) == 0
    return DiseaseMatrices(
        catalogue=catalogue,
        diseases=diseases,
        primary_entry_weights=primary_entry_weights,
        secondary_entry_weights=build_averaging_matrix(secondary_entries, len(catalogue)),
        sibling_weights=sibling_weights + scale_rows(similar_disease_weights, has_no_siblings),
        shared_gene_weights=build_shared_gene_weights(genes.disease_ids_by_gene, diseases),
        similar_disease_weights=similar_disease_weights,
        has_gene=np.array([disease_ids[0] not in genes.unsolved_disease_ids for disease_ids in diseases.ids]),
        has_equivalent=np.array([len(disease_ids) > 1 for disease_ids in diseases.ids]),
        is_parent_class=is_parent_class,
        earlier_subtype_counts=np.array([classes.count_earlier_subtypes(index) for index in disease_indices]),
        is_x_linked=primary_entry_weights @ _compute_x_linked_mask(catalogue) > 0.5,
    )


def _partition_entries(
    diseases: CandidateDiseases, catalogue: Catalogue, entry_frequencies: csr_array
) -> tuple[list[list[int]], list[list[int]]]:
    """Return the indices of each candidate's OMIM entries and of its other entries. Empty entries are omitted."""
    omim_entries: list[list[int]] = [[] for _ in diseases.ids]
    other_entries: list[list[int]] = [[] for _ in diseases.ids]
    for disease_index, disease_ids in enumerate(diseases.ids):
        for disease_id in disease_ids:
            entry_index = catalogue.index[disease_id]
            if len(get_row_indices(entry_frequencies, entry_index)):
                entries = omim_entries if disease_id.startswith("OMIM") else other_entries
                entries[disease_index].append(entry_index)
    return omim_entries, other_entries


def _find_parent_candidates(
    diseases: CandidateDiseases, classes: DiseaseClasses, omim_entries: list[list[int]], other_entries: list[list[int]]
) -> list[list[int]]:
    """Return, for each candidate with an OMIM entry, the candidates whose Orphanet entry describes a class of it."""
    non_omim_indices = [index for index, entries in enumerate(other_entries) if entries]
    candidate_by_class = {concept_id: index for index in non_omim_indices for concept_id in diseases.concept_ids[index]}
    candidate_by_class |= {classes.series_keys[index]: index for index in non_omim_indices if not omim_entries[index]}
    return [
        [candidate_by_class[key] for key in class_keys if key in candidate_by_class] if entries else []
        for class_keys, entries in zip(classes.class_keys, omim_entries, strict=True)
    ]


def _compute_x_linked_mask(catalogue: Catalogue) -> BoolArray:
    """Return whether X-linked recessive is the only Mendelian mode of inheritance of each catalogue entry."""
    annotation_entries = np.repeat(np.arange(len(catalogue)), np.diff(catalogue.pointers))

    def has_any_mode(mode_ids: set[str]) -> BoolArray:
        term_indices = catalogue.ontology.get_term_indices(mode for mode in mode_ids if mode in catalogue.ontology)
        matching_entries = annotation_entries[np.isin(catalogue.terms, term_indices)]
        return np.bincount(matching_entries, minlength=len(catalogue)) > 0

    return has_any_mode({X_LINKED_RECESSIVE}) & ~has_any_mode(OTHER_MENDELIAN_MODES)
