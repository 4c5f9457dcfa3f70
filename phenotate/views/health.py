"""The liveness and readiness endpoints, for a process supervisor or a monitor."""

import shutil
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.utils import timezone

from accounts.services.throttling import get_rate_limiter
from common.web.scheduling import interactive_view
from jobs.models import Job
from ontology.services.queries import get_current_release

MIN_FREE_BYTES = 200 * 2**20
MAX_QUEUE_WAIT = timedelta(minutes=5)


def are_queues_served() -> bool:
    """Return False if a job has waited `MAX_QUEUE_WAIT` in a queue in which no job is running."""
    active_queues = Job.objects.filter(state=Job.State.RUNNING, lease_expires_at__gt=timezone.now()).values("queue")
    return (
        not Job.objects.filter_due()
        .filter(not_before__lt=timezone.now() - MAX_QUEUE_WAIT)
        .exclude(queue__in=active_queues)
        .exists()
    )


READINESS_CHECKS: dict[str, Callable[[], object]] = {
    "database": get_current_release,
    "ontology": lambda: len(get_current_release().ontology),
    "disk": lambda: shutil.disk_usage(settings.DATA_DIR).free > MIN_FREE_BYTES,
    "broker": lambda: get_rate_limiter(settings.REDIS_URL).storage.check(),
    "workers": are_queues_served,
}


def run_check(check: Callable[[], object]) -> bool:
    """Return whether `check` returns a true value without raising."""
    try:
        return bool(check())
    except Exception:
        return False


@interactive_view
@login_not_required
def check_liveness(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


@login_not_required
def check_readiness(request: HttpRequest) -> JsonResponse:
    results = {name: run_check(check) for name, check in READINESS_CHECKS.items()}
    return JsonResponse(results, status=200 if all(results.values()) else 503)
