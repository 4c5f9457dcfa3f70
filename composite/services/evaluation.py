"""List the reference profiles that a run can be evaluated against, and compute its agreement and subsampling curve."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.db import transaction
from django.db.models import Q

from accounts.models import User
from annotations.models import Revision, Standard
from annotations.services.profiles import get_hpoa_findings
from annotations.services.revisions import get_present_terms
from annotations.services.standards import get_visible_latest_revisions, get_visible_standards
from common.errors import NotFoundError
from common.files.progress import ProgressCallback
from composite.core.class_annotations import ClassAnnotations, TermIds
from composite.core.estimates import Estimate
from composite.core.evaluation import SubsampleResult, compute_subsample_sizes, iter_subsample_results
from composite.models import Run, Subsampling
from composite.services.disease_pairs import get_taught_assignments
from composite.services.run_inputs import load_phenotype_ids, load_run_annotations
from composite.services.runs import create_composite_builder, load_model_estimate, require_built
from courses.models import AssignmentDisease
from jobs.services.queue import enqueue_job
from ontology.core.jaccard import compute_overlaps
from ontology.services.queries import include_equivalent_diseases

# The forms of a reference profile's key, which is stored and public. The first denotes the run's composite itself.
WHOLE_CLASS_KEY = "composite"
HPOA_KEY_PREFIX = "hpoa-"
STANDARD_KEY_PREFIX = "standard-"
MAX_EXPERT_REVISIONS = 8


@dataclass(frozen=True)
class ReferenceProfile:
    """A standard or an HPOA profile that a composite is scored against."""

    key: str
    name: str
    term_ids: TermIds


@dataclass(frozen=True)
class JaccardTable:
    """The Jaccard index of each pair of named term sets."""

    names: list[str]
    rows: list[list[float]]


def list_reference_profiles(run: Run, viewer: User) -> list[ReferenceProfile]:
    """Return the standards that `viewer` may open and then HPOA's profiles, without empty ones or duplicates."""
    equivalent_ids = include_equivalent_diseases([run.disease_id])
    disease_ids = sorted(equivalent_ids, key=lambda disease_id: (disease_id != run.disease_id, disease_id))
    name_by_key = {}
    for standard in _list_standards(run, viewer, disease_ids):
        name_by_key[f"{STANDARD_KEY_PREFIX}{standard.pk}"] = f"{standard.name} ({standard.disease_id})"
    for disease_id in disease_ids:
        name_by_key[f"{HPOA_KEY_PREFIX}{disease_id}"] = f"HPOA {run.release.annotations_version} ({disease_id})"

    distinct_profiles: dict[tuple[str, frozenset[str]], ReferenceProfile] = {}
    for key, name in name_by_key.items():
        if term_ids := _load_reference_term_ids(run, key):
            distinct_profiles.setdefault((name, frozenset(term_ids)), ReferenceProfile(key, name, term_ids))
    return list(distinct_profiles.values())


def _list_standards(run: Run, viewer: User, disease_ids: Sequence[str]) -> list[Standard]:
    """Return the standards of `disease_ids` that `viewer` may open: those assigned in the run, then the latest."""
    assigned_diseases = AssignmentDisease.objects.filter(assignment__in=run.assignments.all()).exclude(standard=None)
    assigned_ids = set(assigned_diseases.values_list("standard", flat=True))
    is_taught = Q(pk__in=assigned_diseases.filter(assignment__in=get_taught_assignments(viewer)).values("standard"))
    is_visible = Q(pk__in=get_visible_standards(viewer).values("pk"))
    standards = Standard.objects.filter(is_taught | is_visible, disease__in=disease_ids)
    return sorted(standards, key=lambda standard: (standard.pk not in assigned_ids, -standard.pk))


def _load_reference_term_ids(run: Run, key: str) -> TermIds:
    """Return the present phenotypes of the reference profile `key`, as ids of the run's release."""
    if key == WHOLE_CLASS_KEY:
        term_ids = load_model_estimate(run).included_term_ids
    elif key.startswith(HPOA_KEY_PREFIX):
        findings = get_hpoa_findings(key.removeprefix(HPOA_KEY_PREFIX), run.release)
        term_ids = [finding.term for finding in findings if finding.present]
    else:
        standard = Standard.objects.get(pk=key.removeprefix(STANDARD_KEY_PREFIX))
        term_ids = get_present_terms([standard.revision_id])[standard.revision_id]
    return run.release.ontology.resolve_phenotypes(term_ids).ids


