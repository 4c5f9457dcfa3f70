"""Tests of reading patients from files and pasted text, and of writing phenopackets."""

import contextlib
import gzip
import io
import json
import zipfile
from datetime import UTC, datetime

import pytest
from google.protobuf.json_format import ParseDict
from hypothesis import given
from hypothesis import strategies as st
from phenopackets import Phenopacket

from common.errors import FileFormatError
from common.files.input_files import InputFile
from common.files.tables import write_workbook
from diagnosis.core.patient_files import PatientFileReader
from diagnosis.core.patients import Patient, PatientRecord, resolve_patient
from diagnosis.core.phenopacket import build_phenopacket
from diagnosis.core.term_id_parser import parse_pasted_ids
from tests.support.factories import ARACHNODACTYLY, ATAXIA, ECTOPIA_LENTIS, GAIT_ATAXIA, MARFAN, SEIZURE


def read_records(content, name="patients", **options):
    """Return the records in `content`, which is bytes, text or a value to serialize as JSON."""
    if isinstance(content, dict | list):
        content = json.dumps(content)
    if isinstance(content, str):
        content = content.encode()
    return list(PatientFileReader(**options).read_input(InputFile(name, content)))


def make_phenopacket(name="p1", exclusion_key="excluded", **fields):
    features = [
        {"type": {"id": ARACHNODACTYLY}},
        {"type": {"id": ECTOPIA_LENTIS}, exclusion_key: False},
        {"type": {"id": SEIZURE}, exclusion_key: True},
    ]
    return {"id": name, "subject": {"id": "s", "sex": "FEMALE"}, "phenotypicFeatures": features} | fields


def make_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("exclusion_key", ["excluded", "negated"])
def test_both_phenopacket_versions_separate_excluded_from_observed(exclusion_key):
    assert read_records(make_phenopacket(exclusion_key=exclusion_key)) == [
        PatientRecord("p1", (ARACHNODACTYLY, ECTOPIA_LENTIS), (SEIZURE,), "FEMALE")
    ]


def test_phenopacket_accepts_snake_case_keys():
    message = {
        "id": "p1",
        "phenotypic_features": [{"type": {"id": ARACHNODACTYLY}}],
        "meta_data": {"external_references": [{"id": "PMID:7"}]},
    }
    assert read_records(message) == [PatientRecord("p1", (ARACHNODACTYLY,), group="PMID:7")]


def test_diagnosis_prefers_solved_interpretation_and_omits_excluded_disease():
    diseases = [{"term": {"id": "OMIM:1", "label": "One"}}, {"term": {"id": "OMIM:2"}, "excluded": True}]
    interpretation = {"progressStatus": "SOLVED", "diagnosis": {"disease": {"id": MARFAN, "label": "Marfan"}}}
    assert read_records(make_phenopacket(diseases=diseases))[0].diagnoses == {"OMIM:1": "One"}
    assert read_records(make_phenopacket(diseases=diseases, interpretations=[interpretation]))[0].diagnoses == {
        MARFAN: "Marfan"
    }
    assert (
        read_records(make_phenopacket(interpretations=[interpretation | {"progressStatus": "UNSOLVED"}]))[0].diagnoses
        == {}
    )


def test_family_message_sets_group_and_cohort_message_does_not():
    family = {"id": "F", "proband": make_phenopacket("a"), "relatives": [make_phenopacket("b")]}
    assert [(record.id, record.group) for record in read_records(family)] == [("a", "family F"), ("b", "family F")]
    cohort = {"id": "cohort", "members": [make_phenopacket("a"), make_phenopacket("b")]}
    assert [(record.id, record.group) for record in read_records(cohort)] == [("a", ""), ("b", "")]


