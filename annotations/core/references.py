"""Conversion of pasted references to the keys under which they are stored.

A key is `PMID:123`, `DOI:10.…` in lower case, `ISBN:…`, a disease id, a URL, or else the text of the citation.
Parsing is idempotent: a key parses to itself.
"""

import re
from urllib.parse import quote, unquote

from common.errors import DomainError
from ontology.core.identifiers import build_disease_url, parse_disease_id

MAX_REFERENCE_LENGTH = 2000
MAX_KEY_LENGTH = 500
PMC_URL_TEMPLATE = "https://pmc.ncbi.nlm.nih.gov/articles/{}/"
BOOKSHELF_URL_TEMPLATE = "https://www.ncbi.nlm.nih.gov/books/{}/"
OPENING_BRACKETS = {")": "(", "]": "[", ">": "<", "}": "{"}

# A library proxy appends its domain to the host, and may replace the host's dots with hyphens.
PMID_PATTERN = re.compile(
    r"(?:\b(?:PMID|PubMed(?: ?ID)?)s?[\s:#=_]*"
    r"|pubmed[.-](?:ncbi[.-]nlm[.-]nih[.-])?gov[\w.:-]*/"
    r"|ncbi[.-]nlm[.-]nih[.-]gov[\w.:-]*/(?:m/)?pubmed/?(?:\?term=)?"
    r"|europepmc[.-]org[\w.:-]*/(?:article|abstract)/MED/)"
    r"0*([1-9][0-9]{0,8})(?![0-9])",
    re.IGNORECASE,
)
BARE_PMID_PATTERN = re.compile(r"0*([1-9][0-9]{0,8})\.?")
DOI_PATTERN = re.compile(r"(?<![0-9.])10\.[0-9]{4,9}/[^\s\0\"“”]+")
PMC_ID_PATTERN = re.compile(r"\bPMC\s?([0-9]{1,9})\b", re.IGNORECASE)
BOOKSHELF_ID_PATTERN = re.compile(r"\bNBK[0-9]{1,9}\b", re.IGNORECASE)
ISBN_PATTERN = re.compile(r"\bISBN(?:-1[03])?[\s:]*((?:[0-9][ -]?){12}[0-9]|(?:[0-9][ -]?){9}[0-9X])\b", re.IGNORECASE)
URL_PATTERN = re.compile(r"(?:https?://|\bwww\.)[^\s\"“”]+", re.IGNORECASE)
OMIM_URL_PATTERN = re.compile(r"omim\.org/entry/([0-9]{6})\b", re.IGNORECASE)
NATURE_URL_PATTERN = re.compile(r"nature[.-]com[\w.:-]*/articles/([\w.-]+?)(?:\.pdf)?(?:[/?#]|$)", re.IGNORECASE)
# Old Wiley DOIs end in "-#", which does not start a fragment.
URL_PATH_END_PATTERN = re.compile(r"[?&]|(?<!-)#|;jsessionid")
# The path segments that publishers append to the DOI in an article's URL.
URL_SUFFIX_PATTERN = re.compile(r"(?:[/.](?:full|abstract|short|long|e?pdf|html?|xml|meta|fulltext|full-text))+$|/$")
PREPRINT_VERSION_PATTERN = re.compile(r"(?<=^10\.1101/)([\d.]+)v\d+$")
# A DOI may contain commas and semicolons, so a list is split only where another identifier starts.
IDENTIFIER_SEPARATOR_PATTERN = re.compile(
    r"(?:\s*[;,|]\s*|(?<![:\s])\s+)(?=PMID|DOI:|PMC\d|NBK\d|ISBN|OMIM:|ORPHA:|DECIPHER:|https?://|10\.\d{4,9}/)"
    r"|(?<=\d)[\s;,|]+(?=\d{4,9}(?:[\s;,|]|\.?$))",
    re.IGNORECASE,
)
IDENTIFIER_PREFIX_PATTERN = re.compile(r"^(?:PMID|DOI|PMCID|ISBN(?:-1[03])?|OMIM|ORPHA)s?[\s:]*", re.IGNORECASE)


class InvalidReferenceError(DomainError):
    code = "InvalidReference"


def parse_references(pasted_text: str) -> dict[str, str]:
    """Return the text of each reference in `pasted_text` by key: one for a citation, several for a list of ids."""
    text = " ".join(pasted_text.split())
    if len(text) > MAX_REFERENCE_LENGTH:
        raise InvalidReferenceError(
            f"A reference may be {MAX_REFERENCE_LENGTH:,} characters long. Paste one at a time."
        )
    if not any(map(str.isalnum, text)):
        raise InvalidReferenceError(f"“{text[:40]}” is not a reference.")
    parts = [part.strip(" ;,|") for part in IDENTIFIER_SEPARATOR_PATTERN.split(text)]
    if len(parts) > 1 and all(map(_is_bare_identifier, parts)):
        return {extract_identifier(part): part for part in parts}
    key = extract_identifier(text) or text[:MAX_KEY_LENGTH].rstrip(". ")
    return {key: text}


