"""Select the hierarchical model's weights, and fine-tune them on this installation's classes."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np
from django.db import transaction

from accounts.models import User
from accounts.services import audit
from accounts.services.access import require_administrator
from common.errors import ConflictError, NotFoundError
from common.files.progress import ProgressCallback
from composite.core.class_annotations import GradedClass
from composite.core.network import Weights, load_default_weights
from composite.models import StoredWeights, Tuning
from composite.services.disease_pairs import build_disease_pairs
from composite.services.run_inputs import collect_complete_inputs, load_phenotype_ids
from courses.models import Assignment, AssignmentDisease
from jobs.models import Job
from jobs.services.queue import enqueue_job
from ontology.core.identifiers import parse_disease_id
from ontology.core.ontology import Ontology
from ontology.services.queries import include_equivalent_diseases

if TYPE_CHECKING:
    from composite.core.tuning import TuningResult

DEFAULT_WEIGHTS_NAME = "shipped"
TUNING_JOB_KEY = "composite-tuning"
TUNING_SEED = 2020


@lru_cache(maxsize=4)
def load_stored_weights(checksum: str) -> Weights:
    data = bytes(StoredWeights.objects.get(pk=checksum).data)
    return Weights.from_bytes(data, name=f"The stored weights file {checksum[:12]}")


def load_weights_by_name(name: str) -> Weights:
    """Return the weights that `name` identifies, which is `DEFAULT_WEIGHTS_NAME` or a unique checksum prefix."""
    default_weights = load_default_weights()
    if name == DEFAULT_WEIGHTS_NAME or default_weights.checksum.startswith(name):
        return default_weights
    checksums = StoredWeights.objects.filter(checksum__startswith=name).values_list("pk", flat=True)
    if len(checksums) != 1:
        raise NotFoundError(f"No single set of weights here has a checksum that starts with “{name[:64]}”.")
    return load_stored_weights(checksums[0])


def store_weights(weights: Weights) -> StoredWeights:
    stored_weights, _ = StoredWeights.objects.get_or_create(pk=weights.checksum, defaults={"data": weights.to_bytes()})
    return stored_weights


def select_weights(disease_id: str) -> Weights:
    """Return the tuned weights in use, or the defaults if tuning used the standard of `disease_id` (label leakage)."""
    tuning = Tuning.objects.filter(in_use=True).first()
    if tuning is None or tuning.weights_id is None:
        return load_default_weights()
    training_disease_ids = {*tuning.diseases, *include_equivalent_diseases(tuning.diseases)}
    if _normalise_disease_id(disease_id) in training_disease_ids:
        return load_default_weights()
    return load_stored_weights(tuning.weights_id)


def collect_graded_classes(ontology: Ontology) -> list[tuple[str, GradedClass]]:
    """Return the target disease id and consented work of each finished pair whose diseases both have a standard.

    Each pair gives two classes, one with each disease as the target.
    """
    targets = AssignmentDisease.objects.filter(
        assignment__in=Assignment.objects.filter_finished(), role=AssignmentDisease.Role.TARGET, standard__isnull=False
    )
    classes = []
    for assigned_pair in build_disease_pairs(targets):
        for pair in (assigned_pair, assigned_pair.swap_roles()):
            if standard := pair.target.standard:
                _, class_annotations = collect_complete_inputs([pair], ontology, consented_only=True)
                target_standard = load_phenotype_ids([standard.revision_id], ontology)[standard.revision_id]
                classes.append((pair.target.disease.twin_group, GradedClass(class_annotations, target_standard)))
    return classes


@transaction.atomic
def start_tuning(*, actor: User) -> Tuning:
    require_administrator(actor)
    if Job.objects.filter_unfinished().filter(key=TUNING_JOB_KEY).exists():
        raise ConflictError("The model is being fine-tuned already.")
    tuning = Tuning.objects.create(owner=actor)
    tuning.job = enqueue_job(
        "composite.tune", title="Fine-tune the composite model", owner=actor, key=TUNING_JOB_KEY, tuning_id=tuning.pk
    )
    tuning.save()
    return tuning


def tune_default_weights(
    ontology: Ontology, classes: Sequence[tuple[str, GradedClass]], report_progress: ProgressCallback
) -> TuningResult:
    from composite.core.tuning import fine_tune_weights  # noqa: PLC0415 - the web process must not import TensorFlow

    rng = np.random.default_rng(TUNING_SEED)
    return fine_tune_weights(load_default_weights(), ontology, classes, rng, report_progress)


@transaction.atomic
def save_tuning_result(tuning: Tuning, result: TuningResult, disease_ids: Sequence[str]) -> None:
    """Save the scores of `result` on `tuning`. Its weights are stored and activated only if they improve F1."""
    tuning.classes = len(result.baseline_f1_scores)
    tuning.diseases = sorted({_normalise_disease_id(disease_id) for disease_id in disease_ids})
    tuning.f1_before = fmean(result.baseline_f1_scores)
    tuning.f1_after = fmean(result.tuned_f1_scores)
    if result.is_improvement:
        Tuning.objects.filter(in_use=True).update(in_use=False)
        tuning.weights = store_weights(result.weights)
        tuning.in_use = True
    tuning.save()
    audit.record_audit_event(tuning.owner, "composite.tuned", tuning, kept=result.is_improvement)


@transaction.atomic
def restore_default_weights(*, actor: User) -> None:
    require_administrator(actor)
    for tuning in Tuning.objects.filter(in_use=True):
        tuning.in_use = False
        tuning.save()
        audit.record_audit_event(actor, "composite.tuning_retired", tuning)


def _normalise_disease_id(raw_id: str) -> str:
    """Return the canonical form of `raw_id`, or `raw_id` itself, because a class file may use any string."""
    return parse_disease_id(raw_id) or raw_id