CONTENT_BY_LAYOUT = {
    "wide": f"patient,disease,HPO terms,excluded\n001,{MARFAN},{ARACHNODACTYLY};{ECTOPIA_LENTIS},{SEIZURE}\n",
    "labelled": f"Clinic export\n\nID;Diagnosis;Phenotypes;Absent\n"
    f'001;{MARFAN};"Long fingers ({ARACHNODACTYLY}), {ECTOPIA_LENTIS}";{SEIZURE}\n',
    "numbered": f"id,disease,hpo1,hpo2,hpo3,excluded\n001,{MARFAN},{ARACHNODACTYLY},{ECTOPIA_LENTIS},,{SEIZURE}\n",
    "matrix": f"id,omim,Arachnodactyly ({ARACHNODACTYLY}),{ECTOPIA_LENTIS},{SEIZURE},{ATAXIA}\n"
    "001,154700.0,yes,1,0,NA\n",
    "long": f"patient id\tdisease id\thpo id\tstatus\n001\t{MARFAN}\t{ARACHNODACTYLY}\tpresent\n"
    f"001\t\t{ECTOPIA_LENTIS}\t\n001\t\t{SEIZURE}\tabsent\n",
    "flagged": f"id,disease,term,excluded\n001,{MARFAN},{ARACHNODACTYLY},false\n"
    f"001,{MARFAN},{ECTOPIA_LENTIS},\n001,{MARFAN},{SEIZURE},TRUE\n",
    "observed": f"id,disease,hpo_id,observed\n001,{MARFAN},{ARACHNODACTYLY},Y\n"
    f"001,,{ECTOPIA_LENTIS},y\n001,,{SEIZURE},N\n001,,{ATAXIA},\n",
    "workbook": write_workbook(
        [["Patient", "Disease", "HPO", "Excluded"], ["001", MARFAN, f"{ARACHNODACTYLY} {ECTOPIA_LENTIS}", SEIZURE]]
    ),
    "denied": f"id,disease,hpo\n001,{MARFAN},{ARACHNODACTYLY}; {ECTOPIA_LENTIS}; NOT {SEIZURE}\n",
    "marked": f"id,disease,hpo\n001,{MARFAN},Absent fingers ({ARACHNODACTYLY}) | "
    f"{ECTOPIA_LENTIS} Absent lens | {SEIZURE} (excluded)\n",
    "objects": {
        "id": "001",
        "disease": MARFAN,
        "observed": [{"id": ARACHNODACTYLY}, ECTOPIA_LENTIS, {"id": SEIZURE, "excluded": True}],
    },
    "phenotips": {
        "id": "001",
        "disease": MARFAN,
        "features": [
            {"id": ARACHNODACTYLY, "observed": "yes"},
            {"id": ECTOPIA_LENTIS},
            {"id": SEIZURE, "observed": "no"},
            {"id": ATAXIA, "observed": "na"},
        ],
    },
    "lines": json.dumps(
        {
            "id": "001",
            "disease_id": MARFAN,
            "observed": [ARACHNODACTYLY, ECTOPIA_LENTIS],
            "excluded": [SEIZURE],
            "sex": None,
        }
    ),
}


@pytest.mark.parametrize("layout", CONTENT_BY_LAYOUT)
def test_every_layout_gives_same_record(layout):
    assert read_records(CONTENT_BY_LAYOUT[layout]) == [
        PatientRecord("001", (ARACHNODACTYLY, ECTOPIA_LENTIS), (SEIZURE,), diagnoses={MARFAN: ""})
    ]


def test_same_patient_id_in_two_publications_gives_two_records():
    records = read_records(f"id,pmid,hpo\nP1,7,{ARACHNODACTYLY}\nP1,,{ECTOPIA_LENTIS}\nP1,8,{SEIZURE}\n")
    assert [(record.group, record.observed) for record in records] == [
        ("7", (ARACHNODACTYLY, ECTOPIA_LENTIS)),
        ("8", (SEIZURE,)),
    ]


def test_publication_on_later_row_does_not_split_patient():
    assert read_records(f"id,pmid,hpo\nP1,,{ARACHNODACTYLY}\nP1,7,{ECTOPIA_LENTIS}\n") == [
        PatientRecord("P1", (ARACHNODACTYLY, ECTOPIA_LENTIS), group="7")
    ]


def test_zip_and_directory_are_read_in_order_and_list_skipped_files(tmp_path):
    files = {
        "b.json": json.dumps(make_phenopacket("b")),
        "a.json": json.dumps(make_phenopacket("a")),
        "README.md": "Hi",
        ".hidden": "x",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    directory_reader = PatientFileReader()
    zip_reader = PatientFileReader()
    assert [record.id for record in directory_reader.read_paths([tmp_path])] == ["a", "b"]
    archive = make_zip(
        files | {"__MACOSX/._a.json": "\0", "c.json.gz": gzip.compress(json.dumps(make_phenopacket("c")).encode())}
    )
    assert [record.id for record in zip_reader.read_input(InputFile("all.zip", archive))] == ["a", "b", "c"]
    assert directory_reader.skipped_files == zip_reader.skipped_files == ["README.md"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"id,{ARACHNODACTYLY}\n1,yes\n2,perhaps\n", "line 3: “perhaps” under"),
        (f"id,hpo\n1,{ARACHNODACTYLY}\n,{ECTOPIA_LENTIS}\n", "line 3: this row has findings but no patient id"),
        ("id,weight\n1,70\n", "line 1: no column is headed “observed”"),
        (f"id,omim,hpo\n1,#DIV/0!,{ARACHNODACTYLY}\n", "line 2: “#DIV/0!” is not an OMIM number"),
        ("id,hpo\n", "holds no patients"),
        ({"id": "x", "phenotypicFeatures": [ARACHNODACTYLY]}, "“phenotypicFeatures” must hold objects"),
        (
            {"id": "x", "phenotypicFeatures": [{"type": {"id": ARACHNODACTYLY}, "excluded": "no"}]},
            "must be true or false",
        ),
        ({"id": "x", "observed": [f"HP:{number:07}" for number in range(501)]}, "more than 500 findings"),
        (
            {"id": "x", "observed": [{"id": ARACHNODACTYLY, "observed": "perhaps"}]},
            "“observed” of a finding must be true or false",
        ),
        (make_zip({"a.json": "{"}), r"patients/a.json, line 1: this is not valid JSON"),
        (make_zip({"a.json": "{}"})[:-10], "cut short, damaged or encrypted"),
        (make_zip({"a.json": " " * 3_000_000}), "exceeds the limit"),
    ],
    ids=range(12),
)
def test_invalid_file_raises_error_with_cause(content, message):
    with pytest.raises(FileFormatError, match=message):
        read_records(content, max_bytes=2**20)


