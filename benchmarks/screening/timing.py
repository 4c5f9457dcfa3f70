"""CPU timing of a function call."""

import time
from collections.abc import Callable
from typing import Any


def measure_cpu_seconds[Result](function: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
    """Return the result of `function(*arguments)` and the CPU seconds that the call took."""
    start_time = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - start_time
