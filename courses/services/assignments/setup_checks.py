"""The expected allocation of an assignment's diseases, and warnings for its instructor."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from annotations.services.sparse_profiles import MAX_SPARSE_PROFILE_TERMS
from courses.core.pair_allocation import DiseasePair, allocate_pairs
from courses.models import Assignment, AssignmentDisease
from courses.services.assignments.allocation import list_allocated_pairs, list_possible_pairs
from courses.services.withheld_diseases import get_running_coursework
from ontology.services.queries import include_equivalent_diseases

MIN_STANDARD_SIZE = 2 * MAX_SPARSE_PROFILE_TERMS
MAX_BASELINE_JACCARD = 0.35
# In Chang et al. 2020, a composite from seven students lost 10-15% of its F1.
MIN_STUDENT_COUNT = 10
RECOMMENDED_STUDENT_COUNT = 20


@dataclass(frozen=True)
class SetupReport:
    """The student counts include students who have no pair yet."""

    disease_student_counts: list[tuple[AssignmentDisease, int]]
    pairs: list[tuple[list[AssignmentDisease], int]]
    warnings: list[str]


def check_assignment_setup(assignment: Assignment) -> SetupReport:
    """Return the expected number of students for each disease and pair of `assignment`, with any warnings."""
    diseases_by_id = assignment.diseases.select_related("disease", "standard").in_bulk()
    assignment_diseases = list(diseases_by_id.values())
    pair_counts = _predict_pair_counts(assignment, assignment_diseases)
    student_counts = Counter(disease_id for pair in pair_counts.elements() for disease_id in pair)

    pairs = []
    for pair, student_count in sorted(pair_counts.items()):
        pairs.append(([diseases_by_id[disease_id] for disease_id in pair], student_count))
    diseases_by_role = sorted(assignment_diseases, key=lambda assignment_disease: assignment_disease.role)
    return SetupReport(
        disease_student_counts=[(row, student_counts[row.pk]) for row in diseases_by_role],
        pairs=pairs,
        warnings=[
            *_iter_standard_warnings(assignment_diseases),
            *_iter_class_size_warnings(assignment_diseases, pair_counts, student_counts),
            *_iter_practice_warnings(assignment_diseases),
        ],
    )


def _predict_pair_counts(
    assignment: Assignment, assignment_diseases: Collection[AssignmentDisease]
) -> Counter[DiseasePair]:
    """Return the number of students that each pair will have once every active student has one."""
    allocated_pairs = list_allocated_pairs(assignment)
    pair_counts = Counter(allocated_pairs)
    student_count = assignment.course.memberships.filter_active().filter_students().count()
    if possible_pairs := list_possible_pairs(assignment_diseases):
        pair_counts.update(allocate_pairs(possible_pairs, allocated_pairs, student_count - len(allocated_pairs)))
    return pair_counts


def _iter_standard_warnings(assignment_diseases: Collection[AssignmentDisease]) -> Iterator[str]:
    for assignment_disease in assignment_diseases:
        if assignment_disease.standard is None or assignment_disease.is_practice:
            continue
        name = assignment_disease.disease.name
        term_count = assignment_disease.standard_size
        if term_count < MIN_STANDARD_SIZE:
            yield (
                f"The standard for {name} is thin, with {term_count} term(s). Good work would score badly "
                "against it: make the disease a target with no standard, or write a fuller one."
            )
        baseline = assignment_disease.baseline_score.jaccard
        if baseline > MAX_BASELINE_JACCARD:
            yield f"The guessing baseline, a list of common terms, scores {baseline:.2f} for {name}."


def _iter_class_size_warnings(
    assignment_diseases: Collection[AssignmentDisease], pair_counts: Counter[DiseasePair], student_counts: Counter[int]
) -> Iterator[str]:
    targets = [row for row in assignment_diseases if row.role == AssignmentDisease.Role.TARGET]
    if not targets or not pair_counts:
        return
    undersampled_names = [target.disease.name for target in targets if student_counts[target.pk] < MIN_STUDENT_COUNT]
    if undersampled_names:
        recommended_target_count = max(1, pair_counts.total() // RECOMMENDED_STUDENT_COUNT)
        yield (
            f"Fewer than {MIN_STUDENT_COUNT} students annotate {', '.join(undersampled_names)}. A composite does best "
            f"with about {RECOMMENDED_STUDENT_COUNT}, so this class suits {recommended_target_count} target(s)."
        )
    elif max(pair_counts.values()) < MIN_STUDENT_COUNT:
        yield (
            f"No pair has {MIN_STUDENT_COUNT} students, and the paper’s method learns from one pair at a time. "
            "Fewer known diseases would give each pair more."
        )


def _iter_practice_warnings(assignment_diseases: Collection[AssignmentDisease]) -> Iterator[str]:
    withheld_ids = include_equivalent_diseases(get_running_coursework().values_list("disease", flat=True))
    for assignment_disease in assignment_diseases:
        if assignment_disease.is_practice and assignment_disease.disease_id in withheld_ids:
            name = assignment_disease.disease.name
            yield f"{name} is set as coursework on this site, so practice on it gives no feedback for now."
