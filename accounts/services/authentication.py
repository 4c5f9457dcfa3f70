"""Password authentication with rate limits, and API token authentication."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from accounts.models import ApiToken, User, hash_secret
from accounts.services.throttling import Throttle, get_client_address

ACCOUNT_AND_ADDRESS_THROTTLE = Throttle("password", "10/15 minutes")
ACCOUNT_THROTTLE = Throttle("password-account", "100/hour")
ADDRESS_THROTTLE = Throttle("password-address", "1000/15 minutes")
KNOWN_BROWSER_THROTTLE = Throttle("password-browser", "10/15 minutes")
BROWSER_COOKIE = "known-browser"
BROWSER_COOKIE_MAX_AGE = timedelta(days=365)


def _compute_browser_token(account: str) -> str:
    return salted_hmac(BROWSER_COOKIE, hash_secret(account), algorithm="sha256").hexdigest()


def set_known_browser_cookie(response: HttpResponse, user: User) -> HttpResponse:
    """Give this browser its own rate limit for `user`, which guesses from elsewhere cannot exhaust."""
    response.set_cookie(
        BROWSER_COOKIE,
        _compute_browser_token(user.email),
        max_age=BROWSER_COOKIE_MAX_AGE,
        path=reverse("accounts:sign-in"),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def _select_throttles(account: str, request: HttpRequest | None) -> dict[Throttle, object]:
    """Return the throttles that apply to a password check of `account`, each with its key."""
    if request and constant_time_compare(request.COOKIES.get(BROWSER_COOKIE, ""), _compute_browser_token(account)):
        return {KNOWN_BROWSER_THROTTLE: account}
    address = get_client_address(request) if request else ""
    return {ACCOUNT_AND_ADDRESS_THROTTLE: (account, address), ACCOUNT_THROTTLE: account, ADDRESS_THROTTLE: address}


class ThrottledBackend(ModelBackend):
    """Every password check passes through here: the sign-in page, the token API and Django admin."""

    def authenticate(
        self,
        request: HttpRequest | None,
        username: str | None = None,
        password: str | None = None,
        **extra: Any,
    ) -> User | None:
        throttles = _select_throttles((username or "").strip().lower(), request)
        for throttle, throttle_key in throttles.items():
            throttle.check_limit(throttle_key)
        user = super().authenticate(request, username, password, **extra)
        if user is None:
            for throttle, throttle_key in throttles.items():
                throttle.record_attempt(throttle_key)
        return user


class ApiTokenAuthentication(TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        token = ApiToken.objects.select_related("user").filter(digest=hash_secret(key), user__is_active=True).first()
        if token is None:
            raise AuthenticationFailed("This token is unknown or was revoked.")
        return token.user, token
