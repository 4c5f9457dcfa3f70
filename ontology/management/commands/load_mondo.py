"""The `load_mondo` command."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from common.files.input_files import InputFile
from ontology.commands import DataCommand
from ontology.services.derived_files import prepare_derived_files
from ontology.services.release_updates import fetch_mondo_release
from ontology.services.releases import activate_mondo_release


class Command(DataCommand):
    help = "Load and activate a Mondo release, which links equivalent and related diseases."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, help="mondo.obo or mondo.json; downloaded if omitted")

    def handle(self, *args: Any, file: Path | None, **options: Any) -> None:
        source = InputFile.from_file(file) if file else None
        release = fetch_mondo_release(source, self.report_progress)
        release = activate_mondo_release(release, actor=None)
        prepare_derived_files()
        self.stdout.write(f"{release} is in use, with {len(release.mondo.names):,} diseases.")
