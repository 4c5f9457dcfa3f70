"""The built wheel, run outside the checkout on this environment's libraries."""

import re
import subprocess
import sys
import zipfile

import requests

from phenotate import __version__
from tests.support.processes import ROOT, run_web_server


def test_the_wheel_serves_the_demo_with_its_templates_and_assets(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
        assert b"phenotate = phenotate.cli:main" in wheel.read(f"phenotate-{__version__}.dist-info/entry_points.txt")
        metadata = wheel.read(f"phenotate-{__version__}.dist-info/METADATA")
        assert b"Requires-Dist: pronto==" in metadata
        assert b"Requires-Python: <3.15,>=3.14" in metadata
    environment = {"PYTHONPATH": str(tmp_path / "installed"), "PHENOTATE_HOME": str(tmp_path / "home")}
    log = tmp_path / "log"
    with run_web_server(log, "--demo", command=[sys.executable, "-m", "phenotate"], **environment) as server:
        (email, password), *_ = [line.split()[1:] for line in log.read_text().splitlines() if "expert@" in line]
        token = requests.post(f"{server.url}/api/v1/tokens/", json={"email": email, "password": password}, timeout=60)
        assert token.status_code == 201
        assert "simulated" in requests.get(server.url, timeout=60).text
        asset_paths = re.findall(r'"(/static/[^"]+)"', requests.get(server.url, timeout=60).text)
        assert any("site/theme." in path for path in asset_paths)
        for path in [*asset_paths, "/static/site/fonts/inter-latin-wght-normal.woff2"]:
            assert requests.get(server.url + path, timeout=60).status_code == 200
    assert not (tmp_path / "home" / "phenotate.sqlite3").exists(), "The demo keeps its data apart."
