"""Start, compute, rebuild and reproduce composite runs."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
from django.db import transaction

from accounts.models import User
from accounts.services import audit
from accounts.services.access import require_expert
from annotations.services.withheld_diseases import require_not_withheld
from common.errors import ConflictError, DomainError, PermissionDeniedError
from common.files.progress import ProgressCallback
from composite.core.class_annotations import ClassAnnotations
from composite.core.class_io import serialize_class_annotations
from composite.core.estimates import Estimate
from composite.core.methods import (
    MIN_STUDENTS,
    Composite,
    InsufficientDataError,
    Method,
    build_composite,
    build_validated_votes,
)
from composite.core.run_results import RunResult
from composite.core.term_support import aggregate_term_support
from composite.models import Answer, Run, RunInput
from composite.services.disease_pairs import DiseasePair, get_eligible_pairs, get_taught_assignments
from composite.services.run_access import teaches_all_assignments
from composite.services.run_inputs import collect_complete_inputs, load_run_annotations, load_target_findings
from composite.services.weights import load_stored_weights, select_weights, store_weights
from jobs.models import Job
from jobs.services.queue import enqueue_job
from ontology.models import Disease


def require_built(run: Run) -> None:
    if not run.built_at:
        raise ConflictError("This composite has not been built.")


def select_default_pairs(pairs: Sequence[DiseasePair], method: str) -> list[DiseasePair]:
    """Return all `pairs`, or for the sigmoid method those with the best known disease, as in Chang et al. 2020."""
    if method == Method.SIGMOID and pairs:
        best_known_id = pairs[0].known.disease_id
        return [pair for pair in pairs if pair.known.disease_id == best_known_id]
    return list(pairs)


def select_requested_pairs(
    *, actor: User, disease: Disease, assignment_ids: Collection[int], known_ids: Collection[str], method: str
) -> list[DiseasePair]:
    """Return the eligible pairs in `assignment_ids` for the known diseases `known_ids`, or else the default pairs."""
    require_not_withheld(actor, disease.pk)
    pairs = [pair for pair in get_eligible_pairs(actor, disease) if pair.assignment.pk in assignment_ids]
    if missing_assignment_ids := set(assignment_ids) - {pair.assignment.pk for pair in pairs}:
        raise DomainError(f"Assignment {min(missing_assignment_ids)} has no work on {disease} that you can use.")
    if missing_known_ids := set(known_ids) - {pair.known.disease_id for pair in pairs}:
        raise DomainError(f"No student in these classes had {min(missing_known_ids)} as the known disease.")
    if known_ids:
        return [pair for pair in pairs if pair.known.disease_id in known_ids]
    return select_default_pairs(pairs, method)


def start_composite_run(
    *,
    actor: User,
    disease: Disease,
    pairs: Sequence[DiseasePair],
    method: str = Method.HIERARCHICAL,
    consented_only: bool | None = None,
    previous_run: Run | None = None,
) -> Run:
    """Create a run from `pairs`, which must come from `get_eligible_pairs`, and enqueue its build.

    If `consented_only` is None, the run is publishable when every assignment is finished, and otherwise a preview.
    The run inherits the answers and the threshold of `previous_run`.
    """
    require_expert(actor)
    require_not_withheld(actor, disease.pk)
    if not pairs:
        raise InsufficientDataError(
            f"No student in these classes has submitted both {disease.name} and a known disease."
        )
    if consented_only is None:
        consented_only = all(pair.is_finished for pair in pairs)
    _require_permitted_scope(actor, pairs, consented_only=consented_only)

    assignments = {pair.assignment for pair in pairs}
    releases = (assignment.release for assignment in assignments)
    release = max(releases, key=lambda candidate: (candidate.version, candidate.pk))
    inputs, class_annotations = collect_complete_inputs(pairs, release.ontology, consented_only=consented_only)
    if consented_only and len(inputs) < MIN_STUDENTS:
        raise InsufficientDataError(
            f"A composite for publication needs at least {MIN_STUDENTS} students who have agreed to it, and has "
            f"{len(inputs)}. Students choose under “Publishing your work” on their dashboard."
        )
    # Validating here reports unusable data in the response, before a job exists.
    build_validated_votes(release.ontology, class_annotations)

    with transaction.atomic():
        run = Run.objects.create(
            disease=disease,
            release=release,
            method=method,
            weights=store_weights(select_weights(disease.pk)) if method == Method.HIERARCHICAL else None,
            consented_only=consented_only,
            students=len(inputs),
            is_simulated=any(assignment.course.is_simulated for assignment in assignments),
            owner=actor,
            threshold=previous_run.threshold if previous_run else None,
        )
        run.assignments.set(assignments)
        for run_input in inputs:
            run_input.run_id = run.pk
        RunInput.objects.bulk_create(inputs)
        if previous_run:
            _copy_answers(source_run=previous_run, destination_run=run)
        run.job = enqueue_job("composite.build", title=f"Composite of {disease.name}", owner=actor, run_id=run.pk)
        run.save(update_fields=["job"])
        audit.record_audit_event(actor, "composite.started", run, method=method)
    return run


def _require_permitted_scope(actor: User, pairs: Sequence[DiseasePair], *, consented_only: bool) -> None:
    """Raise unless every assignment is finished, for consented work, or is taught by `actor`, for a preview."""
    if consented_only:
        if not all(pair.is_finished for pair in pairs):
            raise ConflictError(
                "Who agrees to publication stays hidden until feedback is released. Build a preview for now."
            )
        return
    taught_ids = set(get_taught_assignments(actor).values_list("pk", flat=True))
    if not all(pair.assignment.pk in taught_ids for pair in pairs):
        raise DomainError("A preview uses work without consent, so it can only hold classes that you teach.")


def _copy_answers(*, source_run: Run, destination_run: Run) -> None:
    """Copy the answers whose terms exist in the release of `destination_run`."""
    ontology = destination_run.release.ontology
    rows = source_run.answers.values("term", "verdict", "details", "expert_id", "answered_at")
    Answer.objects.bulk_create(Answer(run=destination_run, **row) for row in rows if row["term"] in ontology)


def rebuild_run(*, run: Run, actor: User) -> Run:
    """Start a publishable run from the current consented work of the same classes, with the review of `run`."""
    for assignment in run.assignments.all():
        if not assignment.is_finished:
            raise ConflictError(f"Who agrees to publication stays hidden until feedback on “{assignment}” is released.")
    used_keys = set(run.inputs.values_list("assignment", "known__disease"))
    eligible_pairs = get_eligible_pairs(actor, run.disease)
    pairs = [pair for pair in eligible_pairs if (pair.assignment.pk, pair.known.disease_id) in used_keys]
    return start_composite_run(
        actor=actor, disease=run.disease, pairs=pairs, method=run.method, consented_only=True, previous_run=run
    )


def create_composite_builder(run: Run) -> Callable[[ClassAnnotations], Composite]:
    """Return `build_composite` bound to the release, method and weights of `run`."""
    weights = load_stored_weights(run.weights_id) if run.weights_id else None
    return partial(build_composite, run.release.ontology, method=Method(run.method), weights=weights)


def compute_run_result(run: Run, report_progress: ProgressCallback) -> RunResult:
    report_progress(0.1, "Reading the students’ work")
    class_annotations = load_run_annotations(run)
    report_progress(0.3, "Training on the known disease" if run.method == Method.SIGMOID else "Weighting the students")
    build_run_composite = create_composite_builder(run)
    composite = build_run_composite(class_annotations)
    report_progress(0.8, "Collecting references and attributes")
    support_by_id = aggregate_term_support(composite.votes, composite.student_weights, load_target_findings(run))
    return RunResult.from_composite(composite, support_by_id)


def load_model_estimate(run: Run) -> Estimate:
    """Return the stored estimate of `run`, without the review's answers or threshold."""
    require_built(run)
    return run.parsed_result.build_estimate(run.release.ontology)


