"""The records that literature files contain."""

from typing import NamedTuple

MAX_PMID = 999_999_999
MAX_PMID_TEXT_LENGTH = 11


class Article(NamedTuple):
    """An article with no title and no abstract only deletes an earlier record of its PMID."""

    pmid: int
    year: str = ""
    title: str = ""
    abstract: str = ""
    is_retracted: bool = False

    @property
    def text(self) -> str:
        return f"{self.title}\n\n{self.abstract}"


class Predication(NamedTuple):
    """A row of SemMedDB. A CUI is a UMLS concept identifier."""

    pmid: int
    predicate: str
    subject_cui: str
    subject_name: str
    object_cui: str
    object_name: str


type LiteratureRecord = Article | Predication


def parse_pmid(text: str | None) -> int | None:
    """Return the PMID in `text`, or None if it is not an integer from 1 to `MAX_PMID`."""
    digits = (text or "").strip()
    if not digits.isdecimal() or len(digits) > MAX_PMID_TEXT_LENGTH:
        return None
    pmid = int(digits)
    return pmid if 0 < pmid <= MAX_PMID else None
