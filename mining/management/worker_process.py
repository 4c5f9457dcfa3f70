"""The entry point of a command's worker processes. It is imported before Django is set up."""

import multiprocessing
import signal

import django


def run_shard_worker(run_id: int) -> None:
    """Execute the run's shard jobs until it leaves the mining stage or the parent process exits."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent process kills its workers.
    django.setup()
    from jobs.services.execution import execute_next_job  # noqa: PLC0415 - imports models
    from mining.models import Run  # noqa: PLC0415 - imports models

    parent_process = multiprocessing.parent_process()
    while parent_process and parent_process.is_alive():
        run = Run.objects.filter(pk=run_id, stage=Run.Stage.MINING).first()
        if run is None:
            return
        execute_next_job(run.pending_jobs)
