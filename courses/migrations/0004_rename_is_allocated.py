from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("courses", "0003_grade_labels")]
    operations = [migrations.RenameField(model_name="assignment", old_name="is_dealt", new_name="is_allocated")]
