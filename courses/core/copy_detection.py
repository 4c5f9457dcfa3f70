"""Finding pairs of students whose submissions are more similar than independent work explains.

Under independence, student i selects item t with probability 1 - exp(-a_i b_t), where a is the student's selection
rate and b the item's popularity in the class. Under copying, i retains each of j's items with a fixed probability,
and does a fraction of the independent work. A pair's evidence is the log ratio of the two likelihoods, so the weight
of a shared item grows with its rarity.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from common.numeric.sparse_matrices import build_incidence_matrix


class CopyModel(NamedTuple):
    retained_fraction: float  # Of the source's items.
    independent_fraction: float  # Of the work that the copier would otherwise do.
    weight: float  # Scales the model's evidence.


COPY_MODELS = [
    CopyModel(retained_fraction=0.9, independent_fraction=0.05, weight=1.0),
    CopyModel(retained_fraction=0.6, independent_fraction=0.05, weight=0.7),
    # The weight is low because two independent readers of one article also fit this model.
    CopyModel(retained_fraction=0.85, independent_fraction=0.8, weight=0.35),
]
# The evidence needed above the logarithm of the number of pairs, since a larger class has more coincidences.
EVIDENCE_MARGIN = 8.0
# An item is rare if its student count is within either limit.
MAX_RARE_FRACTION = 0.2
MAX_RARE_COUNT = 4
PSEUDOCOUNT = 0.3
MAX_SELECTION_PROBABILITY = 0.98
# The number of students compared with the class at once, so that memory is not quadratic in the class size.
COPIER_BATCH_SIZE = 250


@dataclass(frozen=True)
class ItemSets:
    """Each student's distinct terms, or references, for one disease. Items in `expected` are correct answers."""

    items: Mapping[int, Collection[str]]
    expected: Collection[str] = ()
    weight: float = 1.0

    @cached_property
    def student_counts(self) -> Counter[str]:
        return Counter(chain.from_iterable(self.items.values()))

    @cached_property
    def rare_items(self) -> set[str]:
        """The items that few students have and that are not in `expected`."""
        max_count = max(MAX_RARE_COUNT, MAX_RARE_FRACTION * len(self.items))
        return {item for item, count in self.student_counts.items() if count <= max_count and item not in self.expected}

    def find_shared_rare_items(self, first_id: int, second_id: int) -> dict[str, int]:
        """Return the rare items that both students have, each with its student count."""
        shared_items = self.rare_items.intersection(self.items.get(first_id, ()), self.items.get(second_id, ()))
        return {item: self.student_counts[item] for item in sorted(shared_items)}


@dataclass(frozen=True)
class FlaggedPair:
    students: tuple[int, int]
    evidence: float
    shared_rare_items: list[dict[str, int]]  # The result of `find_shared_rare_items` for each `ItemSets`.


class _LogRatioTerms(NamedTuple):
    """The summands of a pair's log likelihood ratio under one `CopyModel`."""

    by_copier: NDArray[np.float32]
    by_source: NDArray[np.float32]
    by_shared_item: sparse.csr_array  # One row for each copier.


class _IndependenceModel:
    """The probabilities that students select the items of one `ItemSets` without copying."""

    def __init__(self, item_sets: ItemSets, student_ids: Sequence[int]) -> None:
        column_by_item = {item: column for column, item in enumerate(item_sets.student_counts)}
        rows = [[column_by_item[item] for item in item_sets.items[student_id]] for student_id in student_ids]
        self.selections = build_incidence_matrix(rows, len(column_by_item)).astype(np.float32)
        self.student_count = len(rows)
        self.set_sizes = np.diff(self.selections.indptr)
        item_counts = np.bincount(self.selections.indices)

        # Accurate students have many common items and few others, so each student has a rate for each category.
        is_expected = np.array([item in item_sets.expected for item in column_by_item], bool)
        is_common = is_expected | (item_counts > self.student_count / 3)
        item_categories = is_common.astype(int)
        category_totals = np.column_stack([self.selections @ ~is_common, self.selections @ is_common]) + 1
        rates = category_totals / category_totals.mean(axis=0)

        # These arrays have one element for each stored entry of `selections`.
        self.entry_rows = np.repeat(np.arange(self.student_count), self.set_sizes)
        entry_rates = rates[self.entry_rows, item_categories[self.selections.indices]]
        entry_counts = item_counts[self.selections.indices]
        self.probabilities_without_pair = self._compute_probabilities(entry_rates, entry_counts - 2)
        self.probabilities_without_student = self._compute_probabilities(entry_rates, entry_counts - 1)

        # Items with the same category and count are equivalent for a student who lacks them, so they are grouped.
        group_keys, self.group_sizes = np.unique([item_categories, item_counts], axis=1, return_counts=True)
        group_categories, group_counts = group_keys
        self.group_probabilities = self._compute_probabilities(rates[:, group_categories], group_counts - 1)

    def _compute_probabilities(
        self, rates: NDArray[np.floating], other_student_counts: NDArray[np.integer]
    ) -> NDArray[np.floating]:
        """Return the probability of selecting an item that `other_student_counts` of the other students have."""
        popularity = (np.maximum(other_student_counts, 0) + PSEUDOCOUNT) / (self.student_count + 2 * PSEUDOCOUNT)
        return np.minimum(-np.expm1(rates * np.log1p(-popularity)), MAX_SELECTION_PROBABILITY)

    def compute_log_ratio_terms(self, copy_model: CopyModel, item_weight: float) -> _LogRatioTerms:
        """Return the summands of the log likelihood ratio of `copy_model` to independence, times both weights."""
        retained_fraction, independent_fraction, model_weight = copy_model

        def compute_absence_log_ratios(probabilities: NDArray[np.floating]) -> NDArray[np.floating]:
            return np.log1p(-independent_fraction * probabilities) - np.log1p(-probabilities)

        # Every item first counts as absent, and the copier's selected items are then corrected.
        absence_totals = compute_absence_log_ratios(self.group_probabilities) @ self.group_sizes
        corrections = math.log(independent_fraction) - compute_absence_log_ratios(self.probabilities_without_student)
        by_copier = absence_totals + np.bincount(self.entry_rows, corrections, self.student_count)

        # Every item of the source first counts as dropped, and the shared items are then corrected.
        by_source = self.set_sizes[:, None] * math.log(1 - retained_fraction)
        coincidence_probabilities = self.probabilities_without_pair * independent_fraction * (1 - retained_fraction)
        shared_log_ratios = np.log1p(retained_fraction / coincidence_probabilities)
        by_shared_item = sparse.csr_array((shared_log_ratios, self.selections.indices, self.selections.indptr))

        weight = model_weight * item_weight
        return _LogRatioTerms(
            by_copier=(weight * by_copier).astype(np.float32),
            by_source=(weight * by_source).astype(np.float32),
            by_shared_item=(weight * by_shared_item).astype(np.float32),
        )


