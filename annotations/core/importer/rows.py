"""The columns that the importer recognises, and the row type that every file layout is converted to."""

import re
from dataclasses import dataclass

from common.files.tables import normalise_heading

NOTE_COLUMN = "finding with no term"
TERM_COLUMNS = ("hpo id", "term")
# The other headings that are accepted for each column.
COLUMN_ALIASES = {
    "hpo id": ["phenotype id", "term id", "hp id", "hpo term id", "hpo code", "hpo ids", "hpo", "hp", "id", "code"],
    "term": [
        "phenotype name",
        "hpo name",
        "hpo label",
        "hpo term",
        "hpo term name",
        "term name",
        "term label",
        "phenotype",
        "label",
        "finding",
        "feature",
        "symptom",
        "sign",
        "name",
        "terms",
        "hpo terms",
        "phenotypes",
        "findings",
        "features",
        "symptoms",
        "clinical features",
    ],
    "present": ["presence", "observed", "status", "present absent", "present or absent"],
    "negation": ["qualifier", "absent", "excluded", "negated", "not"],
    "frequency": ["freq", "frequency id", "count"],
    "onset": ["onset id", "age of onset", "onset name"],
    "pace": ["pace of progression", "progression"],
    "severity": [],
    "temporal": ["temporal pattern"],
    "spatial": ["spatial pattern"],
    "laterality": [],
    "modifier": ["modifiers"],
    "sex": [],
    "reference": ["references", "publication", "publications", "citation", "citations", "source", "sources"],
    "pmid": ["pmids", "pubmed id", "pubmed"],
    "doi": ["url", "link"],
    "quote": ["quotation", "description", "comment", "comments", "notes", "note"],
    "evidence": ["evidence code"],
    "disease id": ["database id", "disease"],
    NOTE_COLUMN: [],
}
TERM_HEADINGS = {normalise_heading(heading) for column in TERM_COLUMNS for heading in (column, *COLUMN_ALIASES[column])}
# Matches a comment, or the Markdown code fence around text that was copied from a chat.
IGNORED_LINE_PATTERN = re.compile(r'[" ]*(?:#(?!\d)|```)')


@dataclass(frozen=True)
class ImportRow:
    """The cells of one term, by the keys of `COLUMN_ALIASES`.

    `text` is the row as it is quoted in warnings. A row with an `error_message` is skipped.
    """

    line_number: int
    text: str
    cells: dict[str, str]
    error_message: str = ""
