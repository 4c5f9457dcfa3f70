"""Import of annotations from tables, HPO files and plain lists."""

import io
from dataclasses import replace
from datetime import date
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.core.content import AnnotationContent, FindingData
from annotations.core.hpo_files import HpoaExportRow, format_hpo_submission, format_hpoa_file
from annotations.core.importer.reader import ImportResult, read_annotation
from annotations.services.files import build_content_table, search_import_terms
from common.errors import DomainError, FileFormatError
from common.files.input_files import InputFile
from common.files.tables import write_csv, write_workbook
from tests.support.factories import (
    ARACHNODACTYLY,
    ATAXIA,
    ECTOPIA_LENTIS,
    MARFAN,
    MARFAN_ORPHA,
    SEIZURE,
    make_annotation,
)

CURATION_DATE = date(2026, 1, 5)
DETAILED_FINDING = FindingData(
    SEIZURE,
    frequency="7/12",
    onset="HP:0011463",
    pace="HP:0003677",
    severity="HP:0012825",
    temporal="HP:0031796",
    spatial="HP:0012837",
    laterality="HP:0012832",
    sex="FEMALE",
    references=("PMID:1", "DOI:10.1000/a;b"),
    quote='"Fits began early, in 7 of them; é',
)
ABSENT_FINDING = FindingData(ATAXIA, present=False, references=("PMID:2",))
UNCITED_FINDING = FindingData(ARACHNODACTYLY, frequency="HP:0040281")
FINDINGS = [DETAILED_FINDING, ABSENT_FINDING, UNCITED_FINDING]
CELL_TOKENS = ["Term", "HPO id", "Present", "Frequency", SEIZURE, MARFAN, "Ataxia", "no", "7/12", "1", "PMID:1"]
PUNCTUATION_TOKENS = list('"#,,,;\t\n\n\n ')
TABLE_LIKE_TEXTS = st.lists(st.sampled_from(CELL_TOKENS + PUNCTUATION_TOKENS), max_size=30).map("".join)


@pytest.fixture(scope="module")
def import_file(bundled_release):
    """Return a function that imports text or bytes as an annotation of Marfan syndrome."""
    search_terms = partial(search_import_terms, bundled_release)

    def import_data(data):
        source = InputFile("terms.txt", data.encode() if isinstance(data, str) else data)
        return read_annotation(source, bundled_release.ontology, search_terms, [MARFAN, MARFAN_ORPHA])

    return import_data


def build_export_rows(findings, disease_id=MARFAN, disease_name="Marfan syndrome"):
    curations = [("HPO:test", CURATION_DATE)]
    return [HpoaExportRow(disease_id, disease_name, finding, "TAS", curations) for finding in findings]


def format_hpoa_text(rows, ontology):
    return format_hpoa_file(rows, ontology, description="Test", version_date=CURATION_DATE)


def remove_header(hpo_text):
    return "\n".join(line for line in hpo_text.splitlines() if line.startswith("OMIM"))


@pytest.mark.parametrize("write_table", [write_workbook, write_csv, partial(write_csv, delimiter=";")])
def test_downloaded_draft_round_trips(import_file, ontology, write_table):
    findings = [*FINDINGS, FindingData(ECTOPIA_LENTIS, frequency="58%", quote="=1+1")]
    content = replace(AnnotationContent.from_findings(findings), notes=("+ odd gait",))

    result = import_file(write_table(build_content_table(content, ontology)))

    assert result == ImportResult(content, warnings=[], notices=[])


@pytest.mark.parametrize("has_header", [True, False])
def test_hpo_formats_round_trip(import_file, ontology, has_header):
    submission_text = format_hpo_submission(build_export_rows(FINDINGS), ontology)
    hpoa_text = format_hpoa_text(build_export_rows(FINDINGS), ontology)
    if not has_header:
        submission_text = remove_header(submission_text)
        hpoa_text = remove_header(hpoa_text)

    submission_result = import_file(submission_text)
    hpoa_result = import_file(hpoa_text)

    # The export cites the disease for an uncited finding, and phenotype.hpoa has no column for a quotation.
    cited_finding = replace(UNCITED_FINDING, references=(MARFAN,))
    assert submission_result.content.findings == (DETAILED_FINDING, ABSENT_FINDING, cited_finding)
    assert submission_result.warnings == []
    assert submission_result.notices == []
    assert hpoa_result.content.findings == (replace(DETAILED_FINDING, quote=""), ABSENT_FINDING, cited_finding)


