from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("mining", "0001_initial"),
        ("ontology", "0001_initial"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="pair",
            index=models.Index(fields=["run", "disease", "is_new"], name="pairs_by_disease"),
        ),
    ]
