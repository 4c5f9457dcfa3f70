"""Publish, look up, compare and withdraw reviewed composites."""

import json
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.urls import reverse

from accounts.models import User
from accounts.services import audit
from accounts.services.access import require_expert
from annotations.core.content import FindingData
from annotations.core.release_upgrade import map_findings_to_release
from annotations.services.profiles import add_crowd_profile, withdraw_crowd_profile
from annotations.services.withheld_diseases import get_withheld_disease_ids, require_not_withheld
from common.errors import ConflictError, DomainError, NotFoundError, PermissionDeniedError
from composite.core.network import load_default_weights
from composite.core.published_terms import PublishedTerm
from composite.models import Publication, Run, Withdrawal
from composite.services.consents import get_inputs_without_consent
from composite.services.review import RunReview
from courses.core.differences import FindingsDiff, compute_findings_diff
from ontology.core.ontology import Ontology
from ontology.models import Disease
from ontology.services.queries import get_disease


class NotPublishableError(ConflictError):
    code = "NotPublishable"


def get_visible_publications(user: User | None) -> QuerySet[Publication]:
    """Return every version that is not withheld from `user`, annotated with `is_superseded`."""
    later_versions = Publication.objects.filter(
        disease=OuterRef("disease"), version__gt=OuterRef("version"), withdrawal=None
    )
    return (
        Publication.objects.exclude(disease__in=get_withheld_disease_ids(user))
        .annotate(is_superseded=Exists(later_versions))
        .select_related("disease", "release", "publisher", "withdrawal__actor")
        .order_by("disease", "-version")
    )


def get_current_publications(user: User | None) -> QuerySet[Publication]:
    """Return each visible disease's latest version that is not withdrawn."""
    return get_visible_publications(user).filter(withdrawal=None, is_superseded=False)  # type: ignore[misc]


def get_publication(user: User | None, disease_id: str, version: int | None = None) -> Publication:
    """Return `version` of the disease's composite, or the current version if `version` is None."""
    disease = get_disease(disease_id)
    require_not_withheld(user, disease.pk)
    if version is None:
        publications = get_current_publications(user)
    else:
        publications = get_visible_publications(user).filter(version=version)
    if publication := publications.filter(disease=disease).first():
        return publication
    version_suffix = f" of version {version}" if version else ""
    raise NotFoundError(f"{disease} has no published composite{version_suffix}.")


def compute_terms_digest(terms: Sequence[PublishedTerm]) -> str:
    return _hash_json([term.to_json() for term in terms])


def _hash_json(value: object) -> str:
    return sha256(json.dumps(value).encode()).hexdigest()


def find_blocking_reason(review: RunReview) -> str:
    """Return the reason that the reviewed run cannot be published, or "" if it can."""
    run = review.run
    if not run.consented_only:
        return "This is a preview from everyone’s work. A publication uses only work whose authors agreed to it."
    if withdrawn_count := get_inputs_without_consent(run).count():
        return f"{withdrawn_count} of its {run.students} students withdrew consent after this composite was built."
    if not review.included_ids:
        return "No term is left in this composite."
    return ""


def publish_composite(*, run: Run, actor: User, note: str = "", digest: str = "") -> Publication:
    """Publish the reviewed `run` as its disease's next version.

    `digest` is `compute_terms_digest` of the terms displayed to `actor`. It prevents publishing unseen later edits.
    """
    require_expert(actor)
    require_not_withheld(actor, run.disease_id)
    review = RunReview(run)
    terms = review.build_published_terms()
    if digest and digest != compute_terms_digest(terms):
        raise ConflictError("The review changed after you opened this page. Check the terms again.")

    with transaction.atomic():
        # The row lock serialises the numbering of versions.
        Disease.objects.select_for_update().get(pk=run.disease_id)
        if blocking_reason := find_blocking_reason(review):
            raise NotPublishableError(blocking_reason)
        current = get_current_publications(user=None).filter(disease=run.disease).first()
        if current and current.run_id == run.pk and current.list_terms(include_implied=True) == terms:
            raise NotPublishableError(f"This composite is published already, unchanged, as version {current.version}.")
        version = run.disease.publications.count() + 1
        crowd_profile = add_crowd_profile(
            disease=run.disease,
            release=run.release,
            findings=[term.finding for term in terms if not term.is_implied],
            url=reverse("composite:publication", args=[run.disease_id, version]),
        )
        publication = Publication.objects.create(
            disease=run.disease,
            version=version,
            run=run,
            release=run.release,
            content=[term.to_json() for term in terms],
            provenance=_build_provenance(review),
            note=note,
            publisher=actor,
            crowd_profile=crowd_profile,
        )
        audit.record_audit_event(actor, "composite.published", publication)
    return publication


def _build_provenance(review: RunReview) -> dict[str, Any]:
    """Return the value of `Publication.provenance`, whose keys are stored and public."""
    run = review.run
    revision_ids = list(run.inputs.values_list("standard__revision", "known", "target"))
    standard_rows = run.inputs.values_list("standard__disease", "standard__origin").annotate(Count("pk"))
    known_diseases = [
        {"id": disease_id, "standard": origin, "students": student_count}
        for disease_id, origin, student_count in standard_rows.order_by("standard__disease")
    ]
    return {
        "run": run.pk,
        "method": run.method,
        "weights": run.weights_id,
        "fine_tuned": run.weights_id not in (None, load_default_weights().checksum),
        "parameters": review.result.parameters,
        "threshold": review.estimate.threshold,
        "threshold_set_by_expert": run.threshold is not None,
        "hpo_version": run.release.version,
        "release_checksum": run.release.checksum,
        "inputs_checksum": _hash_json(revision_ids),
        "classes": run.assignments.count(),
        "students": run.students,
        "independent_students": review.result.independent_student_count,
        "known_diseases": known_diseases,
        "answers": [{"id": answer.term, "verdict": answer.verdict} for answer in review.answers.values()],
        "reviewers": len({answer.expert_id for answer in review.answers.values()}),
        "simulated": run.is_simulated,
    }


def can_withdraw_publication(user: User, publication: Publication) -> bool:
    return user.is_administrator or (user.is_expert and user == publication.publisher)


def require_withdrawal_permission(user: User, publication: Publication) -> None:
    if not can_withdraw_publication(user, publication):
        raise PermissionDeniedError("Only its publisher or an administrator can withdraw a publication.")


@transaction.atomic
def withdraw_publication(*, publication: Publication, actor: User, reason: str) -> None:
    """Remove `publication` from the disease's profile and from diagnosis. The latest remaining version is current."""
    require_withdrawal_permission(actor, publication)
    if not reason.strip():
        raise DomainError("Say why it is withdrawn: those who used it will want to know.")
    _, is_created = Withdrawal.objects.get_or_create(
        publication=publication, defaults={"actor": actor, "reason": reason}
    )
    if not is_created:
        raise ConflictError("This version has been withdrawn already.")
    withdraw_crowd_profile(publication.crowd_profile)
    audit.record_audit_event(actor, "composite.withdrawn", publication)


def compute_changes_since(publication: Publication, findings: list[FindingData], ontology: Ontology) -> FindingsDiff:
    """Return the changes from `publication` to `findings`. An id that `ontology` replaced is not a change."""
    return compute_findings_diff(map_findings_to_release(publication.findings, ontology), findings)
