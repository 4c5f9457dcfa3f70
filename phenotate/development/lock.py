"""`manage.py lock`: pin the direct dependencies in requirements/, and theirs, in the three requirements files."""

import argparse
import subprocess
import sys
from pathlib import Path

# The largest set is resolved first and constrains the others, so that the tests run on the versions that ship.
LOCK_FILES = {
    "requirements/lint.in": "requirements-lint.txt",
    "requirements/test.in": "requirements-test.txt",
    "requirements/base.in": "requirements.txt",
}


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="manage.py lock", description=__doc__)
    parser.add_argument("--upgrade", action="store_true", help="move every pin to the latest compatible release")
    options = parser.parse_args(arguments)

    python_version = Path(".python-version").read_text().strip()
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--universal", "--no-annotate"]
    command += [f"--python-version={python_version}", "--custom-compile-command=python3 manage.py lock"]
    resolution_options = ["--upgrade"] if options.upgrade else []
    for input_path, output_path in LOCK_FILES.items():
        if exit_status := subprocess.call([*command, *resolution_options, input_path, f"--output-file={output_path}"]):
            return exit_status
        resolution_options = [f"--constraints={output_path}"]
    return 0
