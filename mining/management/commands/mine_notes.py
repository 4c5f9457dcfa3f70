"""The `mine_notes` command."""

from collections.abc import Iterator
from typing import Any, override

from django.core.management import CommandParser

from common.commands import ResultRecord, parse_positive_int
from mining.core.notes.options import NoteMiningOptions
from mining.core.notes.sections import DEFAULT_SECTIONS, parse_sections
from mining.core.notes.tables import list_note_files
from mining.management.base import MiningCommand
from mining.models import Run
from mining.services.notes import build_notes_options
from mining.services.runs import DATE_ORDERS


class Command(MiningCommand):
    help = "Make a cohort from a table of patient, date and text, or from an OMOP note table."
    kind = Run.Kind.NOTES

    @override
    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--sections", default=", ".join(DEFAULT_SECTIONS), help="headings to keep, or “all” (%(default)s)"
        )
        parser.add_argument("--titled-only", action="store_true", help="skip a note that has none of those headings")
        parser.add_argument(
            "--months",
            type=parse_positive_int,
            default=NoteMiningOptions.months,
            help="months of phenotypes before the first mention (%(default)s)",
        )
        parser.add_argument("--before-only", action="store_true", help="exclude the day of the first mention")
        parser.add_argument(
            "--min-patients",
            type=parse_positive_int,
            default=NoteMiningOptions.min_patients,
            help="minimum patients for a disease (%(default)s)",
        )
        parser.add_argument(
            "--dates", choices=list(DATE_ORDERS), default="", help="how to read dates such as 03/04/2020"
        )

    @override
    def handle(self, *args: Any, **options: Any) -> None:
        mining_options = NoteMiningOptions(
            sections=parse_sections(options["sections"]),
            untitled=not options["titled_only"],
            months=options["months"],
            same_day=not options["before_only"],
            min_patients=options["min_patients"],
        )
        run_options = build_notes_options(
            mining_options,
            dates=options["dates"],
            rare=options["rare"],
            common=options["common"],
            replace=options["replace"],
        )
        paths = [path for input_path in options["files"] for path in list_note_files(input_path)]
        run = self.execute_run(paths, run_options, options)
        if run.cohort is None:
            return
        if not (run.owner or run.cohort.grantees.exists()):
            self.write_notice(
                "No account can use this cohort on the site yet. An administrator can share it under Cohorts."
            )
        record = {"id": run.pk, "name": run.cohort.name, "cohort": run.cohort_id} | run.report
        self.write_results(
            [record],
            as_json=options["json"],
            header=["Step", "Notes", "Patients", "Diseases"],
            build_rows=_build_table_rows,
        )


def _build_table_rows(report: ResultRecord) -> Iterator[list[Any]]:
    for step_row in report["steps"]:
        yield [step_row["step"], step_row.get("notes"), step_row["patients"], step_row.get("diseases")]
    for category_row in report["categories"]:
        yield [f"  {category_row['category']}", None, category_row["kept"], category_row["diseases"]]
    for exclusion_row in report["left_out"]:
        yield [f"Left out: {exclusion_row['reason'].lower()}", exclusion_row["notes"], None, None]
