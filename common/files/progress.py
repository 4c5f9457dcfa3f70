"""The callback through which long work reports its progress: the finished fraction, and a message."""

from collections.abc import Callable

type ProgressCallback = Callable[[float, str], None]


def ignore_progress(progress: float, message: str) -> None:
    """The `ProgressCallback` of a caller that shows no progress."""
