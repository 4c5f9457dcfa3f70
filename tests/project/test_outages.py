"""A running site loses its web server, database, broker or disk space. No acknowledged write may be lost."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import requests

from tests.support.factories import MARFAN, PASSWORD, SEIZURE
from tests.support.ontology_factories import MONDO_OBO
from tests.support.processes import (
    MANAGE_COMMAND,
    get_free_port,
    kill_process_tree,
    run_background_process,
    run_command,
    run_web_server,
    wait_until,
)
from tests.support.servers import PostgresServer, run_redis_server

FULL_DISK_SCRIPT = """
import json
from django.db import connection
from rest_framework.test import APIClient
from tests.support.factories import SEIZURE, make_annotation, make_user

annotation = make_annotation(make_user(), SEIZURE)
client, url = APIClient(SERVER_NAME="localhost", raise_request_exception=False), f"/api/v1/annotations/{annotation.pk}/"
client.force_login(annotation.author)
edit = {"version": annotation.version, "content": {"findings": [], "notes": [f"{n}" * 200 for n in range(40)]}}
for pages in (1, 10**6):
    connection.cursor().execute("VACUUM")
    connection.cursor().execute(f"PRAGMA max_page_count = {pages}")
    response = client.put(url, edit, format="json")
    print(json.dumps([response.status_code, response.json().get("detail"), client.get(url).json()["version"]]))
"""


class SiteClient(requests.Session):
    def __init__(self, server, email, path="/sign-up/"):
        super().__init__()
        self.base_url = server.url
        self.acknowledged_save_count = 0
        self.submit_form(path, name="Test Person", email=email, password=PASSWORD)

    def request(self, method, url, **options):
        headers = {"X-CSRFToken": self.cookies.get("csrftoken", "")}
        return super().request(method, self.base_url + url, headers=headers, timeout=60, **options)

    def submit_form(self, path, **fields):
        self.get(path)
        return self.post(path, data=fields)

    def create_annotation(self):
        self.draft_url = (
            f"/api/v1/annotations/{self.post('/api/v1/annotations/', json={'disease': MARFAN}).json()['id']}/"
        )
        return self

    def save_draft(self):
        content = {"findings": [{"term": SEIZURE}], "notes": [f"Edit {self.acknowledged_save_count + 1}"]}
        response = self.put(self.draft_url, json={"version": self.acknowledged_save_count, "content": content})
        if response.ok:
            self.acknowledged_save_count += 1
        return response

    def save_until_disconnected(self):
        with suppress(requests.RequestException):
            while self.save_draft().ok:
                pass

    def get_stored_version(self):
        draft = self.get(self.draft_url).json()
        assert draft["content"]["notes"] == [f"Edit {draft['version']}"]
        return draft["version"]


def test_killing_the_web_server_mid_write_loses_no_acknowledged_save(tmp_path, installation_environment):
    with run_web_server(tmp_path / "log", **installation_environment) as server, ThreadPoolExecutor() as pool:
        students = [SiteClient(server, f"s{number}@example.org").create_annotation() for number in range(4)]
        save_loops = [pool.submit(student.save_until_disconnected) for student in students]
        wait_until(lambda: all(student.acknowledged_save_count > 5 for student in students))
        kill_process_tree(server)
        [job.result() for job in save_loops]
    with run_web_server(tmp_path / "log", **installation_environment) as server:
        for student in students:
            student.base_url = server.url
            # A save can be stored and its response lost, but never the other way round.
            assert student.get_stored_version() - student.acknowledged_save_count in (0, 1)


def test_a_database_restart_gives_a_clear_message_and_loses_nothing(tmp_path, installation_environment):
    with (
        PostgresServer() as postgres,
        run_web_server(tmp_path / "log", **installation_environment | {"DATABASE_URL": postgres.url}) as server,
    ):
        student = SiteClient(server, "s@example.org").create_annotation()
        assert student.save_draft().ok
        postgres.crash()
        for response in (student.save_draft(), student.get("/")):
            assert (response.status_code, "database cannot be reached" in response.text) == (503, True)
        alive, ready = (requests.get(server.url + path, timeout=60) for path in ("/healthz", "/readyz"))
        assert (alive.status_code, ready.status_code, ready.json()["database"]) == (200, 503, False)
        postgres.start()
        assert student.get_stored_version() == 1
        assert student.save_draft().ok


def test_the_site_works_while_redis_is_down_and_jobs_run_once_it_is_back(tmp_path, installation_environment):
    port = get_free_port()
    environment = installation_environment | {"REDIS_URL": f"redis://127.0.0.1:{port}/0"}
    with (
        run_web_server(tmp_path / "log", "--workers=1", **environment) as server,
        run_background_process([*MANAGE_COMMAND, "worker"], **environment),
    ):
        with run_redis_server(port):
            administrator = SiteClient(
                server, "a@example.org", re.search(r"/setup/\S+", (tmp_path / "log").read_text())[0]
            )
            assert administrator.get("/readyz").ok
        assert administrator.post("/api/v1/tokens/", json={"email": "a@example.org", "password": PASSWORD}).ok
        assert "Waiting for a worker" in administrator.post("/releases/load-mondo/", files={"obo": MONDO_OBO}).text
        assert administrator.get("/readyz").json()["broker"] is False
        with run_redis_server(port):
            wait_until(lambda: "2030-02-03" in administrator.get("/releases/").text)
    count = "print(AuditEvent.objects.filter(action='mondo.put_in_use').count())"
    assert run_command("shell", "-v0", "-c", count, **installation_environment).stdout == "1\n"


def test_a_full_disk_gives_a_clear_message_and_keeps_the_last_save(installation_environment):
    run_command("show_disease", MARFAN, **installation_environment)
    result = run_command("shell", "--no-imports", "-c", FULL_DISK_SCRIPT, **installation_environment)
    (status, message, version), second_result = map(json.loads, result.stdout.splitlines())
    assert (status, "disk is full" in message, version) == (503, True, 1)
    assert second_result == [200, None, 2]
