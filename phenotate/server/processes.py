"""The child processes of `serve`, none of which outlives it."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from wsgiref.types import WSGIApplication

import psutil
from django.conf import settings
from django.utils.module_loading import import_string

from phenotate.server.request_pools import RequestPools

PARENT_PID_VARIABLE = "PHENOTATE_PARENT"
# The delay before each start lets the web processes start first, and limits the restart rate of a failing child.
RESTART_DELAY_SECONDS = 2
# A search releases the GIL dozens of times, and by default waits 5 ms each time for a thread that renders a page.
GIL_SWITCH_INTERVAL_SECONDS = 0.0005


def start_command(*arguments: str) -> subprocess.Popen[bytes]:
    """Start the Phenotate command `arguments` in its own process group, so that Ctrl-C reaches only this process."""
    # A checkout is not installed, and may be run from any directory.
    python_path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(settings.PACKAGE.parent)]))
    command = [sys.executable, "-P", "-m", "phenotate", *arguments]
    return subprocess.Popen(
        command, env=os.environ | {"PYTHONPATH": python_path}, process_group=0 if os.name == "posix" else None
    )


def configure_child_environment() -> None:
    """Set the environment variables that this process's children inherit."""
    os.environ[PARENT_PID_VARIABLE] = str(os.getpid())
    # BLAS's own threads would spin at full priority, on the cores that requests need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def exit_with_parent() -> None:
    """Make this process exit when `serve` does. A parent that receives SIGKILL cannot stop its children itself."""
    if PARENT_PID_VARIABLE not in os.environ:
        return

    def watch_parent() -> None:
        try:
            parent = psutil.Process(int(os.environ[PARENT_PID_VARIABLE]))
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.3)
        finally:
            os._exit(1)

    threading.Thread(target=watch_parent, daemon=True).start()


@contextmanager
def supervise_command(*arguments: str) -> Iterator[None]:
    """Run the command `arguments` for the duration of the block, and restart it whenever it exits."""
    stop_event = threading.Event()

    def restart_child_until_stopped() -> None:
        while not stop_event.wait(RESTART_DELAY_SECONDS):
            child = start_command(*arguments)
            while child.poll() is None and not stop_event.wait(0.2):
                pass
            child.terminate()
            child.wait()

    supervisor = threading.Thread(target=restart_child_until_stopped, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stop_event.set()
        supervisor.join(5)


def load_application(target: str) -> WSGIApplication:
    """Return the WSGI application named `target`, behind the request pools. Granian calls it in each web process."""
    exit_with_parent()
    # This import sets Django up.
    application = import_string(target.replace(":", "."))
    from phenotate.server.preload import preload_search_index  # noqa: PLC0415 - imports models

    import_module(settings.ROOT_URLCONF)
    sys.setswitchinterval(GIL_SWITCH_INTERVAL_SECONDS)
    threading.Thread(target=preload_search_index, daemon=True).start()
    return RequestPools(application)
