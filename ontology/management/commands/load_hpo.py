"""The `load_hpo` command."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from common.files.input_files import InputFile
from ontology.commands import DataCommand
from ontology.core.changes import compare_ontologies
from ontology.models import Release
from ontology.services.derived_files import prepare_derived_files
from ontology.services.queries import get_current_release
from ontology.services.release_updates import fetch_hpo_release
from ontology.services.releases import activate_release

MAX_PRINTED_NOTICE_COUNT = 20


class Command(DataCommand):
    help = "Load and activate an HPO release: from files, or else the latest official one."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--obo", type=Path, help="hp.obo or hp.json, plain or gzipped")
        parser.add_argument("--hpoa", type=Path, help="phenotype.hpoa, plain or gzipped")

    def handle(self, *args: Any, obo: Path | None, hpoa: Path | None, **options: Any) -> None:
        previous_release = get_current_release()
        obo_file = InputFile.from_file(obo) if obo else None
        hpoa_file = InputFile.from_file(hpoa) if hpoa else None
        release = fetch_hpo_release(obo_file, hpoa_file, self.report_progress)
        release = activate_release(release, actor=None)
        prepare_derived_files()
        self._write_import_notices(release.catalogue.notices)
        self._write_summary(release, previous_release)

    def _write_import_notices(self, notices: list[str]) -> None:
        for notice in notices[:MAX_PRINTED_NOTICE_COUNT]:
            self.write_notice(notice)
        if len(notices) > MAX_PRINTED_NOTICE_COUNT:
            self.write_notice(f"The Releases page lists all {len(notices):,} notices.")

    def _write_summary(self, release: Release, previous_release: Release) -> None:
        changes = compare_ontologies(previous_release.ontology, release.ontology)
        self.stdout.write(
            f"{release} is in use: {len(release.ontology):,} current terms, and {release.catalogue.row_count:,} "
            f"annotations (version {release.annotations_version}) of {len(release.catalogue):,} diseases.\n"
            f"Against {previous_release}: {len(changes.added):,} terms added, {len(changes.retired):,} retired, "
            f"{len(changes.renamed):,} renamed, {len(changes.moved):,} moved. Existing assignments keep their release."
        )
