"""Read the labelled corpora on which the recogniser is trained and evaluated."""

import zlib
from dataclasses import dataclass
from pathlib import Path

from common.files.input_files import InputFile
from ontology.core.ontology import Ontology

CORPORA = ("gsc2024", "id68", "bc8", "csc")
# This corpus also labels nested and negated terms. The others label only the longest match, if it is not negated.
NESTED_CORPUS = "gsc2024"
FOLD_COUNT = 5


@dataclass(frozen=True)
class LabelledDocument:
    id: str
    corpus: str
    text: str
    terms: frozenset[str]

    @property
    def checksum(self) -> int:
        return zlib.crc32(self.text.casefold().encode())

    @property
    def fold(self) -> int:
        """The cross-validation fold. It depends on the text, so that duplicates are in the same fold."""
        return self.checksum % FOLD_COUNT


def read_labelled_documents(data_directory: Path, ontology: Ontology) -> list[LabelledDocument]:
    """Return the documents of text/documents.jsonl in `data_directory`, with their terms resolved in `ontology`."""
    documents = []
    for _, record in InputFile.from_file(data_directory / "text/documents.jsonl").iter_json_records():
        term_ids = frozenset(ontology.resolve_phenotypes(record["terms"]).ids)
        documents.append(LabelledDocument(record["id"], record["corpus"], record["text"], term_ids))
    return documents
