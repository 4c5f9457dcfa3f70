"""The `load_hierarchy` command."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from common.files.input_files import InputFile
from diagnosis.models import Hierarchy
from diagnosis.services.hierarchies import load_hierarchy, remove_hierarchy
from ontology.commands import DataCommand


class Command(DataCommand):
    help = "Use a table instead of Mondo for the evaluation’s related (SNOMED CT) or same-category (GARD) matching."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("kind", choices=Hierarchy.Kind.values)
        exclusive_group = parser.add_mutually_exclusive_group(required=True)
        exclusive_group.add_argument(
            "file", nargs="?", type=Path, help="columns: child and parent, or disease and category"
        )
        exclusive_group.add_argument("--remove", action="store_true", help="remove the table and use Mondo")

    def handle(self, *, kind: str, file: Path | None, **options: Any) -> None:
        if file is None:
            remove_hierarchy(kind=kind, actor=None)
            self.write_notice("The table is removed.")
            return
        hierarchy = load_hierarchy(kind=kind, input_file=InputFile.from_file(file, name=file.name), actor=None)
        self.write_notice(f"Loaded {hierarchy.name}, with {hierarchy.size:,} entries. New evaluations use it.")
