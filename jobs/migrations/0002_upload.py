from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(help_text="The name under which its function is registered.", max_length=120),
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.CharField(help_text="Relative to the data directory.", max_length=200, unique=True)),
                (
                    "job",
                    models.ForeignKey(
                        blank=True, null=True, on_delete=models.SET_NULL, related_name="uploads", to="jobs.job"
                    ),
                ),
            ],
        ),
    ]
