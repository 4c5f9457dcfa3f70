"""The annotations that use a term which a newer HPO release has retired."""

from dataclasses import dataclass

from accounts.models import User
from annotations.core.content import AnnotationContent
from annotations.models import Annotation
from annotations.services.withheld_diseases import get_withheld_disease_ids
from ontology.models import Release


@dataclass(frozen=True)
class AffectedAnnotation:
    """`notices_by_label` maps the old label of each retired term to a sentence about its replacement."""

    annotation: Annotation
    notices_by_label: dict[str, str]


def list_affected_annotations(old_release: Release, new_release: Release, *, viewer: User) -> list[AffectedAnnotation]:
    """Return the annotations in `old_release` whose draft has a term that `new_release` lacks.

    They are those of `viewer`, or of every author if `viewer` is an administrator. Coursework is excluded, because
    it stays in its assignment's release.
    """
    annotations = Annotation.objects.filter(release=old_release, is_coursework=False)
    if viewer.is_administrator:
        annotations = annotations.exclude(disease__in=get_withheld_disease_ids(viewer))
    else:
        annotations = annotations.filter(author=viewer)
    affected_annotations = []
    for annotation in annotations.select_related("author", "disease").order_by("pk").iterator():
        notices_by_label = {
            old_release.ontology.get_label(term_id): new_release.ontology.resolve_term_id(term_id).notice
            for term_id in _list_term_ids(annotation.content)
            if term_id not in new_release.ontology
        }
        if notices_by_label:
            affected_annotations.append(AffectedAnnotation(annotation, notices_by_label))
    return affected_annotations


def _list_term_ids(content: AnnotationContent) -> list[str]:
    """Return the ids of the findings' terms and attribute values."""
    return [term_id for finding in content.findings for term_id in (finding.term, *finding.attributes.values())]
