import io
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.urls import reverse
from django.utils import timezone

from common.web.scheduling import ARRIVAL_TIME_KEY
from phenotate.server.request_pools import (
    DEFAULT_THREAD_COUNT,
    MAX_BUFFERED_BODY_BYTES,
    RequestPools,
    stamp_arrival_time,
)
from tests.support.processes import wait_until

PAGE = "/"
SEARCH = reverse("ontology:api-terms")
SAVE = reverse("annotations:api-annotation", args=[1])


@pytest.mark.parametrize(
    ("blocked_path", "other_path"), [(PAGE, SEARCH), (PAGE, SAVE), (PAGE, "/static/site/site.js"), (SAVE, PAGE)]
)
def test_a_full_pool_does_not_delay_the_other_pool(blocked_path, other_path):
    release_event = threading.Event()

    def run_application(environ, start_response):
        if environ["PATH_INFO"] == blocked_path:
            release_event.wait()
        return [b"done"]

    pools = RequestPools(run_application)
    environs = [{"PATH_INFO": blocked_path} for _ in range(20)]
    with ThreadPoolExecutor(len(environs) + 1) as server:
        try:
            blocked_requests = [server.submit(pools, environ, None) for environ in environs]
            wait_until(lambda: all(ARRIVAL_TIME_KEY in environ for environ in environs))
            assert server.submit(pools, {"PATH_INFO": other_path}, None).result(timeout=20) == [b"done"]
            assert not any(request.done() for request in blocked_requests)
        finally:
            release_event.set()


def test_the_arrival_time_excludes_the_wait_for_a_thread():
    release_event = threading.Event()

    def run_application(environ, start_response):
        release_event.wait()
        return [environ[ARRIVAL_TIME_KEY]]

    pools = RequestPools(run_application)
    environs = [{"PATH_INFO": PAGE} for _ in range(3 * DEFAULT_THREAD_COUNT)]
    with ThreadPoolExecutor(len(environs)) as server:
        try:
            responses = [server.submit(pools, environ, None) for environ in environs]
            wait_until(lambda: all(ARRIVAL_TIME_KEY in environ for environ in environs), 20)
            released_at = timezone.now()
        finally:
            release_event.set()
    assert max(response.result()[0] for response in responses) <= released_at


def test_a_request_arrives_with_the_end_of_its_body():
    headers_sent_at = timezone.now()
    delay = timedelta(minutes=5)

    class DelayedBody(io.BytesIO):
        def read(self, size):
            clock.shift(delay)
            return super().read(size)

    environ = {"CONTENT_LENGTH": "4", "wsgi.input": DelayedBody(b"body")}
    with time_machine.travel(headers_sent_at, tick=False) as clock:
        stamp_arrival_time(environ)
    assert environ[ARRIVAL_TIME_KEY] == headers_sent_at + delay
    assert environ["wsgi.input"].read() == b"body"


def test_a_large_body_is_left_unread_and_unstamped():
    environ = {"CONTENT_LENGTH": str(MAX_BUFFERED_BODY_BYTES + 1), "wsgi.input": io.BytesIO(b"body")}
    stamp_arrival_time(environ)
    assert ARRIVAL_TIME_KEY not in environ
    assert environ["wsgi.input"].tell() == 0
