"""Resolves server paths that users enter, within PHENOTATE_IMPORT_FOLDERS."""

from pathlib import Path

from django.conf import settings

from common.errors import DomainError


def resolve_import_path(raw_path: str) -> Path:
    """Return the resolved `raw_path`, or raise `DomainError` unless it exists inside an import directory.

    A relative path is tried in each import directory. Symbolic links are resolved before the check.
    """
    if not settings.IMPORT_FOLDERS:
        raise DomainError("This server reads no folders. Upload the files, or have PHENOTATE_IMPORT_FOLDERS set.")
    for directory in settings.IMPORT_FOLDERS:
        try:
            path = (directory / raw_path.strip()).resolve(strict=True)
        except OSError, RuntimeError, ValueError:
            continue
        if path.is_relative_to(directory):
            return path
    # One message for missing and forbidden paths, so that it tells nothing about the rest of the server.
    directory_names = ", ".join(map(str, settings.IMPORT_FOLDERS))
    raise DomainError(f"“{raw_path[:200]}” was not found in a folder that this server may read ({directory_names}).")
