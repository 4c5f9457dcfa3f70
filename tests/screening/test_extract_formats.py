"""Reading the supported layouts, encodings, delimiters and date formats, and rejecting invalid files."""

import gzip
from datetime import date
from functools import partial

import pytest

from common.errors import DomainError
from common.files.large.database import connect_duckdb, quote_sql_literal
from common.files.large.tables import MAX_ROW_BYTES, open_table
from common.files.tables import write_workbook
from screening.core.timeline import read_timeline
from tests.support.screening_factories import import_store, read_counts_by_name, write_tables

HEADER = "patient,field,value,date\n"
LONG_TABLE = HEADER + "A,diagnosis,Ménière,2020-03-14\nA,diagnosis,Ménière,2021-01-02\nB,drug,x1,\n"
LONG_TABLE_COUNTS = {("A", "diagnosis", "Ménière"): 2, ("B", "drug", "x1"): 1}
PERSON_ROWS = ["PERSON_ID|GENDER_CONCEPT_ID|YEAR_OF_BIRTH", "1|8532|1980", "2|8507|1990"]
CONDITION_HEADER = "person_id|condition_concept_id|condition_start_date|condition_source_value"


def replace_dates(first_date, second_date):
    return LONG_TABLE.replace("2020-03-14", first_date).replace("2021-01-02", second_date)


# The file name and content of each variant of `LONG_TABLE`, by test id.
LONG_TABLE_VARIANTS = {
    "gzip": ("long.csv.gz", gzip.compress(LONG_TABLE.encode())),
    "gzip without suffix": ("long.csv", gzip.compress(LONG_TABLE.encode())),
    "semicolons in cp1252": ("long.csv", LONG_TABLE.replace(",", ";").replace("\n", "\r\n").encode("cp1252")),
    "tabs in UTF-16": ("long.txt", LONG_TABLE.replace(",", "\t").encode("utf-16")),
    "pipes with byte-order mark": ("long.csv", LONG_TABLE.replace(",", " | ").encode("utf-8-sig")),
    "title row": ("long.csv", "Export of 2 May\n\n" + LONG_TABLE.replace("patient,", "Patient ID,") + ",,,\n\n"),
    "repeated header": ("long.csv", LONG_TABLE + HEADER),
    "day-first dates": ("long.csv", replace_dates("14/03/2020", "2.1.2021 10:30")),
    "month-first dates": ("long.csv", replace_dates("3/14/2020", "1/2/2021")),
    "named month and compact date": ("long.csv", replace_dates("14-Mar-2020", "20210102")),
    "workbook": ("long.xlsx", write_workbook(line.split(",") for line in LONG_TABLE.splitlines())),
    "mixed line endings": ("long.csv", LONG_TABLE.replace("\n", "\r\n", 2)),
    "null character": ("long.csv", LONG_TABLE + ",,,\n" * 20_000 + "B,drug,\0,\n"),
    "id with decimal suffix": ("long.csv", LONG_TABLE.replace("A,", "A.0,", 1)),
    "decomposed Unicode": ("long.csv", LONG_TABLE.replace("Ménière", "Me\u0301nie\u0300re\u00a0", 1)),
    "whitespace lines": ("long.csv", LONG_TABLE.replace("\nB", "\n  \nB") + " "),
}


def import_file(directory, content, file_name="long.csv", **options):
    """Write `content`, which is text or bytes, to `directory`, and return its imported store."""
    path = directory / file_name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return import_store(path, directory / "store", **options)


def read_record_dates(store, patient_id):
    patient_ids = store.read_patient_ids(range(store.manifest.patient_count))
    indices_by_id = {stored_id: index for index, stored_id in patient_ids.items()}
    return [record.date for record in read_timeline(store, indices_by_id[patient_id]).records]


def read_patients_by_id(store):
    summaries = store.read_patient_summaries(range(store.manifest.patient_count))
    return {summary.patient_id: summary for summary in summaries.values()}


def write_query_result(query, path):
    with connect_duckdb(path.parent) as database:
        database.execute(f"COPY ({query}) TO {quote_sql_literal(path)}")


def test_omop_uses_concept_names_and_source_values_of_unmapped_concepts(tmp_path):
    input_directory = write_tables(
        tmp_path / "omop [2020]",
        PERSON=PERSON_ROWS,
        concept=["concept_id|concept_name", "11|Epilepsy"],
        condition_occurrence_1=[CONDITION_HEADER, "1.0|11.0|2020-01-01|G40", "1|0|2020-01-02|R10.9"],
        condition_occurrence_2=[CONDITION_HEADER, "1|11|2021-01-01|345", "9|11|2020-01-01|G40"],
        death=["person_id|death_date", "2|"],
    )
    store = import_store(input_directory, tmp_path / "store")
    assert read_counts_by_name(store) == {("1", "condition", "Epilepsy"): 2, ("1", "condition", "R10.9"): 1}
    assert store.manifest.notices == ["condition_occurrence_2.csv: rows of unknown patients were left out (1)."]
    patients = read_patients_by_id(store).values()
    demographics = {patient.patient_id: (patient.sex, patient.age, patient.deceased) for patient in patients}
    assert demographics == {"1": ("female", 40, False), "2": ("male", None, True)}


