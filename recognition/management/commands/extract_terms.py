"""The `extract_terms` command."""

from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any, override

from django.core.management import CommandParser
from tqdm import tqdm

from common.commands import ResultRecord
from ontology.commands import ResultCommand
from ontology.services.queries import get_current_release
from recognition.core.documents import read_documents
from recognition.services import get_recogniser, serialize_mentions


class Command(ResultCommand):
    help = "Find HPO terms and diseases in free text."

    @override
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, help='text files, or JSON Lines of {"id", "text"}')
        parser.add_argument("--nested", action="store_true", help="also report terms inside a longer match")

    @override
    def handle(self, *args: Any, files: list[Path], nested: bool, **options: Any) -> None:
        documents = [document for path in files for document in read_documents(path)]
        recogniser = get_recogniser(get_current_release())
        mention_lists = recogniser.find_all((document.text for document in documents), nested=nested)
        documents_with_progress = tqdm(documents, unit=" documents", delay=2, leave=False, disable=None)
        records = (
            {"id": document.id, **serialize_mentions(document.text, mentions)}
            for document, mentions in zip(documents_with_progress, mention_lists, strict=True)
        )
        self.write_results(
            records,
            as_json=options["json"],
            header=["Document", "Span", "Words", "Id", "Label", "Context"],
            build_rows=_build_table_rows,
        )


def _build_table_rows(record: ResultRecord) -> Iterator[list[Any]]:
    mentions = sorted(record["mentions"] + record["diseases"], key=itemgetter("start"))
    if not mentions:
        yield [record["id"], "", "nothing found"]
    for mention in mentions:
        modifiers = [modifier for modifier in ("negated", "uncertain") if mention[modifier]]
        if mention["experiencer"] == "family":
            modifiers.append("family")
        span = f"{mention['start']}-{mention['end']}"
        single_line_text = " ".join(mention["text"].split())
        yield [record["id"], span, single_line_text, mention["id"], mention["label"], ", ".join(modifiers)]
