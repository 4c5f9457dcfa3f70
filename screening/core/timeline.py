"""Reading one patient's records, newest first, and locating search matches in their text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from common.files.large.database import quote_sql_literal
from screening.core.fields import DEMOGRAPHICS
from screening.core.searches import Search
from screening.core.store import ExtractStore

PAGE_SIZE = 100


@dataclass(frozen=True)
class TimelineRecord:
    date: date | None
    field: str
    code: str
    name: str
    text: str  # A note, or a coded record's result.


@dataclass(frozen=True)
class TimelinePage:
    records: list[TimelineRecord]
    match_count: int  # Over all pages.
    page_number: int

    @property
    def has_more(self) -> bool:
        return self.page_number * PAGE_SIZE < self.match_count


def read_timeline(
    store: ExtractStore, patient_index: int, searches: Sequence[Search] = (), *, field: str = "", page_number: int = 1
) -> TimelinePage:
    """Return one page of the patient's records that are in `field` and match one of `searches`. Both are optional."""
    search_condition = " OR ".join(map(_build_record_condition, searches)) or "true"
    field_condition = f"field = {quote_sql_literal(field)}" if field else "true"
    records_sql = store.build_shard_records_sql([patient_index // store.manifest.patients_per_shard])
    with store.open_database() as database:
        (match_count,) = database.execute(f"""
            CREATE TEMP TABLE matching_records AS FROM (
                SELECT date, records.field, records.code, records.source, standard,
                    coalesce(records.name, codes.name) AS name, text
                FROM {records_sql} AS records LEFT JOIN codes
                    ON records.field = codes.field AND records.code = codes.code
                    AND records.source IS NOT DISTINCT FROM codes.source
                WHERE patient = {patient_index} AND (records.field != '{DEMOGRAPHICS}' OR date IS NOT NULL))
            WHERE ({search_condition}) AND {field_condition}""").fetchall()[0]
        rows = database.execute(f"""
            SELECT date, field, coalesce(code, ''), coalesce(name, ''), coalesce(text, '') FROM matching_records
            ORDER BY date DESC NULLS LAST, field, name, text
            LIMIT {PAGE_SIZE} OFFSET {(page_number - 1) * PAGE_SIZE}""").fetchall()
    return TimelinePage([TimelineRecord(*row) for row in rows], match_count, page_number)


def split_text_by_matches(text: str, searches: Sequence[Search]) -> list[tuple[str, bool]]:
    """Return `text` as consecutive segments, each with whether one of `searches` matches it."""
    if not searches:
        return [(text, False)]
    phrases = [search.build_phrase_regex(letter_class=r"[^\W_]", separator_class=r"[\W_]") for search in searches]
    segments = re.split(rf"(?<![^\W_])({'|'.join(phrases)})(?![^\W_])", text, flags=re.IGNORECASE)
    # `re.split` returns the captured matches at odd indices.
    return [(segment, index % 2 == 1) for index, segment in enumerate(segments) if segment]


def _build_record_condition(search: Search) -> str:
    conditions = [
        search.build_text_condition("name"),
        search.build_text_condition("text"),
        search.build_code_condition(),
    ]
    return f"({search.build_field_condition()} AND ({' OR '.join(conditions)}))"
