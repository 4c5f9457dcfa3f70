"""Use one installation through HTTP, SQL and the `worker` command, and write a JSON report of the results.

`python -m tests.compatibility.probe MANIFEST REPORT` runs in its own process, because settings bind the data
directory, the secret key and the database at import. It imports nothing from the product, so it runs on any release.
"""

import io
import json
import sys
import threading
import time
import zipfile
from pathlib import Path
from unittest import mock

import django
from django.core.management import call_command
from django.db import connection
from django.test import Client

from tests.compatibility.crawler import crawl_pages, list_unvisited_routes

JOB_TIMEOUT_SECONDS = 600
POLL_INTERVAL_SECONDS = 0.2
# Migrations add rows to these.
SCHEMA_TABLES = {"auth_permission", "django_content_type", "django_migrations"}


def create_client(**headers):
    return Client(raise_request_exception=False, headers={"Host": "localhost"} | headers)


def create_clients(manifest):
    """Return clients by name: one for each session cookie in `manifest`, `token` and `anonymous`."""
    clients = {"anonymous": create_client(), "token": create_client(Authorization=f"Token {manifest['token']}")}
    for role, session_key in manifest["sessions"].items():
        clients[role] = create_client()
        clients[role].cookies["phenotate"] = session_key
    return clients


def decode_body(response):
    """Return parsed JSON, a zip's lines by member name, or the lines of any other body."""
    content = response.getvalue()
    if response.get("Content-Type", "").startswith("application/json"):
        return json.loads(content)
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return {name: archive.read(name).decode().splitlines() for name in archive.namelist()}
    return content.decode().splitlines()


def send_requests(clients, request_lines):
    """Send each `CLIENT METHOD PATH [JSON]` in `request_lines`, and return its status and body by line."""
    responses = {}
    for line in request_lines:
        client_name, method, path, *body = line.split(" ", 3)
        response = clients[client_name].generic(method, path, "".join(body), "application/json")
        responses[line] = {"status": response.status_code, "body": decode_body(response)}
    return responses


def query_rows(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def count_rows():
    tables = sorted(set(connection.introspection.table_names()) - SCHEMA_TABLES)
    return {table: query_rows(f'SELECT COUNT(*) FROM "{table}"')[0][0] for table in tables}


def get_job_states():
    """Return each job's state by id, with its error if it has one."""
    rows = query_rows("SELECT id, state, error FROM jobs_job")
    return {job_id: f"{state}: {error}" if error else state for job_id, state, error in rows}


def run_worker_until_idle():
    worker = threading.Thread(target=call_command, args=["worker"], daemon=True)
    # A worker that lowers its scheduling priority starves on a busy test machine.
    with mock.patch("os.setpriority", create=True), mock.patch("os.sched_setscheduler", create=True):
        worker.start()
        deadline = time.monotonic() + JOB_TIMEOUT_SECONDS
        while {"queued", "running"} & set(get_job_states().values()):
            assert worker.is_alive(), "The worker command exited."
            assert time.monotonic() < deadline, f"Jobs are unfinished after {JOB_TIMEOUT_SECONDS} s: {get_job_states()}"
            time.sleep(POLL_INTERVAL_SECONDS)


def build_report(manifest):
    """Return what the installation answers to the requests in `manifest`, before and after its jobs run."""
    clients = create_clients(manifest)
    # Stored values are read first, because some pages write audit events.
    report = {"row_counts": count_rows(), "responses": {}}
    for group, request_lines in manifest["requests"].items():
        report["responses"][group] = send_requests(clients, request_lines)

    report["visits"] = {}
    for role in ["anonymous", *manifest["sessions"]]:
        report["visits"][role] = crawl_pages(clients[role], [*manifest["start_urls"].get(role, []), "/"])
    visited_routes = {visit["route"] for visits in report["visits"].values() for visit in visits}
    report["unvisited_routes"] = list_unvisited_routes(clients["administrator"], visited_routes)

    credentials = {"email": manifest["email"], "password": manifest["password"]}
    report["password_status"] = create_client().post("/api/v1/tokens/", credentials, "application/json").status_code

    report["job_states_before"] = get_job_states()
    for job_id in manifest["failed_job_ids"]:
        clients["administrator"].post(f"/jobs/{job_id}/retry/")
    run_worker_until_idle()
    report["job_states_after"] = get_job_states()
    report["job_results"] = send_requests(clients, manifest["job_result_requests"])
    return report


if __name__ == "__main__":
    manifest_path, report_path = map(Path, sys.argv[1:])
    django.setup()
    report_path.write_text(json.dumps(build_report(json.loads(manifest_path.read_bytes()))))
