"""Creating standards, and the visibility rules of standards and revisions."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import User
from accounts.services import audit
from accounts.services.access import require_expert
from annotations.core.content import AnnotationContent, FindingData
from annotations.models import Revision, Standard
from annotations.services.profiles import get_hpoa_findings
from annotations.services.revisions import create_revision
from annotations.services.withheld_diseases import get_withheld_disease_ids, require_not_withheld
from common.errors import DomainError, PermissionDeniedError
from ontology.models import Disease, Release

MAX_NAME_LENGTH = 200
AMENDED_NAME_SUFFIX = ", amended"
MAX_AMENDED_BASE_NAME_LENGTH = 190


class EmptyStandardError(DomainError):
    code = "EmptyStandard"


def get_visible_standards(user: User) -> QuerySet[Standard]:
    """Return the standards that `user` may open or use in an assignment."""
    if not user.is_expert:
        return Standard.objects.none()
    return (
        Standard.objects.filter(Q(is_private=False) | Q(owner=user))
        .exclude(disease__in=get_withheld_disease_ids(user))
        .select_related("disease", "owner", "revision__release")
    )


def get_visible_revisions(user: User) -> QuerySet[Revision]:
    """Return the revisions of `user` and, if `user` is an expert, those of other experts.

    Other authors' coursework is excluded: staff open it through its course. So is every revision of another
    author's annotation from which a private standard was created.
    """
    is_visible = Q(annotation__author=user)
    if user.is_expert:
        private_standards = Standard.objects.filter(is_private=True, revision__annotation=OuterRef("annotation"))
        is_expert_annotation = Q(annotation__author__is_expert=True, annotation__is_coursework=False)
        is_withheld = Q(disease__in=get_withheld_disease_ids(user))
        is_visible |= is_expert_annotation & ~is_withheld & ~Q(Exists(private_standards))
    return Revision.objects.filter(is_visible).select_related("disease", "release", "annotation__author")


def get_visible_latest_revisions(user: User) -> QuerySet[Revision]:
    """Return the latest revision of each annotation that `user` may see, excluding coursework."""
    later_revisions = Revision.objects.filter(annotation=OuterRef("annotation"), number__gt=OuterRef("number"))
    return get_visible_revisions(user).filter(~Exists(later_revisions), annotation__is_coursework=False)


@transaction.atomic
def create_standard_from_revision(
    *, revision: Revision, actor: User, name: str = "", is_private: bool = True
) -> Standard:
    """Create a standard from `revision`, whose author must be the expert `actor`."""
    annotation = revision.annotation
    if annotation is None or annotation.author != actor or annotation.is_coursework:
        raise PermissionDeniedError("A standard is made from your own annotation, or from HPOA.")
    require_expert(actor)
    _require_present_phenotype(revision)
    name = name or f"{actor}, revision {revision.number}"
    return _create_standard(revision, actor, name=name, origin=Standard.Origin.EXPERT, is_private=is_private)


@transaction.atomic
def get_or_create_hpoa_standard(*, disease: Disease, release: Release, actor: User) -> Standard:
    """Return the standard with HPOA's profile of `disease` in `release`. All experts share it."""
    require_expert(actor)
    require_not_withheld(actor, disease.pk)
    existing_standard = Standard.objects.filter(
        disease=disease, origin=Standard.Origin.HPOA, revision__release=release, is_private=False
    ).first()
    if existing_standard:
        return existing_standard
    content = AnnotationContent.from_findings(get_hpoa_findings(disease.pk, release))
    revision = create_revision(content, disease=disease, release=release)
    _require_present_phenotype(revision)
    name = f"HPOA {release.annotations_version}"
    return _create_standard(revision, actor, name=name, origin=Standard.Origin.HPOA, is_private=False)


@transaction.atomic
def amend_standard(*, standard: Standard, findings: list[FindingData], actor: User) -> Standard:
    """Create a private copy of `standard` in which `findings` are added, or replace those of the same term.

    The caller must have checked that `actor` may use `standard`.
    """
    old_revision = standard.revision
    amended_term_ids = {finding.term for finding in findings}
    retained_findings = [finding for finding in old_revision.content.findings if finding.term not in amended_term_ids]
    content = AnnotationContent.from_findings(retained_findings + findings)
    revision = create_revision(content, disease=old_revision.disease, release=old_revision.release)
    base_name = standard.name.removesuffix(AMENDED_NAME_SUFFIX)[:MAX_AMENDED_BASE_NAME_LENGTH]
    name = base_name + AMENDED_NAME_SUFFIX
    return _create_standard(revision, actor, name=name, origin=standard.origin, is_private=True)


def _require_present_phenotype(revision: Revision) -> None:
    """Raise `EmptyStandardError` if `revision` has no term that would count in a score."""
    closure_indices = revision.release.ontology.compute_closure_indices(revision.content.present_terms)
    if len(closure_indices) == 0:
        raise EmptyStandardError(f"This profile of {revision.disease} has no present phenotype to grade against.")


def _create_standard(revision: Revision, owner: User, *, name: str, origin: str, is_private: bool) -> Standard:
    standard = Standard.objects.create(
        name=name[:MAX_NAME_LENGTH],
        disease=revision.disease,
        revision=revision,
        origin=origin,
        owner=owner,
        is_private=is_private,
    )
    audit.record_audit_event(owner, "standard.created", standard)
    return standard
