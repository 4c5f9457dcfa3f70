"""Measures the latency of an explained ranking for one patient on a running site.

    PHENOTATE_TOKEN=... python -m benchmarks.diagnosis_api DATA_DIRECTORY http://127.0.0.1:8000

The requests use every cohort that the token's owner can access.
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np
import requests

from training.diagnosis_data import read_records

PATIENT_COUNT = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, help="the directory that contains patients/")
    parser.add_argument("site_url")
    arguments = parser.parse_args()
    session = requests.Session()
    session.headers["Authorization"] = f"Token {os.environ['PHENOTATE_TOKEN']}"
    response = session.get(f"{arguments.site_url}/api/v1/cohorts/")
    response.raise_for_status()
    cohort_ids = [cohort["id"] for cohort in response.json()["results"]]
    latencies = []
    # The first request fills the server's caches, and is reported separately.
    for record in read_records(arguments.data_directory, "dev")[: PATIENT_COUNT + 1]:
        payload = {"observed": record.observed, "excluded": record.excluded, "cohorts": cohort_ids}
        start_time = time.perf_counter()
        session.post(f"{arguments.site_url}/api/v1/diagnose/", json=payload).raise_for_status()
        latencies.append(1000 * (time.perf_counter() - start_time))
    median, percentile_95 = np.percentile(latencies[1:], [50, 95])
    print(
        f"Wall time: first {latencies[0]:.0f} ms, then median {median:.0f} ms, 95th percentile {percentile_95:.0f} ms"
    )


if __name__ == "__main__":
    main()
