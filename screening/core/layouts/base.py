"""The queries that every layout produces, and the helpers that build them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from common.files.large.database import DuckDBConnection
from common.files.large.files import require_no_duplicate_files
from common.files.large.tables import HeadingAliases, SourceTable, open_table


@dataclass(frozen=True)
class TableQuery:
    table: SourceTable
    sql: str


@dataclass(frozen=True)
class Layout:
    """An extract's tables as queries. Dates in their results are still text."""

    name: str
    # Columns: patient_id, sex, born, died.
    patient_queries: list[TableQuery]
    # Columns: patient_id, field, code, source, name, date, text.
    # A note has text and no code. A coded record's text is its result.
    record_queries: list[TableQuery]
    date_columns: list[tuple[SourceTable, str]]
    concept_tables: list[SourceTable] = field(default_factory=list)
    # Columns: patient_id, died.
    death_queries: list[TableQuery] = field(default_factory=list)


@dataclass(frozen=True)
class TableReader:
    database: DuckDBConnection
    files_by_table: dict[str, list[Path]]
    scratch_directory: Path

    def open_files(
        self, table_name: str, headings: HeadingAliases, *, required_columns: Sequence[str], is_quoted: bool = True
    ) -> list[SourceTable]:
        """Return one `SourceTable` per file of `table_name`, or an empty list if the extract lacks that table."""
        paths = self.files_by_table.get(table_name, [])
        require_no_duplicate_files(paths)
        return [
            open_table(
                self.database,
                path,
                headings,
                required_columns=required_columns,
                scratch_directory=self.scratch_directory,
                is_quoted=is_quoted,
            )
            for path in paths
        ]


def build_headings(*column_names: str) -> dict[str, list[str]]:
    """Return headings for `column_names` that have no aliases."""
    return {column_name: [] for column_name in column_names}


def build_sex_sql(column: str) -> str:
    """Return SQL that maps `column` (an OMOP gender concept id, a letter or a word) to 'female', 'male' or NULL."""
    return (
        f"CASE WHEN lower({column}) IN ('8532', 'f', 'female') THEN 'female' "
        f"WHEN lower({column}) IN ('8507', 'm', 'male') THEN 'male' END"
    )
