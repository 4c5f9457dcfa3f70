"""Finding the codes, features, notes and patients of an extract that match searches."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from common.errors import DomainError
from common.files.large.database import DuckDBConnection, quote_sql_literal
from common.numeric.arrays import IntArray
from screening.core.fields import FieldType, classify_field
from screening.core.searches import Search, parse_searches
from screening.core.store import ExtractStore

MAX_CASES = 50_000
MAX_SUGGESTIONS = 3


@dataclass(frozen=True)
class CodeMatch:
    feature_index: int
    field: str
    code: str
    source: str | None
    name: str
    record_count: int


@dataclass(frozen=True)
class CaseMatch:
    patient_index: int
    patient_id: str
    diagnosis_date: date | None
    record_count: int


def find_defining_codes(store: ExtractStore, searches: Sequence[Search]) -> list[CodeMatch]:
    """Return the codes that identify a known case. A search of a text field has none."""
    matches = []
    with store.open_database() as database:
        for search in searches:
            if search.field not in store.manifest.text_fields:
                matches += _resolve_defining_search(database, search)
    return list(dict.fromkeys(matches))


def find_codes_by_prefix(store: ExtractStore, prefix: str, limit: int = 50) -> list[CodeMatch]:
    """Return the `limit` most frequent codes that start with `prefix`, or whose name has a word that does."""
    searches = parse_searches([prefix.strip().rstrip("*") + "*"], store)
    with store.open_database() as database:
        return _select_codes(database, _build_code_or_name_condition(searches), limit)


def find_cases(store: ExtractStore, searches: Sequence[Search]) -> list[CaseMatch]:
    """Return every patient with a defining code or note. The earliest such record is the date of diagnosis."""
    codes = find_defining_codes(store, searches)
    note_searches = [search for search in searches if search.field in store.manifest.text_fields]
    records_sql = store.build_shard_records_sql()
    with store.open_database() as database:
        database.execute("CREATE TEMP TABLE defining_codes (field VARCHAR, code VARCHAR, source VARCHAR)")
        database.execute(
            "INSERT INTO defining_codes SELECT unnest(?), unnest(?), unnest(?)",
            [[match.field for match in codes], [match.code for match in codes], [match.source for match in codes]],
        )
        rows = database.execute(f"""
            SELECT patient, patient_id, min(date), count(*) FROM (
                SELECT patient, date FROM {records_sql} AS records SEMI JOIN defining_codes
                    ON records.code = defining_codes.code AND records.field = defining_codes.field
                    AND records.source IS NOT DISTINCT FROM defining_codes.source
                UNION ALL
                SELECT patient, date FROM {records_sql}
                WHERE code IS NULL AND ({_build_text_condition(note_searches, "text")})
            ) JOIN patients USING (patient) GROUP BY ALL ORDER BY patient LIMIT {MAX_CASES + 1}""").fetchall()
    if len(rows) > MAX_CASES:
        raise DomainError(f"The definition finds more than {MAX_CASES:,} patients. Narrow it to one rare disease.")
    if searches and not rows:
        raise DomainError(f"No note in this extract matches “{searches[0].raw_text}”.")
    return [CaseMatch(*row) for row in rows]


def find_matching_features(store: ExtractStore, searches: Sequence[Search]) -> list[int]:
    """Return the indices of the features whose code equals one of `searches`, or whose name or n-gram contains one."""
    codes_sql = f"SELECT feature FROM codes WHERE {_build_code_or_name_condition(searches)}"
    ngrams_sql = f"SELECT feature FROM features WHERE is_text AND ({_build_text_condition(searches, 'code')})"
    return _fetch_sorted_indices(store, f"{codes_sql} UNION {ngrams_sql}").tolist()


def find_patients_with_mention(store: ExtractStore, searches: Sequence[Search]) -> IntArray:
    """Return the indices of the patients with a note that matches one of `searches`.

    This scans the notes, since the features include no word of a single patient and no phrase of three words.
    """
    condition = f"code IS NULL AND ({_build_text_condition(searches, 'text')})"
    return _fetch_sorted_indices(
        store, f"SELECT DISTINCT patient FROM {store.build_shard_records_sql()} WHERE {condition}"
    )


def _resolve_defining_search(database: DuckDBConnection, search: Search) -> list[CodeMatch]:
    """Return the codes that `search` denotes. Raise `DomainError` if there are none."""
    pattern_literal = quote_sql_literal(search.pattern)
    concept_id_condition = f"code = {pattern_literal} AND code IS DISTINCT FROM source"
    if search.has_wildcard:
        name_condition = search.build_text_condition("name")
    else:
        name_condition = f"lower(name) = lower({pattern_literal})"
    # A concept id takes precedence over another vocabulary's code with the same digits.
    for condition in (concept_id_condition, f"{search.build_code_condition()} OR {name_condition}"):
        if matches := _select_codes(database, f"({condition}) AND {search.build_field_condition()}"):
            # Diagnoses take precedence, or `porph*` would make every tested patient a case.
            diagnoses = [match for match in matches if classify_field(match.field) == FieldType.DIAGNOSIS]
            return diagnoses or matches
    hint = _build_no_match_hint(database, search)
    raise DomainError(f"No record in this extract has the code or name “{search.raw_text}”. {hint}")


def _build_no_match_hint(database: DuckDBConnection, search: Search) -> str:
    substring_literal = quote_sql_literal(search.pattern.strip("*"))
    similar_codes = _select_codes(database, f"contains(lower(name), lower({substring_literal}))", limit=100)
    suggestions = list(dict.fromkeys(f"{match.name} ({match.code})" for match in similar_codes))
    if not suggestions:
        return "Check it, or try a wildcard such as E80* or porph*."
    return f"Did you mean {' or '.join(suggestions[:MAX_SUGGESTIONS])}?"


def _select_codes(database: DuckDBConnection, condition: str, limit: int | None = None) -> list[CodeMatch]:
    rows = database.execute(f"""
        SELECT feature, field, code, source, name, records FROM codes WHERE {condition}
        ORDER BY records DESC, feature LIMIT {limit or "ALL"}""").fetchall()
    return [CodeMatch(*row) for row in rows]


def _build_code_or_name_condition(searches: Sequence[Search]) -> str:
    conditions = []
    for search in searches:
        match_condition = f"{search.build_code_condition()} OR {search.build_text_condition('name')}"
        conditions.append(f"({search.build_field_condition()} AND ({match_condition}))")
    return " OR ".join(conditions) or "false"


def _build_text_condition(searches: Sequence[Search], column: str) -> str:
    conditions = [
        f"({search.build_field_condition()} AND {search.build_text_condition(column)})" for search in searches
    ]
    return " OR ".join(conditions) or "false"


def _fetch_sorted_indices(store: ExtractStore, query: str) -> IntArray:
    with store.open_database() as database:
        (indices,) = database.sql(query).fetchnumpy().values()
    return np.sort(indices)
