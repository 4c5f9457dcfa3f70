"""manage.py outside a virtual environment, in a checkout whose requirements are empty."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.support.processes import ROOT

REQUIRED_VERSION = (ROOT / ".python-version").read_text().strip()
FAKE_CLI = "import sys\n\ndef main():\n    print('%d.%d' % sys.version_info[:2], sys.prefix)\n"


@pytest.fixture
def checkout(tmp_path):
    directory = tmp_path / "checkout"
    (directory / "phenotate").mkdir(parents=True)
    (directory / "phenotate" / "cli.py").write_text(FAKE_CLI)
    (directory / "requirements.txt").write_text("")
    shutil.copy(ROOT / "manage.py", directory)
    shutil.copy(ROOT / ".python-version", directory)
    return directory


@pytest.fixture
def environment(tmp_path):
    """An offline machine whose PATH has uv and the required Python, and nothing else."""
    bin_directory = tmp_path / "bin"
    bin_directory.mkdir()
    (bin_directory / "uv").symlink_to(find_uv_bin())
    (bin_directory / f"python{REQUIRED_VERSION}").symlink_to(sys._base_executable)
    return {
        "PATH": str(bin_directory),
        "HOME": str(tmp_path),
        "UV_OFFLINE": "1",
        "UV_PYTHON_DOWNLOADS": "never",
        "PIP_NO_INDEX": "1",
        "PIP_CONFIG_FILE": os.devnull,
    }


def run_manage(checkout, environment, python=sys._base_executable):
    return subprocess.run([python, checkout / "manage.py"], env=environment, capture_output=True, text=True)


def format_expected_output(checkout):
    return f"{REQUIRED_VERSION} {checkout / '.venv'}\n"


def list_installed_pythons():
    """Return the path of each Python 3 from 3.6 on that PATH offers, the tests' own included."""
    script = "import sys; print(sys.executable)"
    programs = filter(None, [shutil.which(f"python3.{minor}") for minor in range(6, 20)])
    results = [subprocess.run([program, "-c", script], capture_output=True, text=True) for program in programs]
    return {sys._base_executable, *(result.stdout.strip() for result in results if result.returncode == 0)}


def test_any_installed_python_starts_the_command_on_the_required_version(checkout, environment):
    for python in list_installed_pythons():
        shutil.rmtree(checkout / ".venv", ignore_errors=True)
        result = run_manage(checkout, environment, os.path.realpath(python))
        assert result.stdout == format_expected_output(checkout), (python, result.stderr)


def test_commands_started_together_install_once(checkout, environment):
    command = [sys._base_executable, checkout / "manage.py"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen(command, env=environment, **streams) for _ in range(2)]
    outputs, notices = zip(*(process.communicate() for process in processes), strict=True)
    assert list(outputs) == [format_expected_output(checkout)] * 2
    assert "".join(notices).count("Installing requirements.txt") == 1


def test_changed_requirements_are_installed_again(checkout, environment):
    run_manage(checkout, environment)
    assert run_manage(checkout, environment).stderr == ""
    (checkout / "requirements.txt").write_text("# Changed.\n")
    assert "Installing requirements.txt" in run_manage(checkout, environment).stderr


def test_a_venv_of_another_python_is_rebuilt(checkout, environment):
    run_manage(checkout, environment)
    configuration = checkout / ".venv" / "pyvenv.cfg"
    configuration.write_text("home = /usr/bin\nversion = 3.11.2\n")
    stale_file = checkout / ".venv" / "stale"
    stale_file.touch()
    assert run_manage(checkout, environment).stdout == format_expected_output(checkout)
    assert not stale_file.exists()


def test_a_virtual_environment_without_the_libraries_is_not_used(checkout, environment, tmp_path):
    subprocess.run([sys._base_executable, "-m", "venv", "--without-pip", tmp_path / "empty"], check=True)
    assert run_manage(checkout, environment, tmp_path / "empty/bin/python").stdout == format_expected_output(checkout)


def test_a_missing_python_ends_in_one_message_and_keeps_the_venv(checkout, environment):
    run_manage(checkout, environment)
    (checkout / ".python-version").write_text("3.99\n")
    result = run_manage(checkout, environment)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "Install Python 3.99" in result.stderr
    assert (checkout / ".venv" / "pyvenv.cfg").exists()


def test_a_missing_uv_that_pip_cannot_install_ends_in_one_message(checkout, environment):
    Path(environment["PATH"], "uv").unlink()
    result = run_manage(checkout, environment)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "install uv" in result.stderr
