"""The `find_terms` command."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from common.commands import ResultRecord, parse_positive_int
from common.errors import FileFormatError
from common.files.input_files import InputFile
from ontology.commands import ResultCommand
from ontology.models import Release
from ontology.services.queries import get_current_release
from ontology.services.search import find_terms


class Command(ResultCommand):
    help = "Find the HPO terms for each line of a text file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="one query a line")
        parser.add_argument("--top", type=parse_positive_int, default=5, help="terms to list for each query")

    def handle(self, *args: Any, file: Path, top: int, **options: Any) -> None:
        lines = InputFile.from_file(file).read_text().split("\n")
        queries = [line.strip() for line in lines if line.strip()]
        if not queries:
            raise FileFormatError(str(file), "the file is empty.")
        release = get_current_release()
        self.write_results(
            (_build_result_record(release, query, top) for query in queries),
            as_json=options["json"],
            header=["Query", "Term", "Label", "Matched", "Absent"],
            build_rows=_build_table_rows,
        )


def _build_result_record(release: Release, query: str, limit: int) -> ResultRecord:
    hits = find_terms(release, query, limit)
    terms = [{"id": hit.id, "label": hit.label, "matched": hit.matched, "absent": hit.absent} for hit in hits]
    return {"query": query, "terms": terms}


def _build_table_rows(record: ResultRecord) -> list[list[Any]]:
    if not record["terms"]:
        return [[record["query"], "no match"]]
    return [[record["query"], *term.values()] for term in record["terms"]]
