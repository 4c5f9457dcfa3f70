"""The web process of `benchmarks.interfaces`. It reads pickled requests, and writes their pickled timings."""

import os
import pickle
import sys
import time

import django
from django.conf import settings
from django.test import Client

from benchmarks.interfaces.timings import Duration, Timing

os.environ["DJANGO_SETTINGS_MODULE"] = "phenotate.settings"
django.setup()

# These import models.
from accounts.services.throttling import get_rate_limiter  # noqa: E402
from phenotate.server.preload import preload_search_index  # noqa: E402
from tests.access.samples import RequestSample, send_request_sample  # noqa: E402

RUN_COUNT = 4


def time_request(client: Client, sample: RequestSample) -> Timing:
    """Send `sample` `RUN_COUNT` times, and return its timing in milliseconds."""
    durations = []
    for _ in range(RUN_COUNT):
        get_rate_limiter.cache_clear()
        wall_start = time.perf_counter()
        cpu_start = time.process_time()
        status = send_request_sample(client, sample).status_code
        durations.append(Duration(1000 * (time.perf_counter() - wall_start), 1000 * (time.process_time() - cpu_start)))
    return Timing.from_durations(durations, status)


def main() -> None:
    settings.ALLOWED_HOSTS.append("testserver")
    client = Client(raise_request_exception=False)
    client.get("/healthz")
    preload_search_index()
    timings = []
    for sample, cookies in pickle.load(sys.stdin.buffer):
        client.cookies = cookies
        timings.append(time_request(client, sample))
    pickle.dump(timings, sys.stdout.buffer)


if __name__ == "__main__":
    main()