def test_commas_in_disease_name_are_not_delimiters(import_file, ontology):
    findings = [FindingData(SEIZURE, frequency="1/2"), FindingData(ATAXIA)]
    rows = build_export_rows(findings, disease_name="Pachygyria, ataxia, deafness, and fits")

    content = import_file(remove_header(format_hpoa_text(rows, ontology))).content

    assert [(finding.term, finding.frequency) for finding in content.findings] == [(SEIZURE, "1/2"), (ATAXIA, "")]


def test_file_with_several_diseases_imports_rows_of_equivalent_disease(import_file, ontology):
    rows = build_export_rows([FindingData(ECTOPIA_LENTIS)], "OMIM:129600")
    rows += build_export_rows([FindingData(SEIZURE)], MARFAN_ORPHA)

    result = import_file(format_hpoa_text(rows, ontology))

    assert result.content.present_terms == [SEIZURE]
    assert result.notices == ["Only the rows of ORPHA:558 were read. Other diseases have 1."]


def test_file_of_one_other_disease_is_imported_with_notice(import_file, ontology):
    rows = build_export_rows([FindingData(ECTOPIA_LENTIS)], "OMIM:129600")

    result = import_file(format_hpoa_text(rows, ontology))

    assert result.notices == [f"This file is about OMIM:129600, but you are annotating {MARFAN}."]


def test_file_of_several_other_diseases_is_rejected(import_file, ontology):
    rows = build_export_rows(FINDINGS, "OMIM:129600") + build_export_rows(FINDINGS, "OMIM:100100")

    with pytest.raises(FileFormatError, match="none of them is OMIM:154700"):
        import_file(format_hpoa_text(rows, ontology))


@pytest.mark.parametrize(
    "text",
    [
        "HP:0001250\nHP:0001166\n",
        "hp_0001250, HP:0001166",
        "HP:0001250 HP:0001166",
        "Terms\n1. Seizure\n2. arachnodactyly\n",
        "- Seizures\r\n- Spider fingers\r\n",
        "Seizure; Arachnodactyly",
        '"Seizure\n"Arachnodactyly"',
        "Seizure (HP:0001250)\nHP:0001166 - Arachnodactyly",
        "HP:0001250\tSeizure\nHP:0001166\tArachnodactyly",
        "1,Seizure\n2,Arachnodactyly",
        "My notes\n\nID;Phenotype\n1;Seizure\n\n250;Arachnodactyly\n",
        '```\nHPO\xa0id\tTerm\nHP:0001250\t"Seizure\t"\nHP:0001166\tSpider\xa0fingers\n```',
        "HPO ID,Evidence\n1250,PCS\n0001166,TAS",
    ],
)
def test_list_variants_import_same_terms(import_file, text):
    result = import_file(text)

    assert result.content.findings == (FindingData(SEIZURE), FindingData(ARACHNODACTYLY))
    assert not any(warning.is_skipped for warning in result.warnings)


@pytest.mark.parametrize(
    "text",
    [
        "no seizures",
        "NOT HP:0001250",
        "Seizure, absent",
        "HP:0001250\tSeizure\tno",
        "Seizure (excluded)",
        "Term,Present\nSeizure,no",
        "Term,Excluded\nSeizure,TRUE",
        "Term,Status\nSeizure,Not observed",
        "HPO id,Term\nHP:0001250,No seizures",
        "No seizures (HP:0001250)",
        "Term,Absent\nSeizure,x",
    ],
)
def test_negated_term_is_imported_as_absent(import_file, text):
    assert import_file(text).content.findings == (FindingData(SEIZURE, present=False),)


@pytest.mark.parametrize(
    ("cell", "expected_frequency", "is_present"),
    [
        ("7 of 12", "7/12", True),
        ("0.58", "58%", True),
        ("frequent (30-79%)", "HP:0040282", True),
        ("0/7", "0/7", False),
    ],
)
def test_spreadsheet_frequency_formats_are_parsed(import_file, cell, expected_frequency, is_present):
    result = import_file(f"Term\tFrequency\nSeizure\t{cell}")

    assert result.content.findings == (FindingData(SEIZURE, is_present, expected_frequency),)


def test_list_line_may_include_details(import_file):
    result = import_file("Seizure, 7 of 12, mild, childhood, PMID:1")

    assert result.content.findings == (
        FindingData(SEIZURE, frequency="7/12", onset="HP:0011463", severity="HP:0012825", references=("PMID:1",)),
    )


