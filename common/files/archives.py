"""Archives: named arrays and JSON values in one npz file, and dataclasses stored as such members."""

import json
import zipfile
from collections.abc import Collection, Iterator, Mapping
from dataclasses import Field, fields, is_dataclass
from pathlib import Path
from typing import Any, TypeAliasType

import numpy as np
from scipy import sparse

from common.files.atomic import atomic_write
from common.files.versions import DEFAULT_VERSION, VERSION_KEY, check_format_version

MATRIX_PARTS = ("data", "indices", "indptr", "shape")
INPUT_KEY_MEMBER = "input_key"


class CorruptArchiveError(Exception):
    """The archive is missing, fails its checksum, is out of date, or does not have the expected members."""


def write_archive(path: Path, **members: Any) -> None:
    """Write `members` to `path` atomically: arrays as they are, and any other value as JSON."""
    arrays: dict[str, Any] = {
        name: value if isinstance(value, np.ndarray) else np.array(json.dumps(value).encode())
        for name, value in members.items()
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as temporary_path, temporary_path.open("wb") as stream:
        np.savez(stream, **arrays)


def read_archive(path: Path) -> dict[str, Any]:
    """Return the members of the archive at `path`, by name."""
    try:
        with path.open("rb") as stream, np.load(stream) as archive:
            members = dict(archive)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise CorruptArchiveError(f"{path} is missing or corrupt") from error
    return {
        name: json.loads(array.item()) if array.dtype.kind == "S" and not array.ndim else array
        for name, array in members.items()
    }


def write_dataclass(
    path: Path, instance: Any, *, format_version: int, input_key: str = "", excluded_types: Collection[Any] = ()
) -> None:
    """Write a dataclass of arrays, CSR matrices, JSON values and nested dataclasses to the archive at `path`.

    A field's member name is `metadata["member"]`, or else the field's name. Set it on every field of a file that
    cannot be rebuilt, so that renaming the field does not change the format.

    `input_key` identifies the packaged data files that `instance` was built from. Fields whose declared type is in
    `excluded_types` are not stored.
    """
    members = {VERSION_KEY: format_version, INPUT_KEY_MEMBER: input_key}
    write_archive(path, **members, **dict(_flatten_dataclass(instance, "", excluded_types)))


def read_dataclass[T](
    path: Path,
    dataclass_type: type[T],
    *,
    format_version: int,
    input_key: str = "",
    excluded_values: Mapping[Any, Any] | None = None,
) -> T:
    """Return the `dataclass_type` instance that `write_dataclass` wrote to `path`.

    `excluded_values` has a value for each of the `excluded_types`. Raise `NewerFormatError` if the file's version
    exceeds `format_version`. Raise `CorruptArchiveError` if it is lower, if `input_key` differs, or if a member
    is missing or unexpected.
    """
    members = read_archive(path)
    stored_version = members.pop(VERSION_KEY, DEFAULT_VERSION)
    check_format_version(path, stored_version, format_version)
    if stored_version != format_version:
        raise CorruptArchiveError(f"{path} has format version {stored_version}, expected {format_version}")
    if members.pop(INPUT_KEY_MEMBER, "") != input_key:
        raise CorruptArchiveError(f"{path} was built from other data files than “{input_key}”")
    try:
        instance = _pop_dataclass(dataclass_type, members, "", excluded_values or {})
    except KeyError as error:
        raise CorruptArchiveError(f"{path} has no member {error}") from error
    if members:
        raise CorruptArchiveError(f"{path} has the unexpected members {sorted(members)}")
    return instance


def _flatten_dataclass(instance: Any, prefix: str, excluded_types: Collection[Any]) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of each member that stores `instance`."""
    for field in fields(instance):
        field_type = _resolve_field_type(field)
        if field_type in excluded_types:
            continue
        name = prefix + _get_member_name(field)
        value = getattr(instance, field.name)
        if is_dataclass(field_type):
            yield from _flatten_dataclass(value, f"{name}.", excluded_types)
        elif field_type is sparse.csr_array:
            yield from ((f"{name}.{part}", getattr(value, part)) for part in MATRIX_PARTS)
        else:
            yield name, value


def _pop_dataclass(
    dataclass_type: Any, members: dict[str, Any], prefix: str, excluded_values: Mapping[Any, Any]
) -> Any:
    """Build a `dataclass_type` instance, removing the entries that it uses from `members`."""
    values = {}
    for field in fields(dataclass_type):
        field_type = _resolve_field_type(field)
        name = prefix + _get_member_name(field)
        if field_type in excluded_values:
            values[field.name] = excluded_values[field_type]
        elif is_dataclass(field_type):
            values[field.name] = _pop_dataclass(field_type, members, f"{name}.", excluded_values)
        elif field_type is sparse.csr_array:
            *arrays, shape = [members.pop(f"{name}.{part}") for part in MATRIX_PARTS]
            values[field.name] = sparse.csr_array(tuple(arrays), tuple(shape))
        else:
            values[field.name] = members.pop(name)
    return dataclass_type(**values)


def _get_member_name(field: Field[Any]) -> str:
    return field.metadata.get("member", field.name)


def _resolve_field_type(field: Field[Any]) -> Any:
    """Return the declared type of `field`, following aliases defined by `type` statements."""
    field_type: Any = field.type
    while isinstance(field_type, TypeAliasType):
        field_type = field_type.__value__
    return field_type
