"""Writing a simulated extract as OMOP tables in CSV."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from common.files.large.database import DuckDBConnection, connect_duckdb, quote_sql_literal
from screening.core.layouts.omop import OMOP_TABLES
from screening.core.simulation.records import (
    DIAGNOSIS_CODE_INDEX,
    DISEASE_CODE,
    FIELDS,
    FIRST_BACKGROUND_INDEX,
    FIRST_SIGN_INDEX,
    LEAKS,
    SIGN_NAMES,
    SimulatedExtract,
    draw_zipf_indices,
)

FIRST_CONCEPT_ID = 2_000_000_001  # OMOP reserves ids above two billion for local concepts.
GENDER_CONCEPT_IDS = [8507, 8532]
DATE_SQL = "DATE '2009-01-01' + day::INT"
NOTE_PROBABILITY = 0.125
MEAN_FILLER_LENGTH = 150


def write_omop_tables(
    simulation: SimulatedExtract,
    output_directory: Path,
    rng: np.random.Generator,
    *,
    code_names: Sequence[Sequence[str]] = (),
    note_words: Sequence[str] = (),
) -> None:
    """Write `simulation` to `output_directory`. A patient's id is their index plus one.

    `code_names` has, for each of `FIELDS`, the names of its most frequent codes. With `note_words`, this also writes
    notes, each of which names a condition and is padded with those words.
    """
    output_directory.mkdir(parents=True, exist_ok=True)
    with connect_duckdb(output_directory) as database:
        _create_codes_table(database, simulation, code_names)
        queries = {
            "person": _register_patients(database, simulation.parameters.patient_count, rng),
            "concept": """
                SELECT concept_id, name AS concept_name, 'Simulated' AS vocabulary_id, source_value AS concept_code
                FROM codes""",
        }
        queries |= _register_records(database, simulation)
        if note_words:
            queries["note"] = _register_notes(database, simulation, note_words, rng)
        for table_name, query in queries.items():
            database.execute(f"COPY ({query}) TO {quote_sql_literal(output_directory / f'{table_name}.csv')} (HEADER)")


def _list_code_names(simulation: SimulatedExtract, code_names: Sequence[Sequence[str]]) -> list[str]:
    """Return the name of every code. A field's background codes use its `code_names` first, then generated names."""
    names = [leak.name for leak in LEAKS] + list(SIGN_NAMES)
    unused_names = [iter(code_names[field_index] if code_names else ()) for field_index in range(len(FIELDS))]
    for code_index in range(FIRST_BACKGROUND_INDEX, simulation.parameters.code_count):
        field_index = simulation.field_indices[code_index]
        names.append(next(unused_names[field_index], f"Simulated {FIELDS[field_index]} {code_index}"))
    return names


def _create_codes_table(
    database: DuckDBConnection, simulation: SimulatedExtract, code_names: Sequence[Sequence[str]]
) -> None:
    columns = {
        "code_index": np.arange(simulation.parameters.code_count),
        "field_index": simulation.field_indices,
        "name": np.array(_list_code_names(simulation, code_names), object),
    }
    database.register("code_arrays", columns)
    database.execute(f"""
        CREATE TABLE codes AS
        SELECT code_index, field_index, name::VARCHAR AS name, code_index + {FIRST_CONCEPT_ID} AS concept_id,
            if(code_index = {DIAGNOSIS_CODE_INDEX}, '{DISEASE_CODE}', 'SIM' || code_index) AS source_value
        FROM code_arrays""")


def _register_patients(database: DuckDBConnection, patient_count: int, rng: np.random.Generator) -> str:
    """Register random demographics in `database`, and return the query of the `person` table."""
    columns = {
        "person_id": np.arange(patient_count) + 1,
        "gender_concept_id": rng.choice(GENDER_CONCEPT_IDS, patient_count),
        "year_of_birth": rng.integers(1935, 2005, patient_count),
    }
    database.register("patient_arrays", columns)
    return "FROM patient_arrays"


def _register_records(database: DuckDBConnection, simulation: SimulatedExtract) -> dict[str, str]:
    """Register the coded records in `database`, and return the query of each OMOP table by its name."""
    columns = {
        "patient_index": simulation.patient_indices,
        "code_index": simulation.code_indices,
        "day": simulation.days,
    }
    database.register("record_arrays", columns)
    queries = {}
    for table_name, (domain, date_column) in OMOP_TABLES.items():
        if domain in FIELDS:
            queries[table_name] = f"""
                SELECT patient_index + 1 AS person_id, concept_id AS {domain}_concept_id, {DATE_SQL} AS {date_column},
                    source_value AS {domain}_source_value
                FROM record_arrays JOIN codes USING (code_index) WHERE field_index = {FIELDS.index(domain)}"""
    return queries


def _register_notes(
    database: DuckDBConnection, simulation: SimulatedExtract, words: Sequence[str], rng: np.random.Generator
) -> str:
    """Register random notes in `database`, and return the query of the `note` table.

    Every diagnosis has a note, and so does any other condition with `NOTE_PROBABILITY`. A few mention the disease.
    """
    is_condition = simulation.field_indices[simulation.code_indices] == FIELDS.index("condition")
    is_sampled = rng.random(len(is_condition)) < NOTE_PROBABILITY
    record_indices = np.flatnonzero((simulation.code_indices == DIAGNOSIS_CODE_INDEX) | (is_condition & is_sampled))
    code_indices = simulation.code_indices[record_indices]
    is_sign = (code_indices >= FIRST_SIGN_INDEX) & (code_indices < FIRST_BACKGROUND_INDEX)
    has_mention = rng.random(len(record_indices)) < np.where(is_sign, 0.05, 0.005)
    columns = {
        "patient_index": simulation.patient_indices[record_indices],
        "code_index": code_indices,
        "day": simulation.days[record_indices],
        "has_mention": has_mention,
        "filler_text": _draw_filler_texts(words, len(record_indices), rng),
    }
    database.register("note_arrays", columns)
    return f"""
        SELECT patient_index + 1 AS person_id, {DATE_SQL} AS note_date,
            'Seen for ' || lower(name) || '. ' || filler_text || if(has_mention, ' Could this be porphyria?', '')
                AS note_text
        FROM note_arrays JOIN codes USING (code_index)"""


def _draw_filler_texts(words: Sequence[str], text_count: int, rng: np.random.Generator) -> np.ndarray:
    # An item of `words` may be a whole sentence, so the number of items depends on their mean length.
    mean_word_length = np.mean([len(word) + 1 for word in words])
    word_count = max(round(MEAN_FILLER_LENGTH / mean_word_length), 2)
    word_indices = draw_zipf_indices(len(words), (text_count, word_count), rng, rank_offset=3)
    word_rows = np.array(words, object)[word_indices]
    return np.array([" ".join(dict.fromkeys(row)) for row in word_rows], object)
