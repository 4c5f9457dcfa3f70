"""Each release's files in the data directory: its permanent sources, and the snapshots that are built from them."""

import hashlib
import logging
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from django.conf import settings
from filelock import FileLock
from xopen import xopen

from common.files.archives import CorruptArchiveError
from common.files.atomic import atomic_write
from common.files.input_files import InputFile
from common.files.versions import NewerFormatError, check_directory_version, write_directory_version
from ontology.core.catalogue import Catalogue
from ontology.core.hpoa import read_hpoa
from ontology.core.mondo import Mondo
from ontology.core.ontology import Ontology

logger = logging.getLogger(__name__)
# The version of a release's source files, which cannot be rebuilt. Each archive beside them has its own version.
FORMAT_VERSION = 1
MAX_CACHED_RELEASE_COUNT = 4


class Saveable(Protocol):
    def save(self, path: Path) -> None: ...


def compute_checksum(*sources: InputFile) -> str:
    digests = [hashlib.sha256(source.data).digest() for source in sources]
    return hashlib.sha256(b"".join(digests)).hexdigest()


def get_release_directory(checksum: str) -> Path:
    return settings.DATA_DIR / "releases" / checksum[:16]


def save_source(checksum: str, name: str, source: InputFile) -> None:
    """Store `source` as `name`.gz in the directory of the release with `checksum`."""
    directory = get_release_directory(checksum)
    check_directory_version(directory, FORMAT_VERSION)
    write_directory_version(directory, FORMAT_VERSION)
    with atomic_write(directory / f"{name}.gz") as temporary_path, xopen(temporary_path, "wb", threads=0) as stream:
        stream.write(source.data)


def load_source(checksum: str, name: str) -> InputFile:
    """Return the file that `save_source` stored under `checksum` and `name`."""
    directory = get_release_directory(checksum)
    check_directory_version(directory, FORMAT_VERSION)
    return InputFile.from_file(directory / f"{name}.gz")


def load_or_build_snapshot[Snapshot: Saveable](
    path: Path, load: Callable[[Path], Snapshot], build: Callable[[], Snapshot]
) -> Snapshot:
    """Return `load(path)`. If the file is missing, corrupt or in another format, save and return `build()`.

    A file lock ensures that only one process builds it.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        try:
            return load(path)
        except (CorruptArchiveError, NewerFormatError) as error:
            if path.exists():
                logger.warning("Rebuilding %s: %s", path.name, error)
        snapshot = build()
        snapshot.save(path)
        return snapshot


def parse_hpo(source: InputFile) -> Ontology:
    from ontology.core.importers import read_hpo  # noqa: PLC0415 - slow import

    return read_hpo(source)


def parse_mondo(source: InputFile) -> Mondo:
    from ontology.core.importers import read_mondo  # noqa: PLC0415 - slow import

    return read_mondo(source)


@lru_cache(maxsize=MAX_CACHED_RELEASE_COUNT)
def get_ontology(checksum: str) -> Ontology:
    path = get_release_directory(checksum) / "ontology.npz"
    return load_or_build_snapshot(path, Ontology.load, lambda: parse_hpo(load_source(checksum, "hpo")))


@lru_cache(maxsize=MAX_CACHED_RELEASE_COUNT)
def get_catalogue(checksum: str) -> Catalogue:
    ontology = get_ontology(checksum)
    return load_or_build_snapshot(
        get_release_directory(checksum) / "catalogue.npz",
        lambda path: Catalogue.load(path, ontology),
        lambda: read_hpoa(load_source(checksum, "hpoa"), ontology),
    )


@lru_cache(maxsize=1)
def get_mondo(checksum: str) -> Mondo:
    path = get_release_directory(checksum) / "mondo.npz"
    return load_or_build_snapshot(path, Mondo.load, lambda: parse_mondo(load_source(checksum, "mondo")))
