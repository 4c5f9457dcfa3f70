"""A class's annotations as vote matrices, with each student's grade and the discount for copied work."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from common.numeric.arrays import BoolArray, FloatArray, IndexArray
from composite.core.class_annotations import ClassAnnotations, TermIds
from composite.core.hierarchy import Hierarchy
from ontology.core.ontology import Ontology

# Limits on the Jaccard index of two students' exact terms. Between them, the discount rises linearly.
MAX_INDEPENDENT_JACCARD = 0.35
MIN_COPIED_JACCARD = 0.65
STUDENT_BATCH_SIZE = 500


@dataclass(frozen=True, eq=False)
class VoteMatrix:
    """Students by candidate terms, for one disease. The candidates are all annotated terms and their ancestors."""

    hierarchy: Hierarchy
    exact: sparse.csr_array  # 1 where the student annotated the term itself.
    closed: sparse.csr_array  # 1 where the student annotated the term or a descendant.

    @classmethod
    def from_term_sets(cls, ontology: Ontology, term_sets: Sequence[TermIds]) -> Self:
        exact = ontology.build_term_matrix(term_sets)
        closed = exact @ ontology.phenotype_ancestors
        candidate_indices = np.flatnonzero(np.bincount(closed.indices)).astype(np.int32)
        return cls(
            hierarchy=Hierarchy(ontology, candidate_indices),
            exact=exact[:, candidate_indices].astype(float),
            closed=closed[:, candidate_indices].astype(float),
        )

    @property
    def exact_counts(self) -> IndexArray:
        """The number of terms that each student annotated."""
        return np.diff(self.exact.indptr)

    @property
    def closure_sizes(self) -> IndexArray:
        """The number of terms that each student annotated, including their ancestors."""
        return np.diff(self.closed.indptr)


@dataclass(frozen=True, eq=False)
class KnownDiseaseVotes:
    """The known-disease votes of the students who share one standard."""

    student_indices: IndexArray
    matrix: VoteMatrix
    is_correct: BoolArray  # Whether each candidate is in the standard's closure.
    is_exact_term: BoolArray  # Whether each candidate is in the standard itself.
    standard_closure_size: int  # Includes the terms that are not candidates.

    @classmethod
    def from_standard(cls, ontology: Ontology, class_annotations: ClassAnnotations, standard_index: int) -> Self:
        students = class_annotations.students
        student_indices = [index for index, student in enumerate(students) if student.standard_index == standard_index]
        matrix = VoteMatrix.from_term_sets(ontology, [students[index].known for index in student_indices])
        standard = class_annotations.standards[standard_index]
        closure_indices = ontology.compute_closure_indices(standard)
        return cls(
            student_indices=np.array(student_indices, np.int32),
            matrix=matrix,
            is_correct=matrix.hierarchy.build_mask(closure_indices),
            is_exact_term=matrix.hierarchy.build_mask(ontology.get_term_indices(standard)),
            standard_closure_size=len(closure_indices),
        )

    @cached_property
    def true_positive_counts(self) -> FloatArray:
        return self.matrix.closed @ self.is_correct

    @cached_property
    def grades(self) -> FloatArray:
        """Each student's automatic Jaccard score, G in Chang et al. 2020."""
        union_sizes = self.matrix.closure_sizes + self.standard_closure_size - self.true_positive_counts
        return self.true_positive_counts / np.maximum(union_sizes, 1)


@dataclass(frozen=True, eq=False)
class ClassVotes:
    """The votes on the target disease, and one group of known-disease votes for each standard."""

    target: VoteMatrix
    known_groups: list[KnownDiseaseVotes]

    @classmethod
    def from_annotations(cls, ontology: Ontology, class_annotations: ClassAnnotations) -> Self:
        students = class_annotations.students
        standard_indices = sorted({student.standard_index for student in students})
        return cls(
            target=VoteMatrix.from_term_sets(ontology, [student.target for student in students]),
            known_groups=[
                KnownDiseaseVotes.from_standard(ontology, class_annotations, index) for index in standard_indices
            ],
        )

    @property
    def student_count(self) -> int:
        return self.target.exact.shape[0]

    def merge_group_values(self, group_values: Sequence[FloatArray | IndexArray | float]) -> FloatArray:
        """Return one value per student in class order, from a scalar or a per-student array for each known group."""
        student_values = np.zeros(self.student_count)
        for group, values in zip(self.known_groups, group_values, strict=True):
            student_values[group.student_indices] = values
        return student_values

    @cached_property
    def grades(self) -> FloatArray:
        return self.merge_group_values([group.grades for group in self.known_groups])

    @cached_property
    def independence(self) -> FloatArray:
        """Each student's vote weight: 1 for independent work, and 1/k for each of k identical submissions."""
        class_order = np.concatenate([group.student_indices for group in self.known_groups]).argsort()
        known_terms = sparse.block_diag([group.matrix.exact for group in self.known_groups], format="csr")[class_order]
        student_terms = sparse.hstack([known_terms, self.target.exact], format="csr")
        term_students = student_terms.T.tocsr()
        term_counts = np.diff(student_terms.indptr)

        copy_counts = []
        for start in range(0, self.student_count, STUDENT_BATCH_SIZE):
            batch = slice(start, start + STUDENT_BATCH_SIZE)
            shared_counts = (student_terms[batch] @ term_students).toarray()
            jaccard = shared_counts / (term_counts[batch, None] + term_counts - shared_counts)
            copy_degrees = (jaccard - MAX_INDEPENDENT_JACCARD) / (MIN_COPIED_JACCARD - MAX_INDEPENDENT_JACCARD)
            copy_counts.append(copy_degrees.clip(0, 1).sum(axis=1))
        return 1 / np.concatenate(copy_counts)
