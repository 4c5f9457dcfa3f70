"""The `diagnose` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from tqdm import tqdm

from common.commands import ResultRecord, parse_positive_int
from common.errors import DomainError
from diagnosis.core.collaborative import FUSION_LABELS, NEAREST, NEIGHBOURHOOD_LABELS, THRESHOLD
from diagnosis.core.patient_files import PatientFileReader
from diagnosis.services.cohorts import get_cohort_by_name
from diagnosis.services.explanations import explain_ranking
from diagnosis.services.ranking import DISCLAIMER, METHOD_LABELS, POOR_FIT_NOTICE, Ranker, RankingOptions
from ontology.commands import ResultCommand

HEADER = ["Patient", "Rank", "Disease", "Ids", "Score", "Probability"]


class Command(ResultCommand):
    help = f"Rank diseases for each patient. {DISCLAIMER}"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "files", nargs="+", type=Path, help="JSON Lines, a table or phenopackets; or a directory or zip of them"
        )
        parser.add_argument(
            "--cohort", action="append", default=[], metavar="NAME", help="also learn from this cohort; may repeat"
        )
        parser.add_argument("--method", choices=METHOD_LABELS, default=RankingOptions.method)
        parser.add_argument("--top", type=parse_positive_int, default=RankingOptions.top, metavar="N")
        parser.add_argument("--no-crowd", action="store_true", help="exclude published composites")
        parser.add_argument(
            "--explain", action="store_true", help="with --json, add matches, similar patients and next findings"
        )
        group = parser.add_argument_group("for the collaborative filtering methods")
        group.add_argument("--fusion", choices=FUSION_LABELS, default=RankingOptions.fusion)
        group.add_argument("--neighbourhood", choices=NEIGHBOURHOOD_LABELS)
        group.add_argument("--k", type=parse_positive_int, help="the number of nearest neighbours")
        group.add_argument("--threshold", type=float, metavar="T", help="use all neighbours with a higher similarity")

    def handle(self, *, files: list[Path], **options: Any) -> None:
        ranking_options = _build_ranking_options(options)
        reader = PatientFileReader()
        # All records are read first, so that an invalid line fails the command before it writes any output.
        records = list(reader.read_paths(files))
        for file_name in reader.skipped_files:
            self.write_notice(f"Skipped {file_name}, which is not a patient file.")
        ranker = Ranker(ranking_options, viewer=None)
        results = (
            (explain_ranking(ranker, record) for record in records)
            if options["explain"]
            else ranker.iter_results(records)
        )
        results_with_progress = tqdm(results, total=len(records), unit=" patients", delay=2, disable=None)
        self.write_results(results_with_progress, as_json=options["json"], header=HEADER, build_rows=self.build_rows)

    def build_rows(self, result: ResultRecord) -> Iterator[list[Any]]:
        """Write the notices of one patient's `result`, and yield its table rows."""
        patient_id = result["id"]
        for notice in result["notices"]:
            self.write_notice(f"{patient_id}: {notice}")
        if result["poor_fit"]:
            self.write_notice(f"{patient_id}: {POOR_FIT_NOTICE}")
        if not result["diseases"]:
            yield [patient_id, "", "No disease could be ranked", "", "", ""]
        for rank, disease in enumerate(result["diseases"], 1):
            name = f"{disease['name']} (crowd-derived)" if disease["crowd"] else disease["name"]
            yield [patient_id, rank, name, " ".join(disease["ids"]), disease["score"], disease.get("probability", "")]


def _build_ranking_options(options: dict[str, Any]) -> RankingOptions:
    threshold = options["threshold"]
    if threshold is not None and not 0 <= threshold <= 1:
        raise DomainError(f"--threshold must be between 0 and 1, not {threshold}.")
    default_neighbourhood = NEAREST if threshold is None else THRESHOLD
    return RankingOptions(
        method=options["method"],
        cohorts=[get_cohort_by_name(name).pk for name in options["cohort"]],
        use_crowd=not options["no_crowd"],
        top=options["top"],
        fusion=options["fusion"],
        neighbourhood=options["neighbourhood"] or default_neighbourhood,
        k=options["k"],
        threshold=threshold,
    )
