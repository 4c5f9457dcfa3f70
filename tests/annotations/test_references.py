"""Parsing of pasted references to keys."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.core.references import InvalidReferenceError, build_reference_url, parse_references

WILEY_DOI = "10.1002/(sici)1096-8628(19960424)62:4<417::aid-ajmg15>3.0.co;2-r"
CITATION = "Example A, Sample B. Variants of FBN1 in twelve invented families. J Invent Genet 2019;4:1-9"
SPELLINGS_BY_KEY = {
    "PMID:18178630": [
        "PMID: 18178630",
        "pmid18178630",
        "18178630",
        " 18178630. ",
        "PubMed ID 18178630",
        "[PMID: 18178630]",
        "https://pubmed.ncbi.nlm.nih.gov/18178630/?from=10.1000/x",
        "www.ncbi.nlm.nih.gov/pubmed/18178630",
        "https://pubmed-ncbi-nlm-nih-gov.proxy.example.edu/18178630/",
        "https://login.example.edu/login?url=https%3A%2F%2Fpubmed.ncbi.nlm.nih.gov%2F18178630%2F",
        "https://europepmc.org/article/MED/18178630",
        f"{CITATION}. doi: 10.1000/twelve. Epub 2019 Jan 3. PMID: 18178630; PMCID: PMC7.",
    ],
    "DOI:10.1000/abc.1": [
        "10.1000/ABC.1",
        "doi:10.1000/abc.1.",
        "DOI 10.1000/abc.1",
        "http://dx.doi.org/10.1000%2Fabc.1",
        "https://doi-org.proxy.example.edu/10.1000/abc.1",
        "https://example.org/doi/10.1000/abc.1/full?x=1#f2",
        "https://example.org/content/pdf/10.1000/abc.1.pdf",
        f"{CITATION} (https://doi.org/10.1000/abc.1).",
    ],
    f"DOI:{WILEY_DOI}": [WILEY_DOI.upper(), f"see doi:{WILEY_DOI}."],
    "DOI:10.1016/s0140-6736(05)67789-6": ["(doi: 10.1016/S0140-6736(05)67789-6)"],
    "DOI:10.1038/s41436-020-0812-7": ["https://www.nature.com/articles/s41436-020-0812-7#Sec2"],
    "DOI:10.1101/2020.01.02.123": ["https://www.medrxiv.org/content/10.1101/2020.01.02.123v2.full"],
    "https://pmc.ncbi.nlm.nih.gov/articles/PMC7/": [
        "PMC7",
        "pmcid: pmc7",
        "https://www.ncbi.nlm.nih.gov/pmc/articles/PMC7/pdf/x.pdf",
    ],
    "https://www.ncbi.nlm.nih.gov/books/NBK1335/": ["NBK1335", "https://www.ncbi.nlm.nih.gov/books/NBK1335/#marfan"],
    "OMIM:154700": ["MIM 154700", "https://omim.org/entry/154700?search=marfan"],
    "ISBN:9780195388831": ["ISBN-13:978-0195388831", "A book. ISBN 978-0-19-538883-1."],
    "https://www.example.org/a_(b)": ["www.example.org/a_(b).", "Page (HTTPS://www.example.org/a_(b))"],
    CITATION: [f"{CITATION}.", CITATION.replace(" ", "\n ")],
}
WORD_TOKENS = ["PMID", "doi", "10.1000/", "https://", "www.", "PMC", "ISBN", "1", "2019", "a", "%2F", "%20", "%00"]
PUNCTUATION_TOKENS = list(" :;,.()/#?")
REFERENCE_LIKE_TEXTS = st.lists(st.sampled_from(WORD_TOKENS + PUNCTUATION_TOKENS), max_size=12).map("".join)


@pytest.mark.parametrize(("key", "spellings"), SPELLINGS_BY_KEY.items())
def test_parse_references_maps_every_spelling_to_one_key(key, spellings):
    keys_by_spelling = {spelling: list(parse_references(spelling)) for spelling in [key, *spellings]}

    assert keys_by_spelling == {spelling: [key] for spelling in keys_by_spelling}


@pytest.mark.parametrize(
    ("pasted_text", "expected_keys"),
    [
        ("PMID:1;PMID:2", ["PMID:1", "PMID:2"]),
        ("PMIDs: 18178630, 20591885 21552266", ["PMID:18178630", "PMID:20591885", "PMID:21552266"]),
        (f"PMID: 1; {WILEY_DOI};OMIM:154700", ["PMID:1", f"DOI:{WILEY_DOI}", "OMIM:154700"]),
        ("https://example.org/go?to=https://example.com", ["https://example.org/go?to=https://example.com"]),
    ],
)
def test_parse_references_splits_identifier_list(pasted_text, expected_keys):
    assert list(parse_references(pasted_text)) == expected_keys


@given(REFERENCE_LIKE_TEXTS | st.text())
def test_key_parses_to_itself_and_has_only_http_url(pasted_text):
    try:
        keys = parse_references(pasted_text)
    except InvalidReferenceError:
        return
    for key in keys:
        url = build_reference_url(key)
        assert list(parse_references(key)) == [key]
        assert "\0" in pasted_text or "\0" not in key
        assert url == "" or url.startswith(("http://", "https://"))
