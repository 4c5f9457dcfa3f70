"""The `load_cohort` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from tqdm import tqdm

from accounts.services.grants import get_grantee_by_email
from common.commands import ResultRecord
from diagnosis.core.patient_files import PatientFileReader
from diagnosis.models import Cohort
from diagnosis.services import cohorts
from ontology.commands import ResultCommand

COUNT_LABELS = {
    "patients": "Patients",
    "diseases": "Diseases",
    "phenotypes": "Phenotypes",
    "groups": "Publications and families",
}
REASON_LIST_LABELS = {"left_out": "Left out", "ignored": "Ignored", "replaced": "Replaced"}


class Command(ResultCommand):
    help = "Import diagnosed patients as a cohort, and report what was omitted."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "files", nargs="+", type=Path, help="phenopackets, JSON Lines or a table; or a directory or zip of them"
        )
        parser.add_argument(
            "--owner", metavar="EMAIL", help="the expert who may share and delete it; by default, administrators"
        )
        parser.add_argument(
            "--grant", action="append", default=[], metavar="EMAIL", help="let this expert use it; may repeat"
        )
        parser.add_argument(
            "--replace", action="store_true", help="replace the owner’s cohort of this name, preserving its grants"
        )

    def handle(self, *, name: str, files: list[Path], **options: Any) -> None:
        owner = get_grantee_by_email(options["owner"]) if options["owner"] else None
        grantees = [get_grantee_by_email(email) for email in options["grant"]]
        replaced_cohort = Cohort.objects.filter(owner=owner, name=name.strip()).first() if options["replace"] else None
        reader = PatientFileReader()
        cohort = cohorts.create_cohort(
            name=name,
            records=tqdm(reader.read_paths(files), unit=" patients", delay=2, disable=None),
            owner=owner,
            origin=cohorts.format_origin(files),
            skipped_files=reader.skipped_files,
            replaced_cohort=replaced_cohort,
        )
        for user in grantees:
            cohorts.grant_cohort_access(cohort=cohort, user=user, actor=None)
        if not (owner or cohort.grantees.exists()):
            self.write_notice(
                "No account can use this cohort on the site yet. An administrator can share it under Cohorts."
            )
        result = {"id": cohort.pk, "name": cohort.name} | cohort.report
        self.write_results([result], as_json=options["json"], header=[cohort.name, "Count"], build_rows=_build_rows)


def _build_rows(report: ResultRecord) -> Iterator[list[Any]]:
    for key, label in COUNT_LABELS.items():
        yield [label, report[key]]
    for key, label in REASON_LIST_LABELS.items():
        for item in report[key]:
            yield [f"{label}: {item['reason']}", item["patients"]]
    for file_name in report["skipped_files"]:
        yield [f"Skipped the file {file_name}", ""]
