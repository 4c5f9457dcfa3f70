"""Sentence embeddings of the names and definitions in a search index."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from common.files.versions import read_directory_version, write_directory_version
from common.numeric.arrays import Float32Array
from ontology.core.search.tables import IndexTables

# Increment when `from_tables` returns different content, so that `load_encoder` encodes each release again.
FORMAT_VERSION = 1
# In the order of the fields of `IndexVectors`.
ARRAY_FILES = ("names.npy", "definitions.npy", "entries.npy", "axes.npy")
# Every entry is compared with every query, so that comparison uses only the leading principal axes.
PRINCIPAL_AXIS_COUNT = 128

# Returns one unit vector for each text.
type EncodeFunction = Callable[[Sequence[str]], Float32Array]


@dataclass(frozen=True, eq=False)
class IndexVectors:
    names: NDArray[np.int8]
    definitions: NDArray[np.int8]
    entries: Float32Array  # A combination of each entry's names and definition, projected on `axes`.
    axes: Float32Array

    @classmethod
    def from_tables(cls, tables: IndexTables, definitions: Sequence[str], encode_texts: EncodeFunction) -> Self:
        """Encode the names in `tables` and `definitions`, which has one text, possibly empty, for each entry."""
        labelled_definitions = []
        for entry_index, definition in enumerate(definitions):
            label = tables.get_label(entry_index)
            labelled_definitions.append(f"{label}: {definition}" if definition else label)
        vectors = encode_texts([*tables.names, *labelled_definitions])
        name_vectors, definition_vectors = np.split(vectors, [len(tables.names)])

        name_counts = np.diff(tables.name_pointers)
        mean_name_vectors = np.add.reduceat(name_vectors, tables.name_pointers[:-1]) / name_counts[:, None]
        entry_vectors = 2 * mean_name_vectors + definition_vectors
        entry_vectors /= np.linalg.norm(entry_vectors, axis=1, keepdims=True)
        axes = np.linalg.eigh(entry_vectors.T @ entry_vectors).eigenvectors[:, -PRINCIPAL_AXIS_COUNT:]
        return cls(
            names=_quantise_vectors(name_vectors),
            definitions=_quantise_vectors(definition_vectors),
            entries=(entry_vectors @ axes).astype(np.float32),
            axes=axes.astype(np.float32),
        )

    def save(self, directory: Path) -> None:
        write_directory_version(directory, FORMAT_VERSION)
        arrays: list[np.ndarray] = [self.names, self.definitions, self.entries, self.axes]
        for file_name, array in zip(ARRAY_FILES, arrays, strict=True):
            np.save(directory / file_name, array)

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Memory-map the arrays in `directory`, so that all processes on a host share one copy."""
        stored_version = read_directory_version(directory)
        if stored_version != FORMAT_VERSION:
            raise ValueError(f"{directory} has format version {stored_version}, expected {FORMAT_VERSION}")
        arrays = [np.asarray(np.load(directory / file_name, mmap_mode="r")) for file_name in ARRAY_FILES]
        return cls(*arrays)


class EmbeddingSimilarity:
    """The cosine similarities between one query and the vectors of an index."""

    def __init__(self, vectors: IndexVectors, query_vector: Float32Array) -> None:
        self._vectors = vectors
        self._query_vector = query_vector
        self.entry_cosines = vectors.entries @ (query_vector @ vectors.axes)

    def compute_name_cosines(self, name_indices: NDArray[np.intp]) -> Float32Array:
        return self._compute_cosines(self._vectors.names[name_indices])

    def compute_definition_cosines(self, entry_indices: NDArray[np.intp]) -> Float32Array:
        return self._compute_cosines(self._vectors.definitions[entry_indices])

    def _compute_cosines(self, quantised_vectors: NDArray[np.int8]) -> Float32Array:
        vectors = quantised_vectors.astype(np.float32)
        norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        return vectors @ self._query_vector / norms


def _quantise_vectors(vectors: Float32Array) -> NDArray[np.int8]:
    """Scale each of `vectors` to the full int8 range. Only its direction is used."""
    scales = 127 / np.abs(vectors).max(axis=1, keepdims=True)
    return np.rint(vectors * scales).astype(np.int8)
