"""The first stage of an import: convert an extract's files to Parquet shards, partitioned by patient."""

import shutil
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from common.errors import DomainError, FileFormatError
from common.files.input_files import MEGABYTE
from common.files.large.database import DuckDBConnection, connect_duckdb, quote_sql_literal, write_parquet
from common.files.large.dates import build_date_sql, detect_date_order
from common.files.large.tables import strip_decimal_suffix_sql, translate_duckdb_errors
from common.files.progress import ProgressCallback, ignore_progress
from screening.core.fields import DEMOGRAPHICS
from screening.core.layouts.base import Layout, TableQuery, TableReader
from screening.core.layouts.detection import read_layout
from screening.core.layouts.long_table import MAX_FIELDS, TOO_MANY_FIELDS_MESSAGE
from screening.core.store import ExtractStore, Manifest

# Counting a shard of notes needs about ten times its size in memory.
TARGET_SHARD_BYTES = 96 * MEGABYTE
MAX_SHARD_PATIENTS = 65_000
MAX_PATIENTS = 20_000_000
MAX_CODES = 2_000_000
# The temporary shard for records whose patient is not in the patient table.
ORPHAN_SHARD_INDEX = -1
FIELD_SUMMARY_KEYS = ("name", "is_text", "records", "codes", "first", "last")
DEMOGRAPHIC_RECORDS_SQL = f"""
    SELECT patient, '{DEMOGRAPHICS}' AS field, code, code AS source, code AS name, NULL::DATE AS date,
        NULL::VARCHAR AS text
    FROM (
        SELECT patient, unnest([coalesce(sex, 'sex unknown'), 'born in the ' || year(born) // 10 || '0s']) AS code
        FROM patients)
    WHERE code IS NOT NULL"""


def split_extract(
    files_by_table: dict[str, list[Path]],
    output_directory: Path,
    *,
    date_order: str = "",
    report_progress: ProgressCallback = ignore_progress,
) -> ExtractStore:
    """Write the shards, patients, codes and manifest to `output_directory`, and return its store.

    `date_order` is "day-first", "month-first", or empty to detect the order from the data.
    """
    output_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    store = ExtractStore(output_directory)
    with connect_duckdb(output_directory) as database, TemporaryDirectory(dir=output_directory) as scratch_directory:
        report_progress(0, "Reading the headers")
        database.execute("SET preserve_insertion_order = false; SET partitioned_write_flush_threshold = 131072")
        layout = read_layout(TableReader(database, files_by_table, Path(scratch_directory)))
        date_order = date_order or detect_date_order(database, layout.date_columns)

        report_progress(0.02, "Reading the patients")
        patient_count = _create_patients_table(database, layout, date_order)
        write_parquet(database, "FROM patients ORDER BY patient", store.patients_file)
        total_bytes = sum(query.table.size_bytes for query in layout.record_queries)
        shard_count = ceil(max(total_bytes / TARGET_SHARD_BYTES, patient_count / MAX_SHARD_PATIENTS))
        writer = ShardWriter(database, store, patients_per_shard=ceil(patient_count / shard_count))

        notices = _list_missing_date_notices(layout)
        processed_bytes = 0
        for table_index, query in enumerate(layout.record_queries):
            report_progress(0.05 + 0.85 * processed_bytes / max(total_bytes, 1), f"Reading {query.table.name}")
            if orphan_count := writer.import_table(query, date_order, file_stem=f"table{table_index}"):
                notices.append(f"{query.table.name}: rows of unknown patients were left out ({orphan_count:,}).")
            processed_bytes += query.table.size_bytes
        writer.write_records(DEMOGRAPHIC_RECORDS_SQL, file_stem=DEMOGRAPHICS)

        report_progress(0.9, "Naming the codes")
        _create_code_statistics_table(database, store)
        fields = _summarise_fields(database)
        _validate_fields(fields)
        _write_code_table(database, store, layout)
    store.save_manifest(Manifest(layout.name, patient_count, writer.patients_per_shard, fields, notices))
    return store


class ShardWriter:
    """Appends records to the shards of `store`. `database` must have the table `patients`."""

    def __init__(self, database: DuckDBConnection, store: ExtractStore, *, patients_per_shard: int) -> None:
        self.database = database
        self.store = store
        self.patients_per_shard = patients_per_shard

    def import_table(self, query: TableQuery, date_order: str, *, file_stem: str) -> int:
        """Write the records of `query`, and return the number that were dropped because their patient is unknown."""
        date_sql = build_date_sql("records.date", date_order)
        records_sql = f"""
            SELECT patient, field, code, source, name, {date_sql} AS date, text
            FROM ({query.sql}) AS records LEFT JOIN patients USING (patient_id)"""
        with translate_duckdb_errors(query.table.name):
            row_count = self.write_records(records_sql, file_stem=file_stem)
        orphan_count = self._delete_orphan_shard()
        if orphan_count and orphan_count == row_count:
            raise FileFormatError(query.table.name, "none of its patient ids is in the table of patients.")
        return orphan_count

    def write_records(self, records_sql: str, *, file_stem: str) -> int:
        """Write the result of `records_sql`, partitioned by shard, and return its row count."""
        shard_sql = f"coalesce(patient // {self.patients_per_shard}, {ORPHAN_SHARD_INDEX})"
        return self.database.execute(f"""
            COPY (SELECT *, {shard_sql} AS shard FROM ({records_sql}))
            TO {quote_sql_literal(self.store.records_directory)} (
                FORMAT parquet, PARTITION_BY (shard), OVERWRITE_OR_IGNORE, FILENAME_PATTERN '{file_stem}-{{i}}',
                ROW_GROUP_SIZE_BYTES '16MB')""").fetchall()[0][0]

    def _delete_orphan_shard(self) -> int:
        """Delete the orphan shard, and return its row count."""
        directory = self.store.get_shard_directory(ORPHAN_SHARD_INDEX)
        if not directory.exists():
            return 0
        orphans_sql = self.store.build_shard_records_sql([ORPHAN_SHARD_INDEX])
        (orphan_count,) = self.database.execute(f"SELECT count(*) FROM {orphans_sql}").fetchall()[0]
        shutil.rmtree(directory)
        return orphan_count


