"""The `load_encoder` command."""

import os
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from tqdm import tqdm

from ontology.commands import DataCommand
from ontology.services.encoder import REPOSITORY, load_encoder

MAX_THREAD_COUNT = 8


class Command(DataCommand):
    help = f"Download a small sentence encoder ({REPOSITORY}, 23 MB) and add it to term search."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--from", dest="source", type=Path, help="a directory with the model’s files, instead of a download"
        )

    def handle(self, *args: Any, source: Path | None, **options: Any) -> None:
        thread_count = min(os.cpu_count() or 1, MAX_THREAD_COUNT)
        with tqdm(total=100, bar_format="{l_bar}{bar}| {remaining} left", mininterval=2, leave=False) as bar:

            def report_progress(progress: float, message: str) -> None:
                if message != bar.desc:
                    bar.set_description_str(message, refresh=False)
                    bar.reset()
                bar.update(round(100 * progress) - bar.n)

            load_encoder(report_progress, source_directory=source, thread_count=thread_count)
        self.write_notice("Term search now uses the sentence encoder.")
