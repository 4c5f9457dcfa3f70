from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("composite", "0001_initial")]

    operations = [
        migrations.RenameField(model_name="consent", old_name="given", new_name="is_granted"),
        migrations.RemoveConstraint(model_name="subsampling", name="one_curve_per_yardstick"),
        migrations.RenameField(model_name="subsampling", old_name="yardstick", new_name="reference_profile_key"),
        migrations.AddConstraint(
            model_name="subsampling",
            constraint=models.UniqueConstraint(
                fields=("run", "reference_profile_key"), name="one_curve_per_reference_profile"
            ),
        ),
    ]
