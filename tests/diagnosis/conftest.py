"""Fixtures for the diagnosis tests."""

import pytest

from diagnosis.services.ranking_engine import RankingInputs, clear_engine_cache


@pytest.fixture(autouse=True)
def isolate_engine_cache():
    """Primary keys are reused after a rollback, so another test's engine could have the same cache key."""
    clear_engine_cache()
    yield
    clear_engine_cache()


@pytest.fixture(scope="session")
def disease_matrices(bundled_release):
    inputs = RankingInputs(cache_key=(bundled_release.checksum, None), release=bundled_release, mondo_release=None)
    return inputs.load_disease_matrices()
