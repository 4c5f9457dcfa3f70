"""Parsing and pooling of frequencies."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontology.core.frequency import InvalidFrequencyError, parse_frequency, pool_frequencies

COUNT_PAIRS = st.integers(1, 500).flatmap(lambda examined: st.tuples(st.integers(0, examined), st.just(examined)))


@pytest.mark.parametrize(
    ("text", "expected_text", "expected_band"),
    [
        ("7 of 12 patients", "7/12", "Frequent"),
        ("1/200", "1/200", "Very rare"),
        ("9/200", "9/200", "Very rare"),
        ("159/200", "159/200", "Frequent"),
        ("199/200", "199/200", "Very frequent"),
        ("0/3", "0/3", "Excluded"),
        ("12,5 %", "12.5%", "Occasional"),
        ("100%", "100%", "Obligate"),
        ("very rare", "HP:0040284", "Very rare"),
    ],
)
def test_parse_frequency_returns_hpoa_notation_and_band(text, expected_text, expected_band):
    frequency = parse_frequency(text)
    assert (frequency.text, frequency.band.label) == (expected_text, expected_band)


@pytest.mark.parametrize("text", ["9/7", "0/0", "11758", "120%", "often", "HP:0001250"])
def test_parse_frequency_rejects_invalid_text(text):
    with pytest.raises(InvalidFrequencyError):
        parse_frequency(text)


@given(st.lists(COUNT_PAIRS, min_size=1, max_size=5))
def test_pool_frequencies_sums_counts_and_round_trips(count_pairs):
    pooled = pool_frequencies([parse_frequency(f"{affected} of {examined}") for affected, examined in count_pairs])
    affected_counts, examined_counts = zip(*count_pairs, strict=True)
    assert pooled.count == (sum(affected_counts), sum(examined_counts))
    assert parse_frequency(pooled.text) == parse_frequency(str(pooled)) == pooled
