"""The product's commands as real processes."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
MANAGE_COMMAND = [sys.executable, str(ROOT / "manage.py")]


def get_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, timeout=180):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{condition} is still false after timeout={timeout} s"
        time.sleep(0.1)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill_process_tree(process):
    """Send SIGKILL to `process` and all its descendants."""
    with suppress(psutil.NoSuchProcess):
        for descendant in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                descendant.kill()
    process.wait()


@contextmanager
def run_background_process(command, *, log=None, cwd=None, **environment):
    """Run `command` for the duration of the block. By default it shares the tests' data directory and database."""
    with open(log or os.devnull, "w") as output:  # noqa: PTH123
        streams = {"stdout": output, "stderr": subprocess.STDOUT} if log else {}
        process = subprocess.Popen(command, env=os.environ | environment, cwd=cwd, **streams)
        try:
            yield process
        finally:
            kill_process_tree(process)


def run_command(*arguments, **environment):
    return subprocess.run(
        [*MANAGE_COMMAND, *map(str, arguments)], env=os.environ | environment, capture_output=True, text=True
    )


@contextmanager
def run_web_server(log, *options, command=MANAGE_COMMAND, **environment):
    """Yield a running `serve` process, with `url` and `port` attributes, once it has printed its banner."""
    port = get_free_port()
    with run_background_process(
        [*command, "serve", "--port", str(port), *options], log=log, cwd=log.parent, **environment
    ) as process:
        wait_until(lambda: "Phenotate is at" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        process.url = f"http://127.0.0.1:{port}"
        process.port = port
        yield process
