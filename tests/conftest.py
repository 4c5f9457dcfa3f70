import hashlib
import os
import shutil

import hypothesis
import pytest
from filelock import FileLock
from rest_framework.test import APIClient

from accounts.services.throttling import get_rate_limiter
from common.files.input_files import InputFile
from ontology.core.bundled_release import get_bundled_file
from ontology.models import Release
from ontology.services.releases import activate_release, read_release
from ontology.snapshots import compute_checksum, get_release_directory
from tests.support import factories
from tests.support.processes import ROOT

pytest_plugins = ["tests.support.browser"]
SLOWEST_PACKAGES = ["tests/access/", "tests/browser/", "tests/compatibility/", "tests/project/"]

hypothesis.settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Start the slowest packages first, so that no process is left to finish one of them alone."""
    result = yield

    def get_rank(item):
        ranks = [rank for rank, prefix in enumerate(SLOWEST_PACKAGES) if item.nodeid.startswith(prefix)]
        return min(ranks, default=len(SLOWEST_PACKAGES))

    items.sort(key=get_rank)
    return result


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"In CI a skip is a failure: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def bundled_release(pytestconfig):
    """The bundled release, unsaved. Its snapshots are cached between runs until the code that builds them changes."""
    sources = [InputFile.from_file(get_bundled_file(name)) for name in ("hp.obo", "phenotype.hpoa")]
    source_patterns = ["ontology/core/**/*.*[!c]", "common/numeric/*.py", "common/files/archives.py"]
    source_paths = sorted(path for pattern in source_patterns for path in ROOT.glob(pattern))
    checksum = compute_checksum(*sources)
    key = hashlib.sha256(checksum.encode() + b"".join(path.read_bytes() for path in source_paths)).hexdigest()[:16]
    cache_directory = pytestconfig.cache.mkdir("bundled-release")
    # Parallel test processes share the cache, and the first one fills it.
    with FileLock(cache_directory.with_suffix(".lock")):
        if (cache_directory / key).exists():
            shutil.copytree(cache_directory / key, get_release_directory(checksum), dirs_exist_ok=True)
        release = read_release(*sources)
        if not (cache_directory / key).exists():
            shutil.rmtree(cache_directory)
            shutil.copytree(release.directory, cache_directory / "partial").rename(cache_directory / key)
    return release


@pytest.fixture(scope="session")
def ontology(bundled_release):
    return bundled_release.ontology


@pytest.fixture(scope="session")
def catalogue(bundled_release):
    return bundled_release.catalogue


@pytest.fixture(scope="session")
def django_db_modify_db_settings_xdist_suffix():
    """No suffix: each test process has its own data directory, and its children must open the same database."""


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker, bundled_release):
    with django_db_blocker.unblock():
        activate_release(bundled_release, actor=None)


def ensure_active_release(bundled_release):
    """Return the active release. A transactional test's flush removes it, in which case it is activated again."""
    return Release.objects.filter(is_current=True).first() or activate_release(bundled_release, actor=None)


@pytest.fixture(scope="module")
def committed_release(django_db_setup, django_db_blocker, bundled_release):
    """Activates the release outside any test's transaction. Otherwise each test after a flush would repeat that."""
    with django_db_blocker.unblock():
        ensure_active_release(bundled_release)


@pytest.fixture
def release(committed_release, db, bundled_release):
    """The bundled release, active in the database."""
    return ensure_active_release(bundled_release)


@pytest.fixture(autouse=True)
def reset_rate_limits():
    get_rate_limiter.cache_clear()


@pytest.fixture
def student(release):
    return factories.make_user()


@pytest.fixture
def expert(release):
    return factories.make_user(is_expert=True)


@pytest.fixture
def administrator(release):
    return factories.make_user(is_expert=True, is_superuser=True)


@pytest.fixture
def create_api_client(release):
    """`create_api_client(user)` is a client for the API, which sends JSON unless given `format="multipart"`."""

    def create_client(user):
        client = APIClient()
        client.force_login(user)
        return client

    return create_client


@pytest.fixture
def installation_environment(tmp_path, bundled_release):
    """The environment of a new installation on SQLite, with the bundled release's snapshots already built."""
    shutil.copytree(bundled_release.directory, tmp_path / "home" / "releases" / bundled_release.directory.name)
    return {"PHENOTATE_HOME": str(tmp_path / "home"), "DATABASE_URL": ""}
