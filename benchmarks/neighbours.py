"""Measures the all-pairs nearest-neighbour search on patients simulated from the published cohort.

    python -m benchmarks.neighbours DATA_DIRECTORY [--sizes 40000 400000]

Each is a published patient with a third of the findings resampled from all patients, which preserves term frequencies.
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from tabulate import tabulate

from common.numeric.sparse_matrices import build_incidence_matrix
from diagnosis.core.matrices import count_row_entries
from diagnosis.core.neighbours import DocumentIndex
from diagnosis.core.similarity import MEASURES
from training.diagnosis_data import read_records

NEIGHBOUR_COUNT = 10
RESAMPLING_PROBABILITY = 1 / 3
BASELINE_QUERY_COUNT = 1000
BASELINE_BATCH_SIZE = 100
# The measure changes only a lookup table, so a cohort of this size or more is measured with Tanimoto alone.
MIN_LARGE_COHORT_SIZE = 100_000


def read_published_patients(data_directory: Path) -> csr_array:
    """Return the matrix of patients by terms for the reference patients that have an observed finding."""
    code_by_term_id: dict[str, int] = {}
    rows = [
        sorted({code_by_term_id.setdefault(term_id, len(code_by_term_id)) for term_id in record.observed})
        for record in read_records(data_directory, "reference")
        if record.observed
    ]
    return build_incidence_matrix(rows, len(code_by_term_id))


def simulate_patients(published_patients: csr_array, patient_count: int, rng: np.random.Generator) -> csr_array:
    patients = published_patients[rng.integers(published_patients.shape[0], size=patient_count)]
    is_resampled = rng.random(patients.nnz) < RESAMPLING_PROBABILITY
    patients.indices[is_resampled] = rng.choice(published_patients.indices, np.count_nonzero(is_resampled))
    # The conversion merges the duplicate terms that resampling creates.
    return patients.tocoo().tocsr()


def estimate_scipy_seconds(patients: csr_array) -> float:
    """Return the CPU time of a Tanimoto search by sparse product, extrapolated from `BASELINE_QUERY_COUNT` queries."""
    terms = patients.astype(np.float32)
    sizes = count_row_entries(patients)
    postings = terms.T.tocsr()
    start_time = time.process_time()
    for batch_start in range(0, BASELINE_QUERY_COUNT, BASELINE_BATCH_SIZE):
        overlaps = terms[batch_start : batch_start + BASELINE_BATCH_SIZE] @ postings
        for row in range(overlaps.shape[0]):
            row_slice = slice(*overlaps.indptr[row : row + 2])
            shared_counts = overlaps.data[row_slice]
            similarities = shared_counts / (
                sizes[batch_start + row] + sizes[overlaps.indices[row_slice]] - shared_counts
            )
            np.argpartition(-similarities, min(NEIGHBOUR_COUNT, len(similarities) - 1))
    return (time.process_time() - start_time) * len(sizes) / BASELINE_QUERY_COUNT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, help="the directory that contains patients/")
    parser.add_argument("--sizes", type=int, nargs="+", default=[40_000, 400_000])
    arguments = parser.parse_args()
    published_patients = read_published_patients(arguments.data_directory)
    # This call compiles or loads the kernel, so that the measurements exclude that time.
    DocumentIndex(published_patients).find_all_nearest(MEASURES["tanimoto"], NEIGHBOUR_COUNT)
    rows = []
    for patient_count in arguments.sizes:
        patients = simulate_patients(published_patients, patient_count, np.random.default_rng(patient_count))
        measure_names = list(MEASURES) if patient_count < MIN_LARGE_COHORT_SIZE else ["tanimoto"]
        for measure_name in measure_names:
            start_time = time.process_time()
            DocumentIndex(patients).find_all_nearest(MEASURES[measure_name], NEIGHBOUR_COUNT)
            seconds = time.process_time() - start_time
            peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            baseline_seconds = estimate_scipy_seconds(patients) if measure_name == "tanimoto" else None
            rows.append([patient_count, measure_name, seconds, peak_megabytes, baseline_seconds])
    print(tabulate(rows, ["Patients", "Measure", "CPU s", "Peak MB", "scipy, CPU s"], floatfmt=".2f"))


if __name__ == "__main__":
    main()
