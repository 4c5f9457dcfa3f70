"""Variants of the simulated extract that only the benchmarks use."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from common.files.large.database import connect_duckdb, quote_sql_literal
from common.numeric.arrays import IntArray
from screening.core.simulation import ExtractSimulationParameters, SimulatedExtract, write_omop_tables
from screening.core.simulation.records import FIRST_BACKGROUND_INDEX, FIRST_SIGN_INDEX, SIGN_NAMES, Population

SIGN_GROUP_COUNT = 4
COMORBIDITY_COUNT = 100
CODES_PER_COMORBIDITY = 12


def draw_syndromic_signs(
    parameters: ExtractSimulationParameters, population: Population, rng: np.random.Generator
) -> tuple[IntArray, IntArray]:
    """Return the patient indices and code indices of correlated records, which violate the `likelihood` model.

    Signs form groups, each of which is common in isolation. A case has the first group and one other, so there are
    three subtypes. A phenocopy has either the first group or all the others.
    """
    utilisation = population.utilisation
    group_probabilities = 1 - np.exp(-np.outer(utilisation, np.full(SIGN_GROUP_COUNT, 0.012)))
    has_group = rng.random(group_probabilities.shape) < group_probabilities
    symptomatic_cases = population.cases[rng.random(len(population.cases)) < 0.8]
    has_group[symptomatic_cases, 0] = True
    has_group[symptomatic_cases, rng.integers(1, SIGN_GROUP_COUNT, len(symptomatic_cases))] = True
    has_group[population.phenocopies[::2], 0] = True
    has_group[population.phenocopies[1::2], 1:] = True

    has_group_by_sign = np.repeat(has_group, len(SIGN_NAMES) // SIGN_GROUP_COUNT, axis=1)
    penetrances = rng.uniform(0.25, 0.7, len(SIGN_NAMES))
    sign_probabilities = np.where(has_group_by_sign, penetrances, 0) + 0.004 * utilisation[:, None]
    sign_patients, sign_indices = np.nonzero(rng.random(sign_probabilities.shape) < sign_probabilities)
    comorbidity_patients, comorbidity_codes = _draw_comorbidities(parameters, population, rng)
    return np.append(sign_patients, comorbidity_patients), np.append(FIRST_SIGN_INDEX + sign_indices, comorbidity_codes)


def _draw_comorbidities(
    parameters: ExtractSimulationParameters, population: Population, rng: np.random.Generator
) -> tuple[IntArray, IntArray]:
    """Return the patient indices and code indices of other illnesses, which correlate the background codes."""
    episode_count = parameters.patient_count // 2
    patient_weights = population.utilisation / population.utilisation.sum()
    episode_patients = rng.choice(parameters.patient_count, episode_count, p=patient_weights)
    episode_comorbidities = rng.integers(0, COMORBIDITY_COUNT, episode_count)
    code_sets = rng.integers(FIRST_BACKGROUND_INDEX, parameters.code_count, (COMORBIDITY_COUNT, CODES_PER_COMORBIDITY))
    episode_indices, code_positions = np.nonzero(rng.random((episode_count, CODES_PER_COMORBIDITY)) < 0.5)
    return episode_patients[episode_indices], code_sets[episode_comorbidities[episode_indices], code_positions]


def write_replicated_tables(
    simulation: SimulatedExtract, output_directory: Path, *, replica_count: int, note_words: Sequence[str]
) -> None:
    """Write `replica_count` copies of `simulation` as numbered OMOP files, each with new patient ids and notes."""
    write_omop_tables(simulation, output_directory, np.random.default_rng(0), note_words=note_words)
    for replica_index in range(1, replica_count):
        id_offset = replica_index * simulation.parameters.patient_count
        with TemporaryDirectory() as directory_name:
            scratch_directory = Path(directory_name)
            write_omop_tables(
                simulation, scratch_directory, np.random.default_rng(replica_index), note_words=note_words
            )
            (scratch_directory / "concept.csv").unlink()
            for path in scratch_directory.glob("*.csv"):
                _copy_with_id_offset(path, output_directory / f"{path.stem}_{replica_index}.csv", id_offset)


def _copy_with_id_offset(source_path: Path, target_path: Path, id_offset: int) -> None:
    with connect_duckdb(source_path.parent) as database:
        database.execute(f"""
            COPY (
                SELECT * REPLACE (person_id::BIGINT + {id_offset} AS person_id)
                FROM read_csv({quote_sql_literal(source_path)}, header = true, quote = '"', all_varchar = true)
            ) TO {quote_sql_literal(target_path)} (HEADER)""")
