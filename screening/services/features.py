"""A study's stored features, and experts' decisions on which of them are leaks."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.forms import model_to_dict

from accounts.models import User
from common.errors import DomainError
from screening.core.analysis import FeatureStatistics
from screening.models import BULK_BATCH_SIZE, Feature, Study
from screening.services.access_log import record_extract_event
from screening.services.study_versions import invalidate_runs

# The fields of `Feature` that the filter computes.
STATISTICS_FIELDS = ["field", "code", "name", "cases", "patients", "odds_ratio", "p_value", "selected", "sign", "flags"]


def list_features(study: Study) -> QuerySet[Feature]:
    """Return the features of `study` by descending odds ratio."""
    return study.features.select_related("decided_by").order_by(F("odds_ratio").desc(nulls_last=True), "number")


def list_suspected_leaks(study: Study) -> list[Feature]:
    """Return the features that are flagged or excluded, including flagged ones that an expert restored."""
    return [feature for feature in list_features(study) if feature.flags or feature.is_excluded]


def list_excluded_features(study: Study) -> list[FeatureStatistics]:
    excluded_features = [feature for feature in list_features(study) if feature.is_excluded]
    return [FeatureStatistics.from_json(model_to_dict(feature)) for feature in excluded_features]


def replace_features(study: Study, statistics: Sequence[FeatureStatistics]) -> None:
    """Store `statistics` as the features of `study`. Any other feature is retained only if it has a decision."""
    study.features.filter(decision=Feature.Decision.UNDECIDED).delete()
    study.features.update(selected=False, sign="", flags={})
    Feature.objects.bulk_create(
        [Feature(study=study, **feature.to_json()) for feature in statistics],
        BULK_BATCH_SIZE,
        update_conflicts=True,
        unique_fields=["study", "number"],
        update_fields=STATISTICS_FIELDS,
    )


def add_missing_features(study: Study, run_features: Sequence[Mapping[str, Any]]) -> None:
    """Store each item of `run_features`, which has the format of `Run.features`, unless `study` already has it."""
    features = [Feature(study=study, **FeatureStatistics.from_json(values).to_json()) for values in run_features]
    Feature.objects.bulk_create(features, BULK_BATCH_SIZE, ignore_conflicts=True)


@transaction.atomic
def save_feature_decisions(*, study: Study, decisions: Mapping[int, str], actor: User) -> None:
    """Save `decisions`, which maps a feature index to a `Feature.Decision`. A changed exclusion outdates the runs."""
    features_by_index = {feature.number: feature for feature in study.features.select_for_update()}
    changed_features = []
    has_exclusion_changed = False
    for index, decision in decisions.items():
        feature = features_by_index.get(index)
        if feature is None:
            raise DomainError(f"Feature {index} is not among this study’s features. Reload them.")
        if feature.defines_cases and decision == Feature.Decision.KEEP:
            raise DomainError(f"“{feature.name}” defines the known cases, so it cannot be used to find others.")
        if decision == feature.decision:
            continue
        was_excluded = feature.is_excluded
        feature.decision = decision
        feature.decided_by = actor
        changed_features.append(feature)
        if feature.is_excluded != was_excluded:
            has_exclusion_changed = True
    Feature.objects.bulk_update(changed_features, ["decision", "decided_by"], BULK_BATCH_SIZE)
    if has_exclusion_changed:
        invalidate_runs(study)
    record_extract_event(actor, "leaks_reviewed", study, study.extract, changed=len(changed_features))
