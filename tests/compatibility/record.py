"""Record what the checked-out code does: `python -m tests.compatibility.record interface|vN`. See README.md."""

import json
import os
import sys
import tempfile
from pathlib import Path

import django

from tests.compatibility.installations import PACKAGE_DIRECTORY, Installation, read_json


def write_json(path, value):
    text = json.dumps(value, indent=1, sort_keys=True, ensure_ascii=False)
    path.write_text(f"{text}\n", encoding="utf-8")


def record_interface():
    """Replace each snapshot with the current interface, or exit at the first one that has a breaking change."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.compatibility.interface import SNAPSHOT_DIRECTORY, SNAPSHOTS  # noqa: PLC0415 - needs settings

    for name, (collect_interface, find_breaks) in SNAPSHOTS.items():
        path = SNAPSHOT_DIRECTORY / f"{name}.json"
        current = collect_interface()
        if path.exists() and (breaks := find_breaks(read_json(path), current)):
            sys.exit("\n".join([f"{path} was not updated, because of these breaking changes:", *breaks]))
        write_json(path, current)


def record_expected_values(fixture_directory):
    """Restore the backup in `fixture_directory`, probe it and write `expected.json` there."""
    path = fixture_directory / "expected.json"
    if path.exists():
        sys.exit(f"{path} exists. Only the release that wrote the backup records it.")
    with tempfile.TemporaryDirectory() as scratch_directory:
        installation_environment = Installation(fixture_directory, Path(scratch_directory, "home"))
        installation_environment.restore_backup()
        report = installation_environment.run_probe()
    write_json(path, {key: report[key] for key in ("row_counts", "responses", "job_results")})


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if sys.argv[1] == "interface":
        record_interface()
    else:
        record_expected_values(PACKAGE_DIRECTORY / sys.argv[1])
