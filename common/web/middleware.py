"""Limits that apply to every request."""

from collections.abc import Callable
from http import HTTPStatus

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from common.files.input_files import MEGABYTE
from common.web.errors import build_error_response


def _get_max_body_bytes(request: HttpRequest) -> int:
    if request.content_type != "multipart/form-data":
        return settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    # A form is written to disk before its view can reject it. The API checks a token before it reads the body.
    needs_token = request.path.startswith("/api/") and not request.user.is_authenticated
    may_be_large = needs_token or getattr(request.user, "is_expert", False)
    return settings.MAX_REQUEST_BYTES if may_be_large else settings.MAX_NON_EXPERT_UPLOAD_BYTES


class RequestLimitMiddleware:
    """Rejects an oversized body before it is read, and tells browsers not to cache responses."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > (limit := _get_max_body_bytes(request)):
            message = f"The request is larger than the limit of {limit // MEGABYTE} MB."
            response = build_error_response(request, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
        elif "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            response = build_error_response(request, HTTPStatus.BAD_REQUEST, "The address holds a null character.")
        else:
            response = self.get_response(request)
        response.headers.setdefault("Cache-Control", "no-store")
        return response
