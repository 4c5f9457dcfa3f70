"""Read phenotype.hpoa, in its 2022 or current layout, into a catalogue."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from operator import itemgetter

import numpy as np

from common.errors import FileFormatError
from common.files.input_files import InputFile
from common.files.tables import MAX_ROWS, normalise_heading
from common.numeric.arrays import IndexArray
from common.numeric.ragged import compute_row_pointers
from ontology.core.catalogue import Catalogue, split_hpoa_list
from ontology.core.frequency import Frequency, InvalidFrequencyError, parse_frequency, pool_frequencies
from ontology.core.identifiers import parse_disease_id
from ontology.core.ontology import Ontology

HPOA_COLUMNS = (
    "database_id",
    "disease_name",
    "qualifier",
    "hpo_id",
    "reference",
    "evidence",
    "onset",
    "frequency",
    "sex",
    "modifier",
    "aspect",
    "biocuration",
)
REQUIRED_COLUMNS = ("database_id", "disease_name", "hpo_id")
# The parameters of `_CatalogueBuilder._parse_attributes`, in order.
ATTRIBUTE_COLUMNS = ("qualifier", "frequency", "onset", "sex", "modifier", "reference", "evidence")
DATE_PATTERN = re.compile(r"\d{4}-\d\d-\d\d")
DISEASE_COUNT_PATTERN = re.compile(r"(\d+):? (?:OMIM|DECIPHER|ORPHANET)")
# The disease count in the metadata is slightly inaccurate even in complete files.
MIN_DISEASE_COUNT_RATIO = 0.98

# A line number and the cells of that line.
type NumberedRow = tuple[int, list[str]]


@dataclass(frozen=True, slots=True)
class TermAttributes:
    """What one row, or several pooled rows, state about a term of a disease."""

    is_present: bool
    frequency: Frequency | None
    detail: str  # In the format of `Catalogue.details`.


def read_hpoa(source: InputFile, ontology: Ontology) -> Catalogue:
    """Parse the HPOA file `source`, resolving its terms in `ontology`.

    A row with an unresolvable term is skipped and an invalid frequency is dropped, each with an entry in
    `Catalogue.notices`. Raise `FileFormatError` if the file is malformed or truncated.
    """
    rows = _iter_rows(source)
    metadata, header = _read_header(source, rows)
    builder = _CatalogueBuilder(source.name, ontology, header)
    for line_number, cells in rows:
        if any(cells) and not cells[0].startswith("#"):
            builder.add_row(line_number, cells)
    if not builder.attributes_by_disease:
        raise FileFormatError(source.name, "the file contains no annotations.")
    catalogue = builder.build_catalogue(version=metadata.get("version") or metadata.get("date") or ontology.version)

    declared_count = sum(map(int, DISEASE_COUNT_PATTERN.findall(metadata.get("description", ""))))
    if len(catalogue) < MIN_DISEASE_COUNT_RATIO * declared_count:
        cause = f"the file is truncated: it contains {len(catalogue):,} of the {declared_count:,} diseases declared."
        raise FileFormatError(source.name, cause)
    return catalogue


def _iter_rows(source: InputFile) -> Iterator[NumberedRow]:
    """Yield the number and stripped cells of each line. A spreadsheet may have quoted the cells."""
    if source.data.count(b"\n") > MAX_ROWS:
        raise FileFormatError(source.name, f"the file has more than {MAX_ROWS:,} lines.")
    lines = source.read_text().removesuffix("\n").split("\n")
    reader = csv.reader(lines, delimiter="\t")
    line_number = 0
    try:
        for line_number, cells in enumerate(reader, 1):
            if reader.line_num != line_number:
                raise FileFormatError(source.name, "a quotation mark is not closed.", line=line_number)
            yield line_number, list(map(str.strip, cells))
    except csv.Error as error:
        cause = f"a cell is longer than {csv.field_size_limit():,} characters, or a quotation mark is not closed."
        raise FileFormatError(source.name, cause, line=line_number + 1) from error


def _read_header(source: InputFile, rows: Iterator[NumberedRow]) -> tuple[dict[str, str], list[str]]:
    """Consume `rows` through the header. Return the `#key: value` metadata above it, and its normalised headings."""
    metadata: dict[str, str] = {}
    for _, cells in rows:
        header = [normalise_heading(cell) for cell in cells]
        if all(normalise_heading(column) in header for column in REQUIRED_COLUMNS):
            return metadata, header
        key, _, value = "\t".join(cells).lstrip("#").partition(":")
        metadata[key.strip().lower()] = value.strip()[:200]
    raise FileFormatError(source.name, f"no tab-separated header names the columns {', '.join(REQUIRED_COLUMNS)}.")


def _build_cell_getter(header: list[str], columns: Iterable[str]) -> Callable[[list[str]], tuple[str, ...]]:
    """Return a function that selects `columns` from a row. For a column not in `header`, it selects the last cell."""
    headings = map(normalise_heading, columns)
    return itemgetter(*(header.index(heading) if heading in header else -1 for heading in headings))


class _CatalogueBuilder:
    """Accumulates the data rows of one HPOA file."""

    def __init__(self, file_name: str, ontology: Ontology, header: list[str]) -> None:
        self.file_name = file_name
        self.ontology = ontology
        self.column_count = len(header)
        self.row_count = 0
        self.notices: list[str] = []
        # The first row of each disease and term. The few further rows of a pair are in `repeated_attributes`.
        self.attributes_by_disease: defaultdict[str, dict[str, TermAttributes]] = defaultdict(dict)
        self.repeated_attributes: defaultdict[tuple[str, str], list[TermAttributes]] = defaultdict(list)
        # The biocuration cells of each name of each disease.
        self.curations: defaultdict[str, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))

        self._get_key_cells = _build_cell_getter(header, [*REQUIRED_COLUMNS, "biocuration"])
        self._get_attribute_cells = _build_cell_getter(header, ATTRIBUTE_COLUMNS)
        # Most values recur in many rows, so each distinct one is parsed once.
        self._parse_disease_id = cache(parse_disease_id)
        self._resolve_term_id = cache(ontology.resolve_term_id)
        self._parse_frequency = cache(parse_frequency)
        self._get_attributes = cache(self._parse_attributes)

    def add_row(self, line_number: int, cells: list[str]) -> None:
        if len(cells) != self.column_count:
            cause = f"the row has {len(cells)} columns and the header {self.column_count}. Is the file truncated?"
            raise FileFormatError(self.file_name, cause, line=line_number)
        self.row_count += 1
        cells.append("")  # The value of every column that the header does not have.
        raw_disease_id, disease_name, raw_term_id, curation = self._get_key_cells(cells)

        disease_id = self._parse_disease_id(raw_disease_id)
        if disease_id is None:
            raise FileFormatError(self.file_name, f"“{raw_disease_id[:40]}” is not a disease id.", line=line_number)
        self.curations[disease_id][disease_name or disease_id].add(curation)

        resolution = self._resolve_term_id(raw_term_id)
        if resolution.id is None:
            self.notices.append(f"Line {line_number} was skipped: {resolution.notice}")
            return
        attributes, frequency_error = self._get_attributes(*self._get_attribute_cells(cells))
        if frequency_error:
            self.notices.append(f"Line {line_number} was read without its frequency: {frequency_error}")
        attributes_by_term = self.attributes_by_disease[disease_id]
        if resolution.id in attributes_by_term:
            self.repeated_attributes[disease_id, resolution.id].append(attributes)
        else:
            attributes_by_term[resolution.id] = attributes

    def _parse_attributes(
        self, qualifier: str, raw_frequency: str, raw_onset: str, sex: str, modifier: str, reference: str, evidence: str
    ) -> tuple[TermAttributes, str]:
        """Return the attributes of a row, and an error message that is empty unless `raw_frequency` is invalid."""
        frequency = None
        frequency_error = ""
        try:
            frequency = self._parse_frequency(raw_frequency)
        except InvalidFrequencyError as error:
            frequency_error = str(error)
        is_present = qualifier.upper() != "NOT" and (frequency is None or frequency.value > 0)
        onset_id = self._resolve_term_id(raw_onset).id or ""
        detail = "\t".join([onset_id, sex.upper(), modifier, reference, evidence.upper()])
        return TermAttributes(is_present, frequency, detail), frequency_error

    def build_catalogue(self, *, version: str) -> Catalogue:
        for (disease_id, term_id), repeats in self.repeated_attributes.items():
            attributes_by_term = self.attributes_by_disease[disease_id]
            attributes_by_term[term_id] = _pool_attributes([attributes_by_term[term_id], *repeats])

        disease_ids = sorted(self.curations)
        names_by_disease = {disease_id: _sort_names_by_date(self.curations[disease_id]) for disease_id in disease_ids}
        profiles = [self.attributes_by_disease[disease_id] for disease_id in disease_ids]
        term_ids: list[str] = []
        entries: list[TermAttributes] = []
        for profile in profiles:
            profile_term_ids = sorted(profile)
            term_ids += profile_term_ids
            entries += [profile[term_id] for term_id in profile_term_ids]

        frequency_codes, frequency_texts = _factorise_strings(
            [entry.frequency.text if entry.frequency else "" for entry in entries]
        )
        detail_codes, details = _factorise_strings([entry.detail for entry in entries])
        return Catalogue(
            ontology=self.ontology,
            version=version,
            ids=disease_ids,
            names=[names[0] for names in names_by_disease.values()],
            other_names={disease_id: names[1:] for disease_id, names in names_by_disease.items() if len(names) > 1},
            row_count=self.row_count,
            notices=self.notices,
            pointers=compute_row_pointers(profiles),
            terms=self.ontology.get_term_indices(term_ids),
            present=np.array([entry.is_present for entry in entries]),
            frequency_codes=frequency_codes,
            frequency_texts=frequency_texts,
            detail_codes=detail_codes,
            details=details,
        )


def _sort_names_by_date(curations_by_name: dict[str, set[str]]) -> list[str]:
    """Return the names of one disease, most recently curated first. HPOA retains outdated names on old rows."""
    if len(curations_by_name) == 1:
        return list(curations_by_name)

    def get_latest_date(name: str) -> str:
        return max(DATE_PATTERN.findall(" ".join(curations_by_name[name])), default="")

    return sorted(curations_by_name, key=get_latest_date, reverse=True)


def _pool_attributes(rows: list[TermAttributes]) -> TermAttributes:
    """Combine several `rows` for one disease and term.

    The term is present if it is present in any row: 0/3 in one paper is weak evidence, not an exclusion. Onset, sex
    and modifiers come only from the rows that agree with that result.
    """
    is_present = any(row.is_present for row in rows)
    frequency = pool_frequencies([row.frequency for row in rows if row.frequency])
    if is_present and frequency and not frequency.value:
        frequency = None
    agreeing_rows = [row for row in rows if row.is_present == is_present]
    onsets, sexes, modifiers, *_ = _split_detail_columns(agreeing_rows)
    *_, references, evidence_codes = _split_detail_columns(rows)
    fields = [
        next(filter(None, onsets), ""),
        sexes[0] if len(set(sexes)) == 1 else "",
        _merge_lists(modifiers),
        _merge_lists(references),
        _merge_lists(evidence_codes),
    ]
    return TermAttributes(is_present, frequency, "\t".join(fields))


def _split_detail_columns(rows: list[TermAttributes]) -> list[tuple[str, ...]]:
    """Return the onsets, sexes, modifiers, references and evidence codes of `rows`, as five columns."""
    return list(zip(*(row.detail.split("\t", maxsplit=4) for row in rows), strict=True))


def _merge_lists(lists: Iterable[str]) -> str:
    """Return the distinct items of the semicolon-separated `lists` as one such list."""
    return ";".join(dict.fromkeys(item for text in lists for item in split_hpoa_list(text)))


def _factorise_strings(values: list[str]) -> tuple[IndexArray, list[str]]:
    """Return the code of each of `values`, and the distinct values that the codes index."""
    code_by_value = {value: code for code, value in enumerate(dict.fromkeys(values))}
    return np.array([code_by_value[value] for value in values], np.int32), list(code_by_value)
