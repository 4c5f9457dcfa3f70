"""The candidates of a ranking. Equivalent catalogue entries, which describe the same disease, are one candidate."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from ontology.core.disease_equivalence import group_equivalent_diseases, normalise_disease_name
from ontology.core.identifiers import parse_disease_id
from ontology.core.mondo import Mondo


class _LookupKeys(NamedTuple):
    """The keys under which a disease may be indexed, in order of precedence."""

    disease_id: str
    concept_id: str
    normalised_name: str


@dataclass(frozen=True, eq=False)
class CandidateDiseases:
    ids: list[list[str]]  # Each candidate's disease ids, OMIM's first.
    names: list[str]
    index_by_key: dict[str, int]  # By disease id, Mondo concept id and normalised name.
    mondo: Mondo | None

    def __len__(self) -> int:
        return len(self.ids)

    @classmethod
    def from_names(cls, names_by_id: Mapping[str, str], mondo: Mondo | None) -> Self:
        """Build one candidate for each group of equivalent diseases in `names_by_id`."""
        ids_by_representative: dict[str, list[str]] = {}
        for disease_id, representative_id in group_equivalent_diseases(names_by_id, mondo).items():
            ids_by_representative.setdefault(representative_id, []).append(disease_id)
        concept_by_disease_id = mondo.concept_by_disease_id if mondo else {}
        index_by_key: dict[str, int] = {}
        for index, disease_ids in enumerate(ids_by_representative.values()):
            for disease_id in disease_ids:
                normalised_name = normalise_disease_name(names_by_id[disease_id])
                keys = (disease_id, concept_by_disease_id.get(disease_id), normalised_name)
                index_by_key |= {key: index for key in keys if key}
        names = [names_by_id[representative_id] for representative_id in ids_by_representative]
        return cls(list(ids_by_representative.values()), names, index_by_key, mondo)

    @cached_property
    def concept_ids(self) -> list[list[str]]:
        """Each candidate's distinct Mondo ids."""
        concept_by_disease_id = self.mondo.concept_by_disease_id if self.mondo else {}
        return [
            list(dict.fromkeys(filter(None, map(concept_by_disease_id.get, disease_ids)))) for disease_ids in self.ids
        ]

    def find_index(self, id_or_name: str) -> int | None:
        """Return the index of the candidate with this id or name, or None."""
        return self._find_index_by_keys(self._build_lookup_keys(id_or_name, ""))

    def get_index(self, id_or_name: str) -> int:
        """Return the index of the candidate with this id or name, or raise `KeyError`."""
        index = self.find_index(id_or_name)
        if index is None:
            raise KeyError(id_or_name)
        return index

    def copy_with_diseases(self, names_by_id: Mapping[str, str]) -> Self:
        """Return a copy in which each disease of `names_by_id` is merged with its equivalent, or else appended."""
        extended = type(self)(list(self.ids), list(self.names), dict(self.index_by_key), self.mondo)
        for raw_id, name in names_by_id.items():
            extended._add_disease(raw_id, name)
        return extended

    def _add_disease(self, raw_id: str, name: str) -> None:
        keys = self._build_lookup_keys(raw_id, name)
        index = self._find_index_by_keys(keys)
        if index is None:
            index = len(self)
            mondo_name = self.mondo.names.get(keys.concept_id) if self.mondo else None
            self.ids.append([keys.disease_id])
            self.names.append(name or mondo_name or raw_id)
        elif ":" in keys.disease_id and keys.disease_id not in self.ids[index]:
            # The inner lists are shared with the instance that was copied, so they must not be mutated.
            self.ids[index] = [*self.ids[index], keys.disease_id]
        for key in keys:
            self.index_by_key.setdefault(key, index)

    def _find_index_by_keys(self, keys: Iterable[str]) -> int | None:
        return next((self.index_by_key[key] for key in keys if key in self.index_by_key), None)

    def _build_lookup_keys(self, raw_id: str, name: str) -> _LookupKeys:
        disease_id = parse_disease_id(raw_id) or raw_id
        concept_id = self.mondo.concept_by_disease_id.get(disease_id, disease_id) if self.mondo else disease_id
        return _LookupKeys(disease_id, concept_id, normalise_disease_name(name or disease_id) or disease_id)
