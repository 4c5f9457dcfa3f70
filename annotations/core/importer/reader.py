"""Reading an annotation from a file, with a warning for every row that is skipped or altered."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from annotations.core.content import AnnotationContent, FindingData
from annotations.core.importer.cells import unescape_formula
from annotations.core.importer.findings import RowDetails, build_suggestions, parse_details, parse_finding
from annotations.core.importer.layouts import read_import_rows
from annotations.core.importer.pooling import describe_pooling, pool_findings
from annotations.core.importer.rows import NOTE_COLUMN, TERM_COLUMNS, ImportRow
from annotations.core.importer.term_resolver import SearchFunction, TermResolver
from annotations.core.validation import MAX_NOTE_LENGTH, validate_content
from common.errors import DomainError, FileFormatError
from common.files.input_files import MEGABYTE, InputFile
from ontology.core.identifiers import parse_disease_id
from ontology.core.ontology import Ontology

MAX_FILE_BYTES = 10 * MEGABYTE
MAX_ROWS_PER_DISEASE = 5000
MAX_SKIPPED_ROWS = 500
MAX_QUOTED_ROW_LENGTH = 300


@dataclass(frozen=True)
class RowWarning:
    """A row that was skipped, or imported with a change. The field names are API fields.

    Each of `suggestions` is a term that the row may denote, with the row's other cells.
    """

    line: int
    text: str
    message: str
    is_skipped: bool
    suggestions: tuple[FindingData, ...] = ()

    @classmethod
    def from_row(
        cls, row: ImportRow, message: str, *, is_skipped: bool = False, suggestions: tuple[FindingData, ...] = ()
    ) -> Self:
        return cls(row.line_number, row.text[:MAX_QUOTED_ROW_LENGTH], message, is_skipped, suggestions)


@dataclass(frozen=True)
class ImportResult:
    """`warnings` are about single rows, in line order. `notices` are about the whole file."""

    content: AnnotationContent
    warnings: list[RowWarning]
    notices: list[str]


def read_annotation(
    source: InputFile, ontology: Ontology, search_terms: SearchFunction, disease_ids: Sequence[str] = ()
) -> ImportResult:
    """Return the annotation in `source`, or raise `FileFormatError`.

    `disease_ids` are the annotated disease and its equivalents, in order of preference. They select the rows of a
    file that has several diseases.
    """
    resolver = TermResolver(ontology, search_terms)
    all_rows, layout_notices = read_import_rows(source, resolver)
    rows, disease_notices = _select_disease_rows(all_rows, disease_ids, source.name)
    builder = _ContentBuilder(resolver)
    for row in rows:
        builder.add_row(row)
        if builder.skipped_row_count > MAX_SKIPPED_ROWS:
            cause = f"more than {MAX_SKIPPED_ROWS} rows were not understood. Is it a table or list of HPO terms?"
            raise FileFormatError(source.name, cause)
    content = builder.build_content()
    warnings = sorted(builder.warnings, key=lambda warning: warning.line)
    return ImportResult(content, warnings, layout_notices + disease_notices)


class _ContentBuilder:
    """Accumulates the findings, references, notes and warnings of a file's rows."""

    def __init__(self, resolver: TermResolver) -> None:
        self.resolver = resolver
        self.parsed_rows_by_term: dict[str, list[tuple[ImportRow, FindingData]]] = {}
        self.references: dict[str, str] = {}
        self.notes: list[str] = []
        self.warnings: list[RowWarning] = []
        self.skipped_row_count = 0

    def add_row(self, row: ImportRow) -> None:
        if note := unescape_formula(row.cells.get(NOTE_COLUMN, "")):
            self.notes.append(note[:MAX_NOTE_LENGTH])
            if not any(row.cells.get(column) for column in TERM_COLUMNS):
                return
        details = parse_details(row, self.resolver)
        try:
            finding = parse_finding(row, details, self.resolver)
        except DomainError as error:
            self._skip_row(row, details, error)
            return
        self.parsed_rows_by_term.setdefault(finding.term, []).append((row, finding))
        self.references |= details.references
        self.warnings += [RowWarning.from_row(row, message) for message in details.warnings]

    def build_content(self) -> AnnotationContent:
        """Return the validated content, with one finding for each term. Pooling rows adds to `warnings`."""
        findings = tuple(map(self._pool_rows, self.parsed_rows_by_term.values()))
        raw_content = AnnotationContent(findings, self.references, tuple(self.notes))
        content, _ = validate_content(raw_content, self.resolver.ontology)
        return content

    def _skip_row(self, row: ImportRow, details: RowDetails, error: DomainError) -> None:
        self.skipped_row_count += 1
        suggestions = build_suggestions(error, details, self.resolver.ontology)
        messages = [str(error)]
        # Warnings about the other cells matter only if a suggestion can import those cells.
        if suggestions:
            messages += details.warnings
        self.warnings.append(RowWarning.from_row(row, " ".join(messages), is_skipped=True, suggestions=suggestions))

    def _pool_rows(self, parsed_rows: list[tuple[ImportRow, FindingData]]) -> FindingData:
        findings = [finding for _, finding in parsed_rows]
        if len(set(findings)) == 1:
            return findings[0]
        rows = [row for row, _ in parsed_rows]
        line_numbers = [row.line_number for row in rows]
        pooled_finding = pool_findings(findings)
        message = describe_pooling(pooled_finding, findings, line_numbers, self.resolver.ontology)
        self.warnings.append(RowWarning.from_row(rows[0], message))
        return pooled_finding


