"""Fixtures for the search tests."""

import pytest

from ontology.services.search import get_term_index


@pytest.fixture(scope="session")
def term_index(bundled_release):
    return get_term_index(bundled_release.checksum)
