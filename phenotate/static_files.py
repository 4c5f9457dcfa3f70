"""Static files with a content hash in each name, which a browser can cache indefinitely."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from django.contrib.staticfiles.storage import ManifestStaticFilesStorage
from django.core.management import call_command
from filelock import FileLock

# No page uses these. Bootstrap's source maps stay, because its minified files refer to them.
IGNORED_PATTERNS = ["rest_framework/*", "*.rtl.*", "bootstrap-*", "*.esm.*", "*/vendor/select2/i18n/*"]


class HashedStaticFilesStorage(ManifestStaticFilesStorage):
    support_js_module_import_aggregation = True

    def stored_name(self, name: str) -> str:
        """Return the hashed `name`, or the plain one in a data directory that `serve` has not collected into."""
        return super().stored_name(name) if self.hashed_files else name


def collect_static_files() -> None:
    """Collect the static files into STATIC_ROOT, unless they are unchanged since they were last collected.

    Earlier versions of a file stay, because a page that is open during an upgrade still refers to them.
    """
    checksum = _hash_source_files()
    checksum_path = settings.STATIC_ROOT / "sources.sha256"
    with FileLock(settings.DATA_DIR / "static.lock"):
        if checksum_path.exists() and checksum_path.read_text() == checksum:
            return
        call_command("collectstatic", interactive=False, verbosity=0, ignore_patterns=IGNORED_PATTERNS)
        checksum_path.write_text(checksum)


def _hash_source_files() -> str:
    digest = hashlib.sha256()
    for path in sorted(_iter_source_paths()):
        digest.update(bytes(path))
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _iter_source_paths() -> Iterator[Path]:
    for finder in get_finders():
        for name, storage in finder.list(IGNORED_PATTERNS):
            yield Path(storage.path(name))
