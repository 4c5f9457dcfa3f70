from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from ontology.commands import DataCommand
from phenotate.backups.archives import write_backup


class Command(DataCommand):
    help = "Write the database and files to one zip. The site can keep running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="the zip to create")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        write_backup(file, self.report_progress)
        self.stdout.write(f"Wrote {file}. It holds everyone’s work and the site’s secret key: keep it private.")
