"""The `load_phecodes` command."""

from pathlib import Path
from typing import Any, override

from django.core.management import CommandParser

from common.files.input_files import InputFile
from ontology.commands import DataCommand
from screening.services.disease_metadata import load_phecode_maps


class Command(DataCommand):
    help = "Load the maps by which screening links ICD codes to HPO terms."

    @override
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="ICD to phecode, and phecode to HPO")

    @override
    def handle(self, *args: Any, files: list[Path], **options: Any) -> None:
        icd_codes_by_term = load_phecode_maps([InputFile.from_file(path) for path in files])
        icd_codes = set().union(*icd_codes_by_term.values())
        self.stdout.write(f"{len(icd_codes):,} ICD codes now lead to {len(icd_codes_by_term):,} HPO terms.")
