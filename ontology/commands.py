"""The base classes of commands that need a migrated database with an HPO release."""

from typing import override

from common.commands import ProjectCommand, TableCommand
from ontology.services.bootstrap import prepare_data_directory


class DataCommand(ProjectCommand):
    @override
    def prepare_data(self) -> None:
        prepare_data_directory(self.report_progress)


class ResultCommand(DataCommand, TableCommand):
    """A `DataCommand` that writes a table or JSON Lines."""
