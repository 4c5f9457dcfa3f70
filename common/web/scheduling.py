"""What a view tells the server's request pools, and what it learns from them."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from rest_framework.request import Request

ARRIVAL_TIME_KEY = "phenotate.arrival_time"


def interactive_view[View: Callable[..., Any]](view: View) -> View:
    """Mark a view function or class as one that a user waits on while typing. It gets threads of its own."""
    view.is_interactive = True  # type: ignore[attr-defined]
    return view


def is_interactive_view(view: Callable[..., Any]) -> bool:
    """Return whether the resolved `view`, or the class that it was made from, has `interactive_view`."""
    return getattr(getattr(view, "view_class", view), "is_interactive", False)


def get_arrival_time(request: HttpRequest | Request) -> datetime:
    """Return when the whole of `request` had reached the server, before it waited in any queue.

    Deadlines are judged by this. Call it after reading the body: a request that the server did not stamp, such as
    a large upload, arrives when it is first asked for its time.
    """
    return request.META.setdefault(ARRIVAL_TIME_KEY, timezone.now())
