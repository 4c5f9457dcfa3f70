"""The `evaluate_cohort` command."""

from typing import Any

from django.core.management import CommandParser

from diagnosis.models import Evaluation
from diagnosis.services.cohorts import get_cohort_by_name
from diagnosis.services.evaluations import build_configuration_table, run_cohort_evaluation
from ontology.commands import ResultCommand


class Command(ResultCommand):
    help = "Cross-validate the collaborative filter on a cohort. The result also appears on the cohort’s page."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")

    def handle(self, *, name: str, **options: Any) -> None:
        cohort = get_cohort_by_name(name)
        report = run_cohort_evaluation(cohort, self.report_progress)
        Evaluation.objects.create(cohort=cohort, report=report)
        header, *rows = build_configuration_table(report)
        self.write_results([report], as_json=options["json"], header=list(map(str, header)), build_rows=lambda _: rows)
