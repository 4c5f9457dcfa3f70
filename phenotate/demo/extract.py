"""A small simulated extract with a study of acute intermittent porphyria. A job creates it, after the start."""

import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from accounts.models import User
from common.files.large.files import list_table_files
from jobs.services.execution import JobAttempt
from jobs.services.queue import enqueue_job
from phenotate.demo.state import DemoState
from screening.core.feature_extraction import count_features
from screening.core.sharding import split_extract
from screening.core.simulation import DISEASE_CODE, ExtractSimulationParameters, simulate_extract, write_omop_tables
from screening.core.study import NO_MENTION, TrainingOptions
from screening.models import Candidate, Extract, Grant, Study
from screening.services import access, extracts, reviews, runs, studies

SIMULATION_PARAMETERS = ExtractSimulationParameters(
    patient_count=6000,
    code_count=127,
    known_case_count=30,
    hidden_case_count=15,
    phenocopy_count=150,
    mean_record_count=14,
)
# The names of the codes in each table: conditions, drugs, procedures, measurements and observations.
CODE_NAMES = [
    "Upper respiratory infection; Hyperlipidaemia; Type 2 diabetes; Asthma; Gastro-oesophageal reflux; Osteoarthritis; "
    "Migraine; Urinary tract infection; Obesity; Allergic rhinitis; Hypothyroidism; Eczema; Sinusitis; Ankle sprain; "
    "Irritable bowel syndrome; Iron deficiency; Gallstones; Sleep apnoea; Fibromyalgia; Gout",
    "Paracetamol; Ibuprofen; Amoxicillin; Omeprazole; Atorvastatin; Metformin; Lisinopril; Salbutamol; Sertraline; "
    "Amlodipine; Levothyroxine; Prednisolone; Ondansetron; Cetirizine; Gabapentin; Doxycycline; Naproxen; Morphine; "
    "Loperamide; Ferrous sulfate",
    "Influenza vaccination; Chest X-ray; Electrocardiogram; Abdominal ultrasound; Colonoscopy; Spirometry; Biopsy; "
    "Physiotherapy; Abdominal CT; Gastroscopy; Brain MRI; Echocardiogram; Mammography; Eye examination; Wound suture; "
    "Joint injection; Hearing test; Bone density scan; Appendicectomy; Nerve conduction study",
    "Blood pressure; Body weight; Full blood count; Creatinine; Sodium; Potassium; Glucose; Cholesterol; Urinalysis; "
    "Haemoglobin A1c; Liver enzymes; Thyrotropin; C-reactive protein; Ferritin; Vitamin D; Lipase; Calcium; "
    "Vitamin B12; Urine culture; Troponin",
    "Never smoked; Former smoker; Current smoker; Drinks alcohol; Exercises weekly; Lives alone; Penicillin allergy; "
    "Shift work; Family history of diabetes; Family history of cancer; Vegetarian; Carer; Recent travel; Unemployed; "
    "Retired; Latex allergy; Nut allergy; Fall at home; Uses a walking aid; Declined screening",
]
NOTE_SENTENCES = [
    "Examination unremarkable.",
    "Medication reviewed.",
    "Follow up in six weeks.",
    "Vital signs stable.",
    "Symptoms come and go.",
    "Advised rest and fluids.",
    "Bloods requested.",
    "No cause found so far.",
    "Better than at the last visit.",
    "Referral discussed.",
    "Came with a relative.",
    "Leaflet given.",
]
EXPLANATIONS = ["Irritable bowel syndrome", "Gallstones", "Diabetic neuropathy", "Side effect of a drug"]
LAST_REVIEWED_RANK = 25


def seed_demo_data(demo: DemoState) -> None:
    owner = demo.users["expert"]
    extract = Extract(name="Simulated hospital extract")
    extracts.add_extract(extract, owner)
    access.grant_extract_access(extract=extract, user=demo.users["instructor"], role=Grant.Role.REVIEWER, actor=owner)
    enqueue_job(
        "phenotate.simulate_demo_extract",
        title="Simulate the demo’s extract",
        owner=owner,
        key=f"{extract.job_prefix}demo",
        extract_id=extract.pk,
    )


def simulate_extract_and_study(attempt: JobAttempt, extract: Extract) -> None:
    """Fill `extract`, train a study on it, and review its top charts, skipping what an earlier attempt saved."""
    rng = np.random.default_rng(2020)
    simulation = simulate_extract(SIMULATION_PARAMETERS, rng)
    owner = extract.grants.get(role=Grant.Role.OWNER).user
    if not extract.is_ready:
        attempt.report_progress(0, "Simulating patients")
        with tempfile.TemporaryDirectory() as tables_directory:
            code_names = [names.split("; ") for names in CODE_NAMES]
            write_omop_tables(simulation, Path(tables_directory), rng, code_names=code_names, note_words=NOTE_SENTENCES)
            extract.store_name = f"store-{attempt.job.attempt}"
            count_features(split_extract(list_table_files(Path(tables_directory)), extract.store.directory))
        extract.is_ready = True
        with attempt.commit_partial_result():
            extract.save()
    study = extract.studies.first() or studies.build_study(extract=extract, actor=owner, definition=[DISEASE_CODE])
    if study.run is None:
        _train_study(attempt, study)
    hidden_case_ids = {str(patient_index + 1) for patient_index in simulation.hidden_cases}
    with attempt.commit_result():
        _review_top_charts(study, hidden_case_ids, owner, rng)


def _train_study(attempt: JobAttempt, study: Study) -> None:
    callbacks: dict[str, Any] = {
        "report_progress": attempt.report_progress,
        "transaction_factory": attempt.commit_partial_result,
    }
    study.job = attempt.job
    study.save()
    studies.filter_study_features(study, **callbacks)
    run = study.runs.create(options=asdict(TrainingOptions()), job=attempt.job)
    runs.train_screening_model(run, **callbacks)


def _review_top_charts(study: Study, hidden_case_ids: set[str], reviewer: User, rng: np.random.Generator) -> None:
    """Review the best-ranked charts but the first, which is left for the demo's user."""
    for candidate in Candidate.objects.filter(run__study=study, group=NO_MENTION, rank__range=(2, LAST_REVIEWED_RANK)):
        if candidate.patient_id in hidden_case_ids:
            category = str(rng.choice(["likely", "possibly"]))
            explanation = ""
        else:
            category = "unlikely"
            explanation = str(rng.choice(EXPLANATIONS))
        reviews.review_chart(
            candidate=candidate, actor=reviewer, category=category, explanation=explanation, notes="A simulated review."
        )
