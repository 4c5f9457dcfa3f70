"""Fixtures for the recognition tests."""

import pytest

from recognition.services import get_recogniser


@pytest.fixture
def recogniser(release):
    return get_recogniser(release)
