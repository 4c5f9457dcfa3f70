"""Tests of the stored names in cohort files and in weights.json."""

import json
from dataclasses import asdict, astuple

import numpy as np
import pytest

from common.files.archives import read_archive, write_archive
from common.files.versions import NewerFormatError
from diagnosis.core.cohort import CohortPatients
from diagnosis.core.likelihood import WEIGHTS_PATH, load_weights

VERSION_1_COHORT = {
    "ids": ["p1", "p2"],
    "groups": ["g1", "g2"],
    "term_ids": ["HP:0001250", "HP:0001251"],
    "term_pointers": np.array([0, 2, 3], np.int32),
    "term_codes": np.array([0, 1, 1], np.int32),
    "diseases": {"OMIM:154700": "Marfan syndrome"},
    "disease_pointers": np.array([0, 1, 2], np.int32),
    "disease_codes": np.array([0, 0], np.int32),
}


def test_version_1_cohort_is_read_and_written_with_same_member_names(tmp_path):
    write_archive(tmp_path / "version-1.npz", **VERSION_1_COHORT)
    cohort = CohortPatients.load(tmp_path / "version-1.npz")
    np.testing.assert_equal(astuple(cohort), tuple(VERSION_1_COHORT.values()))
    cohort.save(tmp_path / "saved.npz")
    expected = VERSION_1_COHORT | {"format_version": 1, "input_key": ""}
    np.testing.assert_equal(read_archive(tmp_path / "saved.npz"), expected)


def test_cohort_of_newer_version_is_rejected(tmp_path):
    write_archive(tmp_path / "patients.npz", **VERSION_1_COHORT, format_version=2)
    with pytest.raises(NewerFormatError, match=r"patients\.npz has format version 2"):
        CohortPatients.load(tmp_path / "patients.npz")


def test_weights_field_names_match_keys_of_weights_file():
    """The training script writes the file with `asdict`."""
    expected = json.loads(WEIGHTS_PATH.read_text())
    assert {name: asdict(load_weights(name)) for name in expected} == expected
