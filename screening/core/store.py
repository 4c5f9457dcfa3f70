"""An imported extract: a directory of immutable Parquet shards and count matrices."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse

from common.errors import DomainError
from common.files.archives import CorruptArchiveError, read_archive, write_archive
from common.files.atomic import atomic_write
from common.files.input_files import MEGABYTE
from common.files.large.database import DuckDBConnection, build_parquet_sql, connect_duckdb
from common.files.versions import DEFAULT_VERSION, VERSION_KEY, check_format_version
from common.numeric.arrays import IntArray
from screening.core.counts import CountMatrix

# Stored in the manifest, and covers the Parquet columns and count matrices too. An extract's source files are not
# stored, so `ExtractStore` must read every earlier version.
FORMAT_VERSION = 1
# `ngrams.WORD_PATTERN` in DuckDB's syntax.
SQL_WORD_PATTERN = r"[\pL\pN_]{2,}"
MAX_IN_MEMORY_BYTES = 400 * MEGABYTE
CORRUPT_STORE_MESSAGE = "The extract’s files in the data directory are missing or damaged. Import it again."


def write_block(path: Path, block: sparse.csr_array) -> None:
    """Write the count matrix `block` to `path`. Its format version is the manifest's."""
    write_archive(path, data=block.data, indices=block.indices, indptr=block.indptr, shape=block.shape)


def read_block(path: Path) -> sparse.csr_array:
    try:
        members = read_archive(path)
        return sparse.csr_array((members["data"], members["indices"], members["indptr"]), tuple(members["shape"]))
    except (CorruptArchiveError, KeyError) as error:
        raise DomainError(CORRUPT_STORE_MESSAGE) from error


@dataclass(frozen=True)
class Manifest:
    layout: str
    patient_count: int
    patients_per_shard: int
    # Each has `name`, `is_text`, the counts `records` and `codes`, and the ISO dates `first` and `last`.
    fields: list[dict[str, Any]]
    notices: list[str]

    def to_json(self) -> dict[str, Any]:
        return {
            "layout": self.layout,
            "patients": self.patient_count,
            "per_shard": self.patients_per_shard,
            "fields": self.fields,
            "notices": self.notices,
        }

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return cls(values["layout"], values["patients"], values["per_shard"], values["fields"], values["notices"])

    @property
    def shard_count(self) -> int:
        return ceil(self.patient_count / self.patients_per_shard)

    @property
    def record_count(self) -> int:
        return sum(field["records"] for field in self.fields)

    @property
    def text_fields(self) -> list[str]:
        return [field["name"] for field in self.fields if field["is_text"]]

    @property
    def coded_fields(self) -> list[str]:
        return [field["name"] for field in self.fields if not field["is_text"]]

    def get_patient_range(self, shard_index: int) -> range:
        """Return the indices of the patients in the shard."""
        start = shard_index * self.patients_per_shard
        return range(start, min(start + self.patients_per_shard, self.patient_count))


@dataclass(frozen=True)
class FeatureLabel:
    index: int
    field: str
    code: str
    name: str
    is_text: bool


@dataclass(frozen=True)
class PatientSummary:
    """The field names are those of the `Candidate` model."""

    patient_id: str
    sex: str
    age: int | None  # At the last record.
    deceased: bool
    first_record: date | None
    last_record: date | None


