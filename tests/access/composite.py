"""Fixture data and access rules for the composite URLs."""

from functools import partial
from types import SimpleNamespace

from composite.services.consents import record_consent
from composite.services.publications import publish_composite
from composite.services.review import record_term_answer
from ontology.services.queries import get_disease
from tests.access.courses import FINISHED_TARGET_DISEASE_ID
from tests.access.table import ADMINISTRATOR, EXPERTS, SIGNED_IN, AccessRule
from tests.support.composite_factories import build_composite_run
from tests.support.factories import SEIZURE

WITHDRAWING_ROLES = {"instructor", "administrator"}
RUN_URL_NAMES_BY_METHOD = {
    "get": "run review evaluation provenance publish term api-composite api-review api-terms api-evaluation",
    "post": "review threshold subsample reproduce rebuild publish api-evaluation api-reproduce api-publish",
    "put": "api-review api-answer",
}
TERM_URL_NAMES = {"term", "api-answer"}


def extend(fixture_data):
    """Add a preview, and a run of consented work that is published in two versions."""
    assignment = fixture_data.finished_assignment
    instructor = fixture_data.instructor
    for student in fixture_data.classmates:
        record_consent(student=student, assignment=assignment, is_granted=True, credit="name")
    disease = get_disease(FINISHED_TARGET_DISEASE_ID)
    class_data = SimpleNamespace(assignment=assignment, instructor=instructor, disease=disease)
    fixture_data.preview = build_composite_run(class_data, consented_only=False)
    fixture_data.run = build_composite_run(class_data)
    publish_composite(run=fixture_data.run, actor=instructor)
    record_term_answer(run=fixture_data.run, term=SEIZURE, verdict="absent", actor=instructor)
    fixture_data.publication = publish_composite(run=fixture_data.run, actor=instructor)


def get_publication_arguments(fixture_data):
    return [FINISHED_TARGET_DISEASE_ID, 2]


def get_assignment_arguments(fixture_data):
    return [fixture_data.finished_assignment.pk]


def get_run_arguments(fixture_data, term_ids=()):
    return [fixture_data.run.pk, *term_ids]


def get_preview_arguments(fixture_data, term_ids=()):
    return [fixture_data.preview.pk, *term_ids]


def iter_run_rules():
    """Yield two rules for each URL of a run: any expert opens consented work, and only the instructor a preview."""
    for method, url_names in RUN_URL_NAMES_BY_METHOD.items():
        for url_name in url_names.split():
            term_ids = [SEIZURE] if url_name in TERM_URL_NAMES else []
            view_name = f"composite:{url_name}"
            yield AccessRule(view_name, EXPERTS, partial(get_run_arguments, term_ids=term_ids), method)
            yield AccessRule(view_name, {"instructor"}, partial(get_preview_arguments, term_ids=term_ids), method)


ROWS = [
    AccessRule("composite:list", EXPERTS),
    AccessRule("composite:new", EXPERTS, lambda _: [FINISHED_TARGET_DISEASE_ID]),
    AccessRule("composite:model", ADMINISTRATOR),
    AccessRule("composite:model", ADMINISTRATOR, method="post"),
    AccessRule("composite:inputs", {"instructor"}, get_run_arguments),
    AccessRule("composite:publications", SIGNED_IN),
    AccessRule("composite:publication", SIGNED_IN, get_publication_arguments),
    AccessRule("composite:compare", SIGNED_IN, lambda _: [FINISHED_TARGET_DISEASE_ID, 2, 1]),
    AccessRule("composite:withdraw", WITHDRAWING_ROLES, get_publication_arguments, "post"),
    AccessRule("composite:export", EXPERTS),
    AccessRule("composite:consents", SIGNED_IN),
    AccessRule("composite:consent", {"student"}, get_assignment_arguments),
    AccessRule("composite:api-composites", EXPERTS),
    AccessRule("composite:api-composites", EXPERTS, method="post"),
    AccessRule("composite:api-publications", SIGNED_IN),
    AccessRule("composite:api-publication", SIGNED_IN, get_publication_arguments),
    AccessRule(
        "composite:api-withdraw", WITHDRAWING_ROLES, get_publication_arguments, "post", lambda _: {"reason": "Wrong"}
    ),
    AccessRule("composite:api-export", EXPERTS),
    AccessRule("composite:api-consents", SIGNED_IN),
    AccessRule("composite:api-consent", {"student"}, get_assignment_arguments, "put"),
    *iter_run_rules(),
]
