"""Detection of an extract's layout from the names of its tables."""

from collections.abc import Collection
from pathlib import Path

from common.errors import FileFormatError
from screening.core.layouts.base import Layout, TableReader
from screening.core.layouts.long_table import read_long_table_layout
from screening.core.layouts.omop import OMOP_TABLES, read_omop_layout
from screening.core.layouts.synthea import SYNTHEA_TABLES, read_synthea_layout


def read_layout(reader: TableReader) -> Layout:
    """Return the layout of the tables in `reader`. Raise `FileFormatError` for incomplete OMOP or Synthea tables."""
    files_by_table = reader.files_by_table
    if _has_layout(files_by_table, patient_table="person", record_tables=[*OMOP_TABLES, "note"]):
        return read_omop_layout(reader)
    if _has_layout(files_by_table, patient_table="patients", record_tables=SYNTHEA_TABLES):
        return read_synthea_layout(reader)
    record_tables = sorted({*OMOP_TABLES, *SYNTHEA_TABLES} & set(files_by_table))
    if record_tables and len(files_by_table) > 1:
        patient_table = "person" if record_tables[0] in OMOP_TABLES else "patients"
        file_name = files_by_table[record_tables[0]][0].name
        raise FileFormatError(file_name, f"the “{patient_table}” table is missing from the same directory.")
    return read_long_table_layout(reader)


def _has_layout(files_by_table: dict[str, list[Path]], *, patient_table: str, record_tables: Collection[str]) -> bool:
    """Return whether `patient_table` and one of `record_tables` exist.

    Raise `FileFormatError` if `patient_table` is accompanied only by other tables. Alone, it may be a long table.
    """
    if patient_table not in files_by_table:
        return False
    if any(table_name in files_by_table for table_name in record_tables):
        return True
    if len(files_by_table) > 1:
        cause = f"no table of records is in the same directory. Expected one of: {', '.join(record_tables)}."
        raise FileFormatError(files_by_table[patient_table][0].name, cause)
    return False
