"""`manage.py lint`: ruff, mypy and import-linter for Python; Biome and tsc for JavaScript and CSS."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TSC_DIAGNOSTIC_START = re.compile(r"^(?=\S)", re.MULTILINE)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="manage.py lint", description=__doc__)
    parser.add_argument("--fix", action="store_true", help="format the code, and apply the linters' safe fixes")
    options = parser.parse_args(arguments)

    results = check_python(fix=options.fix)
    if install_front_end_linters():
        results |= check_front_end(Path.cwd(), fix=options.fix)
    else:
        results["npm install"] = False
    failed_checks = [name for name, has_passed in results.items() if not has_passed]
    print(f"Failed: {', '.join(failed_checks)}" if failed_checks else f"Passed: {', '.join(results)}")
    return 1 if failed_checks else 0


def check_python(*, fix: bool) -> dict[str, bool]:
    """Run each Python linter, and return whether it passed, by name."""
    commands = {
        "ruff check": ["ruff", "check", "--quiet", *(["--fix"] if fix else [])],
        "ruff format": ["ruff", "format", "--quiet", *([] if fix else ["--check"])],
        "import-linter": ["lint-imports", "--no-logo"],
        "mypy": ["mypy"],
    }
    scripts_directory = Path(sys.executable).parent
    # mypy's Django plugin loads the settings, which create a data directory.
    with tempfile.TemporaryDirectory() as data_directory:
        environment = os.environ | {"PHENOTATE_HOME": data_directory}
        return {
            name: subprocess.call([scripts_directory / program, *arguments], env=environment) == 0
            for name, (program, *arguments) in commands.items()
        }


def install_front_end_linters() -> bool:
    """Install package-lock.json into node_modules, and return whether that succeeded."""
    npm = shutil.which("npm")
    if npm is None:
        print("Biome and tsc need Node.js 26, and npm is not on PATH.", file=sys.stderr)
        return False
    return subprocess.call([npm, "install", "--silent", "--no-save"]) == 0


def check_front_end(root: Path, *, fix: bool = False) -> dict[str, bool]:
    """Run Biome and tsc on the JavaScript and CSS under `root`, and return whether each passed, by name."""
    npm_exec = [shutil.which("npm") or "npm", "exec", "--no", "--"]
    biome_status = subprocess.call(
        [*npm_exec, "biome", "check", "--error-on-warnings", *(["--write"] if fix else [])], cwd=root
    )
    tsc = subprocess.run([*npm_exec, "tsc", "--pretty", "false"], cwd=root, stdout=subprocess.PIPE, text=True)
    diagnostics = filter_diagnostics(tsc.stdout, read_unchecked_paths(root))
    print(*diagnostics, sep="", end="")
    has_tsc_crashed = tsc.returncode != 0 and not tsc.stdout
    return {"Biome": biome_status == 0, "tsc": not diagnostics and not has_tsc_crashed}


def read_unchecked_paths(root: Path) -> set[str]:
    """Return the paths that biome.json excludes, which tsc's report excludes too."""
    patterns = json.loads((root / "biome.json").read_text())["files"]["includes"]
    return {pattern.removeprefix("!") for pattern in patterns if pattern.startswith("!")}


def filter_diagnostics(tsc_output: str, unchecked_paths: set[str]) -> list[str]:
    """Return the diagnostics in `tsc_output` that are not about one of `unchecked_paths`.

    tsconfig.json's `exclude` cannot do this, because tsc also checks every file that an included file imports.
    """
    diagnostics = filter(None, TSC_DIAGNOSTIC_START.split(tsc_output))
    return [diagnostic for diagnostic in diagnostics if diagnostic.partition("(")[0] not in unchecked_paths]
