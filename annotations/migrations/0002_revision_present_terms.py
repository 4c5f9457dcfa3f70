"""Add `Revision.present_terms`, and fill it for existing revisions."""

from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db import migrations, models


def fill_present_terms(apps: Any, schema_editor: Any) -> None:
    """Set `present_terms` of every existing revision from its findings."""
    database_alias = schema_editor.connection.alias
    revisions = apps.get_model("annotations", "Revision").objects.using(database_alias)
    findings = apps.get_model("annotations", "Finding").objects.using(database_alias)
    rows = findings.filter(present=True).order_by("revision_id", "pk").values_list("revision_id", "term")
    for revision_id, revision_rows in groupby(rows.iterator(), itemgetter(0)):
        term_ids = [term_id for _, term_id in revision_rows]
        revisions.filter(pk=revision_id).update(present_terms=" ".join(term_ids))


class Migration(migrations.Migration):
    dependencies = [("annotations", "0001_initial")]

    operations = [
        migrations.AddField(model_name="revision", name="present_terms", field=models.TextField(blank=True)),
        migrations.RunPython(fill_present_terms, migrations.RunPython.noop),
    ]
