"""A backup is a zip of the data directory's files and of the database as an SQLite file.

That file records its own migrations, so any later version can restore it into either database.
"""

import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.migrations.loader import MigrationLoader

from accounts.models import User
from common.database import copy_sqlite_database, find_unknown_migrations, upgrade_database
from common.errors import ConflictError, FileFormatError, NotFoundError
from common.files.atomic import TEMPORARY_PREFIX, atomic_write
from common.files.progress import ProgressCallback, ignore_progress
from common.files.versions import VERSION_FILE, check_format_version, parse_version_file, serialize_version_file
from phenotate.backups.databases import connect_sqlite_file, copy_rows

# Increment when the zip's layout changes, and with the version of any stored file that cannot be rebuilt, so that
# earlier code rejects the backup before it restores such a file. `restore_backup` must read every earlier version.
FORMAT_VERSION = 1
DATABASE_MEMBER = "database.sqlite3"
FILES_MEMBER = "files"
SCRATCH_PREFIX = "scratch-"
EXCLUDED_PREFIXES = ("demo", "backups", "static", "phenotate.sqlite3", SCRATCH_PREFIX)


def write_backup(path: Path, report_progress: ProgressCallback) -> None:
    """Write a backup of this installation to `path`, which must not exist.

    The database is copied first. A row is always written after its files, so each file that it names is then present.
    """
    if path.exists():
        raise ConflictError(f"{path} exists. Choose another name, or remove it first.")
    if not path.parent.is_dir():
        raise NotFoundError(f"The directory {path.parent} does not exist.")
    with (
        tempfile.TemporaryDirectory(dir=path.parent, prefix=SCRATCH_PREFIX) as scratch_directory,
        atomic_write(path, private=True) as temporary_path,
    ):
        database = Path(scratch_directory, DATABASE_MEMBER)
        report_progress(0, "Copying the database")
        if connection.vendor == "sqlite":
            copy_sqlite_database(database)
        else:
            with connect_sqlite_file(database) as archive_alias:
                upgrade_database(ignore_progress, archive_alias)
                copy_rows(DEFAULT_DB_ALIAS, archive_alias)
        report_progress(0.5, "Copying the files")
        with zipfile.ZipFile(
            temporary_path, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            archive.writestr(VERSION_FILE, serialize_version_file(FORMAT_VERSION))
            archive.write(database, DATABASE_MEMBER)
            for file in _iter_stored_paths():
                # The site is running, and may remove a file after it was listed.
                with suppress(FileNotFoundError):
                    archive.write(settings.DATA_DIR / file, FILES_MEMBER / file)


def _iter_stored_paths() -> Iterator[Path]:
    """Yield the path of each file that belongs in a backup, relative to the data directory."""
    for top_level_path in settings.DATA_DIR.iterdir():
        if top_level_path.name.startswith(EXCLUDED_PREFIXES):
            continue
        for path in (top_level_path, *top_level_path.rglob("*")):
            relative_path = path.relative_to(settings.DATA_DIR)
            is_incomplete_write = any(name.startswith(TEMPORARY_PREFIX) for name in relative_path.parent.parts)
            if path.is_file() and path.suffix != ".lock" and not is_incomplete_write:
                yield relative_path


def restore_backup(path: Path, report_progress: ProgressCallback) -> None:
    """Restore the backup at `path` into this installation, which must have no accounts.

    The rows are copied last, so that an interrupted restore can be repeated.
    """
    _check_backup_version(path)
    if User._meta.db_table in connection.introspection.table_names() and User.objects.exists():
        raise ConflictError("This installation has accounts. Restore into an empty PHENOTATE_HOME and database.")
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR, prefix=SCRATCH_PREFIX) as scratch_directory:
        report_progress(0.1, "Unpacking and checking the backup")
        _unpack_backup(path, Path(scratch_directory))
        with connect_sqlite_file(Path(scratch_directory, DATABASE_MEMBER)) as archive_alias:
            _check_backup_migrations(path, archive_alias)
            upgrade_database(report_progress)
            # Migrations that rewrite sessions must verify and sign them with the backup's key.
            settings.SECRET_KEY = Path(scratch_directory, FILES_MEMBER, "secret-key").read_text()
            upgrade_database(report_progress, archive_alias)
            report_progress(0.5, "Restoring the files and the database")
            shutil.copytree(
                Path(scratch_directory, FILES_MEMBER), settings.DATA_DIR, dirs_exist_ok=True, copy_function=shutil.move
            )
            settings.DATA_DIR.chmod(0o700)
            (settings.DATA_DIR / "secret-key").chmod(0o600)
            copy_rows(archive_alias, DEFAULT_DB_ALIAS)


def _check_backup_version(path: Path) -> None:
    """Raise `NewerFormatError` if the format version of the backup at `path` exceeds `FORMAT_VERSION`."""
    with _open_backup(path) as archive:
        if VERSION_FILE in archive.namelist():
            stored_version = parse_version_file(f"{path}, {VERSION_FILE}", archive.read(VERSION_FILE))
            check_format_version(path, stored_version, FORMAT_VERSION)


def _check_backup_migrations(path: Path, alias: str) -> None:
    """Raise `ConflictError` if the backup's database, open as `alias`, has a migration that this code lacks."""
    if unknown_migrations := find_unknown_migrations(MigrationLoader(connections[alias])):
        raise ConflictError(
            f"{path} was written by a newer version of Phenotate: its database has the unknown migration "
            f"{'.'.join(min(unknown_migrations))}. Upgrade Phenotate to restore it."
        )


def _unpack_backup(path: Path, output_directory: Path) -> None:
    with _open_backup(path) as archive:
        if not {DATABASE_MEMBER, f"{FILES_MEMBER}/secret-key"} <= set(archive.namelist()):
            raise FileFormatError(str(path), "this is not a Phenotate backup.")
        if sum(member.file_size for member in archive.infolist()) > shutil.disk_usage(output_directory).free:
            raise FileFormatError(str(path), "the disk has too little free space to unpack it.")
        archive.extractall(output_directory)
        with closing(sqlite3.connect(output_directory / DATABASE_MEMBER)) as database:
            database.execute("SELECT 1 FROM django_migrations")


@contextmanager
def _open_backup(path: Path) -> Iterator[zipfile.ZipFile]:
    """Yield the zip at `path`. A zip or SQLite error in the block is raised as `FileFormatError`."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, sqlite3.DatabaseError) as error:
        raise FileFormatError(str(path), "the backup is cut short or damaged.") from error
