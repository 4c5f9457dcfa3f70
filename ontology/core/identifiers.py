"""Parse term and disease ids from their common spellings."""

import re

TERM_ID_PATTERN = re.compile(r"(?:https?://\S{1,200}/)?HPO?\s?[:_ ]?\s?([0-9]{7})(?!\d)", re.IGNORECASE)
DISEASE_ID_PATTERN = re.compile(
    r"(?:https?://\S{1,200}/)?(OMIM|MIM|ORPHANET|ORPHA|ORDO|DECIPHER|MONDO)\s?[:_ ]?\s?#?([0-9]{1,9})", re.IGNORECASE
)
PREFIX_ALIASES = {"MIM": "OMIM", "ORPHANET": "ORPHA", "ORDO": "ORPHA"}
DISEASE_URL_TEMPLATES = {
    "OMIM": "https://omim.org/entry/{}",
    "ORPHA": "https://www.orpha.net/en/disease/detail/{}",
    "DECIPHER": "https://www.deciphergenomics.org/syndrome/{}",
    "MONDO": "https://monarchinitiative.org/MONDO:{}",
}


def parse_term_id(text: str) -> str | None:
    """Return the canonical id for `text`, or None. `hp_0001250` and its PURL both become `HP:0001250`."""
    match = TERM_ID_PATTERN.fullmatch(text.strip())
    return f"HP:{match[1]}" if match else None


def parse_disease_id(text: str) -> str | None:
    """Return the canonical id for `text`, or None. `MIM 154700` becomes `OMIM:154700`; `Orphanet_558`, `ORPHA:558`."""
    match = DISEASE_ID_PATTERN.fullmatch(text.strip())
    if not match:
        return None
    prefix = match[1].upper()
    return f"{PREFIX_ALIASES.get(prefix, prefix)}:{match[2]}"


def build_disease_url(disease_id: str) -> str:
    prefix, number = disease_id.split(":")
    return DISEASE_URL_TEMPLATES[prefix].format(number)
