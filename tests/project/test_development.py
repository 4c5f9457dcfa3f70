"""`manage.py dev` and `manage.py lint`."""

import shutil

import pytest
import requests

from phenotate.development.lint import check_front_end
from tests.support.processes import MANAGE_COMMAND, ROOT, get_free_port, run_background_process, run_command, wait_until

SOURCE_PATTERNS_TO_SKIP = shutil.ignore_patterns(".*", "node_modules", "tests", "docs")


def test_dev_shows_debug_pages_and_reloads_changed_code(tmp_path, installation_environment):
    checkout = shutil.copytree(ROOT, tmp_path / "checkout", ignore=SOURCE_PATTERNS_TO_SKIP)
    shutil.copy(ROOT / ".python-version", checkout)
    port = get_free_port()
    log = tmp_path / "log"
    command = [MANAGE_COMMAND[0], "-m", "phenotate", "dev", f"--port={port}"]
    with run_background_process(command, log=log, cwd=checkout, **installation_environment):
        wait_until(lambda: "Phenotate is at" in log.read_text())
        assert "DEBUG = True" in requests.get(f"http://127.0.0.1:{port}/missing/", timeout=60).text

        with (checkout / "phenotate/urls.py").open("a") as urls:
            urls.write('urlpatterns += [path("added-route/", admin.site.login)]\n')
        wait_until(lambda: log.read_text().count("Phenotate is at") == 2)
        assert "added-route/" in requests.get(f"http://127.0.0.1:{port}/missing/", timeout=60).text


def test_a_hosted_site_rejects_debug_pages():
    result = run_command("check", PHENOTATE_DEBUG="1", PHENOTATE_URL="https://phenotate.example.org")
    assert result.returncode == 1
    assert "loopback only" in result.stderr


@pytest.fixture
def front_end_root(tmp_path):
    if not (shutil.which("npm") and (ROOT / "node_modules").exists()):
        pytest.skip("Biome and tsc are not installed. `manage.py lint` installs them.")
    for name in ("package.json", "package-lock.json", "biome.json", "tsconfig.json"):
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "static", tmp_path / "static")
    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")
    return tmp_path


@pytest.mark.parametrize(
    ("filename", "content", "expected"),
    [
        ("new.js", 'import { h } from "./dom.js";\n\nexport const row = h("tr");\n', {"Biome": True, "tsc": True}),
        ("new.js", "export const width = Math.round([]);\n", {"Biome": True, "tsc": False}),
        ("new.css", "a {\n  colour: red;\n}\n", {"Biome": False, "tsc": True}),
    ],
)
def test_a_new_script_or_style_sheet_is_checked(front_end_root, filename, content, expected):
    (front_end_root / "static/site" / filename).write_text(content)
    assert check_front_end(front_end_root) == expected
