"""Read and write shard files: JSON Lines, in which each line is a batch of rows."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from common.files.atomic import sync_to_disk
from common.files.input_files import MEGABYTE
from common.files.versions import check_directory_version, write_directory_version

# The version of a run's directory: its shards and their results. Rows are stored by position, so it covers the
# field order of `Note`, `Case`, `Article`, `Predication` and `PairAssertion`.
# An unfinished run must survive an upgrade.
FORMAT_VERSION = 1
MAX_BUFFER_BYTES = 24 * MEGABYTE
ROW_OVERHEAD_BYTES = 200
ROWS_PER_PROGRESS_REPORT = 200

# Receives the completed fraction of a task, from 0 to 1.
type FractionCallback = Callable[[float], None]
# A shard index, the row's approximate size in bytes, and the row.
type ShardRow = tuple[int, int, Sequence[Any]]


def prepare_run_directory(directory: Path) -> None:
    """Create a run's `directory` with its format version, or check the version of an existing one."""
    if directory.exists():
        check_directory_version(directory, FORMAT_VERSION)
    else:
        write_directory_version(directory, FORMAT_VERSION)


def write_shards(rows: Iterable[ShardRow], output_directory: Path) -> list[Path]:
    """Create `output_directory`, append each of `rows` to its shard's file, and return the files in shard order."""
    output_directory.mkdir()
    buffers: defaultdict[int, list[Sequence[Any]]] = defaultdict(list)
    buffered_bytes = 0

    def flush_buffers() -> None:
        for shard_index, batch in buffers.items():
            with (output_directory / f"{shard_index:06}.jsonl").open("a", encoding="ascii") as stream:
                stream.write(json.dumps(batch) + "\n")
        buffers.clear()

    for shard_index, row_bytes, row in rows:
        buffers[shard_index].append(row)
        buffered_bytes += row_bytes + ROW_OVERHEAD_BYTES
        if buffered_bytes > MAX_BUFFER_BYTES:
            flush_buffers()
            buffered_bytes = 0
    flush_buffers()
    # The shards must be on disk before the database refers to them.
    paths = sorted(output_directory.iterdir())
    for path in (*paths, output_directory):
        sync_to_disk(path)
    return paths


def iter_shard_rows(path: Path, report_progress: FractionCallback | None = None) -> Iterator[list[Any]]:
    """Yield the rows of the shard at `path`, periodically passing the fraction read to `report_progress`."""
    file_bytes = path.stat().st_size
    processed_bytes = 0
    with path.open("rb") as stream:
        for line in stream:
            batch = json.loads(line)
            for row_index, row in enumerate(batch):
                if report_progress and row_index % ROWS_PER_PROGRESS_REPORT == 0:
                    report_progress((processed_bytes + len(line) * row_index / len(batch)) / file_bytes)
                yield row
            processed_bytes += len(line)
