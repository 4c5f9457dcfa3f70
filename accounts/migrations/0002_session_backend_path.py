"""A session stores the import path of its authentication backend. With a stale path, its user is signed out."""

from django.contrib.auth import BACKEND_SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

OLD_BACKEND_PATH = "phenotate.accounts.authentication.ThrottledBackend"
NEW_BACKEND_PATH = "accounts.services.authentication.ThrottledBackend"


def update_backend_paths(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    sessions = apps.get_model("sessions", "Session").objects.using(schema_editor.connection.alias)
    store = SessionStore()
    for session in sessions.all():
        session_values = store.decode(session.session_data)
        if session_values.get(BACKEND_SESSION_KEY) == OLD_BACKEND_PATH:
            session_values[BACKEND_SESSION_KEY] = NEW_BACKEND_PATH
            session.session_data = store.encode(session_values)
            session.save(update_fields=["session_data"])


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial"), ("sessions", "0001_initial")]
    operations = [migrations.RunPython(update_backend_paths, migrations.RunPython.noop)]
