"""The terms of a publication, and their stored form."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from annotations.core.content import FindingData


class EvidenceCode(StrEnum):
    """HPO's evidence codes. Votes alone are a computed annotation, however many papers the voters cite."""

    VOTES = "IEA"
    CONFIRMED = "TAS"  # An expert confirmed the term.
    SOURCED = "PCS"  # An expert confirmed the term and saved it with a PubMed reference.


@dataclass(frozen=True)
class PublishedTerm:
    finding: FindingData
    is_implied: bool  # An ancestor of another published term, which is exported only with the closure.
    model_probability: float  # Before review.
    supporter_count: int
    evidence_code: str

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return cls(
            finding=FindingData.from_json(values["finding"]),
            is_implied=values["implied"],
            model_probability=values["probability"],
            supporter_count=values["supporters"],
            evidence_code=values["evidence"],
        )

    def to_json(self) -> dict[str, Any]:
        """Return an item of `Publication.content`, whose keys are stored."""
        return {
            "finding": vars(self.finding),
            "implied": self.is_implied,
            "probability": self.model_probability,
            "supporters": self.supporter_count,
            "evidence": self.evidence_code,
        }
