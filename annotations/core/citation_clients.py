"""HTTP clients for NCBI and Crossref. They request only the configured base URLs, never a URL from a user."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from annotations.core.references import build_reference_url, extract_pmc_id

TIMEOUT_SECONDS = 8
MIN_DELAY_SECONDS = 1
FAILURE_DELAY_SECONDS = 20
MAX_DELAY_SECONDS = 600
RETRACTION_UPDATE_TYPES = {"retraction", "withdrawal", "removal"}
RETRACTED_TITLE_PREFIX = re.compile(r"^(?:retracted(?: article)?|withdrawn)\s*:\s*", re.IGNORECASE)
MIN_CITATION_WORDS = 6
MIN_TITLE_WORDS = 3
SEARCH_RESULT_COUNT = 3
MAX_PMID_LENGTH = 12


class ServiceUnavailableError(Exception):
    """The service returned no usable response. This implies nothing about the reference."""


class ReferenceType(Enum):
    """The kinds of reference key that can be looked up."""

    PMID = auto()
    PMC = auto()
    DOI = auto()
    CITATION = auto()


@dataclass(frozen=True)
class Paper:
    """Bibliographic metadata. The field names are those of the `Citation` model."""

    title: str
    authors: str
    journal: str
    year: str
    pmid: str
    doi: str
    is_retracted: bool


def get_reference_type(key: str) -> ReferenceType | None:
    """Return the type of the reference `key`, or None if neither service can look it up."""
    if key.startswith("PMID:"):
        return ReferenceType.PMID
    if key.startswith("DOI:"):
        # Crossref splits its `filter` parameter on commas.
        return None if "," in key else ReferenceType.DOI
    if extract_pmc_id(key):
        return ReferenceType.PMC
    if not build_reference_url(key) and len(key.split()) >= MIN_CITATION_WORDS:
        return ReferenceType.CITATION
    return None


@dataclass
class CitationClient:
    """A client of a rate-limited JSON API.

    The non-empty `identity_parameters` are sent with every request. `delay_seconds` is the wait that the responses
    so far require before the next request.
    """

    base_url: str
    identity_parameters: dict[str, str] = field(default_factory=dict)
    delay_seconds: float = MIN_DELAY_SECONDS

    def fetch_json(self, path: str, parameters: dict[str, Any]) -> dict[str, Any]:
        """Return the JSON object at `path`, or raise `ServiceUnavailableError`. Redirects are not followed."""
        import requests  # noqa: PLC0415 - slow import

        identity = {name: value for name, value in self.identity_parameters.items() if value}
        try:
            response = requests.get(
                f"{self.base_url.rstrip('/')}/{path}",
                params=parameters | identity,
                headers={"User-Agent": "Phenotate"},
                timeout=TIMEOUT_SECONDS,
                allow_redirects=False,
            )
            self._apply_rate_limit_headers(response.headers)
            response.raise_for_status()
            return dict(response.json())
        except requests.RequestException, TypeError, ValueError:
            self.delay_seconds = max(self.delay_seconds, FAILURE_DELAY_SECONDS)
            # The original exception is suppressed because its message contains the API key.
            raise ServiceUnavailableError(f"GET {path} failed or returned no JSON object.") from None

    def _apply_rate_limit_headers(self, headers: Mapping[str, str]) -> None:
        """Raise `delay_seconds` to what `headers` require, up to `MAX_DELAY_SECONDS`."""
        interval_seconds = _parse_integer_header(headers, "X-Rate-Limit-Interval")
        request_limit = max(_parse_integer_header(headers, "X-Rate-Limit-Limit"), 1)
        retry_seconds = _parse_integer_header(headers, "Retry-After")
        required_seconds = max(self.delay_seconds, interval_seconds / request_limit, retry_seconds)
        self.delay_seconds = min(required_seconds, MAX_DELAY_SECONDS)


class NcbiClient(CitationClient):
    def fetch_papers(self, keys: list[str]) -> dict[str, Paper]:
        """Return the papers for those PMID and PMC `keys` that exist, in at most two requests.

        A PMC record is replaced by its PubMed record, because only PubMed reports retractions.
        """
        pmc_numbers = {key: pmc_id.removeprefix("PMC") for key in keys if (pmc_id := extract_pmc_id(key))}
        pmc_papers = self._fetch_summaries("pmc", pmc_numbers)
        pmids = {key: key.removeprefix("PMID:") for key in keys if key not in pmc_numbers}
        pmids |= {key: paper.pmid for key, paper in pmc_papers.items() if paper.pmid}
        return pmc_papers | self._fetch_summaries("pubmed", pmids)

    def _fetch_summaries(self, database: str, record_ids: dict[str, str]) -> dict[str, Paper]:
        """Return the papers in `database` by reference key. `record_ids` maps each key to its id there."""
        if not record_ids:
            return {}
        parameters = {"db": database, "id": ",".join(record_ids.values()), "retmode": "json"}
        records = self.fetch_json("esummary.fcgi", parameters).get("result")
        if not isinstance(records, dict):
            raise ServiceUnavailableError("The response of esummary.fcgi has no `result` object.")
        return {
            key: _parse_ncbi_record(records[record_id])
            for key, record_id in record_ids.items()
            if record_id in records and "error" not in records[record_id]
        }


class CrossrefClient(CitationClient):
    def fetch_papers(self, keys: list[str]) -> dict[str, Paper]:
        """Return the papers for those DOI `keys` that exist, in one request."""
        doi_filter = ",".join(f"doi:{key.removeprefix('DOI:')}" for key in keys)
        papers = self._fetch_works({"filter": doi_filter, "rows": len(keys)})
        return {f"DOI:{paper.doi}": paper for paper in papers}

    def search_papers(self, citations: list[str]) -> dict[str, Paper]:
        """Return the papers that the free-text `citations` match, in one request for each citation."""
        return {citation: paper for citation in citations if (paper := self._search_paper(citation))}

    def _search_paper(self, citation: str) -> Paper | None:
        # Crossref returns results for any query, so each is verified against `citation`.
        candidates = self._fetch_works({"rows": SEARCH_RESULT_COUNT, "query.bibliographic": citation})
        return next((paper for paper in candidates if _contains_title_and_author(citation, paper)), None)

    def _fetch_works(self, parameters: dict[str, Any]) -> list[Paper]:
        message = self.fetch_json("works", parameters).get("message")
        if not isinstance(message, dict) or "items" not in message:
            raise ServiceUnavailableError("The response of /works has no `message.items`.")
        return [_parse_crossref_record(record) for record in message["items"]]


def _parse_integer_header(headers: Mapping[str, str], name: str) -> int:
    """Return the value of a header such as `60` or `60s`, or 0 if it is missing or malformed."""
    digits = headers.get(name, "").removesuffix("s")
    return int(digits) if digits.isdecimal() else 0


def _contains_title_and_author(citation: str, paper: Paper) -> bool:
    citation_words = _normalise_words(citation)
    title_words = _normalise_words(RETRACTED_TITLE_PREFIX.sub("", paper.title))
    author_words = _normalise_words(paper.authors.removesuffix(" et al."))
    if len(title_words.split()) < MIN_TITLE_WORDS or not author_words.strip():
        return False
    return title_words in citation_words and author_words in citation_words


def _parse_ncbi_record(record: dict[str, Any]) -> Paper:
    article_ids = {item.get("idtype"): str(item.get("value", "")) for item in record.get("articleids", [])}
    pmid = article_ids.get("pubmed") or article_ids.get("pmid", "")
    author_names = [author.get("name", "") for author in record.get("authors", [])]
    return Paper(
        title=_strip_markup(record.get("title") or record.get("booktitle", "")).removesuffix("."),
        authors=_format_authors(author_names),
        journal=_strip_markup(record.get("source") or record.get("booktitle", "")),
        year=record.get("pubdate", "")[:4],
        # PMC reports a missing PMID as 0.
        pmid=pmid.lstrip("0")[:MAX_PMID_LENGTH],
        doi=article_ids.get("doi", "").lower(),
        is_retracted="Retracted Publication" in record.get("pubtype", []),
    )


def _parse_crossref_record(record: dict[str, Any]) -> Paper:
    title = _strip_markup(_get_first_string(record.get("title", [])))
    author_names = [author.get("family") or author.get("name", "") for author in record.get("author", [])]
    issue_dates = record.get("issued", {}).get("date-parts", [])
    date_parts: list[int | None] = next(iter(issue_dates), [])
    year = date_parts[0] if date_parts else None
    update_types = {update.get("type") for update in record.get("updated-by", [])}
    return Paper(
        title=title,
        authors=_format_authors(author_names),
        journal=_strip_markup(_get_first_string(record.get("container-title", []))),
        year=str(year or "")[:4],
        pmid="",
        doi=record.get("DOI", "").lower(),
        is_retracted=bool(update_types & RETRACTION_UPDATE_TYPES or RETRACTED_TITLE_PREFIX.match(title)),
    )


def _get_first_string(strings: list[str]) -> str:
    return "".join(strings[:1])


def _format_authors(author_names: list[str]) -> str:
    """Return the first of `author_names`, followed by “et al.” if there are more."""
    first_author = _strip_markup(_get_first_string(author_names))
    return f"{first_author} et al." if len(author_names) > 1 else first_author


def _strip_markup(text: str) -> str:
    """Return `text` without tags and null characters. Titles contain tags for italics, which NCBI also escapes."""
    plain_text = re.sub(r"</?[a-zA-Z][\w:]*>|\0", "", html.unescape(text))
    return " ".join(plain_text.split())


def _normalise_words(text: str) -> str:
    """Return the case-folded words of `text`, padded with spaces so that a substring test matches whole words."""
    words = re.findall(r"\w+", text.casefold())
    return f" {' '.join(words)} "