def test_synthea_is_read_by_heading_without_reasons_or_names(tmp_path):
    input_directory = write_tables(
        tmp_path / "synthea",
        patients=["LAST|Id|GENDER|BIRTHDATE|DEATHDATE", "Secretson|a|F|1980-01-01|"],
        medications=["REASONDESCRIPTION|PATIENT|START|CODE|DESCRIPTION", "Porphyria|a|2011-07-18T23:58:37Z|7|Hemin"],
        observations=["DATE|PATIENT|CODE|DESCRIPTION|VALUE|UNITS", "2012-01-01|a|8|Sodium|128|mmol/L"],
    )
    store = import_store(input_directory, tmp_path / "store")
    assert read_counts_by_name(store) == {("a", "drug", "Hemin"): 1, ("a", "measurement", "Sodium"): 1}
    dated_texts = [(record.date, record.text) for record in read_timeline(store, 0).records]
    assert dated_texts == [(date(2012, 1, 1), "128 mmol/L"), (date(2011, 7, 18), "")]


def test_long_table_detects_text_and_demographic_fields(tmp_path):
    rows = ["A,Sex,F,", "A,birth date,1970-05-01,", "A,progress note,Bad pain,2020-06-01", "B,Progress Note,bad pain,"]
    store = import_file(tmp_path, HEADER + "\n".join(rows))
    ngrams = ("bad", "pain", "bad pain")
    assert read_counts_by_name(store) == {
        (patient_id, "progress note", ngram): 1 for patient_id in "AB" for ngram in ngrams
    }
    demographics = {patient.patient_id: (patient.sex, patient.age) for patient in read_patients_by_id(store).values()}
    assert demographics == {"A": ("female", 50), "B": ("", None)}


def test_placeholder_dates_are_treated_as_missing(tmp_path):
    rows = ["A,dob,1970-05-01,", "A,death date,9999-12-31,", "A,lab,x,2020-06-01", "A,lab,y,99999-01-01"]
    patient = read_patients_by_id(import_file(tmp_path, HEADER + "\n".join(rows)))["A"]
    assert patient.deceased is False
    assert patient.age == 50
    assert patient.last_record == date(2020, 6, 1)


@pytest.mark.parametrize(("file_name", "content"), LONG_TABLE_VARIANTS.values(), ids=LONG_TABLE_VARIANTS)
def test_long_table_variant_has_same_counts_and_dates(tmp_path, file_name, content):
    store = import_file(tmp_path, content, file_name)
    with store.open_database():
        assert read_counts_by_name(store) == LONG_TABLE_COUNTS
        assert read_record_dates(store, "A") == [date(2021, 1, 2), date(2020, 3, 14)]


def test_parquet_with_typed_columns_is_imported(tmp_path):
    path = tmp_path / "long.parquet"
    write_query_result("SELECT 7 AS Patient, 'lab' AS field, 12 AS value, TIMESTAMP '2020-03-14 09:00' AS date", path)
    store = import_store(path, tmp_path / "store")
    assert read_counts_by_name(store) == {("7", "lab", "12"): 1}
    assert read_record_dates(store, "7") == [date(2020, 3, 14)]


def test_ambiguous_dates_require_date_order(tmp_path):
    content = HEADER + "A,lab,x,03/04/2020\n"
    with pytest.raises(DomainError, match="“03/04/2020” could be read either way"):
        import_file(tmp_path, content)
    store = import_file(tmp_path, content, date_order="day-first")
    assert read_record_dates(store, "A") == [date(2020, 4, 3)]


