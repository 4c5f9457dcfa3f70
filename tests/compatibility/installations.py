"""Installations made from a format version's fixture, each driven through child processes."""

import json
import os
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).resolve().parent
REPOSITORY_ROOT = PACKAGE_DIRECTORY.parent.parent
FIXTURE_DIRECTORIES = sorted(path.parent for path in PACKAGE_DIRECTORY.glob("v*/manifest.json"))
PROCESS_TIMEOUT_SECONDS = 900
# An empty value selects the embedded service or disables the outside one.
EMPTY_VARIABLES = [
    "REDIS_URL",
    "SMTP_URL",
    "PHENOTATE_URL",
    "PHENOTATE_DEMO",
    "PHENOTATE_NCBI_URL",
    "PHENOTATE_CROSSREF_URL",
    "PHENOTATE_HPO_DOWNLOADS",
    "PHENOTATE_MONDO_DOWNLOAD",
]


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Installation:
    fixture_directory: Path
    data_directory: Path
    database_url: str = ""

    @property
    def backup_path(self):
        return self.fixture_directory / "backup.zip"

    @property
    def manifest_path(self):
        return self.fixture_directory / "manifest.json"

    @property
    def database_path(self):
        return self.data_directory / "phenotate.sqlite3"

    def run_module(self, module_name, *arguments):
        """Run `module_name` on this installation at the manifest's clock, and require exit status 0."""
        environment = os.environ | dict.fromkeys(EMPTY_VARIABLES, "")
        environment["DJANGO_SETTINGS_MODULE"] = "phenotate.settings"
        environment["PHENOTATE_HOME"] = str(self.data_directory)
        environment["DATABASE_URL"] = self.database_url
        clock = read_json(self.manifest_path)["clock"]
        process = subprocess.run(
            [sys.executable, "-m", "tests.compatibility.fixed_clock", clock, module_name, *map(str, arguments)],
            cwd=REPOSITORY_ROOT,
            env=environment,
            capture_output=True,
            text=True,
            timeout=PROCESS_TIMEOUT_SECONDS,
        )
        assert process.returncode == 0, f"{module_name} exited with status {process.returncode}:\n{process.stderr}"

    def restore_backup(self):
        self.run_module("phenotate", "restore", self.backup_path)

    def unpack_backup(self):
        """Write the data directory as the fixture's release left it, without running any product code."""
        unpacked_directory = self.data_directory.with_name("unpacked")
        with zipfile.ZipFile(self.backup_path) as archive:
            archive.extractall(unpacked_directory)
        (unpacked_directory / "files").rename(self.data_directory)
        (unpacked_directory / "database.sqlite3").rename(self.database_path)

    def run_probe(self):
        """Return the report that `probe.py` writes about this installation."""
        report_path = self.data_directory.with_name("report.json")
        self.run_module("tests.compatibility.probe", self.manifest_path, report_path)
        return read_json(report_path)
