"""Messages for failures of the database or the disk."""

import errno

from django.db import InterfaceError, OperationalError

DISK_FULL = "The server’s disk is full, so nothing new can be saved."
DATABASE_DOWN = "The database cannot be reached just now."


def describe_infrastructure_error(error: BaseException | None) -> str | None:
    """Return a message if `error` is a database or disk failure, after which a retry can succeed."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_FULL
    if isinstance(error, OperationalError | InterfaceError):
        return DISK_FULL if "disk is full" in str(error) or "No space left" in str(error) else DATABASE_DOWN
    return None
