"""The second and third stages of an import: count each shard's features, then index them across shards.

Features are coded values, and the n-grams (words and pairs of adjacent words) in notes, each labelled by its field.
"""

import shutil
from pathlib import Path

import numpy as np
from scipy import sparse

from common.files.large.database import (
    DuckDBConnection,
    build_parquet_sql,
    connect_duckdb,
    quote_sql_literal,
    write_parquet,
)
from common.files.progress import ProgressCallback, ignore_progress
from common.numeric.arrays import IntArray
from screening.core.counts import count_patients_by_feature
from screening.core.ngrams import count_ngrams, count_packed_keys
from screening.core.store import ExtractStore, read_block, write_block

# Most bigrams occur in one patient only, and so have no information about other patients.
MIN_NGRAM_PATIENTS = 2
MAX_TEXT_FEATURES = 2_000_000


def count_features(store: ExtractStore, report_progress: ProgressCallback = ignore_progress) -> None:
    """Count and merge all shards of `store` sequentially, in this process."""
    shard_count = store.manifest.shard_count
    for shard_index in range(shard_count):
        report_progress(shard_index / shard_count, f"Counting features in shard {shard_index + 1} of {shard_count}")
        count_shard(store, shard_index)
    merge_shards(store, report_progress)
    delete_unmerged_files(store)


def count_shard(store: ExtractStore, shard_index: int) -> None:
    """Write the shard's count matrix and n-gram list. Codes get their final columns; n-gram columns are shard-local."""
    _get_unmerged_directory(store).mkdir(exist_ok=True)
    with connect_duckdb(store.directory) as database:
        matrices = [_count_codes(database, store, shard_index)]
        # The unmerged file stores these names: `position` is a shard-local column, and `patients` a count.
        database.execute("CREATE TABLE ngrams (position INT, field VARCHAR, code VARCHAR, patients INT)")
        for field_name in store.manifest.text_fields:
            first_column = sum(matrix.shape[1] for matrix in matrices)
            matrices.append(_count_text_field(database, store, shard_index, field_name, first_column))
        write_parquet(database, "FROM ngrams", _get_unmerged_ngrams_file(store, shard_index))
    block = sparse.hstack(matrices, format="csr") if len(matrices) > 1 else matrices[0]
    write_block(_get_unmerged_block_file(store, shard_index), block)


def _count_codes(database: DuckDBConnection, store: ExtractStore, shard_index: int) -> sparse.csr_array:
    """Return the shard's patient-by-code count matrix."""
    patient_range = store.manifest.get_patient_range(shard_index)
    patient_count = len(patient_range)
    (code_count,) = database.execute(f"""
        CREATE TABLE codes AS
        SELECT DISTINCT feature, field, code FROM {build_parquet_sql(store.codes_file)}""").fetchall()[0]
    feature_bit_count = code_count.bit_length()
    # 32-bit keys sort faster than 64-bit keys.
    key_type = "UINTEGER" if patient_count << feature_bit_count < 2**32 else "BIGINT"
    row_index_sql = f"(patient - {patient_range.start})::{key_type}"
    key_sql = f"{row_index_sql} * {1 << feature_bit_count}::{key_type} + feature::{key_type}"
    records_sql = store.build_shard_records_sql([shard_index])
    # There is one join per field: on a single join column, DuckDB looks up each distinct code instead of each row.
    field_queries = [
        f"""SELECT {key_sql} AS key FROM {records_sql} AS records JOIN codes USING (code)
        WHERE records.field = {field_literal} AND codes.field = {field_literal}"""
        for field_literal in map(quote_sql_literal, store.manifest.coded_fields)
    ]
    keys = database.sql(" UNION ALL ".join(field_queries)).fetchnumpy()["key"]
    row_indices, feature_indices, occurrence_counts = count_packed_keys(keys, feature_bit_count)
    row_pointers = np.searchsorted(row_indices, np.arange(patient_count + 1, dtype=row_indices.dtype)).astype(np.int32)
    return sparse.csr_array((occurrence_counts, feature_indices, row_pointers), (patient_count, code_count))


def _count_text_field(
    database: DuckDBConnection, store: ExtractStore, shard_index: int, field_name: str, first_column: int
) -> sparse.csr_array:
    """Return the shard's patient-by-n-gram count matrix of `field_name`, and append its n-grams to `ngrams`."""
    patient_range = store.manifest.get_patient_range(shard_index)
    field_literal = quote_sql_literal(field_name)
    notes = database.sql(f"""
        SELECT patient - {patient_range.start} AS row_index, text FROM {store.build_shard_records_sql([shard_index])}
        WHERE code IS NULL AND field = {field_literal}""").fetchnumpy()
    ngrams = count_ngrams(notes, patient_count=len(patient_range), field_name=field_name)
    ngram_columns = {
        "column_index": first_column + np.arange(ngrams.matrix.shape[1]),
        "patient_count": ngrams.patient_counts,
        "first_word_id": ngrams.first_word_ids,
        "last_word_id": ngrams.last_word_ids,
    }
    database.register("field_ngrams", ngram_columns)
    database.register("words", {"word_id": np.arange(len(ngrams.words)), "word": np.array(ngrams.words, object)})
    database.execute(f"""
        INSERT INTO ngrams
        SELECT column_index, {field_literal}, concat_ws(' ', first_words.word, last_words.word), patient_count
        FROM field_ngrams
        JOIN words AS last_words ON last_words.word_id = last_word_id
        LEFT JOIN words AS first_words ON first_words.word_id = first_word_id""")
    return ngrams.matrix