JSON_KEYS = [
    "id",
    "observed",
    "subject",
    "phenotypicFeatures",
    "type",
    "members",
    "proband",
    "diseases",
    "term",
    "metaData",
]
JSON_VALUES = st.recursive(
    st.none() | st.integers(0, 2) | st.sampled_from([ARACHNODACTYLY, ""]),
    lambda children: st.lists(children, max_size=2) | st.dictionaries(st.sampled_from(JSON_KEYS), children, max_size=4),
)


@given(st.dictionaries(st.sampled_from(JSON_KEYS), JSON_VALUES))
def test_arbitrary_json_gives_records_with_ids_or_format_error(message):
    with contextlib.suppress(FileFormatError):
        assert all(
            record.id and all(isinstance(term, str) for term in record.observed) for record in read_records(message)
        )


@pytest.mark.parametrize(
    "text",
    [
        f"{ARACHNODACTYLY}, {ECTOPIA_LENTIS}, not {SEIZURE}",
        f"{ARACHNODACTYLY} {ECTOPIA_LENTIS} !{SEIZURE}",
        f"Absent fingers ({ARACHNODACTYLY})\nEctopia lentis {ECTOPIA_LENTIS}\nSeizure ({SEIZURE}): excluded",
        f"{ARACHNODACTYLY} Arachnodactyly, {ECTOPIA_LENTIS} Ectopia lentis, not {SEIZURE} Seizure",
        f"Arachnodactyly ({ARACHNODACTYLY}), Ectopia lentis ({ECTOPIA_LENTIS}), no seizures ({SEIZURE})",
        f"{ARACHNODACTYLY} and {ECTOPIA_LENTIS} but not {SEIZURE}",
        f"Arachnodactyly ({ARACHNODACTYLY}) Ectopia lentis ({ECTOPIA_LENTIS}) without seizures ({SEIZURE})",
        f"Observed: {ARACHNODACTYLY}; {ECTOPIA_LENTIS}\nExcluded:\n{SEIZURE}",
    ],
)
def test_parse_pasted_ids_detects_negations(text, ontology):
    assert parse_pasted_ids(text, ontology) == PatientRecord("", (ARACHNODACTYLY, ECTOPIA_LENTIS), (SEIZURE,))


def test_parse_pasted_ids_ignores_negation_word_in_label(ontology):
    assert parse_pasted_ids("No permanent dentition (HP:0008498)", ontology) == PatientRecord("", ("HP:0008498",))


def test_resolve_patient_replaces_retired_id_and_ignores_contradicted_exclusion(ontology):
    patient = resolve_patient(PatientRecord("p", ("hp_0001523", GAIT_ATAXIA), (ATAXIA, SEIZURE), "f"), ontology)
    assert patient.observed == ("HP:0008873", GAIT_ATAXIA)
    assert patient.excluded == (SEIZURE,)
    assert patient.sex == "FEMALE"
    assert list(patient.ignored) == [ATAXIA]
    assert list(patient.replaced) == ["hp_0001523"]


def test_built_phenopacket_matches_schema_and_round_trips(ontology):
    created_at = datetime(2026, 1, 5, tzinfo=UTC)
    phenopacket = build_phenopacket(
        Patient("p1", (ARACHNODACTYLY, ECTOPIA_LENTIS), (SEIZURE,), "FEMALE"),
        ontology,
        author="Tester",
        created_at=created_at,
    )
    metadata = ParseDict(phenopacket, Phenopacket()).meta_data
    assert metadata.created.ToDatetime(UTC) == created_at
    assert metadata.phenopacket_schema_version == "2.0"
    assert len(metadata.resources[0].ListFields()) == 6
    assert read_records(phenopacket) == [PatientRecord("p1", (ARACHNODACTYLY, ECTOPIA_LENTIS), (SEIZURE,), "FEMALE")]
