"""What every management command shares: one-line errors, progress, and output as a table or JSON Lines."""

import json
import os
import sys
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from common.errors import DomainError
from common.web.server_errors import describe_infrastructure_error

type ResultRecord = dict[str, Any]


def parse_positive_int(text: str) -> int:
    """Return `text` as an integer of at least 1. It is the argparse type of counts such as --top."""
    if not text.strip().isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number of at least 1, but got {text!r}")
    return int(text)


class ProjectCommand(BaseCommand):
    # The system checks import every view, which is too slow for a quick command. The tests run them.
    requires_system_checks = []
    suppressed_base_arguments = {"--version", "--verbosity", "--settings", "--pythonpath", "--traceback"}
    suppressed_base_arguments |= {"--no-color", "--force-color"}

    def create_parser(self, prog_name: str, subcommand: str, **options: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **options)
        parser.add_argument("--demo", action="store_true", help="use the demo’s data, which is kept apart")
        return parser

    def prepare_data(self) -> None:
        """Runs before `handle`, with the same error handling."""

    def execute(self, *arguments: Any, **options: Any) -> Any:
        try:
            self.prepare_data()
            return super().execute(*arguments, **options)
        except DomainError as error:
            raise CommandError(error) from error
        except BrokenPipeError:
            # The reader, such as `head`, has closed the pipe. Python would fail again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (OSError, OperationalError) as error:
            raise CommandError(f"{describe_infrastructure_error(error) or 'A file cannot be used.'} {error}") from error

    def write_notice(self, message: str) -> None:
        self.stderr.write(message, style_func=str)

    def report_progress(self, progress: float, message: str) -> None:
        self.write_notice(f"{message}…")


class TableCommand(ProjectCommand):
    """A command that writes records as a table, or with --json as JSON Lines."""

    def create_parser(self, prog_name: str, subcommand: str, **options: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **options)
        parser.add_argument("--json", action="store_true", help="write one JSON object a line")
        return parser

    def write_results(
        self,
        records: Iterable[ResultRecord],
        *,
        as_json: bool,
        header: Sequence[str],
        build_rows: Callable[[ResultRecord], Iterable[Sequence[Any]]],
    ) -> None:
        """Write `records` to standard output. For a table, `build_rows` returns the rows of one record."""
        if as_json:
            for record in records:
                self.stdout.write(json.dumps(record))
            return
        from tabulate import tabulate  # noqa: PLC0415 - slow import

        rows = [list(map(_round_cell, row)) for record in records for row in build_rows(record)]
        self.stdout.write(tabulate(rows, header, disable_numparse=True))


def _round_cell(value: Any) -> Any:
    return round(value, 3) if isinstance(value, float) else value
