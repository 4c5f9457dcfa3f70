"""A study's feature analysis: the univariate filter and the leak flags. Pages, the API and `screen` all use it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any, Self

import numpy as np

from common.numeric.arrays import IntArray
from screening.core.label_leakage import (
    DEFINITION_RULE,
    NAME_RULE,
    FeaturePrevalence,
    OnsetTiming,
    compute_onset_timings,
    compute_statistical_flags,
)
from screening.core.mention_queries import list_specific_words
from screening.core.profiles import ProfileSign
from screening.core.queries import find_defining_codes, find_matching_features
from screening.core.searches import Search
from screening.core.selection import Associations, compute_associations, select_features
from screening.core.store import ExtractStore, FeatureLabel

MAX_EXAMINED_FEATURES = 20_000

# A sentence of evidence for each leak rule that a feature meets.
type Flags = dict[str, str]


@dataclass(frozen=True)
class FeatureStatistics:
    index: int
    field: str
    code: str
    name: str
    case_count: int
    patient_count: int
    odds_ratio: float | None
    p_value: float | None
    is_selected: bool  # By the univariate filter.
    sign_label: str  # Of the profile term that the feature matches, or empty.
    flags: Flags

    def to_json(self) -> dict[str, Any]:
        """Return the form stored in `Run.features`. Its keys are also the field names of the `Feature` model."""
        return {
            "number": self.index,
            "field": self.field,
            "code": self.code,
            "name": self.name,
            "cases": self.case_count,
            "patients": self.patient_count,
            "odds_ratio": self.odds_ratio,
            "p_value": self.p_value,
            "selected": self.is_selected,
            "sign": self.sign_label,
            "flags": dict(self.flags),
        }

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        return cls(
            index=values["number"],
            field=values["field"],
            code=values["code"],
            name=values["name"],
            case_count=values["cases"],
            patient_count=values["patients"],
            odds_ratio=values["odds_ratio"],
            p_value=values["p_value"],
            is_selected=values["selected"],
            sign_label=values["sign"],
            flags=values["flags"],
        )


@dataclass(frozen=True, eq=False)
class StudyAnalysis:
    store: ExtractStore
    diagnosis_dates: Mapping[int, date | None]  # By the patient index of each known case.
    definition_searches: Sequence[Search]
    mention_searches: Sequence[Search]
    test_searches: Sequence[Search] = ()
    profile_signs: Mapping[int, ProfileSign] = field(default_factory=dict)  # By feature index.
    disease_names: Sequence[str] = ()
    rejected_patient_indices: Collection[int] = ()  # They match the definition, but do not count as cases.

    @property
    def case_count(self) -> int:
        return len(self.diagnosis_dates)

    @cached_property
    def case_indices(self) -> IntArray:
        return np.array(sorted(self.diagnosis_dates), int)

    @cached_property
    def search_flags(self) -> dict[int, Flags]:
        """The flag of each feature index that matches the definition, a mention or a test, in that precedence."""
        text_fields = self.store.manifest.text_fields
        note_searches = [search for search in self.definition_searches if search.field in text_fields]
        flags = {}
        for index in find_matching_features(self.store, self.test_searches):
            flags[index] = {NAME_RULE: "It is one of the disease’s own tests."}
        for index in find_matching_features(self.store, [*self.mention_searches, *note_searches]):
            flags[index] = {NAME_RULE: "It names the disease."}
        for code in find_defining_codes(self.store, self.definition_searches):
            flags[code.feature_index] = {DEFINITION_RULE: "It defines the known cases."}
        return flags

    @cached_property
    def _associations(self) -> Associations:
        return compute_associations(self.store.counts, self.store.counts.read_rows(self.case_indices))

    @cached_property
    def _selected_features(self) -> set[int]:
        counts = self.store.counts
        is_allowed = np.ones(counts.feature_count, bool)
        return set(select_features(self._associations, counts.field_indices, is_allowed).tolist())

    def examine_features(self) -> list[FeatureStatistics]:
        """Return the features that pass the filter, match the profile or are flagged, by descending odds ratio."""
        enriched_features = self._list_enriched_features()
        labels = self.store.read_feature_labels(
            {*enriched_features, *self._selected_features, *self.profile_signs, *self.search_flags}
        )
        flags = self._compute_flags(enriched_features, labels)
        features = [
            self.build_statistics(labels[index], flags.get(index, {}))
            for index in {*self._selected_features, *self.profile_signs, *flags}
        ]
        return sorted(features, key=lambda feature: (-(feature.odds_ratio or 0), feature.index))

    def describe_features(self, feature_indices: Iterable[int]) -> list[FeatureStatistics]:
        """Return the statistics of `feature_indices`, without flags."""
        return [self.build_statistics(label, {}) for label in self.store.read_feature_labels(feature_indices).values()]

    def build_statistics(self, label: FeatureLabel, flags: Flags) -> FeatureStatistics:
        index = label.index
        return FeatureStatistics(
            index=index,
            field=label.field,
            code=label.code,
            name=label.name,
            case_count=int(self._associations.case_counts[index]),
            patient_count=int(self.store.counts.feature_patient_counts[index]),
            odds_ratio=float(self._associations.odds_ratios[index]) if self.case_count else None,
            p_value=float(self._associations.p_values[index]) if self.case_count else None,
            is_selected=index in self._selected_features,
            sign_label=self.profile_signs[index].label if index in self.profile_signs else "",
            flags=flags,
        )

    def _list_enriched_features(self) -> list[int]:
        """Return the indices of up to `MAX_EXAMINED_FEATURES` enriched features, by ascending p-value."""
        associations = self._associations
        min_case_count = 2 if self.case_count > 1 else 1
        indices = np.flatnonzero(associations.is_enriched & (associations.case_counts >= min_case_count))
        order = np.argsort(associations.p_values[indices])
        return indices[order[:MAX_EXAMINED_FEATURES]].tolist()

    def _compute_flags(self, enriched_features: list[int], labels: Mapping[int, FeatureLabel]) -> dict[int, Flags]:
        """Return the flags of every flagged feature, by its index."""
        flags = {}
        for index, search_flag in self.search_flags.items():
            # An n-gram that names the disease needs a flag only if a model could use it.
            is_usable = self._associations.case_counts[index] >= 2 or index in self.profile_signs
            if is_usable or not labels[index].is_text:
                flags[index] = dict(search_flag)

        timings = compute_onset_timings(self.store, self.diagnosis_dates, enriched_features)
        disease_words = {word for name in self.disease_names for word in list_specific_words(name)}
        for index in enriched_features:
            label = labels[index]
            is_in_profile = index in self.profile_signs
            feature_flags = compute_statistical_flags(
                label, self._get_prevalence(index), timings.get(index, OnsetTiming()), is_in_profile=is_in_profile
            )
            if label.is_text and not is_in_profile and disease_words.issuperset(label.code.split()):
                feature_flags[NAME_RULE] = "It is part of the disease’s name."
            if feature_flags:
                flags[index] = feature_flags | flags.get(index, {})
        return flags

    def _get_prevalence(self, feature_index: int) -> FeaturePrevalence:
        counts = self.store.counts
        case_count = int(self._associations.case_counts[feature_index])
        return FeaturePrevalence(
            case_count=case_count,
            control_count=int(counts.feature_patient_counts[feature_index]) - case_count,
            total_case_count=self.case_count,
            total_control_count=counts.patient_count - self.case_count,
        )