def _list_missing_date_notices(layout: Layout) -> list[str]:
    record_tables = [query.table for query in layout.record_queries]
    return [
        f"{table.name}: no column is headed “{column}”, so timing cannot show leaks there."
        for table, column in layout.date_columns
        if column in table.missing_columns and table in record_tables
    ]


def _create_patients_table(database: DuckDBConnection, layout: Layout, date_order: str) -> int:
    """Create the table `patients` and return its row count.

    Patient indices are ordered by a hash of the id, so shards are balanced and any index range is a random sample.
    """
    birth_date_sql = build_date_sql("born", date_order)
    death_date_sql = build_date_sql("died", date_order)
    database.execute("CREATE TABLE source_patients (patient_id VARCHAR, sex VARCHAR, born DATE, died DATE)")
    database.execute("CREATE TABLE deaths (patient_id VARCHAR, died DATE)")
    for query in layout.patient_queries:
        with translate_duckdb_errors(query.table.name):
            database.execute(f"""
                INSERT INTO source_patients
                SELECT patient_id, min(sex), min({birth_date_sql}), min({death_date_sql})
                FROM ({query.sql}) WHERE patient_id IS NOT NULL GROUP BY patient_id""")
    for query in layout.death_queries:
        with translate_duckdb_errors(query.table.name):
            database.execute(f"INSERT INTO deaths SELECT patient_id, {death_date_sql} FROM ({query.sql})")
    (patient_count,) = database.execute("""
        CREATE TABLE patients AS
        SELECT (row_number() OVER (ORDER BY md5_number(patient_id)) - 1)::INT AS patient, patient_id,
            min(sex) AS sex, min(born) AS born, min(coalesce(source_patients.died, deaths.died)) AS died,
            count(source_patients.died) + count(deaths.patient_id) > 0 AS deceased
        FROM source_patients LEFT JOIN deaths USING (patient_id) GROUP BY patient_id""").fetchall()[0]
    database.execute("DROP TABLE source_patients")
    file_name = layout.patient_queries[0].table.name
    if not patient_count:
        raise FileFormatError(file_name, "the table has no patients.")
    if patient_count > MAX_PATIENTS:
        raise FileFormatError(file_name, f"an extract may have at most {MAX_PATIENTS:,} patients.")
    return patient_count


def _create_code_statistics_table(database: DuckDBConnection, store: ExtractStore) -> None:
    """Create the table `code_statistics`, with a row per field, code and source value. Notes have a null code."""
    database.execute(f"""
        CREATE TABLE code_statistics AS
        SELECT field, code, source, min(name) AS name, count(*) AS record_count,
            min(date) AS first_date, max(date) AS last_date
        FROM {store.build_shard_records_sql()} GROUP BY field, code, source""")


def _summarise_fields(database: DuckDBConnection) -> list[dict[str, Any]]:
    """Return the value of `Manifest.fields`."""
    rows = database.execute("""
        SELECT field, code IS NULL, sum(record_count)::BIGINT, count(DISTINCT code),
            min(first_date)::VARCHAR, max(last_date)::VARCHAR
        FROM code_statistics GROUP BY ALL ORDER BY ALL""").fetchall()
    return [dict(zip(FIELD_SUMMARY_KEYS, row, strict=True)) for row in rows]


def _validate_fields(fields: list[dict[str, Any]]) -> None:
    # The demographics field always exists.
    if len(fields) == 1:
        raise DomainError("The extract has patients, but no records.")
    if len({field["name"] for field in fields} - {DEMOGRAPHICS}) > MAX_FIELDS:
        raise FileFormatError("The extract", TOO_MANY_FIELDS_MESSAGE)
    if sum(field["codes"] for field in fields) > MAX_CODES:
        largest_field = max(fields, key=lambda field: field["codes"])
        raise DomainError(
            f"The extract has more than {MAX_CODES:,} distinct codes, most of them in “{largest_field['name']}”."
        )


def _write_code_table(database: DuckDBConnection, store: ExtractStore, layout: Layout) -> None:
    """Write a row per field, code and source value, with its feature index and its name from the concept tables."""
    database.execute("CREATE TABLE concepts (code VARCHAR, name VARCHAR, vocabulary VARCHAR, standard VARCHAR)")
    for table in layout.concept_tables:
        with translate_duckdb_errors(table.name):
            database.execute(f"""
                INSERT INTO concepts
                SELECT {strip_decimal_suffix_sql("concept_id")} AS normalised_id, trim(concept_name, '"'),
                    vocabulary_id, concept_code
                FROM {table.relation} WHERE normalised_id IN (SELECT code FROM code_statistics)""")
    query = """
        SELECT (dense_rank() OVER (ORDER BY field, code_statistics.code) - 1)::INT AS feature, field,
            code_statistics.code, source,
            coalesce(min(concepts.name), min(code_statistics.name), min(source), code_statistics.code) AS name,
            min(vocabulary) AS vocabulary, min(standard) AS standard, min(record_count) AS records
        FROM code_statistics LEFT JOIN concepts USING (code)
        WHERE code_statistics.code IS NOT NULL GROUP BY field, code_statistics.code, source"""
    write_parquet(database, query, store.codes_file)
