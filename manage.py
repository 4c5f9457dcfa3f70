#!/usr/bin/env python3
"""Run a Phenotate command from a checkout, in a .venv that this script creates and updates.

Any Python from 3.6 on can start this script, so it uses only that version's syntax and standard library.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent
REQUIRED_VERSION = (ROOT / ".python-version").read_text().strip()
VENV = ROOT / ".venv"
VENV_PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
UV_DIRECTORY = ROOT / ".uv"
# Each of these files contains every pin of requirements.txt.
REQUIREMENTS_BY_COMMAND = {
    "dev": "requirements-test.txt",
    "test": "requirements-test.txt",
    "lint": "requirements-lint.txt",
    "lock": "requirements-test.txt",
}
MISSING_PYTHON_MESSAGE = (
    f"Phenotate needs Python {REQUIRED_VERSION}, the newest version that TensorFlow has a build for. "
    f"It is not installed, and could not be downloaded. Install Python {REQUIRED_VERSION} "
    "(https://www.python.org/downloads/), then run this command again."
)
MISSING_UV_MESSAGE = (
    f"Phenotate installs Python {REQUIRED_VERSION} and its libraries with uv, which pip could not install. "
    "Check the network connection, or install uv (https://docs.astral.sh/uv/), then run this command again."
)


def run_silently(*command: str) -> bool:
    """Run `command` in the checkout with its output discarded, and return whether it succeeded."""
    return subprocess.call(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) == 0


def find_uv() -> "str | None":
    """Return the path of the uv on PATH, or of the copy in `UV_DIRECTORY`."""
    return shutil.which("uv") or shutil.which("uv", path=str(UV_DIRECTORY / "bin"))


def ensure_uv() -> str:
    """Return the path of uv, after installing it into `UV_DIRECTORY` if it is missing."""
    # The running interpreter may have no pip, or be too old for uv's package.
    for python in (sys.executable, shutil.which(f"python{REQUIRED_VERSION}")):
        if python and not find_uv():
            run_silently(
                python, "-m", "pip", "install", "--only-binary=uv", "--upgrade", f"--target={UV_DIRECTORY}", "uv"
            )
    return find_uv() or sys.exit(MISSING_UV_MESSAGE)


def is_venv_usable() -> bool:
    """Return whether .venv exists, with an interpreter of `REQUIRED_VERSION`."""
    configuration = VENV / "pyvenv.cfg"
    if not (VENV_PYTHON.exists() and configuration.exists()):
        return False
    match = re.search(r"^version(?:_info)? *= *(\d+\.\d+)", configuration.read_text(), re.MULTILINE)
    return match is not None and match.group(1) == REQUIRED_VERSION


def create_venv() -> None:
    """Replace .venv. uv prefers an installed interpreter to a download, and clears nothing until it has one."""
    if not run_silently(ensure_uv(), "venv", "--clear", "--no-project", f"--python={REQUIRED_VERSION}", str(VENV)):
        sys.exit(MISSING_PYTHON_MESSAGE)


def install_requirements(filename: str) -> None:
    """Install the lock file `filename` into .venv, unless the same content is already installed."""
    checksum_path = VENV / f"{filename}.sha256"
    checksum = hashlib.sha256((ROOT / filename).read_bytes()).hexdigest()
    if checksum_path.exists() and checksum_path.read_text() == checksum:
        return
    print(f"Installing {filename} into {VENV}.", file=sys.stderr)
    command = [ensure_uv(), "pip", "install", f"--python={VENV_PYTHON}", f"--requirements={filename}"]
    # uv's progress bars are for a terminal. Elsewhere it would print a line for every package.
    verbosity = [] if sys.stderr.isatty() else ["--quiet"]
    if subprocess.call([*command, *verbosity], cwd=ROOT, stdout=sys.stderr):
        sys.exit(f"uv could not install {filename}. Its message is above.")
    checksum_path.write_text(checksum)


def prepare_venv(command_name: str) -> None:
    """Make .venv ready for the command `command_name`."""
    with Path(__file__).open() as lock_file:
        if sys.platform != "win32":
            import fcntl  # noqa: PLC0415 - not available on Windows

            # Without the lock, a second command would clear .venv during the first one's installation.
            fcntl.flock(lock_file, fcntl.LOCK_EX)
        if not is_venv_usable():
            create_venv()
        install_requirements("requirements.txt")
        if command_name in REQUIREMENTS_BY_COMMAND:
            install_requirements(REQUIREMENTS_BY_COMMAND[command_name])


def is_external_environment() -> bool:
    """Return whether this is a virtual environment that its user manages, and that can run Phenotate."""
    is_virtual = sys.prefix != sys.base_prefix and Path(sys.prefix).resolve() != VENV.resolve()
    return is_virtual and has_required_version() and find_spec("django") is not None


def has_required_version() -> bool:
    return f"{sys.version_info.major}.{sys.version_info.minor}" == REQUIRED_VERSION


def restart_in_venv() -> None:
    # uv installs no bytecode. If Python could not cache it either, every command would compile its libraries again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [str(VENV_PYTHON), str(ROOT / "manage.py"), *sys.argv[1:]]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def main() -> None:
    if not is_external_environment():
        prepare_venv(sys.argv[1] if len(sys.argv) > 1 else "")
        if not (has_required_version() and Path(sys.prefix).resolve() == VENV.resolve()):
            restart_in_venv()
    from phenotate.cli import main as run_command  # noqa: PLC0415 - needs the environment

    run_command()


if __name__ == "__main__":
    main()
