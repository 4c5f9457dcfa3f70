"""Upgrade of a draft to the current HPO release. Submitted revisions stay in their release."""

from collections.abc import Mapping
from dataclasses import replace

from django.db import transaction

from accounts.models import User
from accounts.services import audit
from annotations.core.release_upgrade import TermChange, plan_upgrade, upgrade_content
from annotations.core.validation import is_finding_term
from annotations.models import Annotation
from annotations.services.drafts import save_draft
from common.errors import PermissionDeniedError
from ontology.models import Release
from ontology.services.search import find_terms

MAX_SEARCHED_CANDIDATES = 4


def list_term_changes(annotation: Annotation, release: Release) -> list[TermChange]:
    """Return the changes that an upgrade to `release` would make to the draft of `annotation`.

    If HPO suggests no replacement for a term, its candidates are the search results for its old label.
    """
    changes = []
    for change in plan_upgrade(annotation.content, annotation.release.ontology, release.ontology):
        if not change.successor_id and not change.candidate_ids:
            change = replace(change, candidate_ids=_search_candidate_ids(change.label, release))
        changes.append(change)
    return changes


def upgrade_annotation(
    *, annotation: Annotation, release: Release, choices: Mapping[str, str], version: int, actor: User
) -> None:
    """Move the draft that the caller read at `version` to `release`. `choices` are those of `upgrade_content`."""
    if annotation.is_coursework:
        raise PermissionDeniedError("Coursework keeps its assignment’s release.")
    old_release = annotation.release
    content = upgrade_content(annotation.content, old_release.ontology, release.ontology, choices)
    with transaction.atomic():
        save_draft(annotation=annotation, content=content, version=version)
        Annotation.objects.filter(pk=annotation.pk).update(release=release)
        audit.record_audit_event(actor, "annotation.upgraded", annotation, old=old_release.version, new=release.version)
    annotation.release = release


def _search_candidate_ids(label: str, release: Release) -> tuple[str, ...]:
    hits = find_terms(release, label, MAX_SEARCHED_CANDIDATES)
    return tuple(hit.id for hit in hits if not hit.absent and is_finding_term(hit.id, release.ontology))
