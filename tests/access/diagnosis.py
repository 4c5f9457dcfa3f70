"""Access rules for the diagnosis app."""

from annotations.core.content import FindingData
from annotations.services.profiles import add_crowd_profile
from diagnosis.models import SavedCase
from diagnosis.services.cohorts import grant_cohort_access
from diagnosis.services.evaluations import run_cohort_evaluation, start_cohort_evaluation
from ontology.services.queries import get_current_release, get_disease
from tests.access.table import ADMINISTRATOR, EXPERTS, AccessRule
from tests.support.diagnosis_factories import make_cohort
from tests.support.factories import ARACHNODACTYLY, ECTOPIA_LENTIS, SEIZURE

RANKED_DISEASE_ID = "OMIM:100600"
OWNER = {"expert"}
GRANTED = {"expert", "instructor"}
PATIENT = {"observed": [ARACHNODACTYLY, ECTOPIA_LENTIS], "excluded": [SEIZURE]}


def extend(fixture_data):
    fixture_data.cohort = make_cohort(fixture_data.expert)
    fixture_data.operators_cohort = make_cohort(None)
    grant_cohort_access(cohort=fixture_data.cohort, user=fixture_data.instructor, actor=fixture_data.expert)
    fixture_data.cohort_evaluation = start_cohort_evaluation(cohort=fixture_data.cohort, actor=fixture_data.expert)
    fixture_data.cohort_evaluation.report = run_cohort_evaluation(fixture_data.cohort, lambda progress, message: None)
    fixture_data.cohort_evaluation.save()
    fixture_data.saved_case = SavedCase.objects.create(owner=fixture_data.expert, name="Case A", **PATIENT)
    fixture_data.ranked_profile = add_crowd_profile(
        disease=get_disease(RANKED_DISEASE_ID), release=get_current_release(), findings=[FindingData(SEIZURE)]
    )


def get_patient_data(fixture_data):
    return PATIENT


def get_case_arguments(fixture_data):
    return [fixture_data.saved_case.pk]


def get_cohort_arguments(fixture_data):
    return [fixture_data.cohort.pk]


def get_grant_arguments(fixture_data):
    return [fixture_data.cohort.pk, fixture_data.instructor.pk]


def get_evaluation_arguments(fixture_data):
    return [fixture_data.cohort_evaluation.pk]


ROWS = [
    AccessRule("diagnosis:cohorts", EXPERTS),
    AccessRule("diagnosis:cohort", GRANTED, get_cohort_arguments),
    AccessRule("diagnosis:cohort", ADMINISTRATOR, lambda fixture_data: [fixture_data.operators_cohort.pk]),
    AccessRule("diagnosis:grant", OWNER, get_cohort_arguments, "post"),
    AccessRule("diagnosis:revoke", OWNER, get_grant_arguments, "post"),
    AccessRule("diagnosis:delete-cohort", OWNER, get_cohort_arguments, "post"),
    AccessRule("diagnosis:evaluate", GRANTED, get_cohort_arguments, "post"),
    AccessRule("diagnosis:evaluation", GRANTED, get_evaluation_arguments),
    AccessRule(
        "diagnosis:evaluation-chart",
        GRANTED,
        lambda fixture_data: [*get_evaluation_arguments(fixture_data), "error-threshold"],
    ),
    AccessRule(
        "diagnosis:evaluation-table",
        GRANTED,
        lambda fixture_data: [*get_evaluation_arguments(fixture_data), "diseases", "csv"],
    ),
    AccessRule("diagnosis:hierarchies", ADMINISTRATOR),
    AccessRule("diagnosis:remove-hierarchy", ADMINISTRATOR, lambda fixture_data: ["related"], "post"),
    AccessRule("diagnosis:api-cohorts", EXPERTS),
    AccessRule("diagnosis:api-cohort", GRANTED, get_cohort_arguments),
    AccessRule("diagnosis:api-cohort", OWNER, get_cohort_arguments, "delete"),
    AccessRule("diagnosis:api-grants", OWNER, get_cohort_arguments),
    AccessRule("diagnosis:api-grants", OWNER, get_cohort_arguments, "post"),
    AccessRule("diagnosis:api-grant", OWNER, get_grant_arguments, "delete"),
    AccessRule("diagnosis:api-evaluations", GRANTED, get_cohort_arguments, "post"),
    AccessRule("diagnosis:api-evaluation", GRANTED, get_evaluation_arguments),
    AccessRule(
        "diagnosis:results",
        GRANTED,
        method="post",
        data=lambda fixture_data: PATIENT | {"cohorts": get_cohort_arguments(fixture_data)},
    ),
    AccessRule(
        "diagnosis:api-diagnose",
        GRANTED,
        method="post",
        data=lambda fixture_data: PATIENT | {"cohorts": get_cohort_arguments(fixture_data)},
    ),
    AccessRule(
        "diagnosis:api-diagnose",
        set(),
        method="post",
        data=lambda fixture_data: PATIENT | {"cohorts": [fixture_data.operators_cohort.pk]},
    ),
    AccessRule("diagnosis:diagnose", EXPERTS),
    AccessRule("diagnosis:results", EXPERTS, method="post", data=get_patient_data),
    AccessRule("diagnosis:export", EXPERTS, lambda fixture_data: ["csv"], "post", get_patient_data),
    AccessRule("diagnosis:cases", EXPERTS),
    AccessRule("diagnosis:case", OWNER, get_case_arguments),
    AccessRule("diagnosis:delete-case", OWNER, get_case_arguments, "post"),
    AccessRule("diagnosis:publication-effect", EXPERTS, lambda fixture_data: [fixture_data.ranked_profile.pk]),
    AccessRule("diagnosis:api-diagnose", EXPERTS, method="post", data=get_patient_data),
    AccessRule(
        "diagnosis:api-diagnose-batch", EXPERTS, method="post", data=lambda fixture_data: {"patients": [PATIENT]}
    ),
    AccessRule("diagnosis:api-read-patients", EXPERTS, method="post", data=lambda fixture_data: {"text": SEIZURE}),
    AccessRule("diagnosis:api-cases", EXPERTS),
    AccessRule("diagnosis:api-case", OWNER, get_case_arguments),
    AccessRule("diagnosis:api-case", OWNER, get_case_arguments, "delete"),
]
