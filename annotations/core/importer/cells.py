"""Parsers for the cells of an imported file that need no ontology. Each raises a `DomainError` with the cause."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from common.errors import DomainError
from common.files.tables import FORMULA_PREFIXES, normalise_heading
from ontology.core.frequency import InvalidFrequencyError, parse_frequency
from ontology.core.identifiers import TERM_ID_PATTERN, parse_term_id

# Words are spelt as `normalise_heading` returns them.
ABSENT_WORDS = {"absent", "not", "excluded", "negated", "negative", "notpresent", "notobserved", "ruledout"}
PRESENT_WORDS = {"present", "observed", "positive"}
TRUE_WORDS = {"yes", "y", "true", "1", "x", "+", "✓", "✔"}
FALSE_WORDS = {"no", "n", "false", "0"}
MISSING_VALUE_WORDS = {"na", "nr", "none", "null", "nan", "unknown", "notreported", "notstated"}
SEX_BY_WORD = {
    "male": "MALE",
    "males": "MALE",
    "m": "MALE",
    "female": "FEMALE",
    "females": "FEMALE",
    "f": "FEMALE",
    "both": "",
    "all": "",
    "any": "",
}
PROPORTION_PATTERN = re.compile(r"0?[.,]\d+|0")
BAND_WITH_RANGE_PATTERN = re.compile(r"^([a-z ]+?)\s*\(.*\)$", re.IGNORECASE)
DATE_PATTERN = re.compile(
    r"\d{4}-\d\d-\d\d.*|\d\d?[- ][a-z]{3}|[a-z]{3}[- ]\d\d?|\d\d?[/.]\d\d?[/.]\d{2,4}", re.IGNORECASE
)
EMPTY_BRACKETS_PATTERN = re.compile(r"[(\[]\s*[)\]]")
MAX_SUGGESTIONS = 4


@dataclass(frozen=True)
class TermMatch:
    """A term that a cell may denote. `is_absent` is true if the cell negates it."""

    term_id: str
    is_absent: bool = False


class CellParseError(DomainError):
    """A cell or row cannot be parsed. `suggestions` are terms that its author may have meant."""

    code = "NotUnderstood"

    def __init__(self, message: str, suggestions: Sequence[TermMatch] = ()) -> None:
        super().__init__(message)
        self.suggestions = suggestions[:MAX_SUGGESTIONS]


def is_blank_cell(cell: str) -> bool:
    """Return whether `cell` has no letter or digit, or is a placeholder such as “n/a”."""
    return normalise_heading(cell) in MISSING_VALUE_WORDS or not any(map(str.isalnum, cell))


def unescape_formula(cell: str) -> str:
    """Return `cell` without the leading apostrophe that prevents a spreadsheet from evaluating it as a formula."""
    if cell.startswith("'") and cell[1:].startswith(FORMULA_PREFIXES):
        return cell[1:]
    return cell


def split_term_cell(cell: str) -> tuple[str, str]:
    """Return the term id and the name in a `cell` such as “Seizure (HP:0001250)”. Either may be empty."""
    match = TERM_ID_PATTERN.search(cell)
    if not match:
        return "", " ".join(cell.split())
    term_id = parse_term_id(match[0]) or ""
    remaining_text = f"{cell[: match.start()]} {cell[match.end() :]}"
    words = EMPTY_BRACKETS_PATTERN.sub("", remaining_text).split()
    return term_id, " ".join(words).strip(" -–:,;!")


def parse_presence_cell(cell: str, *, is_negation_column: bool) -> bool:
    """Return whether `cell` states that its term is present. In a negation column, “yes” means absent."""
    word = normalise_heading(cell) or cell
    if word in PRESENT_WORDS:
        return True
    if word in ABSENT_WORDS:
        return False
    if word in TRUE_WORDS:
        return not is_negation_column
    if word in FALSE_WORDS:
        return is_negation_column
    raise CellParseError(f"“{cell[:40]}” says neither present nor absent.")


def parse_frequency_cell(cell: str) -> str:
    """Return the frequency in `cell` in HPOA's notation."""
    # A workbook stores 58% as 0.58.
    if PROPORTION_PATTERN.fullmatch(cell):
        percentage = 100 * float(cell.replace(",", "."))
        cell = f"{percentage:.4f}%"
    if DATE_PATTERN.fullmatch(cell):
        raise InvalidFrequencyError(
            f"The frequency “{cell[:40]}” is a count that became a date. Write it as “7 of 12”."
        )
    id_match = TERM_ID_PATTERN.search(cell)
    frequency_text = id_match[0] if id_match else BAND_WITH_RANGE_PATTERN.sub(r"\1", cell)
    frequency = parse_frequency(frequency_text)
    return frequency.text if frequency else ""


def parse_sex_cell(cell: str) -> str:
    """Return `MALE`, `FEMALE`, or an empty string if `cell` names both sexes."""
    word = normalise_heading(cell)
    if word not in SEX_BY_WORD:
        raise CellParseError(f"The sex “{cell[:40]}” is neither male nor female.")
    return SEX_BY_WORD[word]
