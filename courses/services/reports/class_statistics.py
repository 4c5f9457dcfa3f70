"""The statistics report: a class's results on one disease, and its distribution of marks."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from django.db.models import QuerySet

from annotations.services.revisions import get_present_terms
from courses.core.class_statistics import compute_class_statistics, compute_histogram
from courses.models import AssignmentDisease, Participation
from courses.services.grading.scoring import build_term_comparator, list_counted_revision_ids
from ontology.core.ontology import Ontology

MAX_REPORTED_TERMS = 10


# The API returns these dataclasses through `asdict`, so their field names are public.
@dataclass(frozen=True)
class TermCount:
    id: str
    label: str
    students: int


@dataclass(frozen=True)
class DiseaseStatistics:
    students: int
    medians: dict[str, float]  # By metric name.
    histograms: dict[str, dict[str, int]]  # By metric name.
    most_missed: list[TermCount]
    most_wrong: list[TermCount]


def get_disease_statistics(
    assignment_disease: AssignmentDisease, participations: QuerySet[Participation]
) -> DiseaseStatistics | None:
    """Return the statistics of the latest submissions of `participations`, or None with no standard or submission."""
    if assignment_disease.standard_id is None:
        return None
    term_lists = get_present_terms(list_counted_revision_ids(assignment_disease, participations)).values()
    if not term_lists:
        return None
    release = assignment_disease.assignment.release
    phenotypes = set(release.ontology.resolve_phenotypes(set().union(*term_lists)).ids)
    annotations = [[term for term in terms if term in phenotypes] for terms in term_lists]
    statistics = compute_class_statistics(annotations, build_term_comparator(assignment_disease.standard, release))
    metrics = {
        "sensitivity": statistics.sensitivity,
        "specificity": statistics.specificity,
        "precision": statistics.precision,
    }
    return DiseaseStatistics(
        students=len(annotations),
        medians={name: median(values) for name, values in metrics.items()},
        histograms={name: compute_histogram(values, bins=5, upper_bound=1) for name, values in metrics.items()},
        most_missed=_list_most_common_terms(statistics.missed, release.ontology),
        most_wrong=_list_most_common_terms(statistics.incorrect, release.ontology),
    )


def _list_most_common_terms(student_counts: Counter[str], ontology: Ontology) -> list[TermCount]:
    return [
        TermCount(term, ontology.get_label(term), student_count)
        for term, student_count in student_counts.most_common(MAX_REPORTED_TERMS)
    ]


def compute_mark_histogram(marks: list[float]) -> dict[str, int]:
    return compute_histogram(marks, bins=10, upper_bound=100)
