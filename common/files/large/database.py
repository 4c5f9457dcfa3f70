"""DuckDB connections with a memory limit and no extension downloads, and helpers that build SQL."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from common.files.atomic import atomic_write

MEMORY_LIMIT = "1500MB"
# Each thread holds its own buffers for every shard that it writes.
MAX_THREADS = 4

type DuckDBConnection = Any


@contextmanager
def connect_duckdb(scratch_directory: Path, memory_limit: str = MEMORY_LIMIT) -> Iterator[DuckDBConnection]:
    """Yield an empty in-memory database. It spills into `scratch_directory`, because it holds patient data."""
    import duckdb  # noqa: PLC0415 - slow import

    thread_count = os.environ.get("OMP_NUM_THREADS", "")
    with TemporaryDirectory(dir=scratch_directory, prefix="spill-") as spill_directory:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": memory_limit,
            "temp_directory": spill_directory,
            "threads": max(int(thread_count), 1) if thread_count.isdecimal() else min(os.cpu_count() or 1, MAX_THREADS),
        }
        with duckdb.connect(config=config) as database:
            database.execute("SET enable_progress_bar = false; SET GLOBAL TimeZone = 'UTC'")
            yield database


def quote_sql_literal(text: str | Path) -> str:
    """Return `text` as an SQL string literal, for clauses that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def build_file_list_sql(paths: list[Path]) -> str:
    """Return `paths` as an SQL list. DuckDB treats each as a glob pattern, so wildcards are escaped."""
    escaped = (
        "".join(f"[{character}]" if character in "*?[" else character for character in str(path)) for path in paths
    )
    return f"[{', '.join(map(quote_sql_literal, escaped))}]"


def build_parquet_sql(*paths: Path) -> str:
    return f"read_parquet({build_file_list_sql(list(paths))}, hive_partitioning = false)"


def write_parquet(database: DuckDBConnection, query: str, path: Path) -> int:
    """Write the result of `query` to `path` atomically, and return the number of rows."""
    with atomic_write(path) as temporary_path:
        (row_count,) = database.execute(
            f"COPY ({query}) TO {quote_sql_literal(temporary_path)} (FORMAT parquet)"
        ).fetchall()[0]
    return row_count
