"""The students of `benchmarks.load`, as Locust users. They send the requests that the annotator sends."""

import json
import os
import random
import time
from pathlib import Path
from typing import Any

import gevent
from locust import FastHttpUser, events, task

PLAN_PATH = Path(os.environ["LOAD_PLAN"])
PLAN = json.loads(PLAN_PATH.read_text())
SIGN_IN_PHASE_SECONDS = 60
SUBMIT_PHASE_START_SECONDS = 110
SUBMIT_PHASE_SECONDS = 10
MEAN_SECONDS_BETWEEN_TERMS = 15
TYPING_SECONDS = 2

unstarted_students = list(enumerate(PLAN["students"]))
finished_student_indices: list[int] = []
# The term ids of the last acknowledged save, by annotation id.
saved_terms: dict[int, list[str]] = {}
# Each request's name, phase and latency in milliseconds.
timings: list[tuple[str, str, float]] = []
started_at = time.monotonic()


def get_elapsed_seconds() -> float:
    return time.monotonic() - started_at


def sleep_until(elapsed_seconds: float) -> None:
    gevent.sleep(max(0, elapsed_seconds - get_elapsed_seconds()))


def get_phase(elapsed_seconds: float) -> str:
    if elapsed_seconds <= SIGN_IN_PHASE_SECONDS:
        return "signing in"
    return "working" if elapsed_seconds <= SUBMIT_PHASE_START_SECONDS else "submitting"


class Student(FastHttpUser):
    def send_request(self, method: str, url: str, name: str, **options: Any) -> Any:
        """Send a request, record its latency under `name`, and return the response."""
        csrf_token = next((cookie.value for cookie in self.client.cookiejar if cookie.name == "csrftoken"), "")
        sent_at = get_elapsed_seconds()
        response = self.client.request(method, url, name=name, headers={"X-CSRFToken": csrf_token}, **options)
        timings.append((name, get_phase(sent_at), 1000 * (get_elapsed_seconds() - sent_at)))
        return response

    def add_term(self, student: dict[str, Any], rng: random.Random) -> None:
        """Search for a label in two steps, add the first hit to the draft of `student`, and save it."""
        label = rng.choice(PLAN["labels"]).lower()
        for query in (label[: len(label) // 2 + 1], label):
            hits = self.send_request(
                "POST", "/api/v1/terms/", "search", json=PLAN["search_options"] | {"q": query}
            ).json()
            gevent.sleep(rng.uniform(0.3, TYPING_SECONDS / 2))
        term_ids = list(dict.fromkeys([*student["term_ids"], hits[0]["id"]]))
        content = {"findings": [{"term": term_id, "references": ["PMID:1"]} for term_id in term_ids]}
        body = {"version": student["version"], "content": content}
        response = self.send_request("PUT", student["draft_url"], "save", json=body)
        if response.status_code == 200:
            student["term_ids"] = term_ids
            student["version"] = response.json()["version"]
            saved_terms[student["annotation_id"]] = term_ids

    @task
    def complete_assignment(self) -> None:
        student_index, student = unstarted_students.pop()
        rng = random.Random(student_index)
        sleep_until(student_index / len(PLAN["students"]) * SIGN_IN_PHASE_SECONDS)
        self.send_request("GET", "/sign-in/", "sign-in page")
        credentials = {"username": student["email"], "password": PLAN["password"]}
        self.send_request("POST", "/sign-in/", "sign in, to the dashboard", data=credentials)
        self.send_request("GET", student["task_url"], "annotator page")

        submit_at = SUBMIT_PHASE_START_SECONDS + rng.random() * SUBMIT_PHASE_SECONDS
        while get_elapsed_seconds() < submit_at - TYPING_SECONDS:
            self.add_term(student, rng)
            sleep_until(min(submit_at, get_elapsed_seconds() + rng.uniform(0, 2 * MEAN_SECONDS_BETWEEN_TERMS)))

        sleep_until(submit_at)
        self.send_request("GET", student["draft_url"], "read the draft")
        self.send_request("POST", student["submit_url"], "submit, to the receipt")
        finished_student_indices.append(student_index)
        if len(finished_student_indices) == len(PLAN["students"]):
            gevent.spawn(self.environment.runner.quit)
        # Locust would otherwise run the task again.
        gevent.sleep(3600)


@events.quitting.add_listener
def write_results(environment: Any, **details: Any) -> None:
    errors = [f"{error.occurrences} × {error.name}: {error.error!r}" for error in environment.stats.errors.values()]
    results = {"timings": timings, "errors": errors, "saved_terms": saved_terms}
    PLAN_PATH.with_name("results.json").write_text(json.dumps(results))
