"""Creating, listing, saving and deleting drafts, and enforcing their deadlines."""

from datetime import datetime

from django.db import transaction
from django.db.models import F, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Greatest
from django.utils import timezone

from accounts.models import User
from accounts.services import audit
from annotations.core.content import AnnotationContent
from annotations.core.validation import KeysBySpelling, validate_content
from annotations.models import Annotation, Revision
from common.errors import ConflictError, PermissionDeniedError
from ontology.models import Disease, Release
from ontology.services.queries import get_current_release


class StaleDraftError(ConflictError):
    """The draft has changed since the caller read it."""

    code = "StaleDraft"

    def __init__(self) -> None:
        super().__init__("The draft was changed elsewhere.")


class DraftClosedError(ConflictError):
    """The save arrived after the draft's `editable_until`."""

    code = "DraftClosed"


def get_user_annotations(author: User) -> QuerySet[Annotation]:
    """Return the annotations of `author`, who is the only user that may read their drafts."""
    return Annotation.objects.filter(author=author).select_related("release")


def list_annotations(author: User) -> QuerySet[Annotation]:
    """Return the annotations of `author`, most recently changed first.

    Each has `submitted_version`: the draft version of its latest revision, or None if it has no revision.
    """
    revisions = Revision.objects.filter(annotation=OuterRef("pk")).order_by("-number")
    submitted_version = Subquery(revisions.values("draft_version")[:1])
    annotations = get_user_annotations(author).select_related("disease")
    return annotations.annotate(submitted_version=submitted_version).order_by("-updated_at")


def build_annotation(
    *,
    author: User,
    disease: Disease,
    release: Release,
    is_coursework: bool = False,
    editable_until: datetime | None = None,
) -> Annotation:
    """Return an unsaved, empty annotation for `bulk_create_annotations`."""
    return Annotation(
        author=author, disease=disease, release=release, is_coursework=is_coursework, editable_until=editable_until
    )


def bulk_create_annotations(annotations: list[Annotation]) -> list[Annotation]:
    return Annotation.objects.bulk_create(annotations)


def create_annotation(*, author: User, disease: Disease, release: Release) -> Annotation:
    return Annotation.objects.create(author=author, disease=disease, release=release)


@transaction.atomic
def get_or_create_annotation(*, author: User, disease: Disease) -> tuple[Annotation, bool]:
    """Return the annotation of `disease` by `author` that is not coursework, and whether it was created."""
    # Locking the author serialises concurrent requests, so that a double click creates one annotation.
    User.objects.select_for_update().get(pk=author.pk)
    if annotation := list_annotations(author).filter(disease=disease, is_coursework=False).first():
        return annotation, False
    return create_annotation(author=author, disease=disease, release=get_current_release()), True


@transaction.atomic
def discard_annotation(*, annotation: Annotation, actor: User) -> None:
    """Delete `annotation`, which must be neither coursework nor submitted."""
    if annotation.is_coursework:
        raise PermissionDeniedError("Coursework cannot be deleted.")
    if annotation.revisions.exists():
        raise ConflictError("This annotation has been submitted, and submitted revisions are kept.")
    audit.record_audit_event(actor, "annotation.discarded", annotation)
    annotation.delete()


@transaction.atomic
def set_draft_deadline(annotations: QuerySet[Annotation], editable_until: datetime | None) -> None:
    """Set the time after which arriving edits do not change the drafts of `annotations`. None removes it.

    Late edits that arrived by the new `editable_until` are applied to their draft.
    """
    # This update comes first, because it locks the rows against a concurrent late edit.
    annotations.update(editable_until=editable_until)
    late_annotations = annotations.filter(late_at__isnull=False)
    if editable_until is not None:
        late_annotations = late_annotations.filter(late_at__lte=editable_until)
    late_annotations.update(
        draft=F("late_draft"),
        version=F("version") + 1,
        updated_at=Greatest("updated_at", "late_at"),
        late_draft=None,
        late_at=None,
    )


def save_draft(
    *, annotation: Annotation, content: AnnotationContent, version: int, received_at: datetime | None = None
) -> Annotation:
    """Replace the draft that the caller read at `version` with the valid `content`, and return `annotation`.

    `received_at` is when the request arrived, and defaults to now. It is compared with the deadline, and it becomes
    `updated_at` unless that is later. Raises `DraftClosedError` or `StaleDraftError`.
    """
    received_at = received_at or timezone.now()
    is_open = Q(editable_until=None) | Q(editable_until__gte=received_at)
    open_annotations = Annotation.objects.filter(is_open, pk=annotation.pk)
    draft = content.to_json()
    # A late edit may have been stored while this request was queued. It lacks `content`, so after an extension it
    # would overwrite it. That is a conflict, although a late edit does not increment `version`.
    updated_count = open_annotations.filter(version=version, late_at=None).update(
        draft=draft, version=version + 1, updated_at=Greatest("updated_at", Value(received_at))
    )
    if not updated_count:
        if open_annotations.exists():
            raise StaleDraftError
        raise DraftClosedError("The deadline has passed, so this draft can no longer be changed.")
    annotation.draft = draft
    annotation.version = version + 1
    annotation.updated_at = max(annotation.updated_at, received_at)
    return annotation


def edit_draft(
    *,
    annotation: Annotation,
    content: AnnotationContent,
    version: int,
    late_at: datetime | None = None,
    received_at: datetime | None = None,
) -> KeysBySpelling:
    """Validate and save an author's `content`, and return the keys of the references that were not spelt as keys.

    `received_at` is when the request arrived, and defaults to now. If it is after the deadline, `content` is stored
    as `late_draft` and `DraftClosedError` is raised. A late edit does not increment `version`, so the caller also
    passes the `late_at` that it read.
    """
    received_at = received_at or timezone.now()
    if version != annotation.version or late_at != annotation.late_at:
        raise StaleDraftError
    content, renamed_references = validate_content(content, annotation.release.ontology)
    if content == (annotation.late_content or annotation.content):
        return renamed_references
    try:
        save_draft(annotation=annotation, content=content, version=version, received_at=received_at)
    except DraftClosedError:
        _save_late_edit(annotation, content, received_at)
        message = "The deadline has passed. These edits are kept, and join the draft if you get an extension."
        raise DraftClosedError(message) from None
    return renamed_references


def _save_late_edit(annotation: Annotation, content: AnnotationContent, received_at: datetime) -> None:
    """Store `content` as `late_draft`, or raise `StaleDraftError` if the row has changed since it was read."""
    # The deadline is tested again, because an extension may have been granted concurrently.
    closed_annotations = Annotation.objects.filter(
        pk=annotation.pk, version=annotation.version, late_at=annotation.late_at, editable_until__lt=received_at
    )
    updated_count = closed_annotations.update(late_draft=content.to_json(), late_at=received_at)
    if not updated_count:
        raise StaleDraftError