@pytest.mark.parametrize(
    ("file_name", "content", "expected_message"),
    [
        ("long.csv", LONG_TABLE.replace("value", "other"), "long.csv, line 1: no column is headed with any of “value”"),
        ("long.csv", LONG_TABLE + "SECRET,drug,x,2020-01-01,more\n", "line 5: the header has 4 columns"),
        ("long.csv", LONG_TABLE + 'SECRET,drug,"x,2020-01-01\n', "quotation mark is not closed"),
        ("long.csv", LONG_TABLE + "SECRET,drug,x,01/02/03\n", "“01/02/03” is not a date"),
        ("long.csv", LONG_TABLE + "SECRET,drug,x,1/12/20\n", "“1/12/20” is not a date"),
        ("long.csv", LONG_TABLE + "SECRET,drug,x,14-Mar-20\n", "“14-Mar-20” is not a date"),
        ("long.csv", LONG_TABLE + "SECRET,drug,x,2020-02-31\n", "“2020-02-31” is not a date"),
        ("long.csv", LONG_TABLE + "SECRET,,x,2020-02-01\n", "“field” column is empty"),
        (
            "long.csv",
            LONG_TABLE + "".join(f"SECRET,field{index},x,\n" for index in range(199)),
            "long.csv: .* more than 200 values",
        ),
        ("long.csv", "", "the file is empty"),
        ("long.csv", HEADER, "has no patients"),
        ("long.csv.gz", gzip.compress(LONG_TABLE.encode())[:-12], "cut short"),
        ("long.csv.gz", gzip.compress((LONG_TABLE + "B,drug,x,\n" * 50_000).encode())[:-30], "cut short"),
        ("long.parquet", b"PAR1 invalid content", "cut short or damaged"),
        ("long.pdf", b"%PDF", "found no table"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_invalid_file_error_names_cause_without_row_content(tmp_path, file_name, content, expected_message):
    with pytest.raises(DomainError, match=expected_message) as exception_info:
        import_file(tmp_path, content, file_name)
    assert "SECRET" not in str(exception_info.value)


@pytest.mark.parametrize(
    ("tables", "expected_message"),
    [
        ({"person": PERSON_ROWS, "condition_occurrence": ["person_id|condition_start_date"]}, "“condition_concept_id”"),
        (
            {"person": PERSON_ROWS, "condition_occurrence": [CONDITION_HEADER, "7|1|2020-01-01|"]},
            "none of its patient ids",
        ),
        ({"person": PERSON_ROWS, "condition_occurrence": [CONDITION_HEADER]}, "no records"),
        ({"person": PERSON_ROWS, "location": ["location_id"]}, "no table of records"),
        ({"concept": ["concept_id"], "condition_occurrence": [CONDITION_HEADER]}, "“person” table"),
    ],
)
def test_incomplete_extract_is_rejected(tmp_path, tables, expected_message):
    input_directory = write_tables(tmp_path / "omop", **tables)
    with pytest.raises(DomainError, match=expected_message):
        import_store(input_directory, tmp_path / "store")


def test_table_without_date_column_is_imported_with_notice(tmp_path):
    drug_rows = ["person_id|drug_concept_id", "1|5"]
    input_directory = write_tables(tmp_path / "omop", person=PERSON_ROWS, drug_exposure=drug_rows)
    store = import_store(input_directory, tmp_path / "store")
    assert read_counts_by_name(store) == {("1", "drug", "5"): 1}
    assert "“drug_exposure_start_date”" in store.manifest.notices[0]


def test_duplicate_table_file_is_rejected(tmp_path):
    input_directory = write_tables(tmp_path / "omop", person=PERSON_ROWS, condition_occurrence=[CONDITION_HEADER])
    (input_directory / "person.csv.gz").write_bytes(gzip.compress((input_directory / "person.csv").read_bytes()))
    with pytest.raises(DomainError, match="is the same table"):
        import_store(input_directory, tmp_path / "store")


def test_duckdb_extension_download_is_disabled(tmp_path):
    with connect_duckdb(tmp_path) as database:
        query = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'"
        assert database.execute(query).fetchall() == [("false",), ("false",)]


def test_open_table_reads_plain_file_without_copy_and_reports_decompressed_size(tmp_path):
    content = LONG_TABLE.encode()
    (tmp_path / "plain.csv").write_bytes(content)
    (tmp_path / "compressed.csv.gz").write_bytes(gzip.compress(content * 100))
    scratch_directory = tmp_path / "scratch"
    scratch_directory.mkdir()
    with connect_duckdb(tmp_path) as database:
        open_file = partial(
            open_table,
            database,
            headings={"patient": []},
            required_columns=["patient"],
            scratch_directory=scratch_directory,
        )
        assert open_file(tmp_path / "plain.csv").size_bytes == len(content)
        assert list(scratch_directory.iterdir()) == []
        assert open_file(tmp_path / "compressed.csv.gz").size_bytes == 100 * len(content)


@pytest.mark.parametrize("file_name", ["long.csv", "long.parquet"])
def test_value_above_row_size_limit_is_rejected(tmp_path, file_name):
    query = f"SELECT 7 AS patient, 'note' AS field, repeat('x', {MAX_ROW_BYTES + 1}) AS value, NULL AS date"
    write_query_result(query, tmp_path / file_name)
    with pytest.raises(DomainError, match="longer than the limit of 4 MB"):
        import_store(tmp_path / file_name, tmp_path / "store")
