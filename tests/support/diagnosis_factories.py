"""Factories and sample findings for the diagnosis app."""

from annotations.core.content import FindingData
from annotations.services.profiles import add_crowd_profile
from diagnosis.core.patients import PatientRecord
from diagnosis.services.cohorts import create_cohort
from diagnosis.services.evaluations import start_cohort_evaluation
from ontology.services.queries import get_current_release, get_disease
from tests.support.factories import AORTIC_ROOT_ANEURYSM, ARACHNODACTYLY, CORACOCLAVICULAR, ECTOPIA_LENTIS
from tests.support.jobs import run_pending_jobs

TALL_STATURE = "HP:0000098"
PECTUS_CARINATUM = "HP:0000768"
DURAL_ECTASIA = "HP:0100775"
MARFAN_FINDINGS = [ARACHNODACTYLY, ECTOPIA_LENTIS, AORTIC_ROOT_ANEURYSM, TALL_STATURE, PECTUS_CARINATUM, DURAL_ECTASIA]
# Anosmia, gout, a bifid uvula, night blindness and hyperhidrosis: no real disease has all of them.
UNRELATED_FINDINGS = ["HP:0000458", "HP:0001997", "HP:0000193", "HP:0000662", "HP:0000975"]


def publish_crowd_profile(terms=UNRELATED_FINDINGS, disease_id=CORACOCLAVICULAR):
    """Publish a composite whose findings are `terms`, each a term id or a `FindingData`."""
    findings = [FindingData(term) if isinstance(term, str) else term for term in terms]
    return add_crowd_profile(disease=get_disease(disease_id), release=get_current_release(), findings=findings)


def make_patient_records(disease_id, term_ids, count=1, *, disease_name="", id_prefix="p"):
    """Return `count` records that differ only in their ids."""
    return [
        PatientRecord(f"{id_prefix}{index}", tuple(term_ids), diagnoses={disease_id: disease_name})
        for index in range(count)
    ]


def make_cohort(owner, records=None, name="Clinic"):
    records = records or make_patient_records(CORACOCLAVICULAR, UNRELATED_FINDINGS, 3)
    return create_cohort(name=name, records=records, owner=owner)


def make_evaluation(cohort):
    evaluation = start_cohort_evaluation(cohort=cohort, actor=cohort.owner)
    run_pending_jobs()
    evaluation.refresh_from_db()
    return evaluation
