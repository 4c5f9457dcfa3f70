"""Measure the scores of experts, guessing baselines and simulated students, and each policy's accuracy for them.

python -m benchmarks.courses.grades
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from tabulate import tabulate

from benchmarks.courses.data import load_bundled_catalogue
from composite.core.simulator import ClassSimulator
from courses.core.marks import LINEAR_CURVE, GradingPolicy
from courses.core.scoring import AnnotationScorer, Score
from ontology.core.catalogue import Catalogue
from ontology.core.disease_equivalence import normalise_disease_name

MIN_PROFILE_TERMS = 20
EXPERT_ANNOTATION = "Orphanet’s profile"
BASELINE_ANNOTATION = "The 30 commonest terms"
POLICIES = {
    "Anchored": GradingPolicy(by_specificity=False),
    "Anchored, weighted": GradingPolicy(by_specificity=True),
    "Linear": GradingPolicy(curve=LINEAR_CURVE, by_specificity=False),
    "Linear, weighted": GradingPolicy(curve=LINEAR_CURVE, by_specificity=True),
}


class ScoreWithBaseline(NamedTuple):
    """The scores of an annotation and of the guessing baseline against the same standard."""

    score: Score
    baseline: Score


def format_percentiles(values: Sequence[float], decimal_count: int) -> str:
    """Return the median of `values`, with the 90th percentile in brackets."""
    median, percentile_90 = np.percentile(values, [50, 90])
    return f"{median:.{decimal_count}f} ({percentile_90:.{decimal_count}f})"


def iter_same_name_diseases(catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    """Yield the id of each OMIM disease that Orphanet has under the same name, and the Orphanet id."""
    names_by_id = {
        disease_id: normalise_disease_name(catalogue.get_disease_name(disease_id)) for disease_id in catalogue.ids
    }
    orphanet_ids_by_name = {
        name: disease_id for disease_id, name in names_by_id.items() if disease_id.startswith("ORPHA")
    }
    for disease_id, name in names_by_id.items():
        if disease_id.startswith("OMIM") and name in orphanet_ids_by_name:
            yield disease_id, orphanet_ids_by_name[name]


def score_annotation_types(catalogue: Catalogue) -> dict[str, list[ScoreWithBaseline]]:
    """Return, by the description of an annotation, its scores against each OMIM standard."""
    generator = np.random.default_rng(1)
    scorer = AnnotationScorer(catalogue)
    simulator = ClassSimulator(catalogue)
    ontology = catalogue.ontology
    disease_counts = catalogue.phenotype_matrix.sum(axis=0)
    terms_by_frequency = [ontology.ids[index] for index in np.argsort(-disease_counts, kind="stable")]
    results = defaultdict(list)
    for omim_id, orphanet_id in iter_same_name_diseases(catalogue):
        standard_terms = list(simulator.get_term_frequencies(omim_id))
        orphanet_terms = list(simulator.get_term_frequencies(orphanet_id))
        if min(len(standard_terms), len(orphanet_terms)) < MIN_PROFILE_TERMS:
            continue
        simulated_class = simulator.simulate_class(omim_id, omim_id, 3, generator)
        annotations = {
            EXPERT_ANNOTATION: orphanet_terms,
            "A simulated student": simulated_class.annotations.students[0].known,
            BASELINE_ANNOTATION: scorer.baseline_terms,
            "The 15 commonest": terms_by_frequency[:15],
            "The 100 commonest": terms_by_frequency[:100],
            "Every organ system": ontology.systems,
        }
        scores = scorer.score_annotations(list(annotations.values()), standard_terms)
        scores_by_description = dict(zip(annotations, scores, strict=True))
        for description, score in scores_by_description.items():
            results[description].append(ScoreWithBaseline(score, scores_by_description[BASELINE_ANNOTATION]))
    return results


def format_table_row(description: str, results: Sequence[ScoreWithBaseline]) -> list[str]:
    row = [
        description,
        format_percentiles([result.score.jaccard for result in results], 2),
        format_percentiles([result.score.weighted for result in results], 2),
    ]
    for policy in POLICIES.values():
        accuracies = [policy.compute_accuracy(result.score, result.baseline) for result in results]
        row.append(format_percentiles(accuracies, 0))
    return row


def print_expert_gains(expert_results: Sequence[ScoreWithBaseline]) -> None:
    """Print how far the experts' scores lie from the baseline towards 1, overall and in two halves of the data."""
    scores = np.array([result.score for result in expert_results])
    baselines = np.array([result.baseline for result in expert_results])
    gains = (scores - baselines) / (1 - baselines)
    for score_name, score_gains in zip(Score._fields, gains.T, strict=True):
        overall = format_percentiles(score_gains, 2)
        even_half = format_percentiles(score_gains[0::2], 2)
        odd_half = format_percentiles(score_gains[1::2], 2)
        print(f"\nExperts’ gain over the baseline, {score_name}: {overall}; in two halves {even_half}, {odd_half}")


def main() -> None:
    results_by_description = score_annotation_types(load_bundled_catalogue())
    expert_results = results_by_description[EXPERT_ANNOTATION]
    print(f"{len(expert_results)} OMIM standards with an Orphanet equivalent. Median (90th percentile).\n")
    rows = [format_table_row(description, results) for description, results in results_by_description.items()]
    print(tabulate(rows, ["Annotation", "Jaccard", "Weighted", *POLICIES], "github"))
    print_expert_gains(expert_results)


if __name__ == "__main__":
    main()
