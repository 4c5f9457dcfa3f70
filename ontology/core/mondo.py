"""One Mondo release: a disease hierarchy, and the equivalent OMIM, ORPHA and DECIPHER entries."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from common.files.archives import read_dataclass, write_dataclass

# Increment when `read_mondo` returns different content for the same source, so that mondo.npz is rebuilt.
FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Mondo:
    """Each mapping is keyed by MONDO id and contains every current Mondo disease."""

    version: str
    names: dict[str, str]
    synonyms: dict[str, list[str]]  # Exact synonyms only.
    parents: dict[str, list[str]]
    equivalents: dict[str, list[str]]

    @cached_property
    def concept_by_disease_id(self) -> dict[str, str]:
        """The MONDO id of each OMIM, ORPHA, DECIPHER or MONDO id."""
        return {
            disease_id: concept_id
            for concept_id, equivalent_ids in self.equivalents.items()
            for disease_id in (concept_id, *equivalent_ids)
        }

    def save(self, path: Path) -> None:
        write_dataclass(path, self, format_version=FORMAT_VERSION)

    @classmethod
    def load(cls, path: Path) -> Self:
        return read_dataclass(path, cls, format_version=FORMAT_VERSION)