@dataclass(frozen=True)
class ExtractStore:
    """Patients and features are identified by their row and column indices in `counts`.

    The Parquet files store those indices in the columns `patient` and `feature`.
    """

    directory: Path
    # Has one item while `open_database` is active.
    _open_connections: list[DuckDBConnection] = field(default_factory=list, init=False, repr=False, compare=False)

    @property
    def manifest_file(self) -> Path:
        return self.directory / "manifest.json"

    @property
    def patients_file(self) -> Path:
        return self.directory / "patients.parquet"

    @property
    def codes_file(self) -> Path:
        return self.directory / "codes.parquet"

    @property
    def features_file(self) -> Path:
        return self.directory / "features.parquet"

    @property
    def records_directory(self) -> Path:
        return self.directory / "records"

    @property
    def blocks_directory(self) -> Path:
        return self.directory / "counts"

    def get_shard_directory(self, shard_index: int) -> Path:
        return self.records_directory / f"shard={shard_index}"

    def get_block_file(self, shard_index: int) -> Path:
        return self.blocks_directory / f"{shard_index}.npz"

    def save_manifest(self, manifest: Manifest) -> None:
        with atomic_write(self.manifest_file) as temporary_path:
            temporary_path.write_text(json.dumps({VERSION_KEY: FORMAT_VERSION} | manifest.to_json()))

    @cached_property
    def manifest(self) -> Manifest:
        return self._read_manifest()

    def _read_manifest(self) -> Manifest:
        """Return the stored manifest. Raise `NewerFormatError` if its version exceeds `FORMAT_VERSION`."""
        try:
            values = json.loads(self.manifest_file.read_text())
            check_format_version(self.manifest_file, values.get(VERSION_KEY, DEFAULT_VERSION), FORMAT_VERSION)
            return Manifest.from_json(values)
        except (OSError, ValueError, KeyError) as error:
            raise DomainError(CORRUPT_STORE_MESSAGE) from error

    def build_shard_records_sql(self, shard_indices: Iterable[int] | None = None) -> str:
        """Return a SQL relation of the records in `shard_indices`, or in all shards."""
        if shard_indices is None:
            directories = list(self.records_directory.glob("*"))
        else:
            directories = [self.get_shard_directory(shard_index) for shard_index in shard_indices]
        return build_parquet_sql(*sorted(path for directory in directories for path in directory.glob("*.parquet")))

    def _build_patient_records_sql(self, database: DuckDBConnection, patient_indices: Sequence[int] | IntArray) -> str:
        """Return a SQL relation, valid in `database`, of the records of `patient_indices`, from their shards."""
        index_array = np.asarray(patient_indices, np.int32)
        database.register("selected_patients", {"patient": index_array})
        shard_indices = np.unique(index_array // self.manifest.patients_per_shard).tolist()
        return (
            f"(FROM {self.build_shard_records_sql(shard_indices or [0])} SEMI JOIN selected_patients USING (patient))"
        )

    @contextmanager
    def open_database(self) -> Iterator[DuckDBConnection]:
        """Yield a connection with the views `patients`, `codes` and `features`. Create only temporary tables in it.

        Connecting is slow, so a nested call yields a cursor of the outer connection.
        """
        import duckdb  # noqa: PLC0415 - slow import

        if not self.features_file.exists():
            raise DomainError(CORRUPT_STORE_MESSAGE)
        try:
            with self._open_connections[0].cursor() if self._open_connections else self._connect() as database:
                yield database
        except duckdb.IOException, duckdb.InvalidInputException:
            raise DomainError(CORRUPT_STORE_MESSAGE) from None

    @contextmanager
    def _connect(self) -> Iterator[DuckDBConnection]:
        # This checks the format version of the Parquet files.
        self._read_manifest()
        with connect_duckdb(self.directory) as database:
            for path in (self.patients_file, self.codes_file, self.features_file):
                database.execute(f"CREATE VIEW {path.stem} AS FROM {build_parquet_sql(path)}")
            self._open_connections.append(database)
            try:
                yield database
            finally:
                self._open_connections.clear()

    @cached_property
    def counts(self) -> CountMatrix:
        """The count matrix. Its blocks are cached in memory if their files total at most `MAX_IN_MEMORY_BYTES`."""
        with self.open_database() as database:
            columns = database.sql("""
                SELECT dense_rank() OVER (ORDER BY field) - 1 AS field_index, patients, is_text
                FROM features ORDER BY feature""").fetchnumpy()
        total_bytes = sum(path.stat().st_size for path in self.blocks_directory.iterdir())
        cached_blocks = list(self._read_blocks()) if total_bytes <= MAX_IN_MEMORY_BYTES else None
        return CountMatrix(
            read_blocks=lambda: cached_blocks or self._read_blocks(),
            patient_count=self.manifest.patient_count,
            field_indices=columns["field_index"],
            feature_patient_counts=columns["patients"],
            is_text=columns["is_text"],
        )

    def _read_blocks(self) -> Iterator[sparse.csr_array]:
        for shard_index in range(self.manifest.shard_count):
            yield read_block(self.get_block_file(shard_index))

    def read_feature_labels(self, feature_indices: Iterable[int]) -> dict[int, FeatureLabel]:
        """Return the label of each of `feature_indices`."""
        with self.open_database() as database:
            database.register("selected_features", {"feature": np.fromiter(feature_indices, np.int32)})
            rows = database.execute("""
                SELECT feature, field, code, name, is_text
                FROM features SEMI JOIN selected_features USING (feature)""").fetchall()
        return {row[0]: FeatureLabel(*row) for row in rows}

    def read_max_patient_count(self, feature_indices: Iterable[int]) -> int:
        """Return the patient count of the most frequent of `feature_indices`, or 0 if there are none."""
        query = "SELECT coalesce(max(patients), 0) FROM features WHERE feature IN (SELECT unnest(?::INT[]))"
        with self.open_database() as database:
            return database.execute(query, [list(feature_indices)]).fetchall()[0][0]

    def read_patient_summaries(self, patient_indices: Sequence[int] | IntArray) -> dict[int, PatientSummary]:
        with self.open_database() as database:
            rows = database.execute(f"""
                SELECT patient, patient_id, coalesce(sex, ''), date_sub('year', born, max(date)), deceased,
                    min(date), max(date)
                FROM {self._build_patient_records_sql(database, patient_indices)} JOIN patients USING (patient)
                GROUP BY patient, patient_id, sex, born, deceased""").fetchall()
        return {patient_index: PatientSummary(*values) for patient_index, *values in rows}

    def read_patient_ids(self, patient_indices: Iterable[int]) -> dict[int, str]:
        """Return the source system's id of each of `patient_indices`."""
        with self.open_database() as database:
            database.register("selected_patients", {"patient": np.fromiter(patient_indices, np.int32)})
            query = "SELECT patient, patient_id FROM patients SEMI JOIN selected_patients USING (patient)"
            return dict(database.execute(query).fetchall())

    def read_onset_days(self, patient_indices: IntArray) -> dict[str, np.ndarray]:
        """Return the columns `patient`, `feature`, `is_text` and `day`, with a row per dated feature of each patient.

        `day` is the `date.toordinal()` of the feature's first record.
        """
        bigrams_sql = "list_transform(words[2:], lambda word, word_index: words[word_index] || ' ' || word)"
        with self.open_database() as database:
            records_sql = self._build_patient_records_sql(database, patient_indices)
            return database.sql(f"""
                WITH dated_records AS MATERIALIZED (FROM {records_sql} WHERE date IS NOT NULL),
                notes AS (
                    SELECT *, regexp_extract_all(lower(text), '{SQL_WORD_PATTERN}') AS words
                    FROM dated_records WHERE code IS NULL),
                occurrences AS (
                    SELECT patient, field, code, date, false AS is_text FROM dated_records
                    UNION ALL
                    SELECT patient, field, unnest(words || {bigrams_sql}), date, true FROM notes)
                SELECT patient, feature, is_text, min(date) - DATE '0001-01-01' + 1 AS day
                FROM occurrences JOIN features USING (field, code, is_text) GROUP BY ALL""").fetchnumpy()
