from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("screening", "0004_create_uploads")]

    operations = [
        migrations.RenameField(model_name="extract", old_name="problem", new_name="error_message"),
        migrations.RenameField(model_name="study", old_name="one_in", new_name="prevalence_denominator"),
    ]
