"""The web processes' CPU time for one request at a time."""

from collections.abc import Callable
from typing import Any

import psutil
import requests

from tests.support.factories import MARFAN

REQUEST_COUNT = 300


def list_web_processes(server: Any) -> list[psutil.Process]:
    return [child for child in psutil.Process(server.pid).children() if "spawn_main" in " ".join(child.cmdline())]


def get_web_cpu_seconds(server: Any) -> float:
    cpu_times = [process.cpu_times() for process in list_web_processes(server)]
    return sum(times.user + times.system for times in cpu_times)


def sign_in(base_url: str, email: str, password: str) -> requests.Session:
    session = requests.Session()
    csrf_token = session.get(f"{base_url}/sign-in/").cookies["csrftoken"]
    session.post(f"{base_url}/sign-in/", {"username": email, "password": password, "csrfmiddlewaretoken": csrf_token})
    session.headers["X-CSRFToken"] = session.cookies["csrftoken"]
    return session


def measure_cpu_milliseconds(server: Any, send_request: Callable[[int], requests.Response]) -> float:
    """Return the mean CPU cost of `send_request`, which takes the index of the request."""
    initial_seconds = get_web_cpu_seconds(server)
    for index in range(REQUEST_COUNT):
        send_request(index).raise_for_status()
    return 1000 * (get_web_cpu_seconds(server) - initial_seconds) / REQUEST_COUNT


def measure_request_costs(server: Any, plan: dict[str, Any]) -> dict[str, float]:
    """Return the CPU milliseconds of a search, a save, and a view that only returns the user's account."""
    student = plan["students"][0]
    session = sign_in(server.url, student["email"], plan["password"])
    api_url = f"{server.url}/api/v1"
    annotation_id = session.post(f"{api_url}/annotations/", json={"disease": MARFAN}).json()["id"]
    findings = [{"term": term_id, "references": ["PMID:1"]} for term_id in student["term_ids"]]

    def get_account(index: int) -> requests.Response:
        return session.get(f"{api_url}/account/")

    def search_terms(index: int) -> requests.Response:
        query = plan["labels"][index].lower()[:-1]
        return session.post(f"{api_url}/terms/", json=plan["search_options"] | {"q": query})

    def save_draft(index: int) -> requests.Response:
        content = {"findings": findings, "notes": [str(index)]}
        return session.put(f"{api_url}/annotations/{annotation_id}/", json={"version": index, "content": content})

    senders = {"account": get_account, "search": search_terms, "save": save_draft}
    return {name: measure_cpu_milliseconds(server, send_request) for name, send_request in senders.items()}
