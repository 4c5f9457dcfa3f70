"""A simulated cohort, with patients for each published composite, and a saved case."""

from annotations.services.profiles import get_crowd_findings, get_hpoa_findings
from diagnosis.core.patients import FEMALE, PatientRecord
from diagnosis.core.profiles import compute_expected_frequency
from diagnosis.core.simulation import simulate_findings
from diagnosis.models import SavedCase
from diagnosis.services.cases import save_case
from diagnosis.services.cohorts import create_cohort, grant_cohort_access
from diagnosis.services.evaluations import start_cohort_evaluation
from phenotate.demo.state import DemoState

# Groups of similar diseases, so that each diagnosis has a differential.
CONNECTIVE_TISSUE_DISEASE_IDS = ["OMIM:154700", "OMIM:609192", "OMIM:121050", "OMIM:130050", "OMIM:236200"]
MOVEMENT_DISEASE_IDS = ["OMIM:229300", "OMIM:208900", "OMIM:164400", "OMIM:277900"]
DEVELOPMENTAL_DISEASE_IDS = ["OMIM:163950", "OMIM:218040", "OMIM:115150", "OMIM:147920", "OMIM:312750", "OMIM:105830"]
DISEASE_IDS = CONNECTIVE_TISSUE_DISEASE_IDS + MOVEMENT_DISEASE_IDS + DEVELOPMENTAL_DISEASE_IDS
PATIENT_COUNT_RANGE = (6, 26)
FAMILY_SIZE = 2
CASE_OBSERVED_TERM_IDS = ["HP:0001166", "HP:0002616", "HP:0000767", "HP:0001382", "HP:0000193"]
CASE_EXCLUDED_TERM_IDS = ["HP:0001083"]


def seed_demo_data(demo: DemoState) -> None:
    expert = demo.users["expert"]
    records = simulate_patient_records(demo)
    cohort = create_cohort(name="Simulated clinic", records=records, owner=expert, origin="Simulated from profiles")
    for role in ("instructor", "administrator"):
        grant_cohort_access(cohort=cohort, user=demo.users[role], actor=expert)
    start_cohort_evaluation(cohort=cohort, actor=expert)
    save_case(
        case=SavedCase(owner=expert),
        name="Simulated case",
        sex=FEMALE,
        options={"cohorts": [cohort.pk]},
        observed=CASE_OBSERVED_TERM_IDS,
        excluded=CASE_EXCLUDED_TERM_IDS,
    )


def build_frequency_profiles(demo: DemoState) -> dict[str, dict[str, float]]:
    """Return the frequency of each present phenotype, for `DISEASE_IDS` and each disease with a published composite."""
    ontology = demo.release.ontology
    crowd_findings = get_crowd_findings(demo.release)
    profiles = {}
    for disease_id in [*DISEASE_IDS, *crowd_findings]:
        findings = [*get_hpoa_findings(disease_id, demo.release), *crowd_findings.get(disease_id, [])]
        profiles[disease_id] = {
            finding.term: compute_expected_frequency(finding.parsed_frequency)
            for finding in findings
            if finding.present and ontology.is_phenotype[ontology.index[finding.term]]
        }
    return profiles


def simulate_patient_records(demo: DemoState) -> list[PatientRecord]:
    profiles = build_frequency_profiles(demo)
    noise_term_ids = [term_id for profile in profiles.values() for term_id in profile]
    records = []
    for disease_number, (disease_id, profile) in enumerate(profiles.items(), 1):
        for patient_index in range(demo.rng.integers(*PATIENT_COUNT_RANGE)):
            record = PatientRecord(
                f"simulated-{disease_number}-{patient_index + 1}",
                simulate_findings(profile, noise_term_ids, demo.release.ontology, demo.rng),
                diagnoses={disease_id: ""},
                group=f"family {disease_number}-{patient_index // FAMILY_SIZE}",
            )
            records.append(record)
    return records
