"""Copies every row from one database to another, whatever their engines."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched
from pathlib import Path

from django.apps import apps
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import Model

ARCHIVE_ALIAS = "archived"
INSERT_BATCH_SIZE = 1000


@contextmanager
def connect_sqlite_file(path: Path) -> Iterator[str]:
    """Yield the alias of a temporary connection to the SQLite file at `path`."""
    options = {"ENGINE": "django.db.backends.sqlite3", "NAME": path}
    connections.settings[ARCHIVE_ALIAS] = connections.configure_settings({DEFAULT_DB_ALIAS: options})[DEFAULT_DB_ALIAS]
    try:
        yield ARCHIVE_ALIAS
    finally:
        connections[ARCHIVE_ALIAS].close()
        del connections[ARCHIVE_ALIAS]
        del connections.settings[ARCHIVE_ALIAS]


def copy_rows(source_alias: str, target_alias: str) -> None:
    """Atomically replace the target's rows with one snapshot of the source's. Both must be fully migrated.

    Rows are inserted as SQL, so that no model logic alters them. `dumpdata` would truncate microseconds.
    """
    source = connections[source_alias]
    target = connections[target_alias]
    models = list(apps.get_models(include_auto_created=True))
    with transaction.atomic(source_alias), transaction.atomic(target_alias), target.cursor() as cursor:
        if source.vendor == "postgresql":
            source.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        table_names = [model._meta.db_table for model in models]
        target.ops.execute_sql_flush(target.ops.sql_flush(no_style(), table_names))
        for model in models:
            _copy_table(model, source_alias, target_alias)
        for statement in target.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def _copy_table(model: type[Model], source_alias: str, target_alias: str) -> None:
    target = connections[target_alias]
    fields = model._meta.concrete_fields
    table_name = target.ops.quote_name(model._meta.db_table)
    column_names = ", ".join(target.ops.quote_name(str(field.column)) for field in fields)
    placeholders = ", ".join(["%s"] * len(fields))
    insert_sql = f"INSERT INTO {table_name} ({column_names}) VALUES ({placeholders})"
    rows = model._base_manager.using(source_alias).values_list(*(field.attname for field in fields)).iterator()
    parameter_rows = (
        [field.get_db_prep_save(value, target) for field, value in zip(fields, row, strict=True)] for row in rows
    )
    with target.cursor() as cursor:
        for batch in batched(parameter_rows, INSERT_BATCH_SIZE, strict=False):
            cursor.executemany(insert_sql, batch)
