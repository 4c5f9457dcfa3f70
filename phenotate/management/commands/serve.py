import ipaddress
import os
import socket
import threading
import time
from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser
from django.db import connection
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from accounts.services.users import build_setup_path, has_administrator
from common.commands import parse_positive_int
from ontology.commands import DataCommand
from ontology.services.derived_files import prepare_derived_files
from phenotate.demo.accounts import read_demo_credentials
from phenotate.server import processes, request_pools
from phenotate.static_files import collect_static_files

MAX_DEFAULT_WORKER_COUNT = 4
BACKPRESSURE_TIMEOUT_MILLISECONDS = 10_000


class Command(DataCommand):
    help = "Serve the site, with a background worker."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--workers", type=parse_positive_int, help="web processes; by default about one a core, up to four"
        )

    def execute(self, *arguments: Any, **options: Any) -> Any:
        self.address = resolve_listen_address(options["host"], options["port"])
        processes.configure_child_environment()
        self.demo_process = None
        if settings.DEMO and not read_demo_credentials():
            # A separate process, so that this long-lived one does not retain the memory that the demo needs.
            self.demo_process = processes.start_command("make_demo")
        return super().execute(*arguments, **options)

    def handle(self, *args: Any, port: int, workers: int | None, **options: Any) -> None:
        collect_static_files()
        if self.demo_process and self.demo_process.wait():
            raise CommandError("The demo could not be made. The cause is above.")
        banner = format_banner(self.address, port)
        prepare_derived_files()
        connection.close()
        threading.Thread(target=self.print_when_listening, args=[port, banner], daemon=True).start()
        server = Granian(
            "phenotate.wsgi:application",
            self.address,
            port,
            interface=Interfaces.WSGI,
            workers=workers or compute_default_worker_count(),
            blocking_threads=request_pools.MAX_PENDING_REQUESTS,
            backpressure=request_pools.MAX_PENDING_REQUESTS,
            backpressure_timeout=BACKPRESSURE_TIMEOUT_MILLISECONDS,
            websockets=False,
            respawn_failed_workers=True,
            workers_kill_timeout=5,
            log_level=LogLevels.error,
        )
        with nullcontext() if settings.REDIS_URL else processes.supervise_command("worker"):
            server.serve(target_loader=processes.load_application)

    def print_when_listening(self, port: int, banner: str) -> None:
        while True:
            try:
                socket.create_connection((self.address, port), timeout=1).close()
                break
            except OSError:
                time.sleep(0.05)
        self.stdout.write(banner)
        self.stdout.flush()


def compute_default_worker_count() -> int:
    worker_count = os.cpu_count() or 1
    if connection.vendor == "postgresql":
        # One more process uses the CPU time that the others spend waiting for the database.
        worker_count += 1
    return min(worker_count, MAX_DEFAULT_WORKER_COUNT)


def resolve_listen_address(host: str, port: int) -> str:
    """Return the IP address of `host`. Raise `CommandError` if the site cannot, or must not, listen there on `port`."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        *_, socket_address = socket.getaddrinfo(host, port, family)[0]
        address = str(socket_address[0])
        if not ipaddress.ip_address(address).is_loopback and not settings.SITE_URL:
            raise CommandError(
                "To serve beyond this machine, put a TLS proxy in front and set PHENOTATE_URL to the address "
                "that users will open, such as https://phenotate.example.org."
            )
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host}, port {port} ({error}). Choose another --port.") from error
    return address


def format_banner(address: str, port: int) -> str:
    """Return the start-up message: the site's URL, and the demo's credentials or the first administrator's link."""
    host = f"[{address}]" if ":" in address else address
    url = settings.SITE_URL or f"http://{host}:{port}"
    lines = [f"Phenotate is at {url}/ (Ctrl-C stops it). Its data is in {settings.DATA_DIR}."]
    if settings.DEMO:
        lines += ["", "The demo’s people and their work are simulated. Sign in as:"]
        lines += [f"  {role:<14} {email:<28} {password}" for role, (email, password) in read_demo_credentials().items()]
    elif not has_administrator():
        lines += ["", "Create the first administrator with this one-time link:", f"  {url}{build_setup_path()}"]
    return "\n".join(lines)
