"""In-memory training data for the tests and benchmarks of the ranking methods."""

import numpy as np
from scipy import sparse

from screening.core.counts import CountMatrix, count_patients_by_feature
from screening.core.estimators import TrainingData, score_patients
from screening.core.simulation.records import LEAKS


def build_count_matrix(matrix, field_indices):
    """Return a `CountMatrix` of coded features, whose only block is `matrix`."""
    return CountMatrix(
        read_blocks=lambda: [matrix],
        patient_count=matrix.shape[0],
        field_indices=field_indices,
        feature_patient_counts=count_patients_by_feature(matrix),
        is_text=np.zeros(len(field_indices), bool),
    )


def build_training_data(dense_counts, case_indices):
    """Return training data with one field, no leaks and no profile."""
    feature_count = dense_counts.shape[1]
    matrix = sparse.csr_array(np.asarray(dense_counts, np.uint16))
    return TrainingData(
        counts=build_count_matrix(matrix, np.zeros(feature_count, int)),
        case_indices=np.asarray(case_indices, int),
        is_allowed=np.ones(feature_count, bool),
        profile_priors=np.zeros(feature_count),
    )


def build_simulated_training_data(simulation):
    """Return the training data of `simulation`, with its leaks excluded and no profile."""
    code_count = simulation.parameters.code_count
    values = np.ones(len(simulation.code_indices), np.uint16)
    coordinates = (simulation.patient_indices, simulation.code_indices)
    matrix = sparse.coo_array((values, coordinates), (simulation.parameters.patient_count, code_count)).tocsr()
    return TrainingData(
        counts=build_count_matrix(matrix, simulation.field_indices),
        case_indices=simulation.known_cases,
        is_allowed=np.arange(code_count) >= len(LEAKS),
        profile_priors=np.zeros(code_count),
    )


def fit_and_score_patients(estimator, data):
    """Fit `estimator` to all patients of `data`, and return their scores."""
    all_patients_mask = np.ones(data.counts.patient_count, bool)
    model = estimator.fit_model(all_patients_mask)
    (scores,) = score_patients(data.counts, [(model, all_patients_mask)])
    return scores