def merge_shards(store: ExtractStore, report_progress: ProgressCallback = ignore_progress) -> None:
    """Assign each n-gram one column across all shards, then write the final blocks and the feature table."""
    shard_count = store.manifest.shard_count
    with connect_duckdb(store.directory) as database:
        report_progress(0, "Listing the features")
        codes_sql = build_parquet_sql(store.codes_file)
        (code_count,) = database.execute(f"SELECT max(feature) + 1 FROM {codes_sql}").fetchall()[0]
        feature_count = code_count + _create_ngrams_table(database, store, first_feature_index=code_count)
        patient_counts = np.zeros(feature_count, np.int64)
        for shard_index in range(shard_count):
            report_progress(0.2 + 0.8 * shard_index / shard_count, "Numbering the features")
            block = read_block(_get_unmerged_block_file(store, shard_index))
            if store.manifest.text_fields:
                ngrams_file = _get_unmerged_ngrams_file(store, shard_index)
                column_map = _build_column_map(database, ngrams_file, code_count, column_count=block.shape[1])
                block = _remap_columns(block, column_map, feature_count)
            patient_counts += count_patients_by_feature(block)
            write_block(store.get_block_file(shard_index), block)
        _write_feature_table(database, store, patient_counts)


def _create_ngrams_table(database: DuckDBConnection, store: ExtractStore, *, first_feature_index: int) -> int:
    """Create the table `ngrams`, which has the feature index of each retained n-gram, and return its row count."""
    paths = [_get_unmerged_ngrams_file(store, shard_index) for shard_index in range(store.manifest.shard_count)]
    return database.execute(f"""
        CREATE TABLE ngrams AS
        SELECT ({first_feature_index} + row_number() OVER (ORDER BY field, code) - 1)::INT AS feature, *
        FROM (
            SELECT field, code FROM {build_parquet_sql(*paths)}
            GROUP BY ALL HAVING sum(patients) >= {MIN_NGRAM_PATIENTS}
            ORDER BY sum(patients) DESC, field, code LIMIT {MAX_TEXT_FEATURES})""").fetchall()[0][0]


def _build_column_map(database: DuckDBConnection, ngrams_file: Path, code_count: int, *, column_count: int) -> IntArray:
    """Return the feature index of each shard-local column, or -1 for an n-gram that is not retained."""
    query = f"SELECT position, feature FROM {build_parquet_sql(ngrams_file)} JOIN ngrams USING (field, code)"
    retained_ngrams = database.sql(query).fetchnumpy()
    column_map = np.full(column_count, -1, np.int32)
    column_map[:code_count] = np.arange(code_count)
    column_map[retained_ngrams["position"]] = retained_ngrams["feature"]
    return column_map


def _remap_columns(matrix: sparse.csr_array, column_map: IntArray, column_count: int) -> sparse.csr_array:
    """Return `matrix` with its columns moved by `column_map`, without those that map to -1. Overwrites its data."""
    column_indices = column_map[matrix.indices]
    matrix.data[column_indices < 0] = 0
    components = (matrix.data, column_indices.clip(min=0), matrix.indptr.astype(np.int32))
    remapped_matrix = sparse.csr_array(components, (matrix.shape[0], column_count))
    remapped_matrix.eliminate_zeros()
    return remapped_matrix


def _write_feature_table(database: DuckDBConnection, store: ExtractStore, patient_counts: IntArray) -> None:
    database.register("patient_counts", {"feature": np.arange(len(patient_counts)), "patients": patient_counts})
    query = f"""
        SELECT feature::INT AS feature, field, code, name, is_text, patients FROM (
            SELECT feature, field, code, min(name) AS name, false AS is_text
            FROM {build_parquet_sql(store.codes_file)} GROUP BY ALL
            UNION ALL
            SELECT feature, field, code, code, true FROM ngrams
        ) JOIN patient_counts USING (feature) ORDER BY feature"""
    write_parquet(database, query, store.features_file)


def delete_unmerged_files(store: ExtractStore) -> None:
    """Delete the input of `merge_shards`. This is a separate step, so that an interrupted merge can be repeated."""
    shutil.rmtree(_get_unmerged_directory(store), ignore_errors=True)


def _get_unmerged_directory(store: ExtractStore) -> Path:
    return store.directory / "unmerged"


def _get_unmerged_block_file(store: ExtractStore, shard_index: int) -> Path:
    return _get_unmerged_directory(store) / f"{shard_index}.npz"


def _get_unmerged_ngrams_file(store: ExtractStore, shard_index: int) -> Path:
    return _get_unmerged_directory(store) / f"{shard_index}.parquet"
