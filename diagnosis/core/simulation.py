"""Simulates patients for the demo and the benchmarks. They are much easier to diagnose than real patients."""

from collections.abc import Mapping

import numpy as np

from common.numeric.sparse_matrices import get_row_indices
from ontology.core.ontology import Ontology

MEAN_FINDING_COUNT = 6
MEAN_NOISE_COUNT = 1.2
GENERALISATION_PROBABILITY = 0.25


def simulate_findings(
    profile: Mapping[str, float], noise_term_ids: list[str], ontology: Ontology, rng: np.random.Generator
) -> tuple[str, ...]:
    """Return term ids sampled by frequency from `profile`, some replaced by a parent, and some of `noise_term_ids`."""
    term_ids = list(profile)
    frequencies = np.array(list(profile.values()), float)
    finding_count = min(1 + rng.poisson(MEAN_FINDING_COUNT - 1), len(term_ids))
    findings = []
    for sampled_index in rng.choice(len(term_ids), finding_count, replace=False, p=frequencies / frequencies.sum()):
        term_id = term_ids[sampled_index]
        parent_indices = get_row_indices(ontology.parents, ontology.index[term_id])
        phenotype_parents = parent_indices[ontology.is_phenotype[parent_indices]]
        if len(phenotype_parents) and rng.random() < GENERALISATION_PROBABILITY:
            term_id = ontology.ids[phenotype_parents[0]]
        findings.append(term_id)
    noise_count = rng.poisson(MEAN_NOISE_COUNT)
    findings += [noise_term_ids[index] for index in rng.integers(len(noise_term_ids), size=noise_count)]
    return tuple(dict.fromkeys(findings))
