"""Statistical rules that flag leaks: features that result from a diagnosis, and so are absent in undiagnosed cases.

Tests and treatments are ordered because of a suspected diagnosis, so their thresholds are low. A sign is often
first recorded on the day of the diagnosis, so that timing alone never flags it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np
import scipy  # SciPy imports `special` on first use, so a process that does no screening never loads it.

from screening.core.fields import DEMOGRAPHICS, FieldType, classify_field
from screening.core.store import ExtractStore, FeatureLabel

# The stored keys of a feature's flags.
EXCLUSIVITY_RULE = "exclusive"
TIMING_RULE = "timing"
NAME_RULE = "name"
DEFINITION_RULE = "definition"
MANUAL_RULE = "chosen"
RULE_ORDER = (EXCLUSIVITY_RULE, TIMING_RULE, NAME_RULE, DEFINITION_RULE, MANUAL_RULE)

WINDOW_DAYS = 30
MIN_CASES = 3
# In a small sample, any age-related illness can follow the diagnosis in every case.
MIN_COMPLICATION_CASES = 10
MAX_TIMED_CASES = 200
HIGH_PROPORTION = 0.9


@dataclass(frozen=True)
class OnsetCount:
    """The cases in which a feature is first recorded within one period."""

    observed_count: int = 0
    # The cases that have a dated record of the feature.
    total_count: int = 0
    # Under the null hypothesis that the feature is timed like the same cases' other features.
    expected_count: float = 0

    def exceeds_proportion(self, proportion: float, *, significance: float) -> bool:
        """Return whether `observed_count` reaches `proportion` of the total and passes a one-sided binomial test."""
        if self.observed_count < MIN_CASES or self.observed_count < proportion * self.total_count:
            return False
        null_probability = min(self.expected_count / self.total_count, 1)
        return scipy.special.bdtrc(self.observed_count - 1, self.total_count, null_probability) < significance


@dataclass(frozen=True)
class OnsetTiming:
    near_diagnosis: OnsetCount = OnsetCount()  # Within `WINDOW_DAYS` before or after it.
    on_or_after_diagnosis: OnsetCount = OnsetCount()
    after_diagnosis: OnsetCount = OnsetCount()


@dataclass(frozen=True)
class FeaturePrevalence:
    """How many cases and controls have a feature, and how many of each there are."""

    case_count: int
    control_count: int
    total_case_count: int
    total_control_count: int


def format_flags(flags: Mapping[str, str]) -> str:
    """Return the sentences of `flags` in `RULE_ORDER`. PostgreSQL's jsonb does not preserve the order of keys."""
    return " ".join(flags[rule] for rule in RULE_ORDER if rule in flags)


def compute_onset_timings(
    store: ExtractStore, diagnosis_dates: Mapping[int, date | None], feature_indices: Iterable[int]
) -> dict[int, OnsetTiming]:
    """Return each feature's onset relative to `diagnosis_dates`, which is keyed by patient index."""
    dated_cases = sorted((patient_index, day.toordinal()) for patient_index, day in diagnosis_dates.items() if day)
    if not dated_cases:
        return {}
    case_indices, diagnosis_days = np.array(dated_cases[:MAX_TIMED_CASES]).T
    onsets = store.read_onset_days(case_indices)
    case_positions = np.searchsorted(case_indices, onsets["patient"])
    delay_days = onsets["day"] - diagnosis_days[case_positions]
    # Each case has one stratum for codes and one for notes, since one note is the onset of many words at once.
    strata = 2 * case_positions + onsets["is_text"].astype(int)
    feature_count = store.counts.feature_count
    total_counts = np.bincount(onsets["feature"], minlength=feature_count)

    period_counts = []
    for is_in_period in (np.abs(delay_days) <= WINDOW_DAYS, delay_days >= 0, delay_days > 0):
        stratum_rates = np.bincount(strata, is_in_period) / np.bincount(strata).clip(min=1)
        observed_counts = np.bincount(onsets["feature"], is_in_period, feature_count)
        expected_counts = np.bincount(onsets["feature"], stratum_rates[strata], feature_count)
        period_counts.append((observed_counts, expected_counts))

    timings = {}
    for index in feature_indices:
        onset_counts = [
            OnsetCount(int(observed_counts[index]), int(total_counts[index]), expected_counts[index])
            for observed_counts, expected_counts in period_counts
        ]
        timings[index] = OnsetTiming(*onset_counts)
    return timings


def compute_statistical_flags(
    feature: FeatureLabel, prevalence: FeaturePrevalence, timing: OnsetTiming, *, is_in_profile: bool
) -> dict[str, str]:
    """Return a sentence of evidence for each rule that `feature` meets. It must be enriched among the cases."""
    is_intervention = not feature.is_text and classify_field(feature.field) in (FieldType.TEST, FieldType.TREATMENT)
    if prevalence.case_count < min(MIN_CASES, prevalence.total_case_count) or feature.field == DEMOGRAPHICS:
        return {}
    if is_in_profile and not is_intervention:
        return {}
    flags = {}
    if _is_exclusive_to_cases(prevalence, timing, is_intervention=is_intervention):
        flags[EXCLUSIVITY_RULE] = _describe_exclusivity(prevalence)
    if evidence := _describe_late_onset(timing, is_intervention=is_intervention, is_text=feature.is_text):
        flags[TIMING_RULE] = evidence
    return flags


def _is_exclusive_to_cases(prevalence: FeaturePrevalence, timing: OnsetTiming, *, is_intervention: bool) -> bool:
    sensitivity = prevalence.case_count / prevalence.total_case_count
    precision = prevalence.case_count / (prevalence.case_count + prevalence.control_count)
    control_rate = (prevalence.control_count + 0.5) / (prevalence.total_control_count + 0.5)
    lift = sensitivity / control_rate
    if is_intervention:
        return (precision >= 0.5 and lift >= 20) or (sensitivity >= 0.5 and lift >= 50)
    late_onsets = timing.on_or_after_diagnosis
    is_rarely_late = late_onsets.observed_count < 0.25 * late_onsets.total_count
    precedes_diagnosis = is_rarely_late and not timing.near_diagnosis.exceeds_proportion(0.5, significance=0.01)
    return precision >= HIGH_PROPORTION and lift >= 20 and not precedes_diagnosis


def _describe_exclusivity(prevalence: FeaturePrevalence) -> str:
    controls = f"only {prevalence.control_count:,} of the other patients" if prevalence.control_count else "nobody else"
    return f"{prevalence.case_count:,} of {prevalence.total_case_count:,} cases have it, and {controls}."


def _describe_late_onset(timing: OnsetTiming, *, is_intervention: bool, is_text: bool) -> str | None:
    """Return the evidence that `timing` meets the timing rule, or None if it does not."""
    near_onsets = timing.near_diagnosis
    if is_intervention and near_onsets.exceeds_proportion(1 / 3, significance=0.001):
        ratio = f"{near_onsets.observed_count} of {near_onsets.total_count}"
        return f"It starts within a month of the diagnosis in {ratio} cases."
    is_coded_sign = not is_intervention and not is_text
    late_onsets = timing.after_diagnosis if is_coded_sign else timing.on_or_after_diagnosis
    if is_coded_sign and late_onsets.total_count < MIN_COMPLICATION_CASES:
        return None
    if late_onsets.exceeds_proportion(HIGH_PROPORTION, significance=0.001):
        ratio = f"{late_onsets.observed_count} of {late_onsets.total_count}"
        return f"It starts only once the diagnosis is made in {ratio} cases."
    return None
