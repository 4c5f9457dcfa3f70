"""Time every page, API path and command, at the usual size and at ten times it.

    python -m benchmarks.interfaces
    python -m benchmarks.interfaces diagnosis:evaluation find_terms --size usual

The usual size is a simulated course of 100 students, a simulated cohort of 1,000 patients, and command inputs of 100
lines. Each size gets a new process, which preloads the search index as `serve` does, and then answers each request four
times. A command is a whole process, start-up included. The jobs that requests queue are not run.
"""

import argparse
import pickle
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import benchmarks.installation  # noqa: F401

# isort: split
from django.db import transaction

from benchmarks.interfaces import commands
from benchmarks.interfaces.inputs import rng, simulate_patients
from benchmarks.interfaces.timings import Timing, Timings, print_command_timings, print_request_timings
from composite.core.simulator import ClassSimulator
from composite.services.consents import record_consent
from composite.services.publications import publish_composite
from courses.services.assignments.lifecycle import set_feedback_released
from diagnosis.services.cohorts import grant_cohort_access
from ontology.services.derived_files import prepare_derived_files
from ontology.services.queries import get_disease
from tests.access.courses import FINISHED_KNOWN_DISEASE_ID, FINISHED_TARGET_DISEASE_ID
from tests.access.diagnosis import RANKED_DISEASE_ID
from tests.access.samples import build_request_samples, create_role_client
from tests.access.table import build_fixture_data, list_access_rules
from tests.support.composite_factories import build_composite_run
from tests.support.course_factories import (
    add_days_to_now,
    change_assignment,
    enrol_student,
    finish_assignment,
    get_instructor_membership,
    submit_pair,
)
from tests.support.diagnosis_factories import make_cohort, make_evaluation
from tests.support.jobs import run_pending_jobs

SIZES = {"usual": 100, "tenfold": 1000}
NAMESPACES_WITHOUT_COURSES = ("diagnosis:", "ontology:", "mining:", "screening:", "recognition:")
PATIENTS_PER_STUDENT = 10
# One patient in this many has the disease whose composite's effect on diagnosis is shown.
RANKED_DISEASE_INTERVAL = 50


def grow_course(fixture_data: Any, student_count: int) -> None:
    """Enrol students until the finished assignment has `student_count` submissions, and publish its composite."""
    course = fixture_data.course
    assignment = fixture_data.finished_assignment
    new_student_count = student_count - course.memberships.filter_students().count()
    simulator = ClassSimulator(fixture_data.release.catalogue)
    simulated_class = simulator.simulate_class(
        FINISHED_KNOWN_DISEASE_ID, FINISHED_TARGET_DISEASE_ID, new_student_count, rng
    )
    with transaction.atomic():
        set_feedback_released(assignment=assignment, staff=get_instructor_membership(course), is_released=False)
        change_assignment(assignment, due_at=add_days_to_now(1))
        for annotations in simulated_class.annotations.students:
            student = enrol_student(course)
            submit_pair(assignment, student, annotations.known, annotations.target)
            record_consent(student=student, assignment=assignment, is_granted=True, credit="name")
        finish_assignment(assignment)
    target_disease = get_disease(FINISHED_TARGET_DISEASE_ID)
    finished_class = SimpleNamespace(assignment=assignment, instructor=fixture_data.instructor, disease=target_disease)
    fixture_data.run = build_composite_run(finished_class)
    fixture_data.publication = publish_composite(run=fixture_data.run, actor=fixture_data.instructor)


def replace_cohort(fixture_data: Any, size: int) -> None:
    records = simulate_patients(fixture_data.release.catalogue, PATIENTS_PER_STUDENT * size)
    for index in range(0, len(records), RANKED_DISEASE_INTERVAL):
        records[index] = replace(records[index], diagnoses={RANKED_DISEASE_ID: ""})
    fixture_data.cohort = make_cohort(fixture_data.expert, records, name=f"Simulated {size}")
    grant_cohort_access(cohort=fixture_data.cohort, user=fixture_data.instructor, actor=fixture_data.expert)
    # An evaluation's page grows with the number of diseases, which is the same at both sizes.
    if size == SIZES["usual"]:
        fixture_data.cohort_evaluation = make_evaluation(fixture_data.cohort)


def time_requests(fixture_data: Any, url_names: list[str]) -> dict[str, Timing]:
    """Time each request sample of `url_names` in a new web process."""
    samples = [sample for sample in build_request_samples(fixture_data) if sample.name in url_names]
    requests = [(sample, create_role_client(fixture_data, sample.role).cookies) for sample in samples]
    command = [sys.executable, "-m", "benchmarks.interfaces.web_process"]
    output = subprocess.run(command, input=pickle.dumps(requests), stdout=subprocess.PIPE, check=True).stdout
    return dict(zip(map(str, samples), pickle.loads(output), strict=True))


def select_names(names: Iterable[str], prefixes: list[str]) -> list[str]:
    """Return the `names` that start with one of `prefixes`, or all of them if there are no prefixes."""
    return [name for name in names if not prefixes or name.startswith(tuple(prefixes))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help="time only the URL names and commands that start with one of these")
    parser.add_argument("--size", choices=SIZES, help="time only this size")
    parser.add_argument("--only", choices=["requests", "commands", "light"], help="`light` is the light commands")
    parser.add_argument("--all", action="store_true", help="list every request, not only the slowest")
    options = parser.parse_args()
    if untimed_names := commands.list_untimed_commands():
        sys.exit(f"benchmarks/interfaces/commands.py does not time {', '.join(untimed_names)}.")

    url_names = []
    command_names = []
    if options.only in (None, "requests"):
        url_names = select_names({rule.name for rule in list_access_rules()}, options.names)
    if options.only != "requests":
        command_names += select_names(commands.LIGHT_COMMANDS, options.names)
    if options.only in (None, "commands"):
        command_names += select_names(commands.BATCH_COMMANDS, options.names)
    if not url_names and not command_names:
        parser.error(f"no URL name or command starts with one of {options.names}")
    # Growing the course or the cohort is slow, so it is skipped when nothing that is timed reads it.
    reads_course = any(not name.startswith(NAMESPACES_WITHOUT_COURSES) for name in url_names)
    reads_course |= not commands.COURSE_READING_COMMANDS.isdisjoint(command_names)
    reads_cohort = any(name.startswith("diagnosis:") for name in url_names)
    reads_cohort |= not commands.COHORT_READING_COMMANDS.isdisjoint(command_names)

    fixture_data = build_fixture_data()
    prepare_derived_files()
    run_pending_jobs()
    request_timings: Timings = defaultdict(dict)
    command_timings: Timings = defaultdict(dict)
    for size_label in [options.size] if options.size else SIZES:
        size = SIZES[size_label]
        if reads_course:
            grow_course(fixture_data, size)
        if reads_cohort:
            replace_cohort(fixture_data, size)
        if url_names:
            for name, timing in time_requests(fixture_data, url_names).items():
                request_timings[name][size_label] = timing
        for name in command_names:
            if size_label == "usual" or name not in commands.FIXED_SIZE_COMMANDS:
                print(f"{name}, {size_label}…", file=sys.stderr)
                command_timings[name][size_label] = commands.time_command(name, fixture_data, size)
    if request_timings:
        print_request_timings(request_timings, show_all=options.all)
    if command_timings:
        print_command_timings(command_timings)


if __name__ == "__main__":
    main()
