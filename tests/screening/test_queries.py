"""Finding cases and mentions by code, name or wildcard."""

import pytest

from common.errors import DomainError
from screening.core.queries import find_cases, find_patients_with_mention
from screening.core.searches import Search, parse_searches
from screening.core.timeline import split_text_by_matches
from tests.support.screening_factories import import_store, write_tables


@pytest.fixture(scope="module")
def small_store(tmp_path_factory):
    directory = tmp_path_factory.mktemp("queries")
    tables = {
        "person": ["person_id", "1", "2", "3", "4", "5", "6"],
        "concept": [
            "concept_id|concept_name|concept_code",
            "11|Porphyria|418470004",
            "12|Porphobilinogen|",
            "13|Gout|",
        ],
        "condition_occurrence": [
            "person_id|condition_concept_id|condition_start_date|condition_source_value",
            "1|11|2020-01-01|E80.21",
            "2|11|2020-01-01|E8020",
            "3|13|2020-01-01|11",
            "3|0|2020-01-01|27.71",
        ],
        "measurement": ["person_id|measurement_concept_id|measurement_date", "4|12|2020-01-01"],
        "note": ["person_id|note_date|note_text", "5|2020-01-01|?PORPHYRIA.", "6|2020-01-01|No protoporphyria"],
    }
    return import_store(write_tables(directory / "input", **tables), directory / "store")


@pytest.mark.parametrize(
    ("search", "expected_ids"),
    [
        ("11", {"1", "2"}),
        ("418470004", {"1", "2"}),
        ("e8021", {"1"}),
        ("E80.2*", {"1", "2"}),
        ("E80.2?", {"1", "2"}),
        ("porphyria", {"1", "2"}),
        ("porph*", {"1", "2"}),
        ("Measurement: porph*", {"4"}),
        ("note: porph*", {"5"}),
        ("note: *porph*", {"5", "6"}),
        ("27.71", {"3"}),
    ],
)
def test_find_cases_matches_code_name_or_wildcard(small_store, search, expected_ids):
    cases = find_cases(small_store, parse_searches([search], small_store))
    assert {case.patient_id for case in cases} == expected_ids


@pytest.mark.parametrize(
    ("search", "expected_message"),
    [
        ("277.1", "has the code or name “277.1”"),
        ("porphyr", r"Did you mean Porphyria \(11\)"),
        ("E80_21", "has the code or name"),
        ("x' OR '1'='1", "has the code or name"),
        ("(a+\\", "has the code or name"),
        ("note: gout", "No note in this extract matches “note: gout”"),
        ("**", "no letter or digit"),
    ],
)
def test_find_cases_error_names_unmatched_search(small_store, search, expected_message):
    with pytest.raises(DomainError, match=expected_message):
        find_cases(small_store, parse_searches([search], small_store))


def test_mention_search_matches_phrase_of_single_patient(small_store):
    patient_indices = find_patients_with_mention(small_store, parse_searches(["no protoporphyria"], small_store))
    assert list(small_store.read_patient_ids(patient_indices).values()) == ["6"]


def test_split_text_by_matches_preserves_all_text():
    segments = split_text_by_matches("Porphyria, not protoporphyria", [Search.from_text("porph*")])
    assert segments == [("Porphyria", True), (", not protoporphyria", False)]
