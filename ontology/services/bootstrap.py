"""Prepares a data directory: a migrated database, with the bundled HPO release if it has none."""

from django.conf import settings
from filelock import FileLock

from common.database import upgrade_database
from common.files.progress import ProgressCallback
from ontology.models import Release


def prepare_data_directory(report_progress: ProgressCallback) -> None:
    with FileLock(settings.DATA_DIR / "setup.lock"):
        upgrade_database(report_progress)
        if not Release.objects.exists():
            from ontology.services.releases import load_bundled_release  # noqa: PLC0415 - slow import

            load_bundled_release(report_progress)
