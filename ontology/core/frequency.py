"""The frequency of a finding in a disease: a count, a percentage or an HPO frequency band."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

from common.errors import DomainError
from ontology.core.identifiers import parse_term_id


class FrequencyBand(NamedTuple):
    id: str
    label: str
    lower_bound: float
    midpoint: float


EXCLUDED_BAND = FrequencyBand("HP:0040285", "Excluded", 0.0, 0.0)
# HPO's ranges leave gaps (4-5%, 29-30%, 79-80%, 99-100%, 0-1%). Here each band extends to the next one.
FREQUENCY_BANDS = (
    FrequencyBand("HP:0040280", "Obligate", 1.0, 1.0),
    FrequencyBand("HP:0040281", "Very frequent", 0.80, 0.895),
    FrequencyBand("HP:0040282", "Frequent", 0.30, 0.545),
    FrequencyBand("HP:0040283", "Occasional", 0.05, 0.17),
    FrequencyBand("HP:0040284", "Very rare", 0.0, 0.025),
    EXCLUDED_BAND,
)
BAND_BY_NAME = {name: band for band in FREQUENCY_BANDS for name in (band.id, band.label.casefold())}
COUNT_PATTERN = re.compile(r"(\d{1,7})\s*(?:/|of|out of|in)\s*(\d{1,7})(?:\s+(?:patients?|cases?))?", re.IGNORECASE)
PERCENTAGE_PATTERN = re.compile(r"(\d{1,3}(?:[.,]\d+)?)\s*%")


class InvalidFrequencyError(DomainError):
    code = "InvalidFrequency"


@dataclass(frozen=True)
class Frequency:
    text: str  # In HPOA notation: 7/12, 58% or the id of a band.
    value: float
    count: tuple[int, int] | None = None  # Patients affected and patients examined.

    @classmethod
    def from_counts(cls, affected_count: int, examined_count: int) -> Self:
        text = f"{affected_count}/{examined_count}"
        return cls(text, affected_count / examined_count, (affected_count, examined_count))

    @property
    def band(self) -> FrequencyBand:
        if not self.value:
            return EXCLUDED_BAND
        return next(band for band in FREQUENCY_BANDS if self.value >= band.lower_bound)

    def __str__(self) -> str:
        if self.count:
            return f"{self.count[0]} of {self.count[1]}"
        return self.band.label if self.text in BAND_BY_NAME else self.text


def parse_frequency(text: str) -> Frequency | None:
    """Parse a count, a percentage, or a band's id or label. Return None if `text` is blank.

    Raise `InvalidFrequencyError` for any other text, and for an impossible count or percentage.
    """
    text = text.strip()
    if not text:
        return None
    if band := BAND_BY_NAME.get(parse_term_id(text) or text.casefold()):
        return Frequency(band.id, band.midpoint)
    if match := COUNT_PATTERN.fullmatch(text):
        affected_count = int(match[1])
        examined_count = int(match[2])
        if not examined_count:
            raise InvalidFrequencyError(f"The frequency {text} counts no patients.")
        if affected_count > examined_count:
            raise InvalidFrequencyError(f"The frequency {text} has more patients affected than examined.")
        return Frequency.from_counts(affected_count, examined_count)
    if match := PERCENTAGE_PATTERN.fullmatch(text):
        percentage = float(match[1].replace(",", "."))
        if percentage <= 100:
            digits = f"{percentage:.6f}".rstrip("0").rstrip(".")
            return Frequency(f"{digits}%", percentage / 100)
    raise InvalidFrequencyError(f"“{text[:40]}” is not a frequency. Write a count such as 7 of 12, or a band.")


def pool_frequencies(frequencies: list[Frequency]) -> Frequency | None:
    """Combine the `frequencies` of independent reports, or return None if there are none.

    Counts are summed, as in HPO. Percentages and bands are estimates: their mean is used only if no count has an
    affected patient.
    """
    if len(frequencies) <= 1:
        return frequencies[0] if frequencies else None
    counts = [frequency.count for frequency in frequencies if frequency.count]
    affected_count = sum(affected for affected, _ in counts)
    examined_count = sum(examined for _, examined in counts)
    estimates = [frequency for frequency in frequencies if not frequency.count and frequency.value]
    if counts and (affected_count or not estimates):
        return Frequency.from_counts(affected_count, examined_count)
    if len(set(estimates)) <= 1:
        return (estimates or frequencies)[0]
    mean_percentage = 100 * sum(estimate.value for estimate in estimates) / len(estimates)
    return parse_frequency(f"{mean_percentage:.1f}%")
