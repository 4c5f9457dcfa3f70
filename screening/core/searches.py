"""Parsing a code or wildcard search, such as `E80.21` or `note: porph*`, and compiling it to SQL conditions."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

from common.errors import DomainError
from common.files.large.database import quote_sql_literal
from screening.core.store import ExtractStore

MAX_SEARCHES = 200
MAX_SEARCH_LENGTH = 200
MAX_ASTERISKS = 4
# The columns that hold a code: as imported, as in the source system, and as in its vocabulary.
CODE_COLUMNS = ("code", "source", "standard")


@dataclass(frozen=True)
class Search:
    raw_text: str
    pattern: str
    field: str = ""

    @classmethod
    def from_text(cls, raw_text: str, field_names: Collection[str] = ()) -> Self:
        """Parse `raw_text`. A prefix is a field only if it is in `field_names`, since a code may contain a colon."""
        prefix, colon, remainder = raw_text.partition(":")
        prefix = prefix.strip().lower()
        field = prefix if colon and prefix in field_names else ""
        pattern = remainder if field else raw_text
        pattern = re.sub(r"\*+", "*", pattern.strip().strip('"“”'))
        if len(raw_text) > MAX_SEARCH_LENGTH:
            raise DomainError(f"“{raw_text[:40]}…” is longer than the limit of {MAX_SEARCH_LENGTH} characters.")
        if pattern.count("*") > MAX_ASTERISKS:
            raise DomainError(f"“{raw_text}” has more than {MAX_ASTERISKS} asterisks. Write it as several searches.")
        if not any(map(str.isalnum, pattern)):
            raise DomainError(f"“{raw_text}” has no letter or digit to search for.")
        return cls(raw_text, pattern, field)

    @property
    def has_wildcard(self) -> bool:
        return "*" in self.pattern or "?" in self.pattern

    def build_phrase_regex(self, *, letter_class: str, separator_class: str) -> str:
        """Return a regular expression for the pattern's words in sequence, built from the two character classes."""
        words = re.findall(r"(?:[^\W_]|[*?])+", self.pattern.lower())
        word_regexes = [word.replace("*", f"{letter_class}*").replace("?", letter_class) for word in words]
        return f"{separator_class}+".join(word_regexes)

    def build_text_condition(self, column: str) -> str:
        """Return a SQL condition: `column` contains the pattern as whole words."""
        phrase_regex = self.build_phrase_regex(letter_class=r"[\pL\pN]", separator_class=r"[^\pL\pN]")
        condition = rf"regexp_matches({column}, '(?i)(^|[^\pL\pN]){phrase_regex}($|[^\pL\pN])')"
        return self._add_substring_prefilter(column, condition)

    def build_code_condition(self) -> str:
        """Return a SQL condition: one of `CODE_COLUMNS` equals the pattern."""
        escaped_pattern = re.sub(r"[%_\\]", r"\\\g<0>", self.pattern)
        like_pattern = escaped_pattern.replace("*", "%").replace("?", "_")
        pattern_sql = _build_normalised_code_sql(quote_sql_literal(like_pattern))
        conditions = []
        for column in CODE_COLUMNS:
            condition = f"{_build_normalised_code_sql(column)} LIKE {pattern_sql} ESCAPE '\\'"
            conditions.append(self._add_substring_prefilter(f"replace({column}, '.', '')", condition))
        return " OR ".join(conditions)

    def build_field_condition(self) -> str:
        """Return a SQL condition: the row is in the search's field. It is always true for a search with no field."""
        return f"field = {quote_sql_literal(self.field)}" if self.field else "true"

    def _add_substring_prefilter(self, text_sql: str, condition: str) -> str:
        """Evaluate the slow `condition` only where `text_sql` contains the pattern's longest alphanumeric run."""
        longest_run = max(re.findall(r"[a-z0-9]*", self.pattern.lower()), key=len)
        return f"CASE WHEN contains(lower({text_sql}), '{longest_run}') THEN {condition} ELSE false END"


def parse_searches(lines: Iterable[str], store: ExtractStore) -> list[Search]:
    """Return a search for each distinct non-blank item of `lines`. Raise `DomainError` above `MAX_SEARCHES`."""
    stripped_lines = [line.strip() for line in lines]
    distinct_lines = list(dict.fromkeys(line for line in stripped_lines if line))
    if len(distinct_lines) > MAX_SEARCHES:
        raise DomainError(f"Give at most {MAX_SEARCHES} codes or searches. One wildcard search can match many codes.")
    field_names = [field["name"] for field in store.manifest.fields]
    return [Search.from_text(line, field_names) for line in distinct_lines]


def _build_normalised_code_sql(code_sql: str) -> str:
    """Return SQL that lower-cases a code and removes ICD-10's optional dot. The dot of a numeric code remains."""
    return rf"regexp_replace(lower({code_sql}), '^([a-z]\d\w)\.', '\1')"
