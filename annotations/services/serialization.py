"""The JSON representation of a draft, for the API and the annotator."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from django.utils import timezone

from annotations.core.content import AnnotationContent, FindingData
from annotations.core.hints import find_hints
from annotations.models import Annotation
from annotations.services.citations import describe_references
from ontology.core.ontology import Ontology


def serialize_content(content: AnnotationContent) -> dict[str, Any]:
    """Return the API form of `content`. Unlike in the stored form, `references` is an object."""
    return content.to_json() | {"references": content.references}


def serialize_terms(findings: Iterable[FindingData], ontology: Ontology) -> dict[str, dict[str, str]]:
    """Return the label and organ system of each of `findings`, by term id."""
    term_ids = [finding.term for finding in findings]
    return {
        term_id: {"label": ontology.get_label(term_id), "system": ontology.get_organ_system_name(term_id)}
        for term_id in term_ids
    }


def serialize_draft(annotation: Annotation) -> dict[str, Any]:
    """Return the draft of `annotation` as `DraftSerializer` documents it, and queue look-ups of its references."""
    ontology = annotation.release.ontology
    content = annotation.content
    late_content = annotation.late_content
    late_findings = late_content.findings if late_content else ()
    return {
        "id": annotation.pk,
        "disease": annotation.disease_id,
        "release": annotation.release.version,
        "is_coursework": annotation.is_coursework,
        "version": annotation.version,
        "content": serialize_content(content),
        "late_content": serialize_content(late_content) if late_content else None,
        # Clients send this value back for an equality test, and Django's JSON encoder would cut its microseconds.
        "late_at": annotation.late_at.isoformat() if annotation.late_at else None,
        "editable_until": annotation.editable_until,
        "is_closed": annotation.is_closed,
        "server_time": timezone.now(),
        "terms": serialize_terms(content.findings + late_findings, ontology),
        "citations": describe_references(content.references),
        "hints": [asdict(hint) for hint in find_hints(content.findings, ontology)],
    }
