"""The `train_composite` command."""

from pathlib import Path
from typing import Any, override

import numpy as np
from django.core.management import CommandError, CommandParser
from tqdm import tqdm

from common.commands import parse_positive_int
from composite.core.simulator import ClassSimulator
from ontology.commands import DataCommand
from ontology.services.queries import get_current_release

PROGRESS_BAR_UNITS = 1000
PROGRESS_BAR_FORMAT = "{l_bar}{bar}| {elapsed}<{remaining}"


class Command(DataCommand):
    help = "Train the hierarchical model on simulated classes. The defaults are the settings of the shipped weights."

    @override
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("out", type=Path, help="composite/core/hierarchical.npz replaces the shipped weights")
        parser.add_argument("--seed", type=int, default=2020)
        parser.add_argument("--classes", type=parse_positive_int, default=3000, help="simulated classes for each round")
        parser.add_argument("--steps", type=parse_positive_int, default=15_000, help="Adam steps for each round")

    @override
    def handle(self, *args: Any, out: Path, seed: int, classes: int, steps: int, **options: Any) -> None:
        if out.is_dir() or not out.parent.is_dir():
            raise CommandError(f"{out}: the output path must be a file in an existing directory.")
        from composite.core.training import configure_single_thread, train_weights  # noqa: PLC0415 - slow import

        configure_single_thread()
        simulator = ClassSimulator(get_current_release().catalogue)
        rng = np.random.default_rng(abs(seed))
        with tqdm(total=PROGRESS_BAR_UNITS, bar_format=PROGRESS_BAR_FORMAT, mininterval=2) as progress_bar:

            def report_progress(progress: float, message: str) -> None:
                progress_bar.set_description(message, refresh=False)
                progress_bar.update(int(progress * PROGRESS_BAR_UNITS) - progress_bar.n)

            weights = train_weights(
                simulator, rng, class_count=classes, step_count=steps, report_progress=report_progress
            )
        out.write_bytes(weights.to_bytes())
        self.stdout.write(weights.checksum)
