"""Seconds from a command to the first response of /healthz: in a new data directory, again, and in a new clone.

    python -m benchmarks.start

The clone is of the last commit. It starts with no .venv and an empty package cache, so it downloads every library.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import requests

from tests.support.processes import MANAGE_COMMAND, ROOT, run_web_server


def time_start(directory: Path, options: list[str], command: list[str] = MANAGE_COMMAND, **environment: str) -> float:
    """Return the seconds until `serve` with `options` responds, with its data and log in `directory`."""
    started_at = time.perf_counter()
    environment["PHENOTATE_HOME"] = str(directory / "home")
    with run_web_server(directory / "log", *options, command=command, **environment) as server:
        requests.get(f"{server.url}/healthz", timeout=60).raise_for_status()
        return time.perf_counter() - started_at


def time_start_from_clone(directory: Path) -> float:
    """Return the seconds to clone into `directory`, install, and serve the demo."""
    started_at = time.perf_counter()
    subprocess.run(["git", "clone", "--quiet", ROOT, directory / "clone"], check=True)
    clone_seconds = time.perf_counter() - started_at
    command = [sys._base_executable, str(directory / "clone" / "manage.py")]
    # Without this environment's uv on PATH, the clone has to install its own.
    search_path = [entry for entry in os.get_exec_path() if not entry.startswith(sys.prefix)]
    environment = {"UV_CACHE_DIR": str(directory / "uv"), "PIP_NO_CACHE_DIR": "1", "PATH": os.pathsep.join(search_path)}
    return clone_seconds + time_start(directory, ["--demo"], command, **environment)


def main() -> None:
    for options in ([], ["--demo"]):
        with tempfile.TemporaryDirectory() as directory:
            for label in ("first", "later"):
                print(f"{' '.join(['serve', *options])}, {label} start: {time_start(Path(directory), options):.1f} s")
    with tempfile.TemporaryDirectory() as directory:
        print(f"clone, install and serve --demo: {time_start_from_clone(Path(directory)):.1f} s")


if __name__ == "__main__":
    main()
