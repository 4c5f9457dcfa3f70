"""Fixtures for a simulated class, a finished class in the database, and its composite run."""

import numpy as np
import pytest

from composite.core.simulator import ClassSimulator
from tests.support.composite_factories import build_composite_run, make_class
from tests.support.factories import FRIEDREICH, MARFAN


@pytest.fixture(scope="session")
def simulator(catalogue):
    return ClassSimulator(catalogue)


@pytest.fixture(scope="session")
def simulated_class(simulator):
    return simulator.simulate_class(MARFAN, FRIEDREICH, 25, np.random.default_rng(1))


@pytest.fixture
def finished_class(release):
    return make_class()


@pytest.fixture
def composite_run(finished_class):
    return build_composite_run(finished_class)
