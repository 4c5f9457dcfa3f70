from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("mining", "0002_pairs_by_disease"), ("jobs", "0003_registered_names")]

    operations = [
        migrations.RenameField(model_name="run", old_name="lanes", new_name="max_queued_shards"),
        migrations.AddField(
            model_name="run",
            name="upload",
            field=models.ForeignKey(
                blank=True, null=True, on_delete=models.SET_NULL, related_name="+", to="jobs.upload"
            ),
        ),
    ]
