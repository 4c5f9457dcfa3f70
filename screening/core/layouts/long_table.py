"""Queries for a long table, which has one row per patient, field, value and date."""

from common.errors import FileFormatError
from common.files.large.database import DuckDBConnection, quote_sql_literal
from common.files.large.tables import SourceTable, build_error_sql, strip_decimal_suffix_sql, translate_duckdb_errors
from screening.core.layouts.base import Layout, TableQuery, TableReader, build_sex_sql

HEADINGS = {
    "patient": ["patient_id", "person_id", "subject_id", "mrn"],
    "field": ["source_field", "document_type", "type"],
    "value": ["code"],
    "date": ["event_date", "start_date", "datetime", "time"],
    "name": ["description", "label"],
}
REQUIRED_COLUMNS = ["patient", "field", "value", "date"]
# A field's role is one of these keys, "text", or None for a coded field.
DEMOGRAPHIC_FIELD_PATTERNS = {
    "sex": "^(sex|gender)$",
    "born": "^(birth.?date|date.of.birth|dob|born|birth.?year|year.of.birth)$",
    "died": "^(death.?date|date.of.death|dod|died)$",
}
TEXT_FIELD_PATTERN = r"(^|[^a-z])(notes?|text|comments?|reports?|letters?|summary|summaries|narrative)($|[^a-z])"
# A field with a greater mean value length is text, regardless of its name.
MAX_MEAN_CODE_LENGTH = 100
MAX_FIELDS = 200
TOO_MANY_FIELDS_MESSAGE = f"the “field” column has more than {MAX_FIELDS} values. It should name kinds of record."

type FieldRoles = list[tuple[str, str | None]]


def read_long_table_layout(reader: TableReader) -> Layout:
    tables = []
    for table_name in reader.files_by_table:
        tables += reader.open_files(table_name, HEADINGS, required_columns=REQUIRED_COLUMNS)
    patient_queries = []
    record_queries = []
    date_columns = []
    for table in tables:
        rows_sql = f"""(
            SELECT * REPLACE (lower(field) AS field, {strip_decimal_suffix_sql("patient")} AS patient)
            FROM {table.relation} WHERE value IS NOT NULL)"""
        field_roles = _detect_field_roles(reader.database, table.name, rows_sql)
        patient_queries.append(TableQuery(table, _build_patients_sql(rows_sql, field_roles)))
        record_queries.append(TableQuery(table, _build_records_sql(rows_sql, field_roles)))
        # Dates of birth and death are in the `value` column.
        vital_dates_sql = f"(FROM {rows_sql} WHERE {_build_role_condition(field_roles, 'born', 'died')})"
        date_columns += [(table, "date"), (SourceTable(table.name, vital_dates_sql, 0), "value")]
    return Layout("Long table", patient_queries, record_queries, date_columns)


def _detect_field_roles(database: DuckDBConnection, file_name: str, rows_sql: str) -> FieldRoles:
    """Return the name and role of each field in `rows_sql`. Raise `FileFormatError` above `MAX_FIELDS` fields."""
    demographic_cases_sql = " ".join(
        f"WHEN regexp_matches(field, '{pattern}') THEN '{role}'" for role, pattern in DEMOGRAPHIC_FIELD_PATTERNS.items()
    )
    is_text_sql = f"regexp_matches(field, '{TEXT_FIELD_PATTERN}') OR avg(length(value)) > {MAX_MEAN_CODE_LENGTH}"
    role_sql = f"CASE {demographic_cases_sql} WHEN {is_text_sql} THEN 'text' END"
    with translate_duckdb_errors(file_name):
        relation = database.sql(f"SELECT field, {role_sql} FROM {rows_sql} GROUP BY field")
        field_roles = relation.limit(MAX_FIELDS + 1).fetchall()
    if len(field_roles) > MAX_FIELDS:
        raise FileFormatError(file_name, TOO_MANY_FIELDS_MESSAGE)
    return field_roles


def _build_role_condition(field_roles: FieldRoles, *roles: str) -> str:
    """Return a SQL condition that is true for the rows whose field has one of `roles`."""
    field_names = [field_name for field_name, role in field_roles if role in roles]
    # The empty string matches no row, and prevents an empty IN list.
    literals = map(quote_sql_literal, ["", *field_names])
    return f"field IN ({', '.join(literals)})"


def _build_patients_sql(rows_sql: str, field_roles: FieldRoles) -> str:
    return f"""
        SELECT patient AS patient_id,
            CASE WHEN {_build_role_condition(field_roles, "sex")} THEN {build_sex_sql("value")} END AS sex,
            CASE WHEN {_build_role_condition(field_roles, "born")} THEN value END AS born,
            CASE WHEN {_build_role_condition(field_roles, "died")} THEN value END AS died
        FROM {rows_sql}"""


def _build_records_sql(rows_sql: str, field_roles: FieldRoles) -> str:
    is_text_sql = _build_role_condition(field_roles, "text")
    is_demographic_sql = _build_role_condition(field_roles, *DEMOGRAPHIC_FIELD_PATTERNS)
    missing_field_error_sql = build_error_sql("'a row has a value, but its “field” column is empty.'")
    return f"""
        SELECT patient AS patient_id, coalesce(field, {missing_field_error_sql}) AS field,
            CASE WHEN NOT {is_text_sql} THEN value END AS code, code AS source, name, date,
            CASE WHEN {is_text_sql} THEN value END AS text
        FROM {rows_sql} WHERE ({is_demographic_sql}) IS NOT TRUE"""
