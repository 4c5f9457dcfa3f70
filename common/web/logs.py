"""The request log."""

import logging
import time
from collections.abc import Callable

from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse

logger = logging.getLogger("phenotate.requests")


class RequestLogMiddleware:
    """Logs each request's route. It omits the path and query, which can contain a token or an id."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        if not logger.isEnabledFor(logging.INFO):
            raise MiddlewareNotUsed
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        started_at = time.perf_counter()
        response = self.get_response(request)
        details = {
            "method": request.method,
            "route": request.resolver_match.view_name if request.resolver_match else None,
            "status": response.status_code,
            "ms": round(1000 * (time.perf_counter() - started_at)),
        }
        logger.info("request", extra=details)
        return response
