import subprocess
import sys

import pytest
from django.core.management import call_command

from tests.support.processes import ROOT, run_command


def test_the_system_checks_pass_and_no_migration_is_missing(db):
    call_command("check", fail_level="WARNING")
    call_command("makemigrations", check=True, dry_run=True)


def test_the_openapi_schema_is_valid_and_describes_every_api_path(db, tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")
    assert "/api/v1/diseases/{disease_id}/" in (tmp_path / "schema.yaml").read_text()


def test_a_web_process_starts_without_the_heavy_libraries():
    heavy = {"tensorflow", "pronto", "numba", "sklearn", "matplotlib", "onnxruntime", "celery", "duckdb"}
    script = "import sys, phenotate.wsgi, phenotate.urls; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert "phenotate.urls" in loaded
    assert heavy.isdisjoint(loaded)


def test_a_hosted_site_passes_the_deployment_checks():
    environment = {"PHENOTATE_URL": "https://phenotate.example.org", "DJANGO_ALLOW_ASYNC_UNSAFE": ""}
    result = run_command("check", "--deploy", "--fail-level=WARNING", **environment)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PHENOTATE_URL", "phenotate.example.org"),
        ("PHENOTATE_URL", "https://example.org/phenotate/"),
        ("PHENOTATE_HOME", str(ROOT / "manage.py")),
        ("DATABASE_URL", "mysql://user:secret@host/phenotate"),
        ("SMTP_URL", "smtp://user:secret/1@host"),
    ],
)
def test_a_setting_that_cannot_be_right_is_named_in_one_line_without_its_password(name, value):
    result = run_command("check", **{name: value})
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert name in result.stderr
    assert "secret" not in result.stderr
