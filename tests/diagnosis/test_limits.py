"""Tests of the size limits on patients, cohorts and uploaded files."""

import json
import tracemalloc

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from common.files.input_files import MEGABYTE
from diagnosis.core.cohort import MAX_DISEASES, InvalidCohortError
from diagnosis.core.patients import MAX_FINDINGS, PatientRecord
from diagnosis.models import Cohort
from diagnosis.services.cases import MAX_FILE_BYTES, MAX_PATIENTS, MAX_ROWS
from diagnosis.services.ranking import Ranker, RankingOptions
from tests.support.diagnosis_factories import make_cohort
from tests.support.factories import SEIZURE


def test_ranking_at_max_findings_stays_within_memory_limit(release, ontology):
    leaf_ids = ontology.filter_most_specific(ontology.get_descendant_ids("HP:0000118"))
    disjoint_term_sets = [tuple(leaf_ids[start::24][:MAX_FINDINGS]) for start in range(24)]
    records = [
        PatientRecord(str(index), observed=disjoint_term_sets[index % 12], excluded=disjoint_term_sets[12 + index % 12])
        for index in range(60)
    ]
    ranker = Ranker(RankingOptions(), viewer=None)
    list(ranker.iter_results(records[:1]))
    tracemalloc.start()
    results = list(ranker.iter_results(records))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [len(result["diseases"]) for result in results] == [10] * 60
    assert peak_bytes < 150 * MEGABYTE


def test_cohort_exceeding_max_diseases_is_rejected(expert):
    records = [
        PatientRecord(str(index), (SEIZURE,), diagnoses={f"Note {index}": ""}) for index in range(MAX_DISEASES + 1)
    ]
    with pytest.raises(InvalidCohortError, match="at most 20,000 different diagnoses"):
        make_cohort(expert, records)
    assert not Cohort.objects.exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" " * (MAX_FILE_BYTES + 1), "larger than the limit of 5 MB"),
        (json.dumps([{"observed": [SEIZURE]}] * (MAX_PATIENTS + 1)).encode(), "more than 1,000 patients"),
        (b"id,hpo\n" + b"1,\n" * MAX_ROWS, "more than 50,000 rows"),
    ],
    ids=["size", "patients", "rows"],
)
def test_read_patients_rejects_file_exceeding_limits(expert, create_api_client, content, message):
    file = SimpleUploadedFile("patients.json", content)
    response = create_api_client(expert).post("/api/v1/diagnose/patients/", {"file": file}, format="multipart")
    assert response.status_code == 400
    assert message in response.json()["detail"]
