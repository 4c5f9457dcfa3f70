"""`manage.py dev`: `serve` with Django's debug pages, restarted whenever a Python file changes."""

import os
import shlex
import sys
from importlib.util import find_spec


def main(arguments: list[str]) -> int:
    if not find_spec("watchfiles"):
        sys.exit("This environment lacks the development tools. Install requirements-test.txt.")
    from watchfiles import PythonFilter, run_process  # noqa: PLC0415 - optional dependency

    os.environ["PHENOTATE_DEBUG"] = "1"
    command = shlex.join([sys.executable, "-m", "phenotate", "serve", "--workers=1", *arguments])
    run_process(".", target=command, target_type="command", watch_filter=PythonFilter())
    return 0
