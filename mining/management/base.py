"""The base class of the mining commands, which start or resume a run and execute its jobs."""

import multiprocessing
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, override

import psutil
from django.core.management import CommandError, CommandParser
from django.db import connection

from accounts.services.grants import get_grantee_by_email
from common.commands import parse_positive_int
from jobs.services.execution import execute_next_job
from mining.management.worker_process import run_shard_worker
from mining.models import Run
from mining.services import local_execution, runs
from mining.services.progress import compute_run_progress
from ontology.commands import ResultCommand

PROGRESS_INTERVAL_SECONDS = 3
DEFAULT_WORKER_COUNT = min(psutil.cpu_count(logical=False) or 1, 8)
RESUME_HINT = "Run the same command again to resume from the last finished shard."


class MiningCommand(ResultCommand):
    kind: Run.Kind

    @override
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("files", nargs="+", type=Path, help="files, plain or gzipped, or directories of them")
        parser.add_argument(
            "--owner", metavar="EMAIL", help="the expert who owns the run; by default, administrators manage it"
        )
        parser.add_argument(
            "--rare", action="append", default=[], metavar="ID", help="count this disease as rare; may repeat"
        )
        parser.add_argument(
            "--common", action="append", default=[], metavar="ID", help="do not count this one; may repeat"
        )
        parser.add_argument(
            "--workers", type=parse_positive_int, default=DEFAULT_WORKER_COUNT, help="number of processes (%(default)s)"
        )
        parser.add_argument("--replace", action="store_true", help="replace the result or unfinished run of this name")
        parser.add_argument(
            "--background", action="store_true", help="leave the work to the site’s workers, and return at once"
        )

    def execute_run(self, paths: list[Path], run_options: dict[str, Any], options: dict[str, Any]) -> Run:
        """Start or resume a run on `paths`, and return it when it is done or, with --background, queued.

        `run_options` is the value of `Run.options`, and `options` has the command's parsed arguments.
        """
        name = options["name"]
        owner = get_grantee_by_email(options["owner"]) if options["owner"] else None
        run = local_execution.resume_interrupted_run(
            kind=self.kind, name=name, owner=owner, paths=paths, options=run_options
        )
        if run:
            self.write_notice(f"Resuming the interrupted run. {compute_run_progress(run).message}.")
        else:
            run = runs.start_run(self.kind, name=name, owner=owner, paths=paths, options=run_options)
        if options["background"]:
            self.write_notice(f"The run is queued. Its page is {run.get_absolute_url()}.")
            return run
        try:
            with self._report_progress_periodically(run.pk):
                _execute_run_jobs(run, options["workers"])
        except KeyboardInterrupt:
            raise CommandError(f"Interrupted. {RESUME_HINT}") from None
        except Run.DoesNotExist:
            raise CommandError("The run was deleted.") from None
        if run.stage != Run.Stage.DONE:
            runs.delete_run(run=run, actor=None)
            raise CommandError(run.error_message)
        return run

    @contextmanager
    def _report_progress_periodically(self, run_id: int) -> Iterator[None]:
        """Write each new progress message of the run from a thread, for the duration of the block."""
        stop_event = threading.Event()

        def report_until_stopped() -> None:
            last_message = ""
            while not stop_event.wait(PROGRESS_INTERVAL_SECONDS):
                run = Run.objects.filter(pk=run_id).first()
                if run is None:
                    break
                progress = compute_run_progress(run)
                if run.is_active and progress.message != last_message:
                    last_message = progress.message
                    self.write_notice(f"{progress.fraction:4.0%}  {progress.message}")
            connection.close()

        threading.Thread(target=report_until_stopped, daemon=True).start()
        try:
            yield
        finally:
            stop_event.set()


def _execute_run_jobs(run: Run, worker_count: int) -> None:
    """Execute the jobs of `run` until it is inactive, on up to `worker_count` processes including this one."""
    local_execution.raise_concurrency(run, worker_count)
    has_started_workers = False
    with ExitStack() as exit_stack:
        while run.is_active:
            progress = compute_run_progress(run)
            if progress.is_stopped:
                raise CommandError(f"{progress.message} {RESUME_HINT}")
            if run.stage == Run.Stage.MINING and not has_started_workers:
                has_started_workers = True
                pending_shard_count = progress.shard_count - progress.finished_shard_count
                for _ in range(min(worker_count, pending_shard_count) - 1):
                    process = multiprocessing.get_context("spawn").Process(target=run_shard_worker, args=[run.pk])
                    process.start()
                    exit_stack.callback(process.join)
                    exit_stack.callback(process.kill)
            execute_next_job(run.pending_jobs)
            run.refresh_from_db()
