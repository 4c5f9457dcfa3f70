"""The result of either ranker for one patient."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Ranking:
    """The top candidates in descending order of score. Only `likelihood` sets the last two fields."""

    disease_indices: list[int]
    scores: list[float]
    probabilities: list[float] | None = None
    is_poor_fit: bool | None = None
