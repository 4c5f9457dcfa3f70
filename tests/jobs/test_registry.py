"""Job names and argument names are stored, so they are pinned here, and migrated from format version 1."""

import inspect

import pytest
from django.db import connections
from django.db.migrations.executor import MigrationExecutor
from django.utils.module_loading import autodiscover_modules

from jobs.models import Job, Upload
from jobs.services.registry import get_job_handler, handlers_by_name
from phenotate.backups.databases import connect_sqlite_file

# The name and argument names of each job, with its import path and arguments in format version 1.
STORED_JOBS = [
    ("annotations.look_up_citations", [], "annotations.services.citations.look_up", {}),
    ("composite.build", ["run_id"], "composite.tasks.build", {"run_id": 1}),
    ("composite.reproduce", ["run_id"], "composite.tasks.reproduce", {"run_id": 1}),
    ("composite.subsample", ["subsampling_id"], "composite.tasks.subsample", {"subsampling_id": 1}),
    ("composite.tune", ["tuning_id"], "composite.tasks.tune", {"tuning_id": 1}),
    ("diagnosis.build_matrices", [], None, None),
    ("diagnosis.evaluate_cohort", [], "phenotate.diagnosis.tasks.evaluate_cohort", {}),
    (
        "diagnosis.import_cohort",
        ["name", "upload_id"],
        "phenotate.diagnosis.tasks.import_cohort",
        {"name": "A", "stash": "cohort"},
    ),
    ("mining.erase", ["directory_name"], "phenotate.mining.tasks.erase", {"folder": "run", "stash": "notes"}),
    ("mining.merge", ["run_id"], "phenotate.mining.tasks.merge", {"run_id": 1}),
    ("mining.mine", ["run_id", "shard_index"], "phenotate.mining.tasks.mine", {"run_id": 1, "number": 2}),
    ("mining.split", ["run_id"], "phenotate.mining.tasks.split", {"run_id": 1}),
    ("ontology.build_disease_index", [], "phenotate.site.warming.build_derived_files", {}),
    ("ontology.load_encoder", [], "phenotate.ontology.tasks.load_encoder", {}),
    ("ontology.load_hpo", ["upload_ids"], "phenotate.ontology.tasks.load_hpo", {"stashes": {"obo": "obo"}}),
    ("ontology.load_mondo", ["upload_ids"], "phenotate.ontology.tasks.load_mondo", {"stashes": {}}),
    ("phenotate.simulate_demo_extract", ["extract_id"], "phenotate.demo.extract.make", {"extract_id": 1}),
    ("recognition.build_recogniser", [], None, None),
    (
        "screening.count",
        ["extract_id", "shard_index"],
        "phenotate.screening.tasks.count",
        {"extract_id": 1, "shard": 0},
    ),
    ("screening.filter_study", ["study_id"], "phenotate.screening.tasks.filter_study", {"study_id": 1}),
    ("screening.merge", ["extract_id"], "phenotate.screening.tasks.merge", {"extract_id": 1}),
    ("screening.split", ["extract_id"], "phenotate.screening.tasks.split", {"extract_id": 1}),
    ("screening.train", ["run_id"], "phenotate.screening.tasks.train", {"run_id": 1}),
]


def list_argument_names(name):
    return sorted(list(inspect.signature(get_job_handler(name)).parameters)[1:])


def test_the_registered_names_and_their_arguments_are_unchanged():
    autodiscover_modules("tasks")
    registered_jobs = {name: list_argument_names(name) for name in handlers_by_name if not name.startswith("tests.")}
    assert registered_jobs == {name: argument_names for name, argument_names, _, _ in STORED_JOBS}


@pytest.fixture
def empty_database_alias(tmp_path, django_db_blocker):
    with django_db_blocker.unblock(), connect_sqlite_file(tmp_path / "old.sqlite3") as alias:
        yield alias


def test_every_job_of_format_version_1_is_migrated_to_its_registered_name(empty_database_alias):
    alias = empty_database_alias
    old_apps = MigrationExecutor(connections[alias]).migrate([("jobs", "0001_initial")]).apps
    old_jobs = [job for job in STORED_JOBS if job[2]]
    for _, _, path, arguments in old_jobs:
        old_apps.get_model("jobs", "Job").objects.using(alias).create(kind=path, key=path, arguments=arguments)
    executor = MigrationExecutor(connections[alias])
    executor.migrate(executor.loader.graph.leaf_nodes("jobs"))

    migrated_jobs = [(job.kind, sorted(job.arguments)) for job in Job.objects.using(alias).order_by("pk")]
    assert migrated_jobs == [(name, argument_names) for name, argument_names, _, _ in old_jobs]
    assert all(job.key == job.kind for job in Job.objects.using(alias))
    assert dict(Upload.objects.using(alias).values_list("path", "job__kind")) == {
        "uploads/cohort": "diagnosis.import_cohort",
        "uploads/notes": "mining.erase",
        "uploads/obo": "ontology.load_hpo",
    }
