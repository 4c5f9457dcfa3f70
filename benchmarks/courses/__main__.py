"""Time the pages, a regrade and the exports of one large simulated course, in a temporary data directory.

python -m benchmarks.courses [--students N]

Times are CPU time in this process, which on SQLite includes the database.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

import numpy as np
from tabulate import tabulate
from tqdm import tqdm

import benchmarks.installation  # noqa: F401

# isort: split
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import User
from annotations.core.content import AnnotationContent, FindingData
from annotations.services.drafts import save_draft
from common.files.input_files import InputFile
from composite.core.simulator import ClassSimulator
from courses.models import Assignment, Membership
from courses.services.assignments import lifecycle
from courses.services.assignments.submissions import submit_task
from courses.services.courses import create_course
from courses.services.enrolment.memberships import join_course
from courses.services.enrolment.roster_import import import_roster
from courses.services.grading.candidate_terms import list_candidate_terms
from ontology.services.queries import get_current_release, get_disease
from tests.support.course_factories import reverse_course_url

KNOWN_DISEASE_ID = "OMIM:154700"
TARGET_DISEASE_IDS = ["OMIM:229300", "OMIM:254210", "OMIM:310200", "OMIM:219700", "OMIM:301500"]
COURSE_URL_NAMES = ["course", "students", "gradebook", "log", "api-students", "api-gradebook"]
ASSIGNMENT_URL_NAMES = [
    "assignment",
    "queue",
    "setup",
    "policy",
    "statistics",
    "similarity",
    "api-results",
    "api-grades",
]
SECTION_COUNT = 20
# These students join through the service after publication, and are timed. The others are linked directly.
LATE_JOINER_COUNT = 10
REFERENCES_PER_TASK = 5
REPEAT_COUNT = 3

# Milliseconds, by the description of a step.
type Timings = dict[str, float]


def measure_cpu_milliseconds(function: Callable[..., object], *args: Any, **kwargs: Any) -> float:
    """Call `function` with the other arguments, and return the CPU time that it used."""
    start_seconds = time.process_time()
    function(*args, **kwargs)
    return (time.process_time() - start_seconds) * 1000


def build_canvas_export(student_count: int) -> bytes:
    lines = ["Student,ID,SIS User ID,SIS Login ID,Section,Simulated (1)"]
    lines += [
        f'"Student {number}, Simulated",{number},{number:07},sim{number},Section {number % SECTION_COUNT},'
        for number in range(1, student_count + 1)
    ]
    return "\n".join(lines).encode()


def create_unpublished_assignment(staff: Membership) -> Assignment:
    assignment = lifecycle.create_assignment(staff=staff, title="Simulated", due_at=timezone.now() + timedelta(days=99))
    add_disease = partial(lifecycle.add_disease, assignment=assignment, staff=staff)
    add_disease(disease=get_disease(KNOWN_DISEASE_ID), role="known")
    for disease_id in TARGET_DISEASE_IDS:
        add_disease(disease=get_disease(disease_id), role="target")
    return assignment


def measure_enrolment(staff: Membership, assignment: Assignment, student_count: int) -> Timings:
    """Import a roster, give its students accounts and publish `assignment`."""
    course = staff.course
    roster_file = InputFile("roster.csv", build_canvas_export(student_count))
    import_time = measure_cpu_milliseconds(import_roster, staff=staff, source=roster_file)
    users = User.objects.bulk_create(
        User(email=f"{number}@example.org", name=f"S {number}") for number in range(1, student_count + 1)
    )
    users_with_usernames = [(user, f"sim{number}") for number, user in enumerate(users, 1)]
    for user, username in users_with_usernames[:-LATE_JOINER_COUNT]:
        course.memberships.filter(username=username).update(user=user)
    publish_time = measure_cpu_milliseconds(lifecycle.publish_assignment, assignment=assignment, staff=staff)
    join_times = [
        measure_cpu_milliseconds(join_course, user=user, code=course.code, identifier=username)
        for user, username in users_with_usernames[-LATE_JOINER_COUNT:]
    ]
    return {
        "Import the roster": import_time,
        "Publish and allocate pairs": publish_time,
        "One student joins": statistics.median(join_times),
    }


def simulate_annotations(student_count: int, generator: np.random.Generator) -> dict[str, list[tuple[str, ...]]]:
    """Return, by disease id, at least one list of term ids for each task on that disease."""
    simulator = ClassSimulator(get_current_release().catalogue)
    known_class = simulator.simulate_class(KNOWN_DISEASE_ID, TARGET_DISEASE_IDS[0], student_count, generator)
    annotations_by_disease = {KNOWN_DISEASE_ID: [student.known for student in known_class.annotations.students]}
    students_per_target = student_count // len(TARGET_DISEASE_IDS) + 1
    for disease_id in TARGET_DISEASE_IDS:
        target_class = simulator.simulate_class(KNOWN_DISEASE_ID, disease_id, students_per_target, generator)
        annotations_by_disease[disease_id] = [student.target for student in target_class.annotations.students]
    return annotations_by_disease


def build_cited_content(term_ids: tuple[str, ...], generator: np.random.Generator) -> AnnotationContent:
    """Return `term_ids` as findings, each citing one of a few simulated references."""
    references = [f"Simulated source {number}" for number in generator.geometric(0.1, REFERENCES_PER_TASK)]
    findings = [
        FindingData(term_id, references=(references[generator.integers(REFERENCES_PER_TASK)],)) for term_id in term_ids
    ]
    return AnnotationContent.from_findings(findings)


def measure_submissions(assignment: Assignment, student_count: int) -> Timings:
    """Fill and submit every task of `assignment`."""
    generator = np.random.default_rng(1)
    annotations_by_disease = simulate_annotations(student_count, generator)
    submit_times = []
    for assignment_disease in assignment.diseases.all():
        disease_id = assignment_disease.disease_id
        tasks = assignment_disease.tasks.select_related("annotation", "participation")
        for task in tqdm(tasks, disease_id, disable=None):
            content = build_cited_content(annotations_by_disease[disease_id].pop(), generator)
            save_draft(annotation=task.annotation, content=content, version=0)
            submit_times.append(measure_cpu_milliseconds(submit_task, task=task, received_at=timezone.now()))
    return {"One submission": statistics.median(submit_times)}


def send_request(client: Client, url: str, form_data: dict[str, Any] | None = None) -> None:
    """Send a POST if there is `form_data`, or else a GET. Raise `RuntimeError` unless it succeeds."""
    response = client.post(url, form_data) if form_data else client.get(url)
    if response.status_code not in (200, 302):
        raise RuntimeError(f"{url} returned status {response.status_code}: {response.content!r}")


def measure_pages(client: Client, assignment: Assignment) -> list[list[Any]]:
    """Return each page's name, query count, time on the first request and median time afterwards."""
    known_disease = assignment.diseases.get(role="known")
    urls = {name: reverse_course_url(name, assignment.course) for name in COURSE_URL_NAMES}
    urls |= {name: reverse_course_url(name, assignment) for name in ASSIGNMENT_URL_NAMES}
    urls["standard"] = reverse_course_url("standard", known_disease)
    urls["review"] = reverse_course_url("grade", known_disease.tasks.first())
    rows = []
    for name, url in urls.items():
        first_time = measure_cpu_milliseconds(send_request, client, url)
        with CaptureQueriesContext(connection) as queries:
            send_request(client, url)
        query_count = len(queries)
        later_times = [measure_cpu_milliseconds(send_request, client, url) for _ in range(REPEAT_COUNT)]
        rows.append([name, query_count, first_time, statistics.median(later_times)])
    return rows


