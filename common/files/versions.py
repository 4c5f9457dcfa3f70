"""Format versions of stored files. Each file type defines a `FORMAT_VERSION` beside the code that writes it."""

import json
from pathlib import Path

from common.errors import ConflictError, FileFormatError
from common.files.atomic import atomic_write

VERSION_KEY = "format_version"
# Holds the version of a directory or zip file whose other files have no field for one.
VERSION_FILE = "format.json"
# The version of a file that states none.
DEFAULT_VERSION = 1


class NewerFormatError(ConflictError):
    code = "NewerFormat"

    def __init__(self, name: str | Path, stored_version: int, supported_version: int) -> None:
        super().__init__(
            f"{name} has format version {stored_version}, but this version of Phenotate reads format versions "
            f"up to {supported_version}. Upgrade Phenotate to open it."
        )


def check_format_version(name: str | Path, stored_version: int, supported_version: int) -> None:
    """Raise `NewerFormatError` for the file `name` if `stored_version` exceeds `supported_version`."""
    if stored_version > supported_version:
        raise NewerFormatError(name, stored_version, supported_version)


def serialize_version_file(format_version: int) -> str:
    return json.dumps({VERSION_KEY: format_version})


def parse_version_file(name: str | Path, content: bytes) -> int:
    """Return the version in the `content` of a `VERSION_FILE`. An error message refers to the file as `name`."""
    try:
        return int(json.loads(content)[VERSION_KEY])
    except (ValueError, KeyError, TypeError) as error:
        raise FileFormatError(str(name), f"expected a JSON object with an integer “{VERSION_KEY}”.") from error


def write_directory_version(directory: Path, format_version: int) -> None:
    """Create `directory` if it is missing, and record `format_version` in it."""
    directory.mkdir(parents=True, exist_ok=True)
    with atomic_write(directory / VERSION_FILE) as temporary_path:
        temporary_path.write_text(serialize_version_file(format_version))


def read_directory_version(directory: Path) -> int:
    """Return the version recorded in `directory`, or `DEFAULT_VERSION` if there is none."""
    path = directory / VERSION_FILE
    return parse_version_file(path, path.read_bytes()) if path.exists() else DEFAULT_VERSION


def check_directory_version(directory: Path, supported_version: int) -> None:
    """Raise `NewerFormatError` if the version recorded in `directory` exceeds `supported_version`."""
    check_format_version(directory, read_directory_version(directory), supported_version)
