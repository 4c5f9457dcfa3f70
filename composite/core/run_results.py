"""The result of building a composite, and its stored form."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from composite.core.estimates import Estimate
from composite.core.hierarchy import Hierarchy
from composite.core.methods import Composite
from composite.core.term_support import TermSupport
from ontology.core.ontology import Ontology


@dataclass(frozen=True)
class RunResult:
    candidate_ids: list[str]
    probabilities: list[float]
    unseen_term_count: float
    fixed_threshold: float | None
    parameters: dict[str, float]
    notices: list[str]
    independent_student_count: float
    mean_grade: float
    annotated_ids: list[str]  # The candidates that a student annotated directly.
    reported_absent_ids: list[str]
    encoded_support: dict[str, str]  # `TermSupport.to_json()` by term id.

    @classmethod
    def from_composite(cls, composite: Composite, support_by_id: Mapping[str, TermSupport]) -> Self:
        estimate = composite.estimate
        return cls(
            candidate_ids=estimate.hierarchy.term_ids,
            probabilities=estimate.probabilities.tolist(),
            unseen_term_count=estimate.unseen_term_count,
            fixed_threshold=estimate.fixed_threshold,
            parameters=composite.parameters,
            notices=composite.notices,
            independent_student_count=round(float(composite.votes.independence.sum()), 1),
            mean_grade=round(float(composite.votes.grades.mean()), 3),
            annotated_ids=[term_id for term_id, support in support_by_id.items() if support.exact_supporter_count],
            reported_absent_ids=[term_id for term_id, support in support_by_id.items() if support.is_reported_absent],
            encoded_support={term_id: support.to_json() for term_id, support in support_by_id.items()},
        )

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return cls(
            candidate_ids=values["terms"],
            probabilities=values["probabilities"],
            unseen_term_count=values["unseen"],
            fixed_threshold=values["fixed_threshold"],
            parameters=values["parameters"],
            notices=values["notices"],
            independent_student_count=values["independent"],
            mean_grade=values["mean_grade"],
            annotated_ids=values["chosen"],
            reported_absent_ids=values["absent"],
            encoded_support=values["testimony"],
        )

    def to_json(self) -> dict[str, Any]:
        """Return the value of `Run.result`, whose keys are stored."""
        return {
            "terms": self.candidate_ids,
            "probabilities": self.probabilities,
            "unseen": self.unseen_term_count,
            "fixed_threshold": self.fixed_threshold,
            "parameters": self.parameters,
            "notices": self.notices,
            "independent": self.independent_student_count,
            "mean_grade": self.mean_grade,
            "chosen": self.annotated_ids,
            "absent": self.reported_absent_ids,
            "testimony": self.encoded_support,
        }

    def build_estimate(self, ontology: Ontology) -> Estimate:
        hierarchy = Hierarchy.from_term_ids(ontology, self.candidate_ids)
        return Estimate(hierarchy, np.array(self.probabilities), self.unseen_term_count, self.fixed_threshold)

    def decode_term_support(self, term_id: str) -> TermSupport:
        """Return the support of `term_id`, which is empty if no student mentioned the term or a descendant."""
        return TermSupport.from_json(self.encoded_support.get(term_id, "{}"))
