from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("courses", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="section",
            name="name",
            field=models.CharField(max_length=255),
        ),
    ]
