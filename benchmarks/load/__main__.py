"""A simulated class on loopback: sign in within a minute, annotate, and all submit during the last ten seconds.

    pip install -r benchmarks/requirements-load.txt
    python -m benchmarks.load --students 500
    PHENOTATE_TEST_DATABASE=postgresql python -m benchmarks.load --students 500    # with Redis and Celery workers

Each student edits until they submit. Throughout, a worker trains composites on samples of an earlier class. Afterwards
every acknowledged save is compared with the database. The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import time
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

import benchmarks.installation  # noqa: F401

# isort: split
from django.conf import settings
from django.db import connection
from django.utils import timezone

from benchmarks.load.cpu_cost import list_web_processes, measure_request_costs
from benchmarks.load.plan import create_load_plan, create_training_class
from common.files.input_files import MEGABYTE
from composite.services.disease_pairs import get_eligible_pairs
from composite.services.evaluation import start_subsampling
from composite.services.runs import start_composite_run
from courses.models import Assignment, Task
from jobs.models import Job
from jobs.services.celery import celery_app
from tests.support.course_factories import change_assignment
from tests.support.processes import MANAGE_COMMAND, get_free_port, run_background_process, run_web_server, wait_until
from tests.support.servers import run_redis_server

TARGET_P95_MILLISECONDS = {"search": 100, "save": 150}
TARGET_MEMORY_BYTES = 400 * MEGABYTE
# The students' two minutes, plus Locust's start-up.
TIME_TO_DEADLINE = timedelta(seconds=123)
PHASES = ["signing in", "working", "submitting"]
IDLE_CPU_PERCENT = 5


def wait_for_jobs() -> None:
    wait_until(lambda: not Job.objects.filter_unfinished().exists())


def start_celery_workers(stack: ExitStack) -> None:
    """Start Redis and a worker for each queue. They stop when `stack` closes."""
    redis_url = stack.enter_context(run_redis_server(get_free_port()))
    settings.REDIS_URL = redis_url
    os.environ["REDIS_URL"] = redis_url
    celery_app.conf.broker_url = redis_url
    for queue in Job.Queue.values:
        stack.enter_context(run_background_process([*MANAGE_COMMAND, "worker", "--queue", queue]))


def run_load(server: Any, plan: dict[str, Any], training_class: Any, locust_path: str) -> dict[str, Any]:
    """Run Locust with `plan` while a worker trains on `training_class`, and return Locust's results."""
    plan_path = settings.DATA_DIR / "plan.json"
    plan_path.write_text(json.dumps(plan))
    command = [locust_path, "-f", Path(__file__).with_name("locustfile.py"), "--headless", "--host", server.url]
    command += ["--users", str(len(plan["students"])), "--spawn-rate", "10000", "--run-time", "300", "--only-summary"]
    instructor = training_class.instructor
    pairs = get_eligible_pairs(instructor, training_class.disease)
    run = start_composite_run(actor=instructor, disease=training_class.disease, pairs=pairs)
    wait_for_jobs()
    wait_until(lambda: all(process.cpu_percent(1.5) < IDLE_CPU_PERCENT for process in list_web_processes(server)))
    run.refresh_from_db()

    change_assignment(Assignment.objects.latest("pk"), due_at=timezone.now() + TIME_TO_DEADLINE)
    environment = os.environ | {"LOAD_PLAN": str(plan_path)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as locust:
        while locust.poll() is None:
            if not Job.objects.filter_unfinished().filter(queue=Job.Queue.HEAVY).exists():
                run.subsamplings.all().delete()
                start_subsampling(run=run, reference_profile=None, actor=instructor)
            time.sleep(0.5)
    return json.loads(plan_path.with_name("results.json").read_text())


def summarise_latencies(timings: list[list[Any]]) -> dict[str, dict[str, float | None]]:
    """Return, for each request name, its count, median and 95th percentile, and that percentile in each phase."""
    summaries = {}
    for name in dict.fromkeys(name for name, _, _ in timings):
        phases = np.array([phase for request_name, phase, _ in timings if request_name == name])
        latencies = np.array([latency for request_name, _, latency in timings if request_name == name])
        summary = {"Count": len(latencies), "Median ms": np.median(latencies), "p95 ms": np.percentile(latencies, 95)}
        for phase in PHASES:
            summary[f"p95 {phase}"] = np.percentile(latencies[phases == phase], 95) if phase in phases else None
        summaries[name] = summary
    return summaries


def is_submitted_and_scored(task: Task) -> bool:
    """Return whether the final draft of `task` is its latest submission, and has a score above zero."""
    submission = task.latest
    return bool(submission and submission.revision.content == task.annotation.content and submission.grade.score)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--students", type=int, default=500)
    parser.add_argument("--locust", default=shutil.which("locust"), required=not shutil.which("locust"))
    options = parser.parse_args()

    rng = random.Random(1)
    training_class = create_training_class(rng)
    plan = create_load_plan(options.students, rng)
    with ExitStack() as stack:
        if connection.vendor == "postgresql":
            start_celery_workers(stack)
        server = stack.enter_context(run_web_server(settings.DATA_DIR / "serve.log"))
        results = run_load(server, plan, training_class, options.locust)
        memory_bytes = max(process.memory_info().rss for process in list_web_processes(server))
        wait_for_jobs()
        cpu_costs = measure_request_costs(server, plan)

    saved_terms = results["saved_terms"]
    tasks = Task.objects.filter(annotation__in=list(saved_terms)).select_related("annotation", "latest__revision")
    lost_edit_count = sum(
        task.annotation.content.present_terms != saved_terms[str(task.annotation_id)] for task in tasks
    )
    scored_count = sum(map(is_submitted_and_scored, tasks))
    training_job_count = Job.objects.filter(queue=Job.Queue.HEAVY, state=Job.State.DONE).count()
    summaries = summarise_latencies(results["timings"])

    latency_rows = [{"Request": name} | summary for name, summary in summaries.items()]
    print(tabulate(latency_rows, "keys", floatfmt=".0f"), end="\n\n")
    print(*results["errors"], sep="\n")
    cost_rows = [[name, cost, cost / cpu_costs["account"]] for name, cost in cpu_costs.items()]
    print(tabulate(cost_rows, ["Request", "CPU ms", "Ratio"], floatfmt=".1f"), end="\n\n")
    print(f"{options.students} students on {connection.vendor}: {scored_count} scored, {lost_edit_count} lost edits.")
    print(f"{training_job_count} training jobs finished. Web process: {memory_bytes / MEGABYTE:.0f} MB.")

    meets_latency_targets = all(summaries[name]["p95 ms"] < target for name, target in TARGET_P95_MILLISECONDS.items())
    is_correct = not results["errors"] and lost_edit_count == 0 and scored_count == options.students
    if not (meets_latency_targets and is_correct and memory_bytes < TARGET_MEMORY_BYTES):
        raise SystemExit("A target is missed.")


if __name__ == "__main__":
    main()
