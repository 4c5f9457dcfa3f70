"""`serve` as its user runs it."""

import re

import psutil
import requests

from tests.support.processes import get_free_port, is_listening, run_command, run_web_server, wait_until


def test_a_first_start_offers_a_setup_link_and_leaves_no_process_behind(tmp_path, installation_environment):
    with run_web_server(tmp_path / "log", **installation_environment) as server:
        link = re.search(r"http\S+/setup/\S+", (tmp_path / "log").read_text())[0]
        assert "Create administrator" in requests.get(link, timeout=60).text
        assert requests.get(f"{server.url}/readyz", timeout=60).status_code == 200
        assert "DEBUG" not in requests.get(f"{server.url}/nothing/", timeout=60).text
        script_path = re.search(r"/static/site/site\.\w+\.js", requests.get(link, timeout=60).text)[0]
        assert "immutable" in requests.get(server.url + script_path, timeout=60).headers["Cache-Control"]
        assert (tmp_path / "home" / "secret-key").stat().st_mode & 0o077 == 0

        def list_worker_processes():
            return [
                child
                for child in psutil.Process(server.pid).children()
                if child.status() != "zombie" and "worker" in child.cmdline()
            ]

        (first,) = wait_until(list_worker_processes)
        first.kill()
        wait_until(lambda: set(list_worker_processes()) - {first})

        children = psutil.Process(server.pid).children(recursive=True)
        server.kill()
        server.wait()
        wait_until(lambda: not is_listening(server.port))
        wait_until(lambda: all(not child.is_running() or child.status() == "zombie" for child in children), 60)


def test_serving_beyond_loopback_needs_the_public_address():
    result = run_command("serve", "--host=0.0.0.0", f"--port={get_free_port()}")
    assert result.returncode == 1
    assert "set PHENOTATE_URL" in result.stderr
