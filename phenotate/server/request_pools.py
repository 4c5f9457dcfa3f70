"""The WSGI wrapper that stamps each request's arrival time, then queues it for one of two thread pools.

Granian's own threads only read requests and wait here. If they ran the views too, their number would have to be
small, and a request would queue inside Granian, where nothing can record when it arrived.
"""

import io
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.urls import Resolver404, resolve
from django.utils import timezone

from common.web.scheduling import ARRIVAL_TIME_KEY, is_interactive_view

# Busy pools share the GIL in proportion to their threads. Each thread may hold a database connection.
INTERACTIVE_THREAD_COUNT = 6
DEFAULT_THREAD_COUNT = 3
# Granian's thread count, for each web process. It starts threads on demand.
MAX_PENDING_REQUESTS = 1024
MAX_BUFFERED_BODY_BYTES = 2**20


class RequestPools:
    """Runs `application` so that searches and saves never wait behind pages or uploads."""

    def __init__(self, application: WSGIApplication) -> None:
        self.application = application
        self.interactive_pool = ThreadPoolExecutor(INTERACTIVE_THREAD_COUNT, "interactive")
        self.default_pool = ThreadPoolExecutor(DEFAULT_THREAD_COUNT, "default")

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        stamp_arrival_time(environ)
        pool = self.interactive_pool if is_interactive_request(environ) else self.default_pool
        return pool.submit(self.application, environ, start_response).result()


def stamp_arrival_time(environ: WSGIEnvironment) -> None:
    """Buffer the request's body, then record the time in `environ`. A larger body is left unread and unstamped.

    The body comes first, or a client could send its headers before a deadline and its content after it.
    """
    try:
        content_length = int(environ.get("CONTENT_LENGTH") or 0)
    except ValueError:
        content_length = 0  # As Django reads it.
    if content_length > MAX_BUFFERED_BODY_BYTES:
        return
    if content_length > 0:
        environ["wsgi.input"] = io.BytesIO(environ["wsgi.input"].read(content_length))
    environ[ARRIVAL_TIME_KEY] = timezone.now()


def is_interactive_request(environ: WSGIEnvironment) -> bool:
    """Return whether the request is for a static file, or for a view that has `interactive_view`."""
    path = environ["PATH_INFO"]
    if path.startswith(settings.STATIC_URL):
        return True
    try:
        return is_interactive_view(resolve(path).func)
    except Resolver404:
        return False
