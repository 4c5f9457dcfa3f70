"""Export and erasure of a user's annotations, for data downloads and account deletion."""

from operator import attrgetter
from typing import Any

from django.db.models import F

from accounts.models import User
from annotations.models import Annotation, Revision
from annotations.services.serialization import serialize_content


def export_personal_data(user: User) -> dict[str, Any]:
    """Return every annotation of `user`, with its draft, late edits and revisions."""
    annotations = (
        user.annotations.select_related("release")
        .prefetch_related("revisions__release", "revisions__findings", "revisions__references")
        .order_by("pk")
    )
    return {"annotations": [_serialize_annotation(annotation) for annotation in annotations]}


def erase_personal_data(user: User) -> None:
    """Erase the drafts of `user`. Revisions remain, as do coursework drafts, which staff may still collect."""
    annotations = Annotation.objects.filter(author=user, is_coursework=False)
    annotations.filter(revisions=None).delete()
    annotations.update(draft={}, version=F("version") + 1)


def _serialize_annotation(annotation: Annotation) -> dict[str, Any]:
    late_content = annotation.late_content
    revisions = sorted(annotation.revisions.all(), key=attrgetter("number"))
    return {
        "disease": annotation.disease_id,
        "release": annotation.release.version,
        "is_coursework": annotation.is_coursework,
        "draft": serialize_content(annotation.content),
        "draft_with_late_edits": serialize_content(late_content) if late_content else None,
        "revisions": [_serialize_revision(revision) for revision in revisions],
    }


def _serialize_revision(revision: Revision) -> dict[str, Any]:
    metadata = {"number": revision.number, "release": revision.release.version, "at": revision.created_at}
    return metadata | serialize_content(revision.content)
