from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("mining", "0004_create_uploads")]
    operations = [migrations.RemoveField(model_name="run", name="stash")]
