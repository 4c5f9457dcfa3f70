"""Simulated notes and abstracts, left in the queue for the worker to mine."""

import random
from itertools import islice

from django.core.files.uploadedfile import SimpleUploadedFile

from common.files.tables import write_csv
from mining.core.notes.options import NoteMiningOptions
from mining.core.simulation import build_disease_profiles, simulate_medline_records, simulate_patients
from mining.services.literature import build_literature_options, start_literature_run
from mining.services.notes import build_notes_options, start_notes_run
from phenotate.demo.state import DemoState

DISEASE_IDS = ["ORPHA:117", "ORPHA:586", "ORPHA:797", "ORPHA:648", "ORPHA:886", "ORPHA:778", "ORPHA:774", "ORPHA:63"]
PATIENT_COUNT = 400
ARTICLE_COUNT = 80


def seed_demo_data(demo: DemoState) -> None:
    rng = random.Random(int(demo.rng.integers(2**32)))
    expert = demo.users["expert"]
    profiles = build_disease_profiles(demo.release.catalogue, DISEASE_IDS)

    patients = islice(simulate_patients(profiles, rng, rare_disease_fraction=0.4, notes_per_patient=4), PATIENT_COUNT)
    rows = [[patient.id, day.isoformat(), text] for patient in patients for day, text in patient.notes]
    notes_file = SimpleUploadedFile("simulated-notes.csv", write_csv([["patient", "date", "text"], *rows]))
    notes_options = build_notes_options(NoteMiningOptions())
    start_notes_run(name="Simulated clinic notes", owner=expert, options=notes_options, uploads=[notes_file])

    medline_text = "".join(simulate_medline_records(profiles, rng, ARTICLE_COUNT))
    medline_file = SimpleUploadedFile("simulated-abstracts.nbib", medline_text.encode())
    literature_options = build_literature_options()
    start_literature_run(name="Simulated abstracts", owner=expert, options=literature_options, uploads=[medline_file])