@transaction.atomic
def start_reproduction(*, run: Run, actor: User) -> Job:
    """Enqueue and return a job that sets `run.reproduction_error`."""
    require_built(run)
    job = enqueue_job(
        "composite.reproduce",
        title=f"Reproduce composite {run.pk}",
        owner=actor,
        key=f"composite-reproduction-{run.pk}",
        run_id=run.pk,
    )
    Run.objects.filter(pk=run.pk).update(reproduction=job, reproduction_error=None)
    return job


def compute_reproduction_error(run: Run) -> float:
    """Build `run` again, and return the largest change in a probability, or 1 if the candidates differ."""
    stored_estimate = load_model_estimate(run)
    build_run_composite = create_composite_builder(run)
    new_estimate = build_run_composite(load_run_annotations(run)).estimate
    if stored_estimate.hierarchy.term_ids != new_estimate.hierarchy.term_ids:
        return 1.0
    return float(np.abs(stored_estimate.probabilities - new_estimate.probabilities).max())


def serialize_run_inputs(run: Run, *, viewer: User) -> dict[str, Any]:
    """Return the known diseases' standards and each student's terms, as a line of a `build_composite` class file."""
    if not teaches_all_assignments(viewer, run):
        raise PermissionDeniedError("Only an instructor of all of these classes can download the students’ terms.")
    require_not_withheld(viewer, *run.inputs.values_list("standard__disease", flat=True))
    return serialize_class_annotations(load_run_annotations(run), name=f"composite-{run.pk}", target_id=run.disease_id)
