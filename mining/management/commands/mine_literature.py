"""The `mine_literature` command."""

from collections.abc import Iterator
from typing import Any, override

from django.core.management import CommandParser

from common.commands import ResultRecord, parse_positive_int
from mining.core.literature.files import list_literature_files
from mining.management.base import MiningCommand
from mining.models import Run
from mining.services.literature import build_literature_options
from mining.services.pairs import iter_disease_documents

MAX_DISPLAYED_PMIDS = 3
SUMMARY_TEMPLATE = "Articles: {articles:,}. Predications: {predications:,}. Pairs: {pairs:,}. Diseases: {diseases:,}."


class Command(MiningCommand):
    help = "Find phenotype-disease pairs in PubMed XML, MEDLINE or SemMedDB files, and write each disease’s document."
    kind = Run.Kind.LITERATURE

    @override
    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--min-articles", type=parse_positive_int, default=1, help="minimum articles for a pair (%(default)s)"
        )
        parser.add_argument("--umls-licence", action="store_true", help="confirm that you may use SemMedDB")

    @override
    def handle(self, *args: Any, **options: Any) -> None:
        run_options = build_literature_options(
            min_articles=options["min_articles"],
            umls_licence=options["umls_licence"],
            rare=options["rare"],
            common=options["common"],
            replace=options["replace"],
        )
        paths = [path for input_path in options["files"] for path in list_literature_files(input_path)]
        run = self.execute_run(paths, run_options, options)
        if run.stage != Run.Stage.DONE:
            return
        self.write_notice(SUMMARY_TEMPLATE.format(**run.report))
        self.write_results(
            iter_disease_documents(run, viewer=None),
            as_json=options["json"],
            header=["Disease", "Name", "Term", "Label", "Articles", "Newest PMIDs"],
            build_rows=_build_table_rows,
        )


def _build_table_rows(document: ResultRecord) -> Iterator[list[Any]]:
    for term in document["terms"]:
        newest_pmids = " ".join(map(str, term["pmids"][:MAX_DISPLAYED_PMIDS]))
        yield [document["id"], document["name"], term["id"], term["label"], len(term["pmids"]), newest_pmids]
