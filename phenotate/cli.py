"""The `phenotate` command, which is also what manage.py runs."""

import os
import sys

from django.core.management import execute_from_command_line

from phenotate import __version__
from phenotate.development import CHECKOUT_COMMANDS, run_checkout_command


def main() -> None:
    command_name = sys.argv[1] if len(sys.argv) > 1 else ""
    if command_name in ("version", "--version"):
        print(__version__)
        return
    if command_name in CHECKOUT_COMMANDS:
        # These run before the settings are loaded, so that they never open a real data directory.
        sys.exit(run_checkout_command(command_name, sys.argv[2:]))
    # The data directory depends on this, and the settings are loaded before a command parses its options.
    if "--demo" in sys.argv:
        os.environ["PHENOTATE_DEMO"] = "1"
    os.environ["DJANGO_SETTINGS_MODULE"] = "phenotate.settings"
    execute_from_command_line(sys.argv)