def test_each_skipped_or_altered_row_is_reported_with_line_number(import_file):
    header = "HPO id,Term,Frequency,Present,Colour"
    skipped_lines = [
        ",cataratc,3/4,yes",
        ",ASD,,yes",
        "HP:9999999,,,yes",
        "HP:0000535,,,yes",
        "HP:0001251,Seizure,,yes",
        ",Ataxia,,perhaps",
        ",Ataxia,7/12,no",
        "HP:0040281,,,yes",
    ]
    altered_lines = ["HP:0001250,,9/7,yes", "HP:0001166,,12-Jul,yes", "HP:0200135,,,yes"]

    result = import_file("\n".join([header, *skipped_lines, *altered_lines]))

    assert [warning.line for warning in result.warnings] == list(range(2, 13))
    assert [warning.line for warning in result.warnings if warning.is_skipped] == list(range(2, 10))
    warnings_by_line = {warning.line: warning for warning in result.warnings}
    suggested_ids = {warning.line: [finding.term for finding in warning.suggestions] for warning in result.warnings}
    assert warnings_by_line[2].suggestions[0] == FindingData("HP:0000518", frequency="3/4")
    assert set(suggested_ids[3]) == {"HP:0001631", "HP:0000729"}
    assert suggested_ids[5] == ["HP:0045074", "HP:0045075"]
    assert suggested_ids[6] == [ATAXIA, SEIZURE]
    assert "more patients affected" in warnings_by_line[10].message
    assert "date" in warnings_by_line[11].message
    assert result.content.findings == (FindingData(SEIZURE), FindingData(ARACHNODACTYLY), FindingData("HP:0000256"))
    assert result.notices == ["These columns were not read: “Colour”."]


@pytest.mark.parametrize("text", ["no seizures, ataxia", "Seizure, Ataxia, absent", "HP:0001250, HP:0001251, 3/4"])
def test_line_with_ambiguous_detail_is_skipped(import_file, text):
    result = import_file(text)

    assert result.content.findings == ()
    assert [warning.is_skipped for warning in result.warnings] == [True]


def test_rows_of_one_term_pool_counts_once_per_source(import_file):
    lines = [
        "Term,Frequency,Reference",
        "Seizure,2/4,PMID:1",
        "Seizure,10/30,PMID:2",
        "Seizure,0/1,PMID:3",
        "Seizure,10/30,PMID:2",
    ]

    result = import_file("\n".join(lines))

    expected_finding = FindingData(SEIZURE, frequency="12/35", references=("PMID:1", "PMID:2", "PMID:3"))
    assert result.content.findings == (expected_finding,)
    assert "pooled as 12 of 35" in result.warnings[0].message


def test_term_and_its_ancestor_are_both_imported(import_file):
    assert import_file("HP:0012389\nHP:0001252").content.present_terms == ["HP:0012389", "HP:0001252"]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        pytest.param(" \n", "empty", id="empty"),
        pytest.param("HP:0001250\n" * 5001, "5,000 rows", id="too-many-rows"),
        pytest.param("HP:9999999\n" * 501, "500 rows", id="too-many-skipped-rows"),
    ],
)
def test_empty_or_oversized_file_is_rejected(import_file, text, expected_message):
    with pytest.raises(FileFormatError, match=expected_message):
        import_file(text)


@given(TABLE_LIKE_TEXTS)
def test_arbitrary_text_is_imported_or_rejected_with_filename(import_file, text):
    try:
        result = import_file(text)
    except DomainError as error:
        assert str(error).startswith("terms.txt")
    else:
        line_count = text.count("\n") + 1
        assert all(1 <= warning.line <= line_count for warning in result.warnings)


def test_import_api_previews_file_without_saving(create_api_client, student):
    annotation = make_annotation(student, ATAXIA)
    client = create_api_client(student)
    draft_url = f"/api/v1/annotations/{annotation.pk}/"
    workbook = io.BytesIO(write_workbook([["Phenotype", "PMID"], ["Seizure", 18178630], ["sdfsdf", None]]))

    preview = client.post(f"{draft_url}import/", {"file": workbook}, format="multipart").json()

    assert [(remark["line"], remark["text"]) for remark in preview["remarks"]] == [(3, "sdfsdf")]
    assert client.get(draft_url).json()["version"] == annotation.version

    client.put(draft_url, {"version": annotation.version, "content": preview["content"]})
    annotation.refresh_from_db()
    assert annotation.content.findings == (FindingData(SEIZURE, references=("PMID:18178630",)),)
