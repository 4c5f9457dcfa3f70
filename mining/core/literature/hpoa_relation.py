"""Compare a mined phenotype with the HPOA profile of its disease."""

from collections.abc import Iterable
from enum import StrEnum

from ontology.core.catalogue import Catalogue


class HpoaRelation(StrEnum):
    NEW = "new"
    NARROWER = "narrower"  # An ancestor is annotated as present.
    EXCLUDED = "excluded"  # The term or an ancestor is annotated as absent.
    IMPLIED = "implied"  # A descendant is annotated as present.
    ANNOTATED = "annotated"

    @property
    def is_new(self) -> bool:
        return self not in (HpoaRelation.IMPLIED, HpoaRelation.ANNOTATED)


class HpoaProfile:
    """The union of the profiles of `disease_ids`, which are equivalent diseases."""

    def __init__(self, catalogue: Catalogue, disease_ids: Iterable[str]) -> None:
        entries = [entry for disease_id in disease_ids for entry in catalogue.get_profile(disease_id)]
        self._ontology = catalogue.ontology
        self._present_ids = {entry.term_id for entry in entries if entry.present}
        self._implied_ids = self._ontology.compute_closure_ids(self._present_ids)
        self._absent_ids = {entry.term_id for entry in entries if not entry.present} - self._implied_ids

    def classify_term(self, term_id: str) -> HpoaRelation:
        if term_id in self._implied_ids:
            return HpoaRelation.ANNOTATED if term_id in self._present_ids else HpoaRelation.IMPLIED
        closure_ids = self._ontology.compute_closure_ids([term_id])
        if closure_ids & self._absent_ids:
            return HpoaRelation.EXCLUDED
        return HpoaRelation.NARROWER if closure_ids & self._present_ids else HpoaRelation.NEW
