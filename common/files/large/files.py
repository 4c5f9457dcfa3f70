"""Groups the files of an extract by table."""

import re
from pathlib import Path

from common.errors import FileFormatError

TABLE_SUFFIX_PATTERN = re.compile(r"\.((csv|tsv|txt)(\.gz)?|parquet|xlsx)$", re.IGNORECASE)
PART_NUMBER_PATTERN = re.compile(r"[-_.](part[-_]?)?\d+$")
MAX_FILES = 10_000
FORMATS = "CSV, gzipped CSV or Parquet"


def list_table_files(source: Path, *, name: str = "") -> dict[str, list[Path]]:
    """Return the files in `source` by table. A table is one file, numbered files, or a directory of parts."""
    try:
        paths = [source] if source.is_file() else sorted(source.iterdir())
        parts = {path: sorted(path.iterdir()) if path.is_dir() else [path] for path in paths if _is_visible(path)}
    except OSError as error:
        raise FileFormatError(str(source), f"{error.strerror}.") from error
    tables: dict[str, list[Path]] = {}
    for path, files in parts.items():
        table = PART_NUMBER_PATTERN.sub("", TABLE_SUFFIX_PATTERN.sub("", path.name).lower())
        if files := [
            file for file in files if TABLE_SUFFIX_PATTERN.search(file.name) and file.is_file() and _is_visible(file)
        ]:
            tables.setdefault(table, []).extend(files)
    if not tables:
        raise FileFormatError(name or str(source), f"found no table. An extract is made of {FORMATS} files.")
    if sum(map(len, tables.values())) > MAX_FILES:
        raise FileFormatError(name or str(source), f"an extract may have at most {MAX_FILES:,} files.")
    return tables


def _is_visible(path: Path) -> bool:
    return not path.name.startswith((".", "_", "~$"))


def require_no_duplicate_files(paths: list[Path]) -> None:
    """Raise `FileFormatError` if `paths` has one table twice, such as person.csv and person.csv.gz."""
    paths_by_table: dict[tuple[Path, str], Path] = {}
    for path in paths:
        first = paths_by_table.setdefault((path.parent, TABLE_SUFFIX_PATTERN.sub("", path.name).lower()), path)
        if first != path:
            raise FileFormatError(path.name, f"{first.name} is the same table. Keep one of them.")
