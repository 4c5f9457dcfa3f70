"""CSV dialect detection by clevercsv."""

import csv
import re

MAX_SAMPLE_LENGTH = 20_000
MAX_SAMPLE_LINES = 60
MAX_SAMPLE_LINE_LENGTH = 2000
QUOTED_CELL = re.compile(r'(?<![^\r\n,;\t|])(?:"[^"]*+(?:"|\Z))++')


def detect_dialect(text: str, delimiters: str) -> csv.Dialect:
    """Return the dialect of the table that `text` starts with.

    Its delimiter is one of the characters of `delimiters`: the first, if the table has one column.
    """
    from clevercsv import Detector  # noqa: PLC0415 - slow import

    # A sample that ends inside a long quoted cell, such as a clinical note, would be scored on that cell's punctuation.
    lines = QUOTED_CELL.sub('"text"', text[:MAX_SAMPLE_LENGTH]).splitlines()[:MAX_SAMPLE_LINES]
    sample = "\n".join(line[:MAX_SAMPLE_LINE_LENGTH] for line in lines)
    # clevercsv's parser rejects nulls.
    sample = sample.replace("\0", "")
    detected = Detector().detect(sample, delimiters=list(delimiters), method="consistency")
    # Quoting is Excel's. The detected quote character can be the apostrophe of a name.
    dialect = csv.excel()
    dialect.delimiter = (detected and detected.delimiter) or delimiters[0]
    return dialect
