import hashlib
import json
import shutil
import sqlite3
import stat
import zipfile
from contextlib import closing

import pytest
from django.conf import settings

from accounts.models import User
from common.files.atomic import atomic_write
from tests.access.table import build_fixture_data
from tests.support.processes import run_command
from tests.support.servers import PostgresServer

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("release")]
LIST_ROWS_SCRIPT = """
import json
from django.apps import apps
for model in apps.get_models(include_auto_created=True):
    rows = [json.dumps(row, default=str, sort_keys=True) for row in model._base_manager.values()]
    print(*(f"{model._meta.label} {row}" for row in sorted(rows)), sep="\\n")
"""


def build_installation_environment(home, database_url=""):
    return {"PHENOTATE_HOME": str(home), "DATABASE_URL": database_url}


def run_successfully(*arguments, **environment):
    result = run_command(*arguments, **environment)
    assert result.returncode == 0, result.stderr
    return result.stdout


def hash_stored_files(home):
    files = [
        file for file in home.rglob("*") if file.is_file() and ".sqlite3" not in file.name and file.suffix != ".lock"
    ]
    return {file.relative_to(home): hashlib.sha256(file.read_bytes()).digest() for file in files}


def test_everything_survives_a_move_to_postgresql_and_back(tmp_path):
    build_fixture_data()
    rows = run_successfully("shell", "--no-imports", "-c", LIST_ROWS_SCRIPT)
    assert "annotations.Finding" in rows
    run_successfully("backup", tmp_path / "first.zip")
    with PostgresServer() as postgres:
        hosted = build_installation_environment(tmp_path / "hosted", postgres.url)
        embedded = build_installation_environment(tmp_path / "embedded")
        run_successfully("restore", tmp_path / "first.zip", **hosted)
        run_successfully("backup", tmp_path / "second.zip", **hosted)
        run_successfully("restore", tmp_path / "second.zip", **embedded)
        for environment in (hosted, embedded):
            assert run_successfully("shell", "--no-imports", "-c", LIST_ROWS_SCRIPT, **environment) == rows
        new_account = "from accounts.models import User; print(User.objects.create_user('a@b.example', 'A').pk)"
        assert (
            int(run_successfully("shell", "--no-imports", "-c", new_account, **hosted)) > User.objects.latest("pk").pk
        )
    assert hash_stored_files(tmp_path / "embedded") == hash_stored_files(settings.DATA_DIR)


def test_restore_refuses_a_used_installation_and_a_damaged_backup(tmp_path, student):
    run_successfully("backup", tmp_path / "backup.zip")
    assert "has accounts" in run_command("restore", tmp_path / "backup.zip").stderr
    (tmp_path / "cut.zip").write_bytes((tmp_path / "backup.zip").read_bytes()[:-100])
    assert (
        "cut short"
        in run_command("restore", tmp_path / "cut.zip", **build_installation_environment(tmp_path / "new")).stderr
    )
    with zipfile.ZipFile(tmp_path / "junk.zip", "w") as archive:
        archive.writestr("database.sqlite3", "not a database" * 100)
        archive.writestr("files/secret-key", "")
    assert (
        "damaged"
        in run_command("restore", tmp_path / "junk.zip", **build_installation_environment(tmp_path / "new")).stderr
    )
    assert not (tmp_path / "new" / "releases").exists()


@pytest.fixture
def sqlite_data_directory(tmp_path, student):
    run_successfully("backup", tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        archive.extractall(tmp_path)
    shutil.move(tmp_path / "database.sqlite3", tmp_path / "files" / "phenotate.sqlite3")
    return tmp_path / "files"


def test_an_upgrade_keeps_a_copy_of_the_embedded_database_first(sqlite_data_directory, student):
    run_successfully(
        "migrate", "sessions", "zero", "--skip-checks", **build_installation_environment(sqlite_data_directory)
    )
    assert "Marfan" in run_successfully(
        "show_disease", "OMIM:154700", **build_installation_environment(sqlite_data_directory)
    )
    (copy,) = sqlite_data_directory.glob("backups/before-upgrade-*.sqlite3")
    with closing(sqlite3.connect(copy)) as database:
        assert database.execute("SELECT email FROM accounts_user").fetchall() == [(student.email,)]
        assert not database.execute("SELECT * FROM django_migrations WHERE app = 'sessions'").fetchall()


def test_data_from_a_newer_version_is_not_opened(sqlite_data_directory):
    with closing(sqlite3.connect(sqlite_data_directory / "phenotate.sqlite3")) as database, database:
        database.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('jobs', '9999_later', '2099-01-01')"
        )
    assert (
        "newer version"
        in run_command("show_disease", "OMIM:154700", **build_installation_environment(sqlite_data_directory)).stderr
    )


def test_backup_of_newer_format_is_rejected_before_any_change(tmp_path):
    with zipfile.ZipFile(tmp_path / "newer.zip", "w") as archive:
        archive.writestr("format.json", '{"format_version": 2}')
    result = run_command("restore", tmp_path / "newer.zip", **build_installation_environment(tmp_path / "home"))
    assert (
        "newer.zip has format version 2, but this version of Phenotate reads format versions up to 1" in result.stderr
    )
    assert {path.name for path in (tmp_path / "home").iterdir()} <= {"secret-key", "secret-key.lock"}


def test_backup_with_unknown_migration_is_rejected_before_any_change(tmp_path):
    with closing(sqlite3.connect(tmp_path / "database.sqlite3")) as database:
        database.execute(
            "CREATE TABLE django_migrations AS SELECT 1 AS id, 'jobs' AS app, '9999_later' AS name, NULL AS applied"
        )
    with zipfile.ZipFile(tmp_path / "newer.zip", "w") as archive:
        archive.write(tmp_path / "database.sqlite3", "database.sqlite3")
        archive.writestr("files/secret-key", "restored key")
    result = run_command("restore", tmp_path / "newer.zip", **build_installation_environment(tmp_path / "home"))
    assert "unknown migration jobs.9999_later" in result.stderr
    assert (tmp_path / "home" / "secret-key").read_text() != "restored key"
    with closing(sqlite3.connect(tmp_path / "home" / "phenotate.sqlite3")) as database:
        assert database.execute("SELECT name FROM sqlite_master").fetchall() == []


def test_backup_is_private_and_versioned_and_omits_incomplete_writes(tmp_path):
    directory = settings.DATA_DIR / "cohorts"
    directory.mkdir(exist_ok=True)
    with atomic_write(directory / "incomplete") as temporary_path:
        temporary_path.touch()
        run_successfully("backup", tmp_path / "backup.zip")
    (directory / "incomplete").unlink()
    assert stat.S_IMODE((tmp_path / "backup.zip").stat().st_mode) == 0o600
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert json.loads(archive.read("format.json")) == {"format_version": 1}
        assert not [name for name in archive.namelist() if name.endswith("incomplete")]
