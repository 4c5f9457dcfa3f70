"""Parse SemMedDB's PREDICATION table, either NLM's CSV file or a database export with a header."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import Any

from common.errors import FileFormatError
from common.files.dialects import detect_dialect
from common.files.tables import HEADER_SEARCH_ROW_COUNT, normalise_heading
from mining.core.literature.records import Predication, parse_pmid
from ontology.core.words.forms import parse_word_set

# The column indices in NLM's file, which has no header. The order of the keys is that of `Predication`.
REQUIRED_COLUMN_INDICES = {
    "pmid": 2,
    "predicate": 3,
    "subjectcui": 4,
    "subjectname": 5,
    "objectcui": 8,
    "objectname": 9,
}
SEMANTIC_TYPE_COLUMN_INDICES = {"subjectsemtype": 6, "objectsemtype": 10}
NLM_COLUMN_COUNT = 12
DELIMITERS = ",\t;"
MAX_DETECTION_LINE_LENGTH = 10_000
# The UMLS semantic group of disorders, which includes the eight types of Shen et al., and laboratory results.
DISORDER_SEMANTIC_TYPES = parse_word_set("acab anab cgab comd dsyn emod fndg inpo lbtr mobd neop patf sosy")
# These classify or compare two concepts, and do not assert that they occur together.
NON_ASSOCIATIVE_PREDICATES = parse_word_set(
    "ISA COMPARED_WITH HIGHER_THAN LOWER_THAN SAME_AS DIFFERENT_FROM DIFFERENT_THAN"
)


@dataclass(frozen=True)
class TableLayout:
    delimiter: str
    skipped_line_count: int
    index_by_column: Mapping[str, int]


def detect_layout(lines: list[str]) -> TableLayout | None:
    """Return the layout of the table that starts with `lines`, or None if it is not a PREDICATION table."""
    delimiter = detect_dialect("\n".join(lines), DELIMITERS).delimiter
    for line_index, line in enumerate(lines[:HEADER_SEARCH_ROW_COUNT]):
        cells: list[str] = next(_create_csv_reader([line[:MAX_DETECTION_LINE_LENGTH]], delimiter), [])
        index_by_column = {normalise_heading(cell): index for index, cell in enumerate(cells)}
        if index_by_column.keys() >= REQUIRED_COLUMN_INDICES.keys():
            return TableLayout(delimiter, line_index + 1, index_by_column)
        if _is_nlm_row(cells):
            return TableLayout(delimiter, line_index, REQUIRED_COLUMN_INDICES | SEMANTIC_TYPE_COLUMN_INDICES)
    return None


def iter_predications(lines: Iterable[str], layout: TableLayout, file_name: str) -> Iterator[Predication | None]:
    """Yield a predication for each row, or None for a row that is negated or does not associate two disorders."""
    index_by_column = layout.index_by_column
    required_indices = [index_by_column[column] for column in REQUIRED_COLUMN_INDICES]
    type_indices = [index_by_column[column] for column in SEMANTIC_TYPE_COLUMN_INDICES if column in index_by_column]
    min_column_count = max(required_indices + type_indices) + 1
    get_required_cells = itemgetter(*required_indices)
    reader = _create_csv_reader(islice(lines, layout.skipped_line_count, None), layout.delimiter)

    def build_row_error(message: str) -> FileFormatError:
        return FileFormatError(file_name, message, line=layout.skipped_line_count + reader.line_num)

    try:
        for row in reader:
            if not "".join(row).strip():
                continue
            if len(row) < min_column_count:
                raise build_row_error(
                    f"a predication has at least {min_column_count} columns, but this row has {len(row)}."
                )
            raw_pmid, predicate, *concept_cells = map(str.strip, get_required_cells(row))
            pmid = parse_pmid(raw_pmid.removesuffix(".0"))
            if not pmid:
                # Concatenated exports repeat the header.
                if normalise_heading(raw_pmid) == "pmid":
                    continue
                raise build_row_error(f"“{raw_pmid[:30]}” is not a PMID.")
            predicate = predicate.upper()
            is_association = not predicate.startswith("NEG_") and predicate not in NON_ASSOCIATIVE_PREDICATES
            if is_association and all(row[index].strip().lower() in DISORDER_SEMANTIC_TYPES for index in type_indices):
                yield Predication(pmid, predicate, *concept_cells)
            else:
                yield None
    except csv.Error as error:
        raise build_row_error(f"{error}.") from None


def _is_nlm_row(cells: list[str]) -> bool:
    if len(cells) < NLM_COLUMN_COUNT or not parse_pmid(cells[REQUIRED_COLUMN_INDICES["pmid"]]):
        return False
    return cells[REQUIRED_COLUMN_INDICES["predicate"]].replace("_", "").isalpha()


def _create_csv_reader(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, escapechar="\\", skipinitialspace=True)
