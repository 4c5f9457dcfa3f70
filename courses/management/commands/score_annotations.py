"""The `score_annotations` command."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, override

from django.core.management import CommandParser

from common.commands import ResultRecord
from common.errors import FileFormatError
from common.files.input_files import MEGABYTE, InputFile
from ontology.commands import ResultCommand
from ontology.core.jaccard import compute_overlaps
from ontology.core.ontology import Ontology
from ontology.services.queries import get_release_by_version

MAX_FILE_BYTES = 64 * MEGABYTE
MAX_PAIRS = 200_000
MAX_PRINTED_NOTICES = 100
TABLE_HEADINGS = {"id": "Id", "jaccard": "Jaccard", "intersection": "Intersection", "union": "Union"}


@dataclass(frozen=True, slots=True)
class AnnotationPair:
    """A student's annotation and its standard, as current phenotype ids."""

    id: Any
    student_term_ids: tuple[str, ...]
    standard_term_ids: tuple[str, ...]
    ignored_term_ids: list[str]


def get_term_ids(record: ResultRecord, key: str, *, file_name: str, line_number: int) -> list[str]:
    """Return `record[key]`. Raise `FileFormatError` unless it is a list of strings."""
    term_ids = record.get(key)
    if not isinstance(term_ids, list) or not all(isinstance(term_id, str) for term_id in term_ids):
        raise FileFormatError(file_name, f"“{key}” must be a list of HPO ids.", line=line_number)
    return term_ids


def read_pairs(input_file: InputFile, ontology: Ontology) -> tuple[list[AnnotationPair], dict[str, int]]:
    """Return the pairs in `input_file`, and the first line number of each notice about an ignored or replaced id."""
    pairs: list[AnnotationPair] = []
    line_numbers_by_notice: dict[str, int] = {}
    for line_number, record in input_file.iter_json_records():
        if len(pairs) == MAX_PAIRS:
            raise FileFormatError(input_file.name, f"the file holds more than {MAX_PAIRS:,} pairs.")
        raw_student_ids = get_term_ids(record, "student", file_name=input_file.name, line_number=line_number)
        raw_standard_ids = get_term_ids(record, "standard", file_name=input_file.name, line_number=line_number)
        student = ontology.resolve_phenotypes(raw_student_ids)
        standard = ontology.resolve_phenotypes(raw_standard_ids)
        ignored_notices = student.ignored | standard.ignored
        notices = ignored_notices | student.replaced | standard.replaced
        for notice in notices.values():
            line_numbers_by_notice.setdefault(notice, line_number)
        pair_id = record.get("id", len(pairs) + 1)
        pairs.append(AnnotationPair(pair_id, student.ids, standard.ids, list(ignored_notices)))
    if not pairs:
        raise FileFormatError(input_file.name, "the file is empty.")
    return pairs, line_numbers_by_notice


def score_pairs(pairs: list[AnnotationPair], ontology: Ontology) -> list[ResultRecord]:
    """Return one output record for each of `pairs`."""
    overlaps = compute_overlaps(
        ontology, [pair.student_term_ids for pair in pairs], [pair.standard_term_ids for pair in pairs]
    )
    return [
        {
            "id": pair.id,
            "ignored": pair.ignored_term_ids,
            "jaccard": overlap.jaccard,
            "intersection": overlap.intersection,
            "union": overlap.union,
        }
        for pair, overlap in zip(pairs, overlaps, strict=True)
    ]


class Command(ResultCommand):
    help = "Score annotations against standards by the Jaccard index over ancestor-closed sets."

    @override
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help='JSON Lines of {"student": [ids], "standard": [ids]}')
        parser.add_argument("--release", metavar="VERSION", help="a loaded HPO version; by default the current one")

    @override
    def handle(self, *args: Any, file: Path, release: str | None, **options: Any) -> None:
        ontology = get_release_by_version(release).ontology
        input_file = InputFile.from_file(file, max_bytes=MAX_FILE_BYTES)
        pairs, line_numbers_by_notice = read_pairs(input_file, ontology)
        self._write_id_notices(input_file.name, line_numbers_by_notice)
        self.write_results(
            score_pairs(pairs, ontology),
            as_json=options["json"],
            header=list(TABLE_HEADINGS.values()),
            build_rows=lambda record: [[record[key] for key in TABLE_HEADINGS]],
        )

    def _write_id_notices(self, file_name: str, line_numbers_by_notice: dict[str, int]) -> None:
        """Write the first `MAX_PRINTED_NOTICES` notices to standard error, then the count of the others."""
        for notice, line_number in islice(line_numbers_by_notice.items(), MAX_PRINTED_NOTICES):
            self.write_notice(f"{file_name}, line {line_number}: {notice}")
        omitted_count = len(line_numbers_by_notice) - MAX_PRINTED_NOTICES
        if omitted_count > 0:
            self.write_notice(f"{omitted_count:,} more ids were ignored or replaced.")
