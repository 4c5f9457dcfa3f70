"""The stored format of the hierarchical model's weights."""

import io

import numpy as np
import pytest

from common.files.versions import NewerFormatError
from composite.core.class_annotations import ClassAnnotations, StudentAnnotations
from composite.core.methods import build_composite
from composite.core.network import Weights, load_default_weights
from tests.support.composite_factories import MAJOR_MARFAN_TERMS, MINOR_MARFAN_TERMS, UNRELATED_TERMS


def serialize_arrays(arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def test_version_1_weights_are_read_and_written_with_same_member_names():
    arrays = {f"{round_index}.{index}": np.full(2, round_index + index) for round_index in (0, 1) for index in range(4)}
    data = Weights.from_bytes(serialize_arrays(arrays)).to_bytes()
    np.testing.assert_equal(dict(np.load(io.BytesIO(data))), arrays | {"format_version": np.array(1)})


def test_weights_of_newer_version_are_rejected():
    with pytest.raises(NewerFormatError, match=r"tuned\.npz has format version 2"):
        Weights.from_bytes(serialize_arrays({"format_version": 2}), name="tuned.npz")


def test_feature_order_matches_stored_weights(ontology):
    """Stored weights address features by position, so reordering the features requires a new `FORMAT_VERSION`."""
    students = tuple(
        StudentAnnotations(
            str(index),
            (*MAJOR_MARFAN_TERMS[: index + 1], UNRELATED_TERMS[index]),
            (*MINOR_MARFAN_TERMS[: index + 1], UNRELATED_TERMS[-index]),
        )
        for index in range(6)
    )
    composite = build_composite(
        ontology, ClassAnnotations((tuple(MAJOR_MARFAN_TERMS),), students), weights=load_default_weights()
    )
    expected = [0.984293, 0.761685, 0.289683, 0.289683, 0.25499, 0.761685]
    assert composite.estimate.probabilities[::10].tolist() == pytest.approx(expected, abs=1e-3)
