"""Binning patients by healthcare utilisation, so that a patient is compared with others who have as many records."""

from dataclasses import dataclass

import numpy as np
import scipy  # SciPy imports `special` on first use, so a process that does no screening never loads it.
from scipy import sparse

from common.numeric.arrays import BoolArray, FloatArray, IntArray
from screening.core.counts import CountMatrix

# The quantiles are denser in the upper tail, where utilisation varies most and where cases are concentrated.
BIN_QUANTILES = np.array([*np.arange(0.06, 0.91, 0.06), 0.93, 0.96, 0.98, 0.99, 0.997])
BIN_COUNT = len(BIN_QUANTILES) + 1
MIN_BIN_SIZE = 100
# A feature's modality selects the row of `Utilisation.amounts` and `Utilisation.bins` that applies to it.
CODE_MODALITY = 0
TEXT_MODALITY = 1


@dataclass(frozen=True, eq=False)
class Utilisation:
    amounts: IntArray  # By modality and patient: the number of distinct codes, and of n-gram occurrences.
    bins: IntArray  # By modality and patient.
    normal_scores: FloatArray  # By patient: the rank of the number of distinct codes, as a standard normal quantile.


def compute_utilisation(counts: CountMatrix, is_allowed: BoolArray) -> Utilisation:
    """Return every patient's utilisation, over the features in `is_allowed`.

    Leaks must be excluded here too: a known case has them only because it is diagnosed.
    """
    code_indicator = (is_allowed & ~counts.is_text).astype(np.int32)
    text_indicator = (is_allowed & counts.is_text).astype(np.int32)
    amounts = np.hstack(
        [[_binarise_counts(block) @ code_indicator, block @ text_indicator] for _, block in counts.iterate_blocks()]
    )
    histogram = np.bincount(amounts[CODE_MODALITY])
    midrank_quantiles = (np.cumsum(histogram) - histogram / 2) / counts.patient_count
    normal_scores = scipy.special.ndtri(midrank_quantiles)[amounts[CODE_MODALITY]]
    bins = np.array([_assign_bins(modality_amounts) for modality_amounts in amounts], np.int8)
    return Utilisation(amounts, bins, normal_scores)


def count_patients_by_bin(bins: IntArray, modalities: IntArray) -> IntArray:
    """Return the number of patients in `bins` (by modality and patient), by bin and feature."""
    bin_sizes = np.array([np.bincount(modality_bins, minlength=BIN_COUNT) for modality_bins in bins])
    return bin_sizes.T[:, modalities]


def sum_values_by_bin(values: FloatArray, bins: IntArray, modalities: IntArray) -> FloatArray:
    """Return the sums of `values`, by bin and feature. `values` and `bins` are indexed by modality and patient."""
    sums = [np.bincount(bins[modality], values[modality], BIN_COUNT) for modality in (CODE_MODALITY, TEXT_MODALITY)]
    return np.array(sums).T[:, modalities]


def count_features_by_bin(rows: sparse.csr_array, bins: IntArray, modalities: IntArray) -> IntArray:
    """Return two arrays by bin and feature: how many `rows` have the feature, and how many have it more than once.

    `bins` is indexed by modality and row, and `modalities` by column.
    """
    feature_count = rows.shape[1]
    row_lengths = np.diff(rows.indptr)
    code_bins = np.repeat(bins[CODE_MODALITY], row_lengths)
    text_bins = np.repeat(bins[TEXT_MODALITY], row_lengths)
    # The flat index of (bin, feature, is_recurrent) for each stored value, computed in place to limit memory use.
    cell_indices = np.where(modalities[rows.indices], text_bins, code_bins).astype(np.intp)
    cell_indices *= feature_count
    cell_indices += rows.indices
    cell_indices *= 2
    cell_indices += (rows.data > 1).view(np.int8)
    flat_counts = np.bincount(cell_indices, minlength=2 * BIN_COUNT * feature_count)
    cell_counts = flat_counts.reshape(BIN_COUNT, feature_count, 2)
    return np.array([cell_counts.sum(axis=2), cell_counts[:, :, 1]])


def _binarise_counts(rows: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array((np.ones(rows.nnz, np.int32), rows.indices, rows.indptr), rows.shape)


def _assign_bins(amounts: IntArray) -> IntArray:
    """Return the bin of each of `amounts`. A small extract has fewer bins, so that each has `MIN_BIN_SIZE` patients."""
    quantile_step = max(MIN_BIN_SIZE / len(amounts), 1e-3)
    quantiles = np.floor(BIN_QUANTILES / quantile_step) * quantile_step
    quantiles = quantiles[(quantiles > 0) & (quantiles <= 1 - quantile_step)]
    bin_edges = np.unique(np.quantile(amounts, quantiles))
    return np.searchsorted(bin_edges, amounts)
