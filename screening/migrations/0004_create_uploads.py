"""Gives each uploaded extract that has not been split yet an `Upload` row for its files."""

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps


def create_uploads(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    alias = schema_editor.connection.alias
    uploads = apps.get_model("jobs", "Upload").objects.using(alias)
    for extract in apps.get_model("screening", "Extract").objects.using(alias).filter(path="", store_name=""):
        extract.upload = uploads.create(path=f"extracts/{extract.key.hex}/incoming")
        extract.save(update_fields=["upload"])


class Migration(migrations.Migration):
    dependencies = [("screening", "0003_extract_upload")]
    operations = [migrations.RunPython(create_uploads)]
