"""Small simulated extracts, as files and as rows."""

import csv
import shutil
from functools import cache

import numpy as np
from django.conf import settings
from django.db import transaction

from common.files.large.files import list_table_files
from common.files.progress import ignore_progress
from screening.core.feature_extraction import count_features
from screening.core.sharding import split_extract
from screening.core.simulation import DISEASE_CODE, ExtractSimulationParameters, simulate_extract, write_omop_tables
from screening.models import Extract
from screening.services import extracts, runs, studies

EXTRACT_PARAMETERS = ExtractSimulationParameters(
    patient_count=1500,
    code_count=200,
    known_case_count=20,
    hidden_case_count=10,
    phenocopy_count=400,
    mean_record_count=8,
)
SYNCHRONOUS_JOB_CALLBACKS = {"report_progress": ignore_progress, "transaction_factory": transaction.atomic}


def import_store(source, directory, **options):
    store = split_extract(list_table_files(source), directory, **options)
    count_features(store)
    return store


@cache
def get_simulated_extract():
    """Return the simulation, the directory of its OMOP files, and their store."""
    rng = np.random.default_rng(1)
    directory = settings.DATA_DIR / "simulated"
    simulation = simulate_extract(EXTRACT_PARAMETERS, rng)
    write_omop_tables(
        simulation, directory / "omop", rng, note_words=["No cause found so far.", "Medication reviewed today."]
    )
    return simulation, directory / "omop", import_store(directory / "omop", directory / "store")


def build_patient_ids(patient_indices):
    return {str(patient_index + 1) for patient_index in patient_indices}


def make_extract(owner):
    extract = Extract(name="Simulated extract", store_name="store", is_ready=True)
    shutil.copytree(get_simulated_extract()[2].directory, extract.store.directory)
    extracts.add_extract(extract, owner)
    return extract


def make_study(extract, actor, **values):
    study = studies.build_study(extract=extract, actor=actor, **{"definition": [DISEASE_CODE]} | values)
    study.save()
    studies.filter_study_features(study, **SYNCHRONOUS_JOB_CALLBACKS)
    return study


def make_screening_run(study, actor, **options):
    run = runs.start_run(study=study, actor=actor, **options)
    runs.train_screening_model(run, **SYNCHRONOUS_JOB_CALLBACKS)
    run.job.delete()
    study.refresh_from_db()
    run.refresh_from_db()
    return run


def write_tables(directory, **tables):
    directory.mkdir(exist_ok=True)
    for name, rows in tables.items():
        with (directory / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(row.split("|") if isinstance(row, str) else row for row in rows)
    return directory


def read_counts_by_name(store):
    """Return each non-demographic count of `store`, by patient id, field and feature name."""
    matrix = store.counts.read_rows(np.arange(store.manifest.patient_count)).tocoo()
    labels = store.read_feature_labels(range(matrix.shape[1]))
    patient_ids = store.read_patient_ids(range(matrix.shape[0]))
    counts = {}
    for patient_index, feature_index, count in zip(matrix.row, matrix.col, matrix.data, strict=True):
        label = labels[feature_index]
        if label.field != "demographics":
            counts[patient_ids[patient_index], label.field, label.name] = count
    return counts