def extract_identifier(text: str) -> str:
    """Return the key of the preferred identifier in `text`, or an empty string. PMIDs rank first, as in HPO."""
    may_be_percent_encoded = URL_PATTERN.search(text) or "%2f" in text.lower()
    decoded_text = unquote(text) if may_be_percent_encoded else text
    if match := BARE_PMID_PATTERN.fullmatch(decoded_text) or PMID_PATTERN.search(decoded_text):
        return f"PMID:{match[1]}"
    if doi := _extract_doi(decoded_text):
        return _validate_key_length(f"DOI:{doi}")
    if match := PMC_ID_PATTERN.search(decoded_text):
        return PMC_URL_TEMPLATE.format(f"PMC{match[1]}")
    if match := BOOKSHELF_ID_PATTERN.search(decoded_text):
        return BOOKSHELF_URL_TEMPLATE.format(match[0].upper())
    if match := OMIM_URL_PATTERN.search(decoded_text):
        return f"OMIM:{match[1]}"
    if disease_id := parse_disease_id(text.rstrip(".")):
        return disease_id
    if match := URL_PATTERN.search(text):
        return _validate_key_length(_normalise_url(match[0]))
    if match := ISBN_PATTERN.search(decoded_text):
        return "ISBN:" + re.sub("[ -]", "", match[1]).upper()
    return ""


def extract_pmc_id(key: str) -> str:
    """Return the id, such as `PMC7`, if `key` is the URL of a PMC article, or else an empty string."""
    match = PMC_ID_PATTERN.search(key)
    if match and key == PMC_URL_TEMPLATE.format(match[0]):
        return match[0]
    return ""


def format_reference_key(key: str) -> str:
    """Return `key` for display: a PMC or Bookshelf URL as its id, and any other URL without its scheme."""
    match = BOOKSHELF_ID_PATTERN.search(key)
    if match and key == BOOKSHELF_URL_TEMPLATE.format(match[0]):
        return match[0]
    return extract_pmc_id(key) or re.sub(r"^https?://(www\.)?", "", key)


def build_reference_url(key: str) -> str:
    """Return the HTTP or HTTPS URL of the reference `key`, or an empty string if it has none."""
    if key.startswith("PMID:"):
        return f"https://pubmed.ncbi.nlm.nih.gov/{quote(key.removeprefix('PMID:'))}/"
    if key.startswith("DOI:"):
        return f"https://doi.org/{quote(key.removeprefix('DOI:'))}"
    if key.startswith(("http://", "https://")):
        return key
    disease_id = parse_disease_id(key)
    return build_disease_url(disease_id) if disease_id else ""


def _is_bare_identifier(text: str) -> bool:
    """Return whether `text` is one identifier with no surrounding words."""
    return " " not in IDENTIFIER_PREFIX_PATTERN.sub("", text) and bool(extract_identifier(text))


def _extract_doi(text: str) -> str:
    """Return the first DOI in `text` in lower case, or an empty string. A nature.com URL implies its DOI."""
    doi_match = DOI_PATTERN.search(text)
    if not doi_match:
        nature_match = NATURE_URL_PATTERN.search(text)
        return f"10.1038/{_trim_punctuation(nature_match[1].lower())}" if nature_match else ""
    doi = _trim_punctuation(doi_match[0].lower())
    is_inside_url = any(url.start() < doi_match.start() < url.end() for url in URL_PATTERN.finditer(text))
    if is_inside_url:
        doi = URL_PATH_END_PATTERN.split(doi)[0]
        doi = URL_SUFFIX_PATTERN.sub("", doi)
        doi = PREPRINT_VERSION_PATTERN.sub(r"\1", doi)
        doi = _trim_punctuation(doi)
    return doi if DOI_PATTERN.fullmatch(doi) else ""


def _normalise_url(url: str) -> str:
    """Return `url` without trailing punctuation and with a lower-case scheme, which defaults to HTTPS."""
    if url.startswith(("w", "W")):
        scheme, _, location = _trim_punctuation(url).rpartition("://")
    else:
        scheme, _, location = url.partition("://")
    return f"{scheme.lower() or 'https'}://{_trim_punctuation(location)}"


def _trim_punctuation(text: str) -> str:
    """Return `text` without trailing sentence punctuation and unbalanced closing brackets."""
    unbalanced_counts = {
        closing: text.count(closing) - text.count(opening) for closing, opening in OPENING_BRACKETS.items()
    }
    while True:
        text = text.rstrip(".,;:'’")
        last_character = text[-1:]
        if unbalanced_counts.get(last_character, 0) <= 0:
            return text
        unbalanced_counts[last_character] -= 1
        text = text[:-1]


def _validate_key_length(key: str) -> str:
    """Return `key`, or raise `InvalidReferenceError` if it is longer than `MAX_KEY_LENGTH`."""
    if len(key) > MAX_KEY_LENGTH:
        raise InvalidReferenceError(
            f"An address may be {MAX_KEY_LENGTH} characters long. Paste the article’s PMID or DOI instead."
        )
    return key
