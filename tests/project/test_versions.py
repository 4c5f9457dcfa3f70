"""The declared versions of Phenotate, Python and the libraries agree with each other."""

import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from phenotate import __version__
from tests.support.processes import ROOT, run_command


def read_requirements(filename):
    lines = (ROOT / filename).read_text().splitlines()
    return [Requirement(line) for line in lines if re.match(r"\w", line)]


def read_pins(filename):
    """Return the version of each package in the lock file `filename`."""
    return {pin.name: str(pin.specifier).removeprefix("==") for pin in read_requirements(filename)}


@pytest.mark.parametrize("argument", ["version", "--version"])
def test_the_version_command_prints_the_version_of_the_changelog(argument):
    assert run_command(argument).stdout == f"{__version__}\n"
    assert re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1] == __version__


def test_every_file_declares_the_same_python():
    version = (ROOT / ".python-version").read_text().strip()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    candidates = [f"3.{minor}" for minor in range(30)]
    assert list(SpecifierSet(project["project"]["requires-python"]).filter(candidates)) == [version]
    assert project["tool"]["mypy"]["python_version"] == version
    assert project["tool"]["ruff"]["target-version"] == f"py{version.replace('.', '')}"
    assert f"FROM python:{version}-" in (ROOT / "deploy/Dockerfile").read_text()
    assert f"Python {version}" in (ROOT / "README.md").read_text()


@pytest.mark.parametrize(
    ("input_name", "lock_name"),
    [("base.in", "requirements.txt"), ("test.in", "requirements-test.txt"), ("lint.in", "requirements-lint.txt")],
)
def test_each_direct_dependency_is_pinned(input_name, lock_name):
    pins = read_pins(lock_name)
    for requirement in read_requirements(f"requirements/{input_name}"):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier


def test_the_tests_run_on_the_versions_that_ship():
    assert read_pins("requirements.txt").items() <= read_pins("requirements-test.txt").items()
    assert read_pins("requirements-test.txt").items() <= read_pins("requirements-lint.txt").items()
