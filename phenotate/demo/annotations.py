"""Simulated work outside any course: two experts' annotations, and a request for an expert account."""

from dataclasses import replace

from accounts.services.experts import create_upgrade_request
from annotations.core.content import AnnotationContent
from annotations.services.drafts import create_annotation, save_draft
from annotations.services.profiles import get_hpoa_findings
from annotations.services.revisions import submit_annotation
from ontology.services.queries import get_disease
from phenotate.demo.state import DemoState

DISEASE_ID_BY_ROLE = {"expert": "OMIM:301500", "instructor": "OMIM:310200"}
RETAINED_FINDING_FRACTION = 0.6


def seed_demo_data(demo: DemoState) -> None:
    for role, disease_id in DISEASE_ID_BY_ROLE.items():
        author = demo.users[role]
        profile = get_hpoa_findings(disease_id, demo.release)
        findings = [
            replace(finding, references=()) for finding in profile if demo.rng.random() < RETAINED_FINDING_FRACTION
        ]
        annotation = create_annotation(author=author, disease=get_disease(disease_id), release=demo.release)
        save_draft(annotation=annotation, content=AnnotationContent.from_findings(findings), version=annotation.version)
        submit_annotation(annotation=annotation, actor=author)
    create_upgrade_request(user=demo.users["assistant"], statement="Simulated request: I would like to teach a course.")
