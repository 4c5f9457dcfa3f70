from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from jobs.core.priority import lower_worker_priority
from jobs.models import Job
from jobs.services import embedded_worker
from jobs.services.celery import celery_app
from ontology.commands import DataCommand
from phenotate.server.processes import exit_with_parent


class Command(DataCommand):
    help = "Run background jobs. `serve` starts a worker itself unless REDIS_URL is set."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--queue", choices=Job.Queue.values, help="with Redis: take only this queue")

    def handle(self, *args: Any, queue: str | None, **options: Any) -> None:
        lower_worker_priority()
        exit_with_parent()
        if not settings.REDIS_URL:
            embedded_worker.run_embedded_worker()
        queues = [queue] if queue else Job.Queue.values
        # The sweep is harmless to repeat, so every worker of the light queue may schedule it.
        beat = ["--beat", "--scheduler=celery.beat:Scheduler"] if Job.Queue.LIGHT in queues else []
        celery_app.worker_main(
            ["--quiet", "worker", f"--queues={','.join(queues)}", f"--hostname={queue or 'all'}@%h", *beat]
        )
