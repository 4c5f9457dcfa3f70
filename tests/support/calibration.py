"""The calibration error that the composite benchmark reports."""

import numpy as np

BIN_COUNT = 10


def compute_calibration_error(probabilities, labels):
    """Return the gap between predicted and observed rates, averaged over equal-width bins by their size."""
    bin_indices = np.minimum((probabilities * BIN_COUNT).astype(int), BIN_COUNT - 1)
    return float(np.abs(np.bincount(bin_indices, probabilities - labels)).sum() / len(probabilities))
