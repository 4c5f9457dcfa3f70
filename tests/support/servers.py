"""PostgreSQL and Redis servers that a test starts for itself, on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.processes import get_free_port, is_listening, run_background_process, wait_until


@contextmanager
def run_redis_server(port):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not on PATH.")
    with run_background_process(
        ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--loglevel", "warning"]
    ):
        wait_until(lambda: is_listening(port))
        yield f"redis://127.0.0.1:{port}/0"


class PostgresServer:
    """A new cluster with one empty database at `url`."""

    def __init__(self, fsync=True):
        self.fsync = fsync

    def __enter__(self):
        # Debian keeps the server's programs off PATH.
        search_directories = [
            *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)),
            os.environ["PATH"],
        ]
        if not (initdb := shutil.which("initdb", path=os.pathsep.join(search_directories))):
            pytest.skip("PostgreSQL's initdb is not on PATH.")
        self.bin_directory = Path(initdb).resolve().parent
        self.port = get_free_port()
        self.directory = Path(tempfile.mkdtemp(prefix="phenotate-postgres-"))
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.directory, self.user)
        self.run_program(
            "initdb", "data", "--username=phenotate", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "-N"
        )
        self.start()
        self.run_program("createdb", "--host=127.0.0.1", f"--port={self.port}", "--username=phenotate", "phenotate")
        self.url = f"postgres://phenotate@127.0.0.1:{self.port}/phenotate"
        return self

    def __exit__(self, *error):
        self.crash(check=False)
        shutil.rmtree(self.directory)

    def run_program(self, program, *arguments, check=True):
        command = [self.bin_directory / program, *arguments]
        subprocess.run(command, cwd=self.directory, user=self.user, check=check, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.directory} -c fsync={self.fsync}"
        self.run_program("pg_ctl", "start", "--pgdata=data", "--log=log", "--wait", f"--options={options}")

    def crash(self, check=True):
        self.run_program("pg_ctl", "stop", "--pgdata=data", "--mode=immediate", check=check)
