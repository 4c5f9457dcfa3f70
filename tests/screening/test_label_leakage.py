"""Leak flags, patient groups, mention searches and profile matching."""

import pytest

from common.errors import DomainError
from common.files.input_files import InputFile
from screening.core.analysis import StudyAnalysis
from screening.core.mention_queries import suggest_mention_searches
from screening.core.phecodes import read_phecode_maps
from screening.core.profiles import SNOMED_PREFIX, match_profile_features
from screening.core.queries import find_cases
from screening.core.ranking import rank_patients
from screening.core.searches import parse_searches
from screening.core.study import GROUPS, TrainingOptions
from tests.support.factories import SEIZURE
from tests.support.screening_factories import import_store, write_tables

LONG_TABLE_HEADER = "patient|field|value|date"
ICD_MAP = InputFile("icd", b"ICD,phecode\nR56.9,345.3\nR57,345.30\n")
HPO_MAP = InputFile("hpo", b"hpo_code,phecode\nHP_0001250,345.3")


@pytest.fixture(scope="module")
def analysis(tmp_path_factory):
    """Patients 0 to 19 of 1,000 are diagnosed on 1 June 2015. All patients have records from 2010 to 2020."""
    records = [
        ("diagnosis", "Porphyria", range(20), "2015-06-01"),
        ("drug", "specific drug before diagnosis", range(22), "2014-01-01"),
        ("lab", "specific test, often negative", range(120), "2015-05-25"),
        ("drug", "common drug after diagnosis", range(150), "2016-06-01"),
        ("diagnosis", "complication", range(100), "2017-01-01"),
        ("diagnosis", "Other porphyria", [0, 900], "2011-01-01"),
        ("note", "hematology clinic", range(60), "2015-06-01"),
        ("diagnosis", "sign recorded at diagnosis", range(50), "2015-06-01"),
        ("diagnosis", "rare early sign", range(21), "2012-01-01"),
        ("drug", "long-term analgesic", range(150), "2011-01-01"),
        ("note", "query porphyria", [901], "2012-01-01"),
    ]
    for year in range(2010, 2021):
        records.append(("note", f"routine visit{year}", range(1000), f"{year}-01-01"))
        records.append(("lab", f"routine {year}", range(1000), f"{year}-01-01"))
    rows = [LONG_TABLE_HEADER]
    for field, value, patient_ids, record_date in records:
        rows += [[patient_id, field, value, record_date] for patient_id in patient_ids]
    directory = tmp_path_factory.mktemp("leaks")
    store = import_store(write_tables(directory / "input", long=rows), directory / "store")
    definition_searches = parse_searches(["Porphyria"], store)
    diagnosis_dates = {case.patient_index: case.diagnosis_date for case in find_cases(store, definition_searches)}
    return StudyAnalysis(store, diagnosis_dates, definition_searches, parse_searches(["porph*"], store))


def test_examine_features_flags_consequences_of_diagnosis_but_not_signs(analysis):
    assert {feature.name: set(feature.flags) for feature in analysis.examine_features()} == {
        "Porphyria": {"definition", "exclusive"},
        "Other porphyria": {"name"},
        "specific drug before diagnosis": {"exclusive"},
        "specific test, often negative": {"timing"},
        "common drug after diagnosis": {"timing"},
        "complication": {"timing"},
        "hematology": {"timing"},
        "clinic": {"timing"},
        "hematology clinic": {"timing"},
        "sign recorded at diagnosis": set(),
        "rare early sign": set(),
        "long-term analgesic": set(),
    }


def test_rank_patients_assigns_groups_by_related_code_and_mention(analysis):
    leaks = [feature for feature in analysis.examine_features() if feature.flags]
    ranking = rank_patients(analysis, leaks, TrainingOptions(list_size=1000))
    patient_ids = analysis.store.read_patient_ids(range(1000))
    groups = {patient_id: GROUPS[ranking.group_indices[index]] for index, patient_id in patient_ids.items()}
    expected_groups = {"0": "known_case", "900": "coded_or_tested", "901": "mention", "902": "no_mention"}
    assert expected_groups.items() <= groups.items()
    assert {row["patient_id"] for row in ranking.candidates} == set(map(str, range(20, 1000))) - {"900"}
    assert ranking.candidates[0]["patient_id"] == "20"
    assert ranking.candidates[0]["reasons"][0]["name"] == "rare early sign"


@pytest.mark.parametrize(
    ("disease_name", "expected_search"),
    [
        ("Acute intermittent (hepatic) porphyria", "porphyria*"),
        ("Wilson's disease (disorder)", "wilson*"),
        ("Pulmonary arterial hypertension", "pulmonary arterial hypertension"),
        ("Down syndrome", "down syndrome"),
        ("Cardiomyopathy, dilated, familial", "dilated cardiomyopathy"),
        ("Simulated disease 7", "simulated disease 7"),
    ],
)
def test_mention_search_is_derived_from_disease_name(store, ontology, disease_name, expected_search):
    assert suggest_mention_searches(store, [disease_name, "E80.21"], [0], ontology.labels) == [expected_search]


def test_profile_matches_features_by_snomed_code_icd_code_and_name(tmp_path, ontology):
    cross_references = ontology.xrefs[ontology.index[SEIZURE]]
    snomed_reference = next(reference for reference in cross_references if reference.startswith(SNOMED_PREFIX))
    snomed_code = snomed_reference.removeprefix(SNOMED_PREFIX)
    matching_features = [f"diagnosis|{snomed_code}", "diagnosis|R569", "diagnosis|Seizure (finding)", "note|seizures"]
    other_features = [f"drug|{snomed_code}", "diagnosis|R57", "diagnosis|Gout"]
    rows = [f"{patient_id}|{feature}|" for feature in matching_features + other_features for patient_id in "AB"]
    store = import_store(write_tables(tmp_path / "input", long=[LONG_TABLE_HEADER, *rows]), tmp_path / "store")
    signs = match_profile_features(store, {SEIZURE: None}, ontology, read_phecode_maps([ICD_MAP, HPO_MAP]))
    assert {f"{label.field}|{label.code}" for label in store.read_feature_labels(signs).values()} == set(
        matching_features
    )


def test_read_phecode_maps_requires_both_maps():
    with pytest.raises(DomainError, match="Give both maps"):
        read_phecode_maps([ICD_MAP])
