"""The Celery application. Every job is the one task `run_job`, with or without a broker."""

import os

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "phenotate.settings")

celery_app = Celery("phenotate", broker=settings.REDIS_URL or "memory://")
celery_app.conf.update(
    task_default_queue="light",
    task_ignore_result=True,
    task_publish_retry=False,
    worker_prefetch_multiplier=1,
    worker_hijack_root_logger=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"socket_connect_timeout": 2, "max_retries": 0},
    beat_schedule={"sweep": {"task": "sweep_jobs", "schedule": 10.0, "options": {"expires": 10}}},
)


@celery_app.task(name="run_job")
def run_job(job_id: int) -> None:
    from jobs.services.execution import execute_job  # noqa: PLC0415 - Celery loads this module before Django

    execute_job(job_id)


@celery_app.task(name="sweep_jobs")
def sweep_jobs() -> None:
    from jobs.services.queue import sweep_queues  # noqa: PLC0415 - Celery loads this module before Django

    sweep_queues()
