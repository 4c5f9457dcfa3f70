"""Parses the dates in extracts. The order of day and month is never guessed."""

from collections.abc import Sequence

from common.errors import FileFormatError
from common.files.large.database import DuckDBConnection, quote_sql_literal
from common.files.large.tables import SourceTable, build_error_sql, translate_duckdb_errors

DATE_ORDER_FORMATS = {"day-first": "%d/%m/%Y", "month-first": "%m/%d/%Y"}
UNAMBIGUOUS_FORMATS = ["%Y%m%d", "%Y.%m.%d", "%d-%b-%Y", "%d%b%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"]
NUMERIC_DATE_PATTERN = r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4})\b"
TIME_SUFFIX_PATTERN = r"[ T:]\d{1,2}:\d\d.*$"
MIN_DATE_SQL = "DATE '1000-01-01'"
# Warehouses write dates such as 1900-01-01 and 9999-12-31 for "unknown" and "not yet". Shifted dates reach the 2200s.
UNKNOWN_UNTIL = "DATE '1900-01-01'"
UNKNOWN_FROM = "DATE '2999-01-01'"
SAMPLE_ROW_COUNT = 2000


class AmbiguousDateError(FileFormatError):
    code = "AmbiguousDates"


def detect_date_order(database: DuckDBConnection, columns: Sequence[tuple[SourceTable, str]]) -> str:
    """Return the order of dates such as 03/04/2020 in `columns`, as proved by values with a part above 12."""
    proven_orders = set()
    example = None
    for table, column in columns:
        values = f'SELECT "{column}" AS value FROM {table.relation} WHERE value IS NOT NULL'
        numeric = f"WHERE regexp_matches(value, '{NUMERIC_DATE_PATTERN}')"
        maxima_sql = ", ".join(f"max(regexp_extract(value, '{NUMERIC_DATE_PATTERN}', {part})::INT)" for part in (1, 2))
        with translate_duckdb_errors(table.name):
            if not (
                numeric_rows := database.execute(
                    f"FROM ({values} LIMIT {SAMPLE_ROW_COUNT}) {numeric} LIMIT 1"
                ).fetchall()
            ):
                continue
            maxima = database.execute(f"SELECT {maxima_sql} FROM ({values}) {numeric}").fetchall()[0]
        example = (table.name, numeric_rows[0][0][:10])
        proven_orders |= {order for order, part in zip(DATE_ORDER_FORMATS, maxima, strict=True) if part > 12}
    if example and len(proven_orders) != 1:
        problem = "are written both ways round" if proven_orders else "could be read either way round"
        hint = "Say whether the day or the month comes first (--dates), or write dates as 2020-03-31."
        raise AmbiguousDateError(example[0], f"dates such as “{example[1]}” {problem}. {hint}")
    return proven_orders.pop() if proven_orders else ""


def build_date_sql(column: str, order: str, *, allow_year_only: bool = True) -> str:
    """Return SQL that parses `column` as a date, without any time. With `allow_year_only`, 2020 is 2020-01-01."""
    formats_sql = ", ".join(
        map(quote_sql_literal, [*UNAMBIGUOUS_FORMATS, "%Y"] if allow_year_only else UNAMBIGUOUS_FORMATS)
    )
    parsers_sql = [
        f"try_cast({column} AS DATE)",
        f"try_strptime(regexp_replace({column}, '{TIME_SUFFIX_PATTERN}', ''), [{formats_sql}])::DATE",
    ]
    if order:
        slashed = f"translate(regexp_extract({column}, '{NUMERIC_DATE_PATTERN}'), '.-', '//')"
        parsers_sql.append(f"try_strptime({slashed}, '{DATE_ORDER_FORMATS[order]}')::DATE")
    # DuckDB reads 1/12/20 as a day in the year 1, and 14-Mar-20 as one in the year 20.
    parsers_sql = [f"nullif(greatest({parser_sql}, {MIN_DATE_SQL}), {MIN_DATE_SQL})" for parser_sql in parsers_sql]
    hint = f"” is not a {order + ' ' if order else ''}date with a four-digit year. Write dates as 2020-03-31."
    parsers_sql.append(build_error_sql(f"'“' || left({column}, 30) || '{hint}'"))
    # The list names the date, so that it is read once. Inside a CASE, DuckDB would read it at each mention.
    known_date_sql = f"lambda day: CASE WHEN day > {UNKNOWN_UNTIL} AND day < {UNKNOWN_FROM} THEN day END"
    day = f"list_transform([coalesce({', '.join(parsers_sql)})], {known_date_sql})[1]"
    return f"CASE WHEN {column} IS NOT NULL AND {column} NOT IN ('NA', 'N/A') THEN {day} END"
