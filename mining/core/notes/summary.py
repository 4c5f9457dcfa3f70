"""Merge the cases of all shards: exclude diseases with too few patients, and count what each step retains."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from operator import attrgetter
from typing import Any

from diagnosis.core.cohort import SMALL_COUNT_THRESHOLD, mask_small_count
from diagnosis.core.patients import PatientRecord
from mining.core.notes.cases import Case
from mining.core.notes.options import NoteMiningOptions
from mining.core.rare_diseases import DiseaseLexicon

# These are keys of `Run.report`.
FILTER_STEPS = ("mentioned", "with_phenotypes", "kept")
EXCLUSION_REASONS = {"empty": "No text", "undated": "No date", "unwanted": "None of the chosen sections"}


def select_shared_diseases(cases: Iterable[Case], options: NoteMiningOptions) -> set[str]:
    """Return the ids of the diseases that have at least `options.min_patients` patients with phenotypes."""
    # A disease has one case for each of its patients.
    patient_counts = Counter(disease_id for case in cases if case.term_ids for disease_id in case.disease_ids)
    return {disease_id for disease_id, patient_count in patient_counts.items() if patient_count >= options.min_patients}


def iter_patient_records(
    cases: Iterable[Case], retained_ids: set[str], lexicon: DiseaseLexicon
) -> Iterator[PatientRecord]:
    """Yield a record for each case that has phenotypes and a disease in `retained_ids`.

    The records of one patient share a group, so that cross-validation puts them in the same fold.
    """
    for patient_cases in _group_by_patient(cases):
        retained_cases = [
            case for case in patient_cases if case.term_ids and retained_ids.intersection(case.disease_ids)
        ]
        for case_number, case in enumerate(retained_cases, 1):
            record_id = case.patient_id if case_number == 1 else f"{case.patient_id} ({case_number})"
            disease_ids = [disease_id for disease_id in case.disease_ids if disease_id in retained_ids]
            yield PatientRecord(
                record_id,
                tuple(case.term_ids),
                diagnoses={disease_id: lexicon.get_label(disease_id) for disease_id in disease_ids},
                group=case.patient_id if len(retained_cases) > 1 else "",
            )


def build_summary(
    cases: Iterable[Case],
    counts: Mapping[str, int],
    retained_ids: set[str],
    options: NoteMiningOptions,
    categories_by_disease: Mapping[str, list[str]],
) -> dict[str, Any]:
    """Return the report of a run. Small counts of notes and patients are masked, as are those that would imply one."""
    patient_counts = Counter[str]()
    disease_ids_by_step = {step: set[str]() for step in FILTER_STEPS}
    patient_counts_by_category: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for patient_cases in _group_by_patient(cases):
        mentioned_ids = {disease_id for case in patient_cases for disease_id in case.disease_ids}
        phenotyped_ids = {disease_id for case in patient_cases if case.term_ids for disease_id in case.disease_ids}
        remaining_id_sets = (mentioned_ids, phenotyped_ids, phenotyped_ids & retained_ids)
        for step, disease_ids in zip(FILTER_STEPS, remaining_id_sets, strict=True):
            if disease_ids:
                patient_counts[step] += 1
            disease_ids_by_step[step] |= disease_ids
            for category in set(_iter_categories(disease_ids, categories_by_disease)):
                patient_counts_by_category[category][step] += 1

    step_rows = [
        _build_masked_row("Read", notes=counts["notes"], patients=counts["patients"]),
        _build_masked_row(
            "In the sections", notes=counts["titled"] + counts["untitled"], patients=counts["patients_with_text"]
        ),
    ]
    step_labels = ("With a rare disease", "With phenotypes", f"Disease shared by {options.min_patients} or more")
    for step, label in zip(FILTER_STEPS, step_labels, strict=True):
        step_rows.append(
            _build_masked_row(label, patients=patient_counts[step], diseases=len(disease_ids_by_step[step]))
        )
    disease_counts = Counter(_iter_categories(retained_ids, categories_by_disease))
    return {
        "steps": step_rows,
        "categories": _build_category_rows(patient_counts_by_category, disease_counts),
        "left_out": [
            {"reason": reason, "notes": mask_small_count(counts[key])}
            for key, reason in EXCLUSION_REASONS.items()
            if counts[key]
        ],
        "untitled": mask_small_count(counts["untitled"]) if counts["untitled"] else "",
    }


def explain_empty_result(cases: Iterable[Case], counts: Mapping[str, int], options: NoteMiningOptions) -> str:
    """Return a message that names the first step at which no patient remained."""
    phenotype_flags = {bool(case.term_ids) for case in cases}
    if not counts["patients_with_text"]:
        return "No dated note has any of the chosen sections. Name the headings that your notes use."
    if not phenotype_flags:
        return "The chosen sections affirm no rare disease for any patient."
    if not any(phenotype_flags):
        return (
            f"No patient has a phenotype in the {options.months} months before their rare disease is first mentioned."
        )
    return f"No rare disease has {options.min_patients} patients with phenotypes."


def _group_by_patient(cases: Iterable[Case]) -> Iterator[list[Case]]:
    """Yield the cases of each patient, which must be adjacent in `cases`."""
    return (list(patient_cases) for _, patient_cases in groupby(cases, attrgetter("patient_id")))


def _iter_categories(disease_ids: Iterable[str], categories_by_disease: Mapping[str, list[str]]) -> Iterator[str]:
    return (category for disease_id in disease_ids for category in categories_by_disease[disease_id])


def _build_masked_row(label: str, **counts: int) -> dict[str, str]:
    return {"step": label} | {column: mask_small_count(value) for column, value in counts.items()}


def _build_category_rows(
    patient_counts_by_category: Mapping[str, Counter[str]], disease_counts: Counter[str]
) -> list[dict[str, Any]]:
    """Return a row for each category, in descending order of retained patients."""

    def get_sort_key(category: str) -> tuple[int, str]:
        patient_count = patient_counts_by_category[category]["kept"]
        # Masked counts sort as equal, or their order would disclose them.
        visible_count = patient_count if patient_count >= SMALL_COUNT_THRESHOLD else 0
        return -visible_count, category

    rows = []
    for category in sorted(patient_counts_by_category, key=get_sort_key):
        masked_counts = {step: mask_small_count(patient_counts_by_category[category][step]) for step in FILTER_STEPS}
        rows.append({"category": category, "diseases": disease_counts[category], **masked_counts})
    return rows
