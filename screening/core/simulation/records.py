"""Simulating the coded records of an extract.

Every patient draws records from a long-tailed distribution of codes, in proportion to a log-normal utilisation.
By default the disease multiplies the odds of each sign independently, as the `likelihood` method assumes.
The first code indices are the leaks, the signs follow, and the rest are background codes.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from common.numeric.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class SimulatedLeak:
    name: str
    field: str
    case_proportion: float
    # The half-open range of days from the diagnosis, or None for the day of the diagnosis.
    delay_range: tuple[int, int] | None = None


FIELDS = ("condition", "drug", "procedure", "measurement", "observation")
DISEASE_CODE = "E80.21"
LEAKS = (
    SimulatedLeak("Acute intermittent porphyria", "condition", 1.0),
    SimulatedLeak("Hemin injection", "drug", 0.7, (0, 120)),
    SimulatedLeak("Urine PBG, quantitative", "measurement", 0.85, (-14, 1)),
)
SIGN_NAMES = (
    "Abdominal pain",
    "Nausea",
    "Vomiting",
    "Constipation",
    "Diarrhea",
    "Abdominal distention",
    "Muscle weakness",
    "Paresthesia",
    "Peripheral neuropathy",
    "Back pain",
    "Limb pain",
    "Neck pain",
    "Anxiety",
    "Insomnia",
    "Confusion",
    "Depression",
    "Seizure",
    "Hallucinations",
    "Tachycardia",
    "Hypertension",
    "Hyponatremia",
    "Urinary retention",
    "Fever",
    "Dark urine",
)
DIAGNOSIS_CODE_INDEX = 0
TEST_CODE_INDEX = 2
FIRST_SIGN_INDEX = len(LEAKS)
FIRST_BACKGROUND_INDEX = FIRST_SIGN_INDEX + len(SIGN_NAMES)
DAY_COUNT = 3650
CASE_UTILISATION_MULTIPLIER = 1.5
MEAN_REPEAT_COUNT = 1.4
PHENOCOPIES_PER_NEGATIVE_TEST = 200


@dataclass(frozen=True)
class ExtractSimulationParameters:
    patient_count: int = 204_413
    code_count: int = 20_000
    known_case_count: int = 30
    hidden_case_count: int = 30
    phenocopy_count: int = 2000
    mean_record_count: float = 40  # Per patient.
    max_odds_ratio: float = 32  # The odds ratios of independent signs range from 2 to this.


@dataclass(frozen=True, eq=False)
class Population:
    utilisation: FloatArray  # By patient.
    # Each of these has patient indices. A phenocopy has another illness with some of the same signs.
    known_cases: IntArray
    hidden_cases: IntArray
    phenocopies: IntArray

    @property
    def cases(self) -> IntArray:
        return np.concatenate([self.known_cases, self.hidden_cases])


@dataclass(frozen=True, eq=False)
class SimulatedExtract:
    parameters: ExtractSimulationParameters
    # Each of these has one element per record.
    patient_indices: IntArray
    code_indices: IntArray
    days: IntArray
    field_indices: IntArray  # By code, into `FIELDS`.
    # Patient indices, in ascending order.
    known_cases: IntArray
    hidden_cases: IntArray
    diagnosis_days: IntArray  # By known case.


# Returns the patient indices and code indices of the records to add to the background records.
type SignSampler = Callable[[ExtractSimulationParameters, Population, np.random.Generator], tuple[IntArray, IntArray]]


def draw_independent_signs(
    parameters: ExtractSimulationParameters, population: Population, rng: np.random.Generator
) -> tuple[IntArray, IntArray]:
    """Return the patient indices and code indices of signs that each have an independent odds ratio."""
    sign_count = len(SIGN_NAMES)
    base_rates = np.exp(rng.uniform(np.log(0.001), np.log(0.06), sign_count))
    probabilities = 1 - np.exp(-np.outer(population.utilisation, base_rates))
    case_odds_ratios = np.exp(rng.uniform(np.log(2), np.log(parameters.max_odds_ratio), sign_count))
    # A phenocopy has every third sign.
    phenocopy_odds_ratios = np.where(np.arange(sign_count) % 3 == 0, case_odds_ratios, 1)
    for rows, odds_ratios in ((population.cases, case_odds_ratios), (population.phenocopies, phenocopy_odds_ratios)):
        scaled_probabilities = odds_ratios * probabilities[rows]
        probabilities[rows] = scaled_probabilities / (1 - probabilities[rows] + scaled_probabilities)
    patient_indices, sign_indices = np.nonzero(rng.random(probabilities.shape) < probabilities)
    return patient_indices, FIRST_SIGN_INDEX + sign_indices


def draw_zipf_indices(
    value_count: int, shape: int | tuple[int, int], rng: np.random.Generator, *, rank_offset: int
) -> IntArray:
    """Return indices below `value_count`, with probabilities proportional to 1 / (index + `rank_offset`)."""
    cumulative_weights = np.cumsum(1 / (np.arange(value_count) + rank_offset))
    return np.searchsorted(cumulative_weights, rng.random(shape) * cumulative_weights[-1])


def simulate_extract(
    parameters: ExtractSimulationParameters,
    rng: np.random.Generator,
    *,
    draw_signs: SignSampler = draw_independent_signs,
) -> SimulatedExtract:
    population = _draw_population(parameters, rng)
    background_patients, background_codes = _draw_background_codes(parameters, population, rng)
    sign_patients, sign_codes = draw_signs(parameters, population, rng)
    repeat_counts = rng.geometric(1 / MEAN_REPEAT_COUNT, len(background_codes) + len(sign_codes))
    patient_indices = np.repeat(np.append(background_patients, sign_patients), repeat_counts)
    code_indices = np.repeat(np.append(background_codes, sign_codes), repeat_counts)
    days = rng.integers(0, DAY_COUNT, len(code_indices))

    diagnosis_days = rng.integers(DAY_COUNT // 2, DAY_COUNT - 200, parameters.known_case_count)
    leak_patients, leak_codes, leak_days = _draw_leak_records(population, diagnosis_days, rng)
    case_order = np.argsort(population.known_cases)
    return SimulatedExtract(
        parameters=parameters,
        patient_indices=np.append(patient_indices, leak_patients).astype(np.int32),
        code_indices=np.append(code_indices, leak_codes).astype(np.int32),
        days=np.append(days, leak_days).astype(np.int32),
        field_indices=_assign_fields(parameters.code_count),
        known_cases=population.known_cases[case_order],
        hidden_cases=np.sort(population.hidden_cases),
        diagnosis_days=diagnosis_days[case_order],
    )


def _draw_population(parameters: ExtractSimulationParameters, rng: np.random.Generator) -> Population:
    case_count = parameters.known_case_count + parameters.hidden_case_count
    affected_patients = rng.choice(parameters.patient_count, case_count + parameters.phenocopy_count, replace=False)
    known_cases, hidden_cases, phenocopies = np.split(affected_patients, [parameters.known_case_count, case_count])
    # This distribution has a mean of 1.
    utilisation = rng.lognormal(-0.32, 0.8, parameters.patient_count)
    utilisation[affected_patients] *= CASE_UTILISATION_MULTIPLIER
    return Population(utilisation, known_cases, hidden_cases, phenocopies)


def _draw_background_codes(
    parameters: ExtractSimulationParameters, population: Population, rng: np.random.Generator
) -> tuple[IntArray, IntArray]:
    """Return patient indices and code indices, with at least one code per patient."""
    draw_counts = rng.poisson(population.utilisation * parameters.mean_record_count / MEAN_REPEAT_COUNT) + 1
    patient_indices = np.repeat(np.arange(parameters.patient_count, dtype=np.int32), draw_counts)
    background_code_count = parameters.code_count - FIRST_BACKGROUND_INDEX
    code_offsets = draw_zipf_indices(background_code_count, len(patient_indices), rng, rank_offset=15)
    return patient_indices, FIRST_BACKGROUND_INDEX + code_offsets


def _draw_leak_records(
    population: Population, diagnosis_days: IntArray, rng: np.random.Generator
) -> tuple[IntArray, IntArray, IntArray]:
    """Return the patient indices, code indices and days of the diagnoses, treatments and tests."""
    case_count = len(population.known_cases)
    patient_arrays = []
    code_arrays = []
    day_arrays = []
    for code_index, leak in enumerate(LEAKS):
        has_leak = rng.random(case_count) < leak.case_proportion
        # Every iteration draws the delays of all leaks. Drawing fewer would change the extract of a given seed.
        delays_by_leak = [_draw_delays(other_leak, case_count, rng) for other_leak in LEAKS]
        patient_arrays.append(population.known_cases[has_leak])
        code_arrays.append(np.full(np.count_nonzero(has_leak), code_index))
        day_arrays.append((diagnosis_days + delays_by_leak[code_index])[has_leak])

    # Some phenocopies have the test, with a negative result.
    tested_count = len(population.phenocopies) // PHENOCOPIES_PER_NEGATIVE_TEST
    patient_arrays.append(population.phenocopies[:tested_count])
    code_arrays.append(np.full(tested_count, TEST_CODE_INDEX))
    day_arrays.append(rng.integers(0, DAY_COUNT, tested_count))
    return np.concatenate(patient_arrays), np.concatenate(code_arrays), np.concatenate(day_arrays)


def _draw_delays(leak: SimulatedLeak, case_count: int, rng: np.random.Generator) -> IntArray:
    if leak.delay_range is None:
        return np.zeros(case_count, int)
    return rng.integers(*leak.delay_range, case_count)


def _assign_fields(code_count: int) -> IntArray:
    """Return each code's index into `FIELDS`. Background codes cycle through the fields, and signs are conditions."""
    field_indices = (np.arange(code_count) - FIRST_BACKGROUND_INDEX) % len(FIELDS)
    field_indices[:FIRST_SIGN_INDEX] = [FIELDS.index(leak.field) for leak in LEAKS]
    field_indices[FIRST_SIGN_INDEX:FIRST_BACKGROUND_INDEX] = FIELDS.index("condition")
    return field_indices
