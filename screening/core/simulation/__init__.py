"""Simulated extracts with known and hidden cases of one disease, for the demo, the tests and the benchmarks."""

from screening.core.simulation.omop_tables import write_omop_tables
from screening.core.simulation.records import (
    DISEASE_CODE,
    ExtractSimulationParameters,
    SimulatedExtract,
    simulate_extract,
)

__all__ = ["DISEASE_CODE", "ExtractSimulationParameters", "SimulatedExtract", "simulate_extract", "write_omop_tables"]
