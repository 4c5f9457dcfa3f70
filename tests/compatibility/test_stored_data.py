"""Data that a release stored opens in the current code, by each route that an administrator can take."""

import sqlite3
import zipfile
from contextlib import closing
from http import HTTPStatus

import pytest

from tests.compatibility.comparison import find_differences
from tests.compatibility.installations import FIXTURE_DIRECTORIES, Installation, read_json
from tests.support.servers import PostgresServer

# GET routes that no crawl of the fixtures reaches, with the reason.
UNREACHABLE_ROUTES = {
    "/assignments/*/as-student/": "Exists only after a POST has started a preview.",
    "/readyz": "Answers 503 until a worker has started.",
    "/reset/*/*/": "Linked only from a password reset email.",
    "/setup/*/": "Exists only while the installation has no administrator.",
}


@pytest.fixture(scope="module", params=FIXTURE_DIRECTORIES, ids=lambda directory: directory.name)
def fixture_directory(request):
    return request.param


@pytest.fixture(scope="module")
def manifest(fixture_directory):
    return read_json(fixture_directory / "manifest.json")


@pytest.fixture(scope="module")
def expected(fixture_directory):
    return read_json(fixture_directory / "expected.json")


@pytest.fixture(scope="module")
def upgraded_installation(fixture_directory, tmp_path_factory):
    """The fixture's data directory after its first command under the current code."""
    installation_environment = Installation(fixture_directory, tmp_path_factory.mktemp("upgraded") / "home")
    installation_environment.unpack_backup()
    installation_environment.run_module(
        "phenotate", "backup", installation_environment.data_directory.with_name("backup.zip")
    )
    return installation_environment


@pytest.fixture(scope="module")
def upgrade_in_place_report(upgraded_installation):
    return upgraded_installation.run_probe()


def restore_and_probe(fixture_directory, scratch_directory, database_url=""):
    installation_environment = Installation(fixture_directory, scratch_directory / "home", database_url)
    installation_environment.restore_backup()
    return installation_environment.run_probe()


@pytest.fixture(scope="module")
def restore_sqlite_report(fixture_directory, tmp_path_factory):
    return restore_and_probe(fixture_directory, tmp_path_factory.mktemp("sqlite"))


@pytest.fixture(scope="module")
def restore_postgresql_report(fixture_directory, tmp_path_factory):
    with PostgresServer() as server:
        return restore_and_probe(fixture_directory, tmp_path_factory.mktemp("postgresql"), server.url)


@pytest.fixture(params=["restore_sqlite", "upgrade_in_place", "restore_postgresql"])
def report(request, fixture_directory):
    return request.getfixturevalue(f"{request.param}_report")


def test_tables_keep_their_rows(report, expected):
    assert list(find_differences(expected["row_counts"], report["row_counts"])) == []


@pytest.mark.parametrize(
    "group",
    ["annotations", "composites", "diagnosis", "grades", "mining", "personal_data", "screening", "search"],
)
def test_responses_match_recorded_values(report, expected, group):
    responses = report["responses"][group]
    assert list(find_differences(expected["responses"][group], responses)) == []
    assert {response["status"] for response in responses.values()} == {HTTPStatus.OK}


def test_stored_sessions_token_and_password_authenticate(report, expected):
    responses = report["responses"]["credentials"]
    assert {response["status"] for response in responses.values()} == {HTTPStatus.OK}
    assert list(find_differences(expected["responses"]["credentials"], responses)) == []
    assert report["password_status"] == HTTPStatus.CREATED


def test_every_linked_page_opens_for_each_role(report):
    failures = [
        f"{role} GET {visit['url']}: {visit['status']}"
        for role, visits in report["visits"].items()
        for visit in visits
        if visit["status"] >= HTTPStatus.BAD_REQUEST
    ]
    assert failures == []


def test_crawl_covers_every_get_route(report):
    unvisited_routes = set(report["unvisited_routes"]) - UNREACHABLE_ROUTES.keys()
    assert unvisited_routes == set(), "Add a URL to the manifest's start_urls, or the route to UNREACHABLE_ROUTES."


@pytest.mark.parametrize("stored_state", ["queued", "failed"])
def test_stored_jobs_run_to_completion(report, manifest, stored_state):
    job_ids = [str(job_id) for job_id in manifest[f"{stored_state}_job_ids"]]
    assert {report["job_states_before"][job_id].partition(":")[0] for job_id in job_ids} == {stored_state}
    assert {report["job_states_after"][job_id] for job_id in job_ids} == {"done"}


def test_stored_jobs_produce_recorded_results(report, expected):
    assert set(report["job_states_after"].values()) == {"done"}
    assert list(find_differences(expected["job_results"], report["job_results"])) == []


def dump_database(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


def count_migrations(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("SELECT COUNT(*) FROM django_migrations").fetchone()[0]


def test_upgrade_copies_database_only_when_migrations_are_pending(upgraded_installation, tmp_path):
    with zipfile.ZipFile(upgraded_installation.backup_path) as archive:
        original_path = archive.extract("database.sqlite3", tmp_path)
    has_migrated = count_migrations(upgraded_installation.database_path) > count_migrations(original_path)
    expected_dumps = [dump_database(original_path)] if has_migrated else []

    copy_paths = upgraded_installation.data_directory.glob("backups/before-upgrade-*.sqlite3")

    assert [dump_database(path) for path in copy_paths] == expected_dumps
