"""A class's sensitivity, specificity and precision on one disease (Chang et al. 2020, figure 3)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from courses.core.feedback import TermComparator, TermVerdict


@dataclass(frozen=True)
class ClassStatistics:
    # One value for each student, computed over ancestor-closed sets.
    sensitivity: list[float]
    specificity: list[float]
    precision: list[float]
    # The number of students for each term.
    missed: Counter[str]
    incorrect: Counter[str]


def compute_class_statistics(annotations: Sequence[Sequence[str]], comparator: TermComparator) -> ClassStatistics:
    """Compare `annotations`, one list of present phenotypes for each student, with the standard of `comparator`.

    The negatives for specificity are the class's terms outside the standard. With all of HPO as the negatives,
    every student would score nearly 1.
    """
    closure_matrix = comparator.ontology.build_closure_matrix(annotations)
    standard_indices = comparator.ontology.compute_closure_indices(comparator.scored_terms)
    closure_sizes = closure_matrix.sum(axis=1)
    true_positive_counts = closure_matrix[:, standard_indices].sum(axis=1)
    false_positive_counts = closure_sizes - true_positive_counts
    negative_count = len(np.setdiff1d(closure_matrix.indices, standard_indices))

    missed: Counter[str] = Counter()
    incorrect: Counter[str] = Counter()
    for terms in annotations:
        missed.update(comparator.match_terms(terms).missed_terms)
        incorrect.update(term for term in terms if comparator.get_verdict(term) is TermVerdict.NOT_IN_STANDARD)
    return ClassStatistics(
        sensitivity=(true_positive_counts / max(len(standard_indices), 1)).tolist(),
        specificity=(1 - false_positive_counts / max(negative_count, 1)).tolist(),
        precision=(true_positive_counts / np.maximum(closure_sizes, 1)).tolist(),
        missed=missed,
        incorrect=incorrect,
    )


def compute_histogram(values: Sequence[float], *, bins: int, upper_bound: float) -> dict[str, int]:
    """Return the number of `values` in each of `bins` equal ranges from 0 to `upper_bound`, by range label.

    A value on the edge between two ranges is counted in the upper one.
    """
    counts = [0] * bins
    for value in values:
        # Rounding stops a floating-point error from moving an edge value into the lower range.
        bin_index = int(round(value * bins / upper_bound, 9))
        counts[min(bin_index, bins - 1)] += 1
    edges = [upper_bound * edge_index / bins for edge_index in range(bins + 1)]
    return {f"{edges[index]:g}–{edges[index + 1]:g}": count for index, count in enumerate(counts)}
