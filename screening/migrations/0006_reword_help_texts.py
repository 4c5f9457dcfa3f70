import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("screening", "0005_rename_fields"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AlterField(
            model_name="candidate",
            name="patient",
            field=models.PositiveIntegerField(help_text="The patient’s index in the store."),
        ),
        migrations.AlterField(
            model_name="case",
            name="is_matched",
            field=models.BooleanField(default=True, help_text="False for a reviewed case outside the definition."),
        ),
        migrations.AlterField(
            model_name="case",
            name="patient",
            field=models.PositiveIntegerField(help_text="The patient’s index in the store."),
        ),
        migrations.AlterField(
            model_name="extract",
            name="dates",
            field=models.CharField(blank=True, help_text="The date order. Empty to detect it.", max_length=12),
        ),
        migrations.AlterField(
            model_name="extract",
            name="key",
            field=models.UUIDField(default=uuid.uuid4, help_text="The name of its directory.", unique=True),
        ),
        migrations.AlterField(
            model_name="extract",
            name="path",
            field=models.TextField(blank=True, help_text="The source path on the server. Empty for an upload."),
        ),
        migrations.AlterField(
            model_name="extract",
            name="store_name",
            field=models.CharField(blank=True, help_text="The subdirectory of the successful attempt.", max_length=40),
        ),
        migrations.AlterField(
            model_name="feature",
            name="sign",
            field=models.TextField(blank=True, help_text="The label of the profile term that it matches."),
        ),
        migrations.AlterField(
            model_name="run",
            name="charts",
            field=models.JSONField(default=list, help_text="Rendered at training, since rendering is slow."),
        ),
        migrations.AlterField(
            model_name="run",
            name="checked_by",
            field=models.ForeignKey(
                help_text="Who approved it.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="version",
            field=models.PositiveIntegerField(default=0, help_text="The study’s version at training."),
        ),
        migrations.AlterField(
            model_name="study",
            name="cases_version",
            field=models.PositiveIntegerField(default=1, help_text="Incremented when a filter input changes."),
        ),
        migrations.AlterField(
            model_name="study",
            name="filtered_version",
            field=models.PositiveIntegerField(default=0, help_text="The cases_version of the last filter result."),
        ),
        migrations.AlterField(
            model_name="study",
            name="prevalence_denominator",
            field=models.PositiveIntegerField(default=100000, help_text="N in a prevalence of 1 in N."),
        ),
        migrations.AlterField(
            model_name="study",
            name="run",
            field=models.ForeignKey(
                help_text="The active run.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="screening.run",
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="tests",
            field=models.JSONField(default=list, help_text="Searches for the disease’s specific tests."),
        ),
        migrations.AlterField(
            model_name="study",
            name="version",
            field=models.PositiveIntegerField(default=1, help_text="Incremented when an input of training changes."),
        ),
    ]
