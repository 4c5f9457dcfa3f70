"""Errors that a user can act on. Pages, the API and commands each report them in one handler."""

from http import HTTPStatus


class DomainError(Exception):
    """The message is a complete sentence for the user that names the cause.

    The API sends `code` with the HTTP `status`. Both are public, so they stay the same when a class is renamed.
    """

    code = "DomainError"
    status = HTTPStatus.BAD_REQUEST


class PermissionDeniedError(DomainError):
    code = "NotAllowed"
    status = HTTPStatus.FORBIDDEN


class NotFoundError(DomainError):
    code = "NotFound"
    status = HTTPStatus.NOT_FOUND


class ConflictError(DomainError):
    code = "Conflict"
    status = HTTPStatus.CONFLICT


class RateLimitError(DomainError):
    code = "TooManyAttempts"
    status = HTTPStatus.TOO_MANY_REQUESTS


class FileFormatError(DomainError):
    code = "UnreadableFile"

    def __init__(self, name: str, cause: str, *, line: int | None = None) -> None:
        super().__init__(f"{name}, line {line}: {cause}" if line else f"{name}: {cause}")
