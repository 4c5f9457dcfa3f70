"""Queries for Synthea's CSV output."""

from screening.core.layouts.base import Layout, TableQuery, TableReader, build_headings, build_sex_sql

# Each table's field name.
SYNTHEA_TABLES = {
    "conditions": "condition",
    "medications": "drug",
    "procedures": "procedure",
    "observations": "measurement",
    "immunizations": "immunisation",
    "allergies": "allergy",
    "careplans": "care plan",
    "devices": "device",
    "encounters": "visit",
}
# Patients' names and addresses are never read. Nor are REASONCODE and REASONDESCRIPTION, which leak the diagnosis.
PATIENT_HEADINGS = build_headings("Id", "GENDER", "BIRTHDATE", "DEATHDATE")
RECORD_HEADINGS = build_headings("PATIENT", "CODE", "DESCRIPTION", "VALUE", "UNITS") | {"START": ["DATE"]}


def read_synthea_layout(reader: TableReader) -> Layout:
    patient_queries = []
    record_queries = []
    date_columns = []
    for table in reader.open_files("patients", PATIENT_HEADINGS, required_columns=["Id"]):
        sql = f"""
            SELECT Id AS patient_id, {build_sex_sql("GENDER")} AS sex, BIRTHDATE AS born, DEATHDATE AS died
            FROM {table.relation}"""
        patient_queries.append(TableQuery(table, sql))
        date_columns += [(table, "BIRTHDATE"), (table, "DEATHDATE")]
    for table_name, field_name in SYNTHEA_TABLES.items():
        for table in reader.open_files(table_name, RECORD_HEADINGS, required_columns=["PATIENT", "CODE"]):
            sql = f"""
                SELECT PATIENT AS patient_id, '{field_name}' AS field, CODE AS code, CODE AS source,
                    DESCRIPTION AS name, START AS date, VALUE || coalesce(' ' || UNITS, '') AS text
                FROM {table.relation} WHERE CODE IS NOT NULL"""
            record_queries.append(TableQuery(table, sql))
            date_columns.append((table, "START"))
    return Layout("Synthea CSV", patient_queries, record_queries, date_columns)
