"""A study's results as table rows, each table starting with its header."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from common.files.tables import Cell
from screening.core.label_leakage import format_flags
from screening.core.outcomes import SummaryTable

CANDIDATE_COLUMNS = ("rank", "age", "sex", "deceased")
REVIEW_COLUMNS = ("category", "explanation", "mention_reason", "notes", "reviewer", "blind")
FEATURE_COLUMNS = ("field", "code", "name", "odds_ratio", "status", "weight", "cases", "patients", "p_value", "sign")

type RowIterator = Iterator[list[Cell]]


def build_candidate_rows(candidates: Iterable[Mapping[str, Any]], extra_columns: Sequence[str] = ()) -> RowIterator:
    columns = [*CANDIDATE_COLUMNS, *extra_columns]
    yield ["patient_id", "score", "group", "reasons", *columns]
    for candidate in candidates:
        patient_id = _format_patient_id(candidate["patient_id"])
        reasons = _format_reasons(candidate["reasons"]) or "None of the model’s features"
        cells = [_format_cell(candidate.get(column)) for column in columns]
        yield [patient_id, round(candidate["score"], 4), candidate["group"], reasons, *cells]


def build_feature_rows(features: Iterable[Mapping[str, Any]]) -> RowIterator:
    yield [*FEATURE_COLUMNS, "flags"]
    for feature in features:
        cells = [_format_cell(feature[column]) for column in FEATURE_COLUMNS]
        yield [*cells, format_flags(feature["flags"])]


def build_summary_rows(tables: Iterable[SummaryTable]) -> RowIterator:
    for table in tables:
        yield [table.title]
        yield [*table.header]
        yield from table.rows
        yield []


def _format_patient_id(patient_id: str) -> Cell:
    """Return a negative numeric `patient_id` as an integer. As text, it would be escaped as a spreadsheet formula."""
    return int(patient_id) if re.fullmatch(r"-[1-9]\d{0,18}", patient_id) else patient_id


def _format_reasons(reasons: Iterable[Mapping[str, Any]]) -> str:
    return "; ".join(
        f"{reason['name']} ({reason['field']}, ×{reason['count']}, +{reason['weight']:.2f})" for reason in reasons
    )


def _format_cell(value: Any) -> Cell:
    """Return a boolean as "yes" or "no", a float to four significant digits, and any other `value` unchanged."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return float(f"{value:.4g}")
    return value
