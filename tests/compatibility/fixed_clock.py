"""Run a module with the clock stopped: `python -m tests.compatibility.fixed_clock ISO_TIME MODULE [ARGUMENT ...]`."""

import runpy
import sys
from datetime import datetime

import time_machine

if __name__ == "__main__":
    with time_machine.travel(datetime.fromisoformat(sys.argv[1]), tick=False):
        sys.argv = sys.argv[2:]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
