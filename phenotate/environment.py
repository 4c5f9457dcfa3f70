"""Reads environment variables for the settings. An invalid value ends the process with a one-line error."""

import os
import secrets
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from filelock import FileLock
from platformdirs import user_data_path

from common.files.atomic import atomic_write

IS_DEMO = os.environ.get("PHENOTATE_DEMO") == "1"
SMTP_TIMEOUT_SECONDS = 20


def ensure_data_directory() -> Path:
    """Return the data directory that PHENOTATE_HOME names, or the demo's inside it, creating it if needed."""
    home = Path(os.environ.get("PHENOTATE_HOME") or user_data_path("phenotate")).expanduser().resolve()
    data_directory = home / "demo" if IS_DEMO else home
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        data_directory.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        sys.exit(
            f"Cannot create the data directory {data_directory} ({error.strerror}). Set PHENOTATE_HOME to another."
        )
    return data_directory


def ensure_secret_key(data_directory: Path) -> str:
    """Return the secret key stored in `data_directory`, generating it on first use."""
    path = data_directory / "secret-key"
    with FileLock(data_directory / "secret-key.lock"):
        if not path.exists() or not path.read_text():
            with atomic_write(path, private=True) as temporary_path:
                temporary_path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


def read_unless_demo(name: str) -> str:
    """Return the variable `name`. It is empty in the demo, which must not reach a real installation's services."""
    return "" if IS_DEMO else os.environ.get(name, "")


def read_service_url(name: str, *schemes: str) -> str:
    """Return the URL in the variable `name`, which must be empty or have one of `schemes`."""
    url = read_unless_demo(name)
    with suppress(ValueError):
        if not url or (urlsplit(url).scheme in schemes and urlsplit(url).port != 0):
            return url
    # The message omits the value, which may contain a password.
    sys.exit(f"{name} should look like {schemes[0]}://user:password@host:port, with the password percent-encoded.")


def read_site_url() -> str:
    """Return PHENOTATE_URL, the site's public origin. It is empty for a site on loopback."""
    url = os.environ.get("PHENOTATE_URL", "").rstrip("/").lower()
    with suppress(ValueError):
        parts = urlsplit(url)
        if not url or (parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.path):
            return url
    sys.exit("PHENOTATE_URL should look like https://phenotate.example.org, with no path after the host.")


def is_debug_enabled() -> bool:
    """Return whether PHENOTATE_DEBUG, which `manage.py dev` sets, asks for Django's debug pages."""
    is_enabled = os.environ.get("PHENOTATE_DEBUG") == "1"
    if is_enabled and read_site_url():
        sys.exit("Debug pages reveal data and settings, so they are for loopback only. Unset PHENOTATE_URL.")
    return is_enabled


def read_mailers() -> dict[str, Any]:
    """Return Django's MAILERS setting for SMTP_URL. It is empty when that variable is not set."""
    url = urlsplit(read_service_url("SMTP_URL", "smtp", "smtps"))
    if not url.hostname:
        return {}
    uses_implicit_tls = url.scheme == "smtps"
    options = {
        "host": url.hostname,
        "port": url.port,
        "username": unquote(url.username or ""),
        "password": unquote(url.password or ""),
        "use_ssl": uses_implicit_tls,
        "use_tls": bool(url.username) and not uses_implicit_tls,
        "timeout": SMTP_TIMEOUT_SECONDS,
    }
    return {"default": {"BACKEND": "django.core.mail.backends.smtp.EmailBackend", "OPTIONS": options}}
