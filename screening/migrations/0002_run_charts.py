from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("screening", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="charts",
            field=models.JSONField(default=list, help_text="Its curves, drawn once, as that is too slow for a page."),
        ),
    ]
