"""Rate limits on guesses. Only failures count, so a class behind one campus address is never locked out."""

import math
import time
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.template.defaultfilters import pluralize
from limits import parse
from limits.errors import StorageError
from limits.storage import MemoryStorage, storage_from_string
from limits.strategies import MovingWindowRateLimiter

from accounts.models import hash_secret
from common.errors import RateLimitError


@cache
def get_rate_limiter(redis_url: str) -> MovingWindowRateLimiter:
    """Return a limiter that counts in Redis at `redis_url`, or in this process's memory if that is empty."""
    if not redis_url:
        return MovingWindowRateLimiter(MemoryStorage())
    # `limits` reads the module from sys.modules, where a second thread can find it partly imported.
    import redis  # noqa: F401, PLC0415 - slow import

    options: dict[str, Any] = {"wrap_exceptions": True, "socket_timeout": 1, "socket_connect_timeout": 1}
    return MovingWindowRateLimiter(storage_from_string(redis_url, **options))


def get_client_address(request: HttpRequest) -> str:
    # The proxy appends the address that it saw; earlier entries are whatever the client claimed.
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.BEHIND_TLS_PROXY else ""
    return forwarded.rpartition(",")[2].strip() or request.META.get("REMOTE_ADDR", "")


@dataclass(frozen=True)
class Throttle:
    """A `rate` such as "10/15 minutes". Call `check_limit` before a guess, and `record_attempt` if it was wrong."""

    name: str
    rate: str

    def check_limit(self, throttle_key: object) -> None:
        window = self._call_limiter("get_window_stats", throttle_key)
        if not window.remaining:
            minutes = max(1, math.ceil((window.reset_time - time.time()) / 60))
            raise RateLimitError(f"Too many attempts. Try again in {minutes} minute{pluralize(minutes)}.")

    def record_attempt(self, throttle_key: object) -> None:
        self._call_limiter("hit", throttle_key)

    def consume_attempt(self, throttle_key: object) -> None:
        """Check the limit and record an attempt, for an action that counts whether or not it succeeds."""
        self.check_limit(throttle_key)
        self.record_attempt(throttle_key)

    def _call_limiter(self, method: str, throttle_key: object) -> Any:
        """Call the limiter's `method`. While Redis is down it counts in memory, so that users can still sign in."""
        arguments = (parse(self.rate), self.name, hash_secret(str(throttle_key)))
        try:
            return getattr(get_rate_limiter(settings.REDIS_URL), method)(*arguments)
        except StorageError:
            return getattr(get_rate_limiter(""), method)(*arguments)