class _EvidenceCalculator:
    """Computes the evidence of copying in one `ItemSets`, for a batch of copiers at a time."""

    def __init__(self, item_sets: ItemSets, class_index_by_id: Mapping[int, int]) -> None:
        student_ids = sorted(item_sets.items)
        model = _IndependenceModel(item_sets, student_ids)
        self._class_indices = np.array([class_index_by_id[student_id] for student_id in student_ids])
        self._selections = model.selections
        self._terms = [model.compute_log_ratio_terms(copy_model, item_sets.weight) for copy_model in COPY_MODELS]

    def add_evidence(self, evidence: NDArray[np.float32], batch_start: int) -> None:
        """Add to `evidence[j, i]` the largest positive log ratio for student `batch_start + i` copying student j."""
        class_size, batch_size = evidence.shape
        start, stop = self._class_indices.searchsorted([batch_start, batch_start + batch_size])
        max_log_ratios = np.zeros((len(self._class_indices), stop - start), np.float32)
        for terms in self._terms:
            log_ratios = self._selections @ terms.by_shared_item[start:stop].T.toarray("C")
            log_ratios += terms.by_copier[start:stop]
            log_ratios += terms.by_source
            np.maximum(max_log_ratios, log_ratios, out=max_log_ratios)
        if len(self._class_indices) == class_size:
            # The whole class often has the same known disease, and this is faster than advanced indexing.
            evidence += max_log_ratios
        else:
            copier_columns = self._class_indices[start:stop] - batch_start
            evidence[np.ix_(self._class_indices, copier_columns)] += max_log_ratios


def find_flagged_pairs(all_item_sets: Sequence[ItemSets]) -> Iterator[FlaggedPair]:
    """Yield the pairs of students whose evidence exceeds the threshold, in descending order of evidence.

    A pair must also share a rare, unexpected item, so correct answers alone never flag it.
    """
    student_ids = sorted({student_id for item_sets in all_item_sets for student_id in item_sets.items})
    seen_pairs = set()
    for evidence, source_index, copier_index in _find_candidates(all_item_sets, student_ids):
        first_id, second_id = sorted([student_ids[int(source_index)], student_ids[int(copier_index)]])
        pair = (first_id, second_id)
        if first_id == second_id or pair in seen_pairs:
            continue
        seen_pairs.add(pair)
        shared_rare_items = [item_sets.find_shared_rare_items(first_id, second_id) for item_sets in all_item_sets]
        if any(shared_rare_items):
            yield FlaggedPair(pair, float(evidence), shared_rare_items)


def _find_candidates(all_item_sets: Sequence[ItemSets], student_ids: Sequence[int]) -> NDArray[np.float64]:
    """Return rows of (evidence, source index, copier index) above the threshold, in descending order of evidence."""
    class_size = len(student_ids)
    class_index_by_id = {student_id: index for index, student_id in enumerate(student_ids)}
    calculators = [
        _EvidenceCalculator(item_sets, class_index_by_id)
        for item_sets in all_item_sets
        if any(item_sets.items.values())
    ]
    pair_count = math.comb(class_size, 2)
    threshold = EVIDENCE_MARGIN + math.log(max(pair_count, 1))

    batches = [np.empty((0, 3))]
    for batch_start in range(0, class_size, COPIER_BATCH_SIZE):
        batch_size = min(COPIER_BATCH_SIZE, class_size - batch_start)
        evidence = np.zeros((class_size, batch_size), np.float32)
        for calculator in calculators:
            calculator.add_evidence(evidence, batch_start)
        source_indices, copier_columns = np.nonzero(evidence > threshold)
        batch_evidence = evidence[source_indices, copier_columns]
        batches.append(np.column_stack([batch_evidence, source_indices, batch_start + copier_columns]))
    candidates = np.concatenate(batches)
    return candidates[np.argsort(-candidates[:, 0], kind="stable")]
