"""Factories of users, annotations, revisions and standards."""

from itertools import count

from accounts.models import User
from annotations.core.content import AnnotationContent, FindingData
from annotations.services.drafts import create_annotation, save_draft
from annotations.services.revisions import submit_annotation
from annotations.services.standards import create_standard_from_revision
from ontology.services.queries import get_current_release, get_disease

MARFAN = "OMIM:154700"
MARFAN_ORPHA = "ORPHA:558"
FRIEDREICH = "OMIM:229300"
CORACOCLAVICULAR = "OMIM:121350"

ARACHNODACTYLY = "HP:0001166"
ECTOPIA_LENTIS = "HP:0001083"
AORTIC_ROOT_ANEURYSM = "HP:0002616"
SEIZURE = "HP:0001250"
ATAXIA = "HP:0001251"
GAIT_ATAXIA = "HP:0002066"

PASSWORD = "correct horse battery"

user_numbers = count(1)


def make_user(password=None, **fields):
    number = next(user_numbers)
    fields = {"email": f"person{number}@example.org", "name": f"Test Person {number}"} | fields
    return User.objects.create_user(password=password, **fields)


def build_content(*terms):
    """Return content with `terms`. Each is a `FindingData`, or a term id that becomes a present, cited finding."""
    findings = [FindingData(term, references=("PMID:1",)) if isinstance(term, str) else term for term in terms]
    return AnnotationContent.from_findings(findings)


def fill_draft(annotation, *terms):
    annotation.refresh_from_db()
    return save_draft(annotation=annotation, content=build_content(*terms), version=annotation.version)


def make_annotation(author, *terms, disease=MARFAN):
    return fill_draft(
        create_annotation(author=author, disease=get_disease(disease), release=get_current_release()), *terms
    )


def make_revision(author, *terms, disease=MARFAN):
    return submit_annotation(annotation=make_annotation(author, *terms, disease=disease), actor=author)


def make_standard(owner, *terms, disease=MARFAN, is_private=True):
    revision = make_revision(owner, *terms, disease=disease)
    return create_standard_from_revision(revision=revision, actor=owner, is_private=is_private)
