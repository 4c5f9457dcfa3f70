"""Creating immutable revisions from drafts, and reading their terms in bulk."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction

from accounts.models import User
from accounts.services import audit
from annotations.core.content import AnnotationContent
from annotations.models import Annotation, Finding, Reference, Revision
from common.errors import DomainError, PermissionDeniedError


class IncompleteDraftError(DomainError):
    code = "NotReady"


@transaction.atomic(savepoint=False)
def create_revision(content: AnnotationContent, **fields: Any) -> Revision:
    """Store `content` as a revision with its findings and references. `fields` are fields of `Revision`."""
    revision = Revision.objects.create(
        notes=list(content.notes), present_terms=" ".join(content.present_terms), **fields
    )
    Finding.objects.bulk_create(Finding(revision=revision, **vars(finding)) for finding in content.findings)
    Reference.objects.bulk_create(
        Reference(revision=revision, key=key, text=text) for key, text in content.references.items()
    )
    return revision


def freeze_draft(annotation: Annotation, *, require_references: bool = False, validate: bool = True) -> Revision:
    """Create a revision from the draft of `annotation`, which the caller must have read under a row lock.

    If the draft is unchanged, its latest revision is returned, so the call is idempotent. `validate` is false when
    staff collect a draft that may be incomplete.
    """
    if validate:
        _check_draft_complete(annotation, require_references=require_references)
    latest_revision = annotation.revisions.order_by("number").last()
    if latest_revision and latest_revision.draft_version == annotation.version:
        return latest_revision
    return create_revision(
        annotation.content,
        annotation=annotation,
        number=latest_revision.number + 1 if latest_revision else 1,
        draft_version=annotation.version,
        disease_id=annotation.disease_id,
        release_id=annotation.release_id,
    )


@transaction.atomic
def submit_annotation(*, annotation: Annotation, actor: User) -> Revision:
    """Freeze the draft of `annotation`, which must not be coursework, and return the revision."""
    if annotation.is_coursework:
        raise PermissionDeniedError("Coursework is submitted from its assignment.")
    locked_annotation = Annotation.objects.select_for_update().get(pk=annotation.pk)
    revision = freeze_draft(locked_annotation)
    audit.record_audit_event(actor, "annotation.submitted", revision)
    return revision


def get_present_terms(revision_ids: Iterable[int]) -> dict[int, list[str]]:
    """Return the ids of the present terms of each of `revision_ids`, in that order. This takes one query."""
    requested_ids = list(revision_ids)
    terms_by_revision = dict(Revision.objects.filter(pk__in=requested_ids).values_list("pk", "present_terms"))
    return {revision_id: terms_by_revision[revision_id].split() for revision_id in requested_ids}


def _check_draft_complete(annotation: Annotation, *, require_references: bool) -> None:
    """Raise `IncompleteDraftError` if the draft is empty or, with `require_references`, has an uncited finding."""
    findings = annotation.content.findings
    if not findings:
        raise IncompleteDraftError("Add at least one term first.")
    uncited_term_ids = [finding.term for finding in findings if not finding.references]
    if require_references and uncited_term_ids:
        labels = ", ".join(map(annotation.release.ontology.get_label, uncited_term_ids))
        raise IncompleteDraftError(f"Each term needs a reference. These have none: {labels}.")
