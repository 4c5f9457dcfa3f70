"""Who may open a page or call an API path. Signing in is required unless a view says otherwise."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from accounts.models import User
from common.errors import PermissionDeniedError

type ViewFunction = Callable[..., HttpResponseBase]

EXPERTS_ONLY_MESSAGE = "This needs an expert account. You can ask for one on your account page."
ADMINISTRATORS_ONLY_MESSAGE = "Only an administrator can do this."


class AuthenticatedRequest(HttpRequest):
    """The type of a page's request, after `LoginRequiredMiddleware` has redirected anonymous users."""

    user: User
    htmx: Any


def get_request_user(request: Request) -> User:
    """Return the user of an API `request` whose view requires authentication."""
    return cast(User, request.user)


def require_expert(user: User) -> None:
    if not user.is_expert:
        raise PermissionDeniedError(EXPERTS_ONLY_MESSAGE)


def require_administrator(user: User) -> None:
    if not user.is_administrator:
        raise PermissionDeniedError(ADMINISTRATORS_ONLY_MESSAGE)


def _restrict_view[View: ViewFunction](require_role: Callable[[User], None], view: View) -> View:
    @wraps(view)
    def check_and_dispatch(request: AuthenticatedRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        require_role(request.user)
        return view(request, *args, **kwargs)

    return cast(View, check_and_dispatch)


def restrict_to_experts[View: ViewFunction](view: View) -> View:
    return _restrict_view(require_expert, view)


def restrict_to_administrators[View: ViewFunction](view: View) -> View:
    return _restrict_view(require_administrator, view)


class IsExpert(BasePermission):
    message = EXPERTS_ONLY_MESSAGE

    def has_permission(self, request: Request, view: Any) -> bool:
        return isinstance(request.user, User) and request.user.is_expert
