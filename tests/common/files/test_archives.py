from dataclasses import dataclass, field, make_dataclass

import numpy as np
import pytest
from scipy import sparse

from common.errors import FileFormatError
from common.files.archives import CorruptArchiveError, read_dataclass, write_archive, write_dataclass
from common.files.versions import NewerFormatError, read_directory_version

type MatrixAlias = sparse.csr_array


@dataclass
class Child:
    matrix: MatrixAlias
    blob: bytes


@dataclass
class Parent:
    labels: dict[str, list[str]]
    values: np.ndarray
    child: Child


@dataclass
class Sample:
    size: int


@pytest.fixture
def path(tmp_path):
    return tmp_path / "sample.npz"


def test_nested_dataclass_round_trips_without_excluded_fields(path):
    matrix = sparse.csr_array([[0, 2, 0], [3, 0, 0]])
    parent = Parent({"a": ["é"]}, np.arange(3), Child(matrix, b"not stored"))
    write_dataclass(path, parent, format_version=3, excluded_types=[bytes])
    result = read_dataclass(path, Parent, format_version=3, excluded_values={bytes: b"supplied"})
    assert result.labels == {"a": ["é"]}
    assert result.values.tolist() == [0, 1, 2]
    assert result.child.matrix.toarray().tolist() == [[0, 2, 0], [3, 0, 0]]
    assert result.child.blob == b"supplied"


def test_archive_without_version_is_version_1(path):
    write_archive(path, size=4)
    assert read_dataclass(path, Sample, format_version=1) == Sample(4)
    with pytest.raises(CorruptArchiveError, match="format version 1, expected 2"):
        read_dataclass(path, Sample, format_version=2)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"length": 4}, "no member 'size'"),
        ({"size": 4, "length": 4}, r"unexpected members \['length'\]"),
        ({"size": 4, "input_key": "other"}, "built from other data files"),
    ],
)
def test_mismatched_archive_is_reported_as_damaged(path, members, message):
    write_archive(path, **members)
    with pytest.raises(CorruptArchiveError, match=message):
        read_dataclass(path, Sample, format_version=1)


def test_newer_version_error_names_file_and_both_versions(path):
    write_dataclass(path, Sample(4), format_version=7)
    with pytest.raises(NewerFormatError, match=r"sample\.npz has format version 7, .* up to 2\."):
        read_dataclass(path, Sample, format_version=2)


def test_explicit_member_name_survives_field_rename(path):
    write_dataclass(path, Sample(4), format_version=1)
    renamed_type = make_dataclass("Renamed", [("row_count", int, field(metadata={"member": "size"}))])
    assert read_dataclass(path, renamed_type, format_version=1).row_count == 4


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"format_version": "two"}'])
def test_malformed_version_file_is_reported(tmp_path, content):
    (tmp_path / "format.json").write_text(content)
    with pytest.raises(FileFormatError, match=r"format\.json: expected a JSON object"):
        read_directory_version(tmp_path)
