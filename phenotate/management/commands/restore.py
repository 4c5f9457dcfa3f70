from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from common.commands import ProjectCommand
from phenotate.backups.archives import restore_backup


class Command(ProjectCommand):
    help = "Restore a backup into an empty installation, on SQLite or PostgreSQL."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="a zip that `backup` wrote")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        restore_backup(file, self.report_progress)
        self.stdout.write(f"Restored {file}. Start the site with `serve`.")