def measure_regrade(client: Client, assignment: Assignment) -> Timings:
    """Accept the most frequent candidate term and list the changes, then roll back."""
    known_disease = assignment.diseases.get(role="known")
    term_id = list_candidate_terms(known_disease, assignment.participations.all())[0].term
    with transaction.atomic():
        accept_url = reverse_course_url("accept", known_disease)
        accept_time = measure_cpu_milliseconds(send_request, client, accept_url, {"term": term_id})
        regrade_url = reverse_course_url("regrade", known_disease.regrades.get())
        list_time = measure_cpu_milliseconds(send_request, client, regrade_url)
        transaction.set_rollback(True)
    return {
        f"Accept a term and regrade {known_disease.tasks.count()}": accept_time,
        "List the regrade’s changes": list_time,
    }


def measure_exports(client: Client, assignment: Assignment, student_count: int) -> Timings:
    export_url = reverse_course_url("api-export", assignment)
    form_data = {"file": SimpleUploadedFile("grades.csv", build_canvas_export(student_count))}
    download_url = reverse_course_url("download-gradebook", assignment.course, "csv")
    return {
        "Fill a Canvas export": measure_cpu_milliseconds(send_request, client, export_url, form_data),
        "Download the gradebook": measure_cpu_milliseconds(send_request, client, download_url),
    }


def run_benchmark(student_count: int) -> None:
    with transaction.atomic():
        instructor = User.objects.create_user("instructor@example.org", "Simulated Instructor", is_expert=True)
        staff = create_course(actor=instructor, title="Simulated", is_simulated=True)
        assignment = create_unpublished_assignment(staff)
        timings = measure_enrolment(staff, assignment, student_count)
        timings |= measure_submissions(assignment, student_count)

    client = Client()
    client.force_login(instructor)
    # The first request imports every view, which a server does at startup.
    send_request(client, reverse_course_url("list"))
    page_headings = ["Page", "Queries", "First request, ms", "Median, ms"]
    print(tabulate(measure_pages(client, assignment), page_headings, "github", floatfmt=".0f"), flush=True)

    timings |= measure_regrade(client, assignment)
    timings |= measure_exports(client, assignment, student_count)
    print()
    print(tabulate(timings.items(), ["Step", "ms"], "github", floatfmt=".0f"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=1000)
    run_benchmark(parser.parse_args().students)


if __name__ == "__main__":
    main()
