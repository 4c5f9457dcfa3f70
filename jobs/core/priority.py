"""The CPU priority of worker processes."""

import os
from contextlib import suppress

WORKER_NICENESS = 10


def lower_worker_priority() -> None:
    """Let web processes run first when the cores are contended. Call it before the worker starts any thread."""
    # Windows has no such call, and a container may forbid it.
    with suppress(AttributeError, OSError):
        os.setpriority(os.PRIO_PROCESS, 0, WORKER_NICENESS)
