"""Gives each unfinished run an `Upload` row. An ended run's files belong to the job that erases them."""

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps


def create_uploads(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    alias = schema_editor.connection.alias
    uploads = apps.get_model("jobs", "Upload").objects.using(alias)
    runs = apps.get_model("mining", "Run").objects.using(alias)
    for run in runs.exclude(stash="").exclude(stage__in=["done", "refused"]):
        run.upload = uploads.create(path=f"uploads/{run.stash}")
        run.save(update_fields=["upload"])


class Migration(migrations.Migration):
    dependencies = [("mining", "0003_run_upload")]
    operations = [migrations.RunPython(create_uploads)]
