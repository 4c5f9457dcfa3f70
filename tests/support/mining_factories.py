"""Fictional notes and abstracts, and factories for runs on them."""

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile

from common.files.tables import write_csv
from diagnosis.core.cohort import CohortPatients
from mining.core.notes.options import NoteMiningOptions
from mining.services.literature import build_literature_options, start_literature_run
from mining.services.notes import build_notes_options, start_notes_run
from tests.support.jobs import run_pending_jobs

MARFAN = "OMIM:154700"
FABRY = "OMIM:301500"
FALLOT = "OMIM:187500"
SCOLIOSIS = "HP:0002650"
MYOPIA = "HP:0000545"
ATAXIA = "HP:0001251"
SEIZURE = "HP:0001250"
ECTOPIA_LENTIS = "HP:0001083"
TINNITUS = "HP:0000360"
FALLOT_TERM = "HP:0001636"

NOTE_ROWS = [
    ["P-ALPHA", "2019-08-13", "Problem list:\nScoliosis\nMedications: none"],
    ["P-ALPHA", "2020-03-14", "Diagnosis: Marfan syndrome.\nFamily history: seizures."],
    ["P-BETA", "2021-01-25", "Assessment: Marfan syndrome with myopia. No seizures."],
    ["P-GAMMA", "2021-01-26", "Assessment: Fabry disease with tinnitus."],
    ["P-DELTA", "2021-01-27", "Assessment: Headache."],
]
EXPECTED_PATIENTS = {"P-ALPHA": ({MARFAN}, {SCOLIOSIS}), "P-BETA": ({MARFAN}, {MYOPIA})}
MEDLINE_TEXT = """
PMID- 900000001
DP  - 2020 Mar
TI  - Ectopia lentis in Marfan
      syndrome.
AB  - Two invented patients had tinnitus. Neither had seizures.

PMID- 900000002
DP  - 2021
TI  - An invented series.
AB  - Tinnitus is common in Marfan syndrome. Fabry disease caused ataxia.
"""


def build_notes_file(rows=NOTE_ROWS, header=("patient", "date", "text"), name="clinic.csv"):
    return SimpleUploadedFile(name, write_csv([header, *rows]))


def enqueue_notes_run(owner, rows=NOTE_ROWS, name="Clinic", **mining_options):
    options = build_notes_options(NoteMiningOptions(**mining_options))
    return start_notes_run(name=name, owner=owner, options=options, uploads=[build_notes_file(rows)])


def enqueue_literature_run(owner, *texts, name="Abstracts", **options):
    uploads = [SimpleUploadedFile("pubmed.txt", text.encode()) for text in texts or [MEDLINE_TEXT]]
    return start_literature_run(name=name, owner=owner, options=build_literature_options(**options), uploads=uploads)


def complete_run(run):
    """Execute all pending jobs, and return `run` refreshed."""
    run_pending_jobs()
    run.refresh_from_db()
    return run


def read_cohort_patients(cohort):
    """Return the disease ids and term ids of each patient in `cohort`."""
    patients = CohortPatients.load(cohort.path)
    disease_ids = list(patients.diseases)
    diagnosis_rows = patients.diagnoses.tolil().rows
    term_rows = np.split(patients.term_codes, patients.term_pointers[1:-1])
    return {
        patient_id: ({disease_ids[code] for code in disease_codes}, {patients.term_ids[code] for code in term_codes})
        for patient_id, disease_codes, term_codes in zip(patients.ids, diagnosis_rows, term_rows, strict=True)
    }


def get_run_directories(run):
    """Return the directories that can contain the input of `run`. Call before it ends, which clears `run.upload`."""
    return [run.directory, run.upload.directory] if run.upload else [run.directory]


def filter_existing(paths):
    return [path for path in paths if path.exists()]
