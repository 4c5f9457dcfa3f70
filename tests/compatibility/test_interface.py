"""The public interface keeps everything that its snapshots record."""

import pytest

from tests.compatibility.installations import read_json
from tests.compatibility.interface import SNAPSHOT_DIRECTORY, SNAPSHOTS


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_interface_has_no_breaking_change(name):
    collect_interface, find_breaks = SNAPSHOTS[name]
    snapshot = read_json(SNAPSHOT_DIRECTORY / f"{name}.json")

    assert find_breaks(snapshot, collect_interface()) == []
