"""The diseases of one HPOA release and their profiles, with repeated rows pooled."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from common.files.archives import read_dataclass, write_dataclass
from common.numeric.arrays import IndexArray
from ontology.core.frequency import Frequency, parse_frequency
from ontology.core.ontology import Ontology

# Increment when `read_hpoa` returns different content for the same source, so that catalogue.npz is rebuilt.
# The search index, recogniser and diagnosis matrices are built from it: increment their versions too.
FORMAT_VERSION = 1


@dataclass(frozen=True)
class ProfileEntry:
    """One term of a disease, pooled from all HPOA rows for that pair."""

    term_id: str
    present: bool
    frequency: Frequency | None
    onset: str
    sex: str
    modifiers: tuple[str, ...]
    references: tuple[str, ...]
    evidence: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Disease profiles in CSR layout.

    The disease at index d has the entries `pointers[d]:pointers[d + 1]`, one per term, in id order. `terms`, `present`,
    `frequency_codes` and `detail_codes` have one element per entry. Entries cover every aspect: mask `terms` with
    `ontology.is_phenotype` to select phenotypes.
    """

    ontology: Ontology
    version: str
    ids: list[str]
    names: list[str]
    other_names: dict[str, list[str]]
    row_count: int
    notices: list[str]
    pointers: IndexArray
    terms: IndexArray
    present: NDArray[np.bool_]
    frequency_codes: IndexArray
    frequency_texts: list[str]
    detail_codes: IndexArray
    details: list[str]  # Tab-separated: onset, sex, modifiers, references, evidence.

    def __len__(self) -> int:
        return len(self.ids)

    def __contains__(self, disease_id: object) -> bool:
        return disease_id in self.index

    @cached_property
    def index(self) -> dict[str, int]:
        return {disease_id: index for index, disease_id in enumerate(self.ids)}

    @cached_property
    def frequencies(self) -> list[Frequency | None]:
        """The distinct frequencies, indexed by `frequency_codes`."""
        return [parse_frequency(text) for text in self.frequency_texts]

    @cached_property
    def phenotype_matrix(self) -> sparse.csr_array:
        """Diseases by terms: true where a phenotype is annotated as present. Ancestors are not added."""
        mask = self.present & self.ontology.is_phenotype[self.terms]
        shape = (len(self), len(self.ontology))
        matrix = sparse.csr_array((mask, self.terms, self.pointers), shape, copy=True)
        matrix.eliminate_zeros()
        return matrix

    def get_disease_name(self, disease_id: str) -> str:
        return self.names[self.index[disease_id]]

    def get_profile(self, disease_id: str) -> list[ProfileEntry]:
        """Return the entries of `disease_id`, or an empty list if this release does not contain it."""
        if disease_id not in self.index:
            return []
        disease_index = self.index[disease_id]
        entry_indices = range(self.pointers[disease_index], self.pointers[disease_index + 1])
        return [self._decode_entry(entry_index) for entry_index in entry_indices]

    def _decode_entry(self, entry_index: int) -> ProfileEntry:
        onset, sex, modifiers, references, evidence = self.details[self.detail_codes[entry_index]].split("\t")
        return ProfileEntry(
            term_id=self.ontology.ids[self.terms[entry_index]],
            present=bool(self.present[entry_index]),
            frequency=self.frequencies[self.frequency_codes[entry_index]],
            onset=onset,
            sex=sex,
            modifiers=split_hpoa_list(modifiers),
            references=split_hpoa_list(references),
            evidence=split_hpoa_list(evidence),
        )

    def save(self, path: Path) -> None:
        write_dataclass(path, self, format_version=FORMAT_VERSION, excluded_types=[Ontology])

    @classmethod
    def load(cls, path: Path, ontology: Ontology) -> Self:
        return read_dataclass(path, cls, format_version=FORMAT_VERSION, excluded_values={Ontology: ontology})


def split_hpoa_list(text: str) -> tuple[str, ...]:
    """Return the non-empty items of the semicolon-separated `text`."""
    return tuple(filter(None, text.split(";")))
