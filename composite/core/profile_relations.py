"""Classify terms by their relation to an existing profile. Reviewers see the result, and no method reads it."""

from collections.abc import Sequence

from annotations.core.content import FindingData
from ontology.core.ontology import Ontology

RELATIONS = ["same", "broader", "narrower", "new", "contradicts"]


class ProfileComparator:
    def __init__(self, ontology: Ontology, profile: Sequence[FindingData]) -> None:
        self.ontology = ontology
        self.present_ids = {
            finding.term
            for finding in profile
            if finding.present and ontology.is_phenotype[ontology.index[finding.term]]
        }
        self.absent_ids = {finding.term for finding in profile if not finding.present}
        self.closure_ids = ontology.compute_closure_ids(self.present_ids)

    def classify_term(self, term_id: str) -> str:
        """Return the relation of `term_id` to the profile, as one of `RELATIONS`."""
        if term_id in self.present_ids:
            return "same"
        if term_id in self.closure_ids:
            return "broader"
        ancestor_ids = self.ontology.compute_closure_ids([term_id])
        if ancestor_ids & self.absent_ids:
            return "contradicts"
        if ancestor_ids & self.present_ids:
            return "narrower"
        return "new"
