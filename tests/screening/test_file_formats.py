"""The stored formats of an extract and of the phecode archive."""

import json
import shutil
from dataclasses import astuple

import duckdb
import pytest

from common.files.archives import read_archive, write_archive
from common.files.versions import NewerFormatError
from screening.core.phecodes import read_phecode_archive, write_phecode_archive
from screening.core.store import ExtractStore

ICD_CODES_BY_TERM = {"HP:0001250": ["G40.9"]}


def get_column_names(path):
    return duckdb.read_parquet(str(path), hive_partitioning=False).columns


def test_version_1_manifest_is_read_and_written_with_same_keys(tmp_path):
    values = {"layout": "OMOP", "patients": 3, "per_shard": 2, "fields": [], "notices": ["A notice."]}
    (tmp_path / "manifest.json").write_text(json.dumps(values))
    store = ExtractStore(tmp_path)
    assert astuple(store.manifest) == tuple(values.values())
    store.save_manifest(store.manifest)
    assert json.loads((tmp_path / "manifest.json").read_text()) == values | {"format_version": 1}


def test_extract_files_have_version_1_columns_and_members(store):
    """Changing one of these names requires a new `FORMAT_VERSION`, and code that reads the earlier one."""
    paths = {path.stem: path for path in store.directory.glob("*.parquet")}
    paths["records"] = store.directory / "records" / "shard=0" / "table0-0.parquet"
    assert {name: get_column_names(path) for name, path in paths.items()} == {
        "codes": ["feature", "field", "code", "source", "name", "vocabulary", "standard", "records"],
        "patients": ["patient", "patient_id", "sex", "born", "died", "deceased"],
        "features": ["feature", "field", "code", "name", "is_text", "patients"],
        "records": ["patient", "field", "code", "source", "name", "date", "text"],
    }
    assert set(read_archive(store.directory / "counts" / "0.npz")) == {"data", "indices", "indptr", "shape"}


def test_extract_without_format_version_is_readable(store, tmp_path):
    copied_store = ExtractStore(shutil.copytree(store.directory, tmp_path / "store"))
    values = json.loads(copied_store.manifest_file.read_text())
    assert values.pop("format_version") == 1
    copied_store.manifest_file.write_text(json.dumps(values))
    assert copied_store.counts.sample.shape[0] == values["patients"]


def test_extract_of_newer_version_is_rejected(store, tmp_path):
    newer_store = ExtractStore(shutil.copytree(store.directory, tmp_path / "store"))
    newer_store.manifest_file.write_text(json.dumps({"format_version": 2}))
    with pytest.raises(NewerFormatError, match=r"manifest\.json has format version 2"):
        newer_store.read_feature_labels([0])


def test_version_1_phecode_archive_is_read_and_written_with_same_member_name(tmp_path):
    path = tmp_path / "phecodes.npz"
    write_archive(path, codes=ICD_CODES_BY_TERM)
    assert read_phecode_archive(path) == ICD_CODES_BY_TERM
    write_phecode_archive(path, ICD_CODES_BY_TERM)
    assert read_archive(path) == {"format_version": 1, "codes": ICD_CODES_BY_TERM}


def test_phecode_archive_of_newer_version_is_rejected(tmp_path):
    write_archive(tmp_path / "phecodes.npz", format_version=2)
    with pytest.raises(NewerFormatError, match=r"phecodes\.npz has format version 2"):
        read_phecode_archive(tmp_path / "phecodes.npz")
