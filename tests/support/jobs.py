"""Runs queued jobs inside a test."""

from jobs.services.embedded_worker import run_next_due_job


def run_pending_jobs():
    """Run every due job, and the jobs that those enqueue, in this thread."""
    while run_next_due_job():
        pass
