"""The `screen` command."""

from pathlib import Path
from typing import Any, override

from django.core.management import CommandParser

from common.commands import ResultRecord, parse_positive_int
from common.files.input_files import InputFile
from common.files.large.dates import DATE_ORDER_FORMATS
from ontology.commands import ResultCommand
from ontology.services.queries import get_disease
from screening.core.evaluation import METRIC_LABELS
from screening.core.ranking import Ranking
from screening.core.study import DEFAULT_LIST_SIZE, DEFAULT_METHOD, ENCODING_CHOICES, METHODS, TrainingOptions
from screening.services.batch_screening import BatchOptions, screen_extract

SEARCH_OPTION_HELP = {
    "--target": "a code or wildcard search that marks known cases, such as E80.21 or 'note: porph*'",
    "--mention": "a search for the disease’s names and related codes; by default, derived from its name",
    "--test": "a search for the disease’s specific tests; tested patients are on neither list",
    "--leak": "features to exclude in addition to the flagged ones",
    "--keep": "flagged features to use despite their flags",
}
COUNT_LABELS = {
    "patients": "Patients",
    "known_cases": "Known cases",
    "features": "Features",
    "leaks": "Leaks",
    "candidates": "Candidates",
}


class Command(ResultCommand):
    help = "Rank the patients of an EHR extract by how much they resemble undiagnosed cases of one disease."

    @override
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("input_path", type=Path, metavar="PATH", help="OMOP or Synthea tables, or one long table")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the output directory")
        for flag, help_text in SEARCH_OPTION_HELP.items():
            parser.add_argument(flag, action="append", default=[], metavar="SEARCH", help=f"{help_text} (repeatable)")
        parser.add_argument("--reject", type=Path, metavar="FILE", help="ids of cases that review rejected, one a line")
        profile_group = parser.add_mutually_exclusive_group()
        profile_group.add_argument(
            "--disease", metavar="ID", help="the disease whose profile to use; by default, the one named as the target"
        )
        profile_group.add_argument("--no-profile", action="store_true", help="train on the known cases only")
        parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD)
        parser.add_argument("--encoding", choices=ENCODING_CHOICES, default="log", help="of counts, for svm")
        parser.add_argument("--gamma", type=float, help="for svm; by default, selected by a grid search")
        parser.add_argument(
            "--top", type=parse_positive_int, default=DEFAULT_LIST_SIZE, metavar="N", help="patients in each list"
        )
        parser.add_argument("--dates", choices=DATE_ORDER_FORMATS, default="", help="how to read 03/04/2020")

    @override
    def handle(self, *args: Any, input_path: Path, **options: Any) -> None:
        output_directory = options["out"]
        ranking = screen_extract(input_path, build_batch_options(options), output_directory, self.write_notice)
        for warning in ranking.results["warnings"]:
            self.write_notice(warning)
        self.write_notice(f"Wrote candidates.csv, features.csv, scores.csv and the report to {output_directory}.")
        self.write_results(
            [build_summary(ranking, output_directory)],
            as_json=options["json"],
            header=["Figure", "Value"],
            build_rows=build_summary_rows,
        )


def build_batch_options(options: dict[str, Any]) -> BatchOptions:
    """Return the `BatchOptions` for the parsed command-line `options`."""
    return BatchOptions(
        rejected_patient_ids=read_patient_ids(options["reject"]) if options["reject"] else frozenset(),
        definition=options["target"],
        training_options=TrainingOptions(
            method=options["method"], encoding=options["encoding"], gamma=options["gamma"], list_size=options["top"]
        ),
        disease=get_disease(options["disease"]) if options["disease"] else None,
        should_infer_disease=not options["no_profile"],
        mentions=options["mention"],
        tests=options["test"],
        extra_leaks=options["leak"],
        retained_features=options["keep"],
        date_order=options["dates"],
    )


def read_patient_ids(path: Path) -> frozenset[str]:
    lines = InputFile.from_file(path).read_text().splitlines()
    return frozenset(line.strip() for line in lines if line.strip())


def build_summary(ranking: Ranking, output_directory: Path) -> ResultRecord:
    """Return the `--json` record: the run's results, with the metrics but not the curves of the evaluation."""
    summary: ResultRecord = ranking.results | {"candidates": len(ranking.candidates), "out": str(output_directory)}
    evaluation = summary.pop("evaluation")
    summary["metrics"] = evaluation["metrics"] if evaluation else None
    return summary


def build_summary_rows(summary: ResultRecord) -> list[list[str]]:
    rows = [[label, f"{summary[key]:,}"] for key, label in COUNT_LABELS.items()]
    if summary["metrics"]:
        for metric_name, label in METRIC_LABELS.items():
            metric = summary["metrics"][metric_name]
            rows.append([label, f"{metric['mean']:.4f} (SD {metric['sd']:.4f})"])
    return rows
