from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("mining", "0005_remove_run_stash")]

    operations = [
        migrations.RenameField(model_name="run", old_name="problem", new_name="error_message"),
        migrations.AlterField(
            model_name="shard",
            name="path",
            field=models.TextField(help_text="Absolute, or relative to the data directory."),
        ),
    ]
