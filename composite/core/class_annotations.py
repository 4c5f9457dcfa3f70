"""The input of the composite methods: each student's terms for the known disease and the target disease."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

type TermIds = tuple[str, ...]


@dataclass(frozen=True)
class StudentAnnotations:
    """One student's present phenotypes for each disease, as current term ids."""

    id: str
    known: TermIds
    target: TermIds
    standard_index: int = 0  # Into `ClassAnnotations.standards`.

    @property
    def is_complete(self) -> bool:
        """Whether both annotations have a term. An empty one would otherwise count as a vote against every term."""
        return bool(self.known and self.target)


@dataclass(frozen=True)
class ClassAnnotations:
    """Everything that a composite is built from, which excludes the target disease's existing profile.

    One class has one standard. Pooled classes have one for each known disease.
    """

    standards: tuple[TermIds, ...]
    students: tuple[StudentAnnotations, ...]

    def select_students(self, student_indices: Iterable[int]) -> Self:
        """Return a copy that has only the students at `student_indices`, in that order."""
        return replace(self, students=tuple(self.students[index] for index in student_indices))


@dataclass(frozen=True)
class GradedClass:
    """A class whose target disease also has a standard, so that it can be used for evaluation or training."""

    annotations: ClassAnnotations
    target_standard: TermIds