def _group_rows_by_disease(rows: Iterable[ImportRow], filename: str) -> dict[str, list[ImportRow]]:
    """Return `rows` by disease id. The key of the rows that name no disease is the empty string."""
    rows_by_disease: dict[str, list[ImportRow]] = {}
    for row in rows:
        disease_id = parse_disease_id(row.cells.get("disease id", "")) or ""
        disease_rows = rows_by_disease.setdefault(disease_id, [])
        disease_rows.append(row)
        if len(disease_rows) > MAX_ROWS_PER_DISEASE:
            raise FileFormatError(filename, f"the file has more than {MAX_ROWS_PER_DISEASE:,} rows for one disease.")
    return rows_by_disease


def _select_disease_rows(
    rows: Iterable[ImportRow], requested_ids: Sequence[str], filename: str
) -> tuple[list[ImportRow], list[str]]:
    """Return the `rows` that name the selected disease or no disease, and notices about the selection."""
    rows_by_disease = _group_rows_by_disease(rows, filename)
    unlabelled_rows = rows_by_disease.pop("", [])
    if not rows_by_disease:
        return unlabelled_rows, []
    selected_id = _select_disease_id(list(rows_by_disease), requested_ids, filename)
    selected_rows = rows_by_disease.pop(selected_id)
    notices = []
    if requested_ids and selected_id not in requested_ids:
        notices.append(f"This file is about {selected_id}, but you are annotating {requested_ids[0]}.")
    if other_row_count := sum(map(len, rows_by_disease.values())):
        notices.append(f"Only the rows of {selected_id} were read. Other diseases have {other_row_count:,}.")
    return sorted(unlabelled_rows + selected_rows, key=lambda row: row.line_number), notices


def _select_disease_id(file_disease_ids: list[str], requested_ids: Sequence[str], filename: str) -> str:
    """Return the first of `requested_ids` that is in the file, or else the file's only disease."""
    for disease_id in requested_ids:
        if disease_id in file_disease_ids:
            return disease_id
    if len(file_disease_ids) == 1:
        return file_disease_ids[0]
    example_ids = ", ".join(file_disease_ids[:3])
    reason = f"none of them is {requested_ids[0]}" if requested_ids else "an annotation has one"
    raise FileFormatError(
        filename, f"the file has rows for {len(file_disease_ids):,} diseases, such as {example_ids}, and {reason}."
    )
