"""Migrates the database, and copies an SQLite one."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from common.errors import DomainError
from common.files.progress import ProgressCallback


def upgrade_database(report_progress: ProgressCallback, alias: str = DEFAULT_DB_ALIAS) -> None:
    """Apply the pending migrations of the database `alias`. The site's SQLite database is copied first."""
    executor = MigrationExecutor(connections[alias])
    applied_migrations = executor.loader.applied_migrations
    if find_unknown_migrations(executor.loader):
        raise DomainError("This data was written by a newer version of Phenotate. Upgrade before opening it.")
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    if applied_migrations and alias == DEFAULT_DB_ALIAS and connections[alias].vendor == "sqlite":
        copy_path = settings.DATA_DIR / "backups" / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
        report_progress(0, f"Copying the database to {copy_path}")
        copy_sqlite_database(copy_path)
    report_progress(0, "Upgrading the database" if applied_migrations else "Setting up the database")
    call_command("migrate", database=alias, verbosity=0, skip_checks=True)


def find_unknown_migrations(loader: MigrationLoader) -> set[tuple[str, str]]:
    """Return the app label and name of each migration that the database of `loader` has and this code lacks."""
    return set(loader.applied_migrations) - set(loader.disk_migrations)


def copy_sqlite_database(output_path: Path) -> None:
    """Copy the database to `output_path` with SQLite's backup API, which is consistent and does not block writers."""
    output_path.parent.mkdir(exist_ok=True)
    database_path = settings.DATABASES[DEFAULT_DB_ALIAS]["NAME"]
    with closing(sqlite3.connect(database_path)) as source, closing(sqlite3.connect(output_path)) as target:
        source.backup(target)
