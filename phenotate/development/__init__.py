"""The commands that work on a checkout's source: `dev`, `test`, `lint` and `lock`."""

import os
import sys
from importlib import import_module
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
CHECKOUT_COMMANDS = ("dev", "test", "lint", "lock")


def run_checkout_command(command_name: str, arguments: list[str]) -> int:
    """Run the module `command_name` of this package in the checkout's root, and return its exit status."""
    if not (CHECKOUT / "manage.py").exists():
        sys.exit(f"`{command_name}` needs a checkout. There, run `python3 manage.py {command_name}`.")
    os.chdir(CHECKOUT)
    return import_module(f"{__name__}.{command_name}").main(arguments)
