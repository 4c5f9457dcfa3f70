"""Atomic, durable replacement of a file or directory."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

TEMPORARY_PREFIX = ".atomic-write-"


@contextmanager
def atomic_write(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Yield a temporary path, and move the file or directory that the block creates there to `path`.

    `path.parent` must exist. If the block raises, `path` is unchanged. Otherwise the content and the rename
    are both on disk when the block exits. A `private` file gets mode 0600; anything else keeps the mode of
    what it replaces. Replacing a directory takes two renames, between which `path` does not exist.
    """
    # The temporary directory has mode 0700, so other users cannot read the content before its mode is set.
    with TemporaryDirectory(dir=path.parent, prefix=TEMPORARY_PREFIX) as temporary_directory:
        temporary_path = Path(temporary_directory, path.name)
        yield temporary_path
        for written_path in (*temporary_path.rglob("*"), temporary_path):
            sync_to_disk(written_path)
        if private:
            temporary_path.chmod(0o600)
        elif path.exists():
            shutil.copymode(path, temporary_path)
        if temporary_path.is_dir() and path.is_dir():
            path.rename(temporary_path.with_name(f"{path.name}.replaced"))
        temporary_path.replace(path)
        sync_to_disk(path.parent)


def sync_to_disk(path: Path) -> None:
    """Call `fsync` on the file or directory at `path`."""
    is_directory = path.is_dir()
    # Windows cannot open a directory, and syncs only a file that is open for writing.
    if is_directory and os.name == "nt":
        return
    descriptor = os.open(path, os.O_RDONLY if is_directory else os.O_WRONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
