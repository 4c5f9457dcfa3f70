"""The `find_neighbours` command."""

from typing import Any

from django.core.management import CommandParser

from common.commands import ResultRecord, parse_positive_int
from common.errors import DomainError
from diagnosis.core.collaborative import DEFAULT_NEIGHBOUR_COUNTS
from diagnosis.core.similarity import MEASURES
from diagnosis.serializers import MAX_NEIGHBOUR_COUNT
from diagnosis.services.cohorts import find_cohort_neighbours, get_cohort_by_name
from ontology.commands import ResultCommand


class Command(ResultCommand):
    help = "List the most similar patients of every patient in a cohort."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--method", choices=MEASURES, default="tanimoto")
        parser.add_argument(
            "--k", type=parse_positive_int, help="the number of neighbours; the default depends on --method"
        )

    def handle(self, *, name: str, method: str, **options: Any) -> None:
        neighbour_count = options["k"] or DEFAULT_NEIGHBOUR_COUNTS[method]
        if neighbour_count > MAX_NEIGHBOUR_COUNT:
            raise DomainError(f"--k can be at most {MAX_NEIGHBOUR_COUNT:,}, not {neighbour_count:,}.")
        self.write_notice("Comparing all pairs of patients…")
        self.write_results(
            find_cohort_neighbours(get_cohort_by_name(name), method, neighbour_count),
            as_json=options["json"],
            header=["Patient", "Neighbour", "Similarity"],
            build_rows=_build_rows,
        )


def _build_rows(result: ResultRecord) -> list[list[Any]]:
    return [[result["id"], neighbour["id"], neighbour["similarity"]] for neighbour in result["neighbours"]]
