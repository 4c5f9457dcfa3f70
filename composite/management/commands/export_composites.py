"""The `export_composites` command."""

import sys
from pathlib import Path
from typing import Any, override

from django.core.management import CommandError, CommandParser

from common.commands import parse_positive_int
from composite.services.exports import FORMAT_LABELS, export_publications, select_publications
from ontology.commands import DataCommand

BINARY_SUFFIXES = (".xlsx", ".zip")


class Command(DataCommand):
    help = "Export published composites: those of the given diseases, or all."

    @override
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("diseases", nargs="*", metavar="ID")
        parser.add_argument("--format", choices=list(FORMAT_LABELS), default="hpoa")
        parser.add_argument("--closure", action="store_true", help="list every ancestor too")
        parser.add_argument("--at-version", type=parse_positive_int, help="an earlier version of one disease")
        parser.add_argument("--out", type=Path, help="a file or an existing directory; default: standard output")

    @override
    def handle(self, *args: Any, diseases: list[str], at_version: int | None, out: Path | None, **options: Any) -> None:
        publications = select_publications(user=None, disease_ids=diseases, version=at_version)
        export_file = export_publications(publications, options["format"], include_implied=options["closure"])
        if out is None:
            if export_file.name.endswith(BINARY_SUFFIXES) and sys.stdout.isatty():
                raise CommandError(f"{export_file.name} is not text. Specify an output path with --out.")
            sys.stdout.buffer.write(export_file.data)
            return
        output_path = out / export_file.name if out.is_dir() else out
        try:
            output_path.write_bytes(export_file.data)
        except OSError as error:
            raise CommandError(f"{output_path}: {error.strerror}.") from error
        self.write_notice(f"Wrote {output_path}")
