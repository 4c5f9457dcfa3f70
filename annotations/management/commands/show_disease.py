"""The `show_disease` command, which prints disease profiles."""

from collections.abc import Iterator
from typing import Any, override

from django.core.management import CommandParser

from annotations.services.profiles import get_profile
from common.commands import ResultRecord
from ontology.commands import ResultCommand
from ontology.services.queries import get_current_release, get_disease

TABLE_HEADER = ["Id", "Name", "Status", "Frequency", "Source"]


def build_profile_rows(profile: ResultRecord) -> Iterator[list[Any]]:
    """Yield a table row for the disease of `profile`, then one for each of its terms."""
    yield [profile["id"], profile["name"]]
    for status in ("present", "absent"):
        for term in profile[status]:
            yield [f"· {term['id']}", term["label"], status, term.get("frequency") or "", term["source"]]


class Command(ResultCommand):
    help = "Show the phenotypes of diseases, from HPOA and published composites."

    @override
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("ids", nargs="+", metavar="ID", help="such as OMIM:154700 or ORPHA:558")

    @override
    def handle(self, *args: Any, ids: list[str], **options: Any) -> None:
        release = get_current_release()
        profiles = [get_profile(get_disease(raw_id), release, viewer=None).to_json() for raw_id in ids]
        self.write_results(profiles, as_json=options["json"], header=TABLE_HEADER, build_rows=build_profile_rows)
