"""Queries for the tables of OMOP CDM 5.3 and 5.4."""

from common.files.large.tables import SourceTable, strip_decimal_suffix_sql
from screening.core.layouts.base import Layout, TableQuery, TableReader, build_headings, build_sex_sql

# Each table's domain and date column. The domain is the field name, and the prefix of the concept columns.
OMOP_TABLES = {
    "condition_occurrence": ("condition", "condition_start_date"),
    "drug_exposure": ("drug", "drug_exposure_start_date"),
    "procedure_occurrence": ("procedure", "procedure_date"),
    "measurement": ("measurement", "measurement_date"),
    "observation": ("observation", "observation_date"),
    "device_exposure": ("device", "device_exposure_start_date"),
    "visit_occurrence": ("visit", "visit_start_date"),
}
BIRTH_COLUMNS = ("year_of_birth", "month_of_birth", "day_of_birth")
PATIENT_ID_SQL = f"{strip_decimal_suffix_sql('person_id')} AS patient_id"


def read_omop_layout(reader: TableReader) -> Layout:
    patient_queries = _build_patient_queries(reader)
    death_queries = _build_death_queries(reader)
    date_columns: list[tuple[SourceTable, str]] = [(query.table, "death_date") for query in death_queries]
    record_queries = []
    for table_name, (domain, date_column) in OMOP_TABLES.items():
        for query in _build_coded_queries(reader, table_name, domain, date_column):
            record_queries.append(query)
            date_columns.append((query.table, date_column))
    for query in _build_note_queries(reader):
        record_queries.append(query)
        date_columns.append((query.table, "note_date"))
    concept_tables = reader.open_files(
        "concept",
        build_headings("concept_id", "concept_name", "vocabulary_id", "concept_code"),
        required_columns=["concept_id", "concept_name"],
        is_quoted=False,
    )
    return Layout("OMOP CDM", patient_queries, record_queries, date_columns, concept_tables, death_queries)


def _build_patient_queries(reader: TableReader) -> list[TableQuery]:
    year_sql, month_sql, day_sql = (f"nullif(try_cast({column} AS INT), 0)" for column in BIRTH_COLUMNS)
    birth_date_sql = f"try(make_date({year_sql}, coalesce({month_sql}, 7), coalesce({day_sql}, 1)))::VARCHAR"
    concept_sex_sql = build_sex_sql(strip_decimal_suffix_sql("gender_concept_id"))
    sex_sql = f"coalesce({concept_sex_sql}, {build_sex_sql('gender_source_value')})"
    columns_sql = f"{PATIENT_ID_SQL}, {sex_sql} AS sex, {birth_date_sql} AS born, NULL::VARCHAR AS died"
    headings = build_headings("person_id", "gender_concept_id", "gender_source_value", *BIRTH_COLUMNS)
    tables = reader.open_files("person", headings, required_columns=["person_id"])
    return [TableQuery(table, f"SELECT {columns_sql} FROM {table.relation}") for table in tables]


def _build_death_queries(reader: TableReader) -> list[TableQuery]:
    headings = {"person_id": [], "death_date": ["death_datetime"]}
    tables = reader.open_files("death", headings, required_columns=["person_id"])
    return [TableQuery(table, f"SELECT {PATIENT_ID_SQL}, death_date AS died FROM {table.relation}") for table in tables]


def _build_coded_queries(reader: TableReader, table_name: str, domain: str, date_column: str) -> list[TableQuery]:
    concept_column = f"{domain}_concept_id"
    source_column = f"{domain}_source_value"
    headings = build_headings("person_id", concept_column, source_column, "value_as_number", "unit_source_value")
    headings[date_column] = [f"{date_column}time"]
    # A visit's source value is often the visit's id, which is not a code.
    source_sql = "NULL::VARCHAR" if domain == "visit" else source_column
    code_sql = f"coalesce(nullif({strip_decimal_suffix_sql(concept_column)}, '0'), {source_sql})"
    columns_sql = f"""
        {PATIENT_ID_SQL}, '{domain}' AS field, {code_sql} AS code, {source_sql} AS source, NULL::VARCHAR AS name,
        {date_column} AS date, value_as_number || coalesce(' ' || unit_source_value, '') AS text"""
    tables = reader.open_files(table_name, headings, required_columns=["person_id", concept_column])
    return [TableQuery(table, f"SELECT {columns_sql} FROM {table.relation} WHERE code IS NOT NULL") for table in tables]


def _build_note_queries(reader: TableReader) -> list[TableQuery]:
    headings = build_headings("person_id", "note_text", "note_title") | {"note_date": ["note_datetime"]}
    columns_sql = f"""
        {PATIENT_ID_SQL}, 'note' AS field, NULL::VARCHAR AS code, NULL::VARCHAR AS source, note_title AS name,
        note_date AS date, note_text AS text"""
    tables = reader.open_files("note", headings, required_columns=["person_id", "note_text"])
    return [TableQuery(table, f"SELECT {columns_sql} FROM {table.relation} WHERE text IS NOT NULL") for table in tables]
