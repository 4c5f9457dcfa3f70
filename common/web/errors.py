"""Converts errors into HTTP responses."""

import sys
from http import HTTPStatus
from typing import Any

from django.contrib import messages
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from rest_framework.response import Response
from rest_framework.views import exception_handler

from common.errors import DomainError
from common.web.server_errors import describe_infrastructure_error

TITLES_BY_STATUS = {HTTPStatus.FORBIDDEN: "You don’t have access to this", HTTPStatus.NOT_FOUND: "Page not found"}


def expects_json(request: HttpRequest) -> bool:
    return request.path.startswith("/api/") or "HX-Request" in request.headers


def build_error_response(request: HttpRequest, status: HTTPStatus, message: str) -> HttpResponse:
    if expects_json(request):
        return JsonResponse({"detail": message}, status=status)
    context = {"title": TITLES_BY_STATUS.get(status, "That didn’t work"), "message": message}
    return render(request, "web/error.html", context, status=status)


class DomainErrorMiddleware(MiddlewareMixin):
    """Redirects a rejected form back to its page with the message. Other requests get an error response."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, DomainError):
            return None
        referring_url = request.headers.get("Referer", "")
        is_form_submission = request.method == "POST" and not request.headers.get("HX-Request")
        if (
            is_form_submission
            and error.status not in TITLES_BY_STATUS
            and url_has_allowed_host_and_scheme(referring_url, request.get_host())
        ):
            messages.error(request, str(error))
            return redirect(referring_url)
        return build_error_response(request, error.status, str(error))


def handle_api_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, DomainError):
        return Response({"detail": str(error), "code": error.code}, status=error.status)
    if isinstance(error, RequestDataTooBig | RecursionError):
        return Response({"detail": "The request is too large or nested too deeply."}, status=400)
    return exception_handler(error, context)


def handle_forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return build_error_response(request, HTTPStatus.FORBIDDEN, "Your account cannot open this page.")


def handle_not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return build_error_response(request, HTTPStatus.NOT_FOUND, "Nothing is here, or it belongs to someone else.")


def handle_server_error(request: HttpRequest) -> HttpResponse:
    """Return a 500 or 503 response. It does not use the base template, which reads the database."""
    infrastructure_error = describe_infrastructure_error(sys.exception())
    cause = infrastructure_error or "The server could not finish that."
    message = f"{cause} What was saved before is safe. Try again shortly, and tell your administrator if it goes on."
    status = HTTPStatus.SERVICE_UNAVAILABLE if infrastructure_error else HTTPStatus.INTERNAL_SERVER_ERROR
    if expects_json(request):
        return JsonResponse({"detail": message}, status=status)
    return HttpResponse(render_to_string("500.html", {"message": message}), status=status)


def handle_csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "The page was opened before you last signed in. Go back, reload it and try again."
    return build_error_response(request, HTTPStatus.FORBIDDEN, message)