def select_reference_profile(profiles: Sequence[ReferenceProfile], key: str | None) -> ReferenceProfile | None:
    """Return the profile with `key`, the first profile if `key` is empty, or None for `WHOLE_CLASS_KEY`."""
    if not key:
        return profiles[0] if profiles else None
    if key == WHOLE_CLASS_KEY:
        return None
    for profile in profiles:
        if profile.key == key:
            return profile
    raise NotFoundError("This standard is not one that you can compare this composite with.")


def compute_jaccard_table(run: Run, viewer: User, reference_profile: ReferenceProfile | None) -> JaccardTable:
    """Compare the composite, `reference_profile` and each expert's latest annotation with each other."""
    ontology = run.release.ontology
    names = ["Composite"]
    term_sets = [tuple(load_model_estimate(run).included_term_ids)]
    if reference_profile:
        names.append("Standard")
        term_sets.append(reference_profile.term_ids)
    revisions = _list_expert_revisions(run, viewer, reference_profile)
    phenotype_ids = load_phenotype_ids((revision.pk for revision in revisions), ontology)
    for revision in revisions:
        names.append(str(revision.annotation and revision.annotation.author))
        term_sets.append(phenotype_ids[revision.pk])

    rows = []
    for term_ids in term_sets:
        overlaps = compute_overlaps(ontology, [term_ids] * len(term_sets), term_sets)
        rows.append([overlap.jaccard for overlap in overlaps])
    return JaccardTable(names, rows)


def _list_expert_revisions(run: Run, viewer: User, reference_profile: ReferenceProfile | None) -> list[Revision]:
    """Return experts' latest revisions for the run's disease, except the one that is `reference_profile`."""
    revisions = get_visible_latest_revisions(viewer).filter(disease__twin_group=run.disease.twin_group)
    if reference_profile and reference_profile.key.startswith(STANDARD_KEY_PREFIX):
        standard_id = int(reference_profile.key.removeprefix(STANDARD_KEY_PREFIX))
        revisions = revisions.exclude(standards=standard_id)
    return list(revisions.filter(annotation__author__is_expert=True).order_by("-pk")[:MAX_EXPERT_REVISIONS])


def _get_profile_key(reference_profile: ReferenceProfile | None) -> str:
    return reference_profile.key if reference_profile else WHOLE_CLASS_KEY


def find_subsampling(run: Run, reference_profile: ReferenceProfile | None) -> Subsampling | None:
    subsamplings = run.subsamplings.filter(reference_profile_key=_get_profile_key(reference_profile))
    return subsamplings.select_related("job").first()


@transaction.atomic
def start_subsampling(*, run: Run, reference_profile: ReferenceProfile | None, actor: User) -> Subsampling:
    """Enqueue the curve unless it exists. With no `reference_profile`, it is scored against the run's composite."""
    require_built(run)
    subsampling, _ = run.subsamplings.get_or_create(reference_profile_key=_get_profile_key(reference_profile))
    if not subsampling.curve:
        subsampling.job = enqueue_job(
            "composite.subsample",
            title=f"Subsample the class of composite {run.pk}",
            owner=actor,
            key=f"composite-subsampling-{subsampling.pk}",
            subsampling_id=subsampling.pk,
        )
        subsampling.save(update_fields=["job"])
    return subsampling


def compute_subsampling_curve(subsampling: Subsampling, report_progress: ProgressCallback) -> list[SubsampleResult]:
    run = subsampling.run
    build_run_composite = create_composite_builder(run)
    reference_term_ids = _load_reference_term_ids(run, subsampling.reference_profile_key)
    size_count = len(compute_subsample_sizes(run.students))
    rng = np.random.default_rng(run.pk)

    def build_estimate(class_annotations: ClassAnnotations) -> Estimate:
        return build_run_composite(class_annotations).estimate

    curve = []
    for result in iter_subsample_results(load_run_annotations(run), reference_term_ids, build_estimate, rng):
        curve.append(result)
        report_progress(len(curve) / size_count, f"Rebuilt from {result.student_count} students")
    return curve
