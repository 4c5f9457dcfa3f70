"""`manage.py test`: pytest, on every core when it runs the whole suite."""

import sys
from importlib.util import find_spec


def main(arguments: list[str]) -> int:
    if not find_spec("pytest"):
        sys.exit("This environment lacks the test tools. Install requirements-test.txt.")
    import pytest  # noqa: PLC0415 - optional dependency

    return pytest.main(arguments or ["--numprocesses=auto"])
