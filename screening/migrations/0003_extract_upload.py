from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("screening", "0002_run_charts"), ("jobs", "0003_registered_names")]

    operations = [
        migrations.AddField(
            model_name="extract",
            name="upload",
            field=models.ForeignKey(
                blank=True, null=True, on_delete=models.SET_NULL, related_name="+", to="jobs.upload"
            ),
        ),
    ]
