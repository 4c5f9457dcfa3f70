"""Parse PubMed's two formats: the XML of its baseline and update files, and the tagged text called MEDLINE."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import IO
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from xml.parsers.expat import ErrorString

from common.errors import FileFormatError
from common.files.input_files import MEGABYTE
from mining.core.literature.records import Article, parse_pmid

CHUNK_BYTES = 64 * 1024
MAX_RECORD_BYTES = 32 * MEGABYTE
RECORD_TOO_LONG_MESSAGE = f"one record is longer than the limit of {MAX_RECORD_BYTES // MEGABYTE} MB."
# Each tag is an object in memory. A paper with 5,000 authors has about 100,000.
MAX_RECORD_TAGS = 1_000_000
RETRACTION_TYPES = frozenset({"Retracted Publication", "Retraction of Publication", "Retraction Notice"})
YEAR_PATTERN = re.compile(r"\d{4}")
# A word processor may have changed the spaces and the hyphen.
MEDLINE_TAG_PATTERN = re.compile(r"([A-Z]{2,4})\s{0,2}[-\u2010-\u2015](?:\s|$)")


def iter_xml_articles(stream: IO[bytes], file_name: str) -> Iterator[Article]:
    """Yield the articles and deletions in the PubMed XML of `stream`.

    Expat fetches no DTD. Entity declarations are rejected: PubMed has none, and they can expand a file a hundredfold.
    """
    parser: XMLPullParser[Element] = XMLPullParser(events=["start"])
    root: Element | None = None
    prologue = b""
    record_bytes = 0
    tag_count = 0
    try:
        while chunk := stream.read(CHUNK_BYTES):
            # Declarations precede the root element. Removing null bytes makes the check work for UTF-16.
            if root is None:
                prologue = prologue[-32:] + chunk
                if b"<!ENTITY" in prologue.replace(b"\0", b""):
                    raise FileFormatError(file_name, "the XML declares entities, which PubMed XML never does.")
            record_bytes += len(chunk)
            if record_bytes > MAX_RECORD_BYTES:
                raise FileFormatError(file_name, RECORD_TOO_LONG_MESSAGE)
            tag_count += chunk.count(b"<")
            if tag_count > MAX_RECORD_TAGS:
                raise FileFormatError(file_name, f"one record has more than {MAX_RECORD_TAGS:,} tags.")
            parser.feed(chunk)
            root = _drain_events(parser, root)
            if root is not None and root.tag != "PubmedArticle" and len(root) > 1:
                # Every child but the last is complete. Removing them bounds the tree's memory.
                complete_records = root[:-1]
                del root[:-1]
                record_bytes = 0
                tag_count = 0
                yield from _parse_xml_records(complete_records, file_name)
        parser.close()
        root = _drain_events(parser, root)
    except ParseError as error:
        message = f"the XML is cut short or damaged ({ErrorString(error.code)})."
        raise FileFormatError(file_name, message, line=error.position[0]) from None
    except ValueError, LookupError:
        raise FileFormatError(
            file_name, "the XML declares an encoding that cannot be read. Save it as UTF-8."
        ) from None
    if root is not None:
        yield from _parse_xml_records([root] if root.tag == "PubmedArticle" else root, file_name)


def iter_medline_articles(lines: Iterable[str], file_name: str) -> Iterator[Article]:
    """Yield the articles in `lines`, which are in MEDLINE format."""
    values_by_tag: defaultdict[str, list[str]] = defaultdict(list)
    pmid = None
    tag = ""
    record_length = 0
    for line_number, line in enumerate(lines, 1):
        # Concatenated files may have a byte-order mark between them.
        value = line.lstrip("\ufeff").rstrip()
        if tag_match := MEDLINE_TAG_PATTERN.match(value):
            tag = tag_match[1]
            value = value[tag_match.end() :]
            if tag == "PMID":
                if pmid:
                    yield _build_medline_article(pmid, values_by_tag)
                values_by_tag.clear()
                record_length = 0
                pmid = parse_pmid(value)
                if not pmid:
                    raise FileFormatError(file_name, f"“{value[:30]}” is not a PMID.", line=line_number)
        record_length += len(value)
        if record_length > MAX_RECORD_BYTES:
            raise FileFormatError(file_name, RECORD_TOO_LONG_MESSAGE, line=line_number)
        if value:
            values_by_tag[tag].append(" ".join(value.split()))
    if pmid:
        yield _build_medline_article(pmid, values_by_tag)


def _build_article(pmid: int, *, date: str, title: str, abstract: str, publication_types: Iterable[str]) -> Article:
    if not RETRACTION_TYPES.isdisjoint(publication_types):
        return Article(pmid, is_retracted=True)
    year_match = YEAR_PATTERN.search(date)
    return Article(pmid, year_match[0] if year_match else "", title, abstract)


def _build_medline_article(pmid: int, values_by_tag: defaultdict[str, list[str]]) -> Article:
    return _build_article(
        pmid,
        date=" ".join(values_by_tag["DP"]),
        title=" ".join(values_by_tag["TI"] or values_by_tag["BTI"]),
        abstract=" ".join(values_by_tag["AB"]),
        publication_types=values_by_tag["PT"],
    )


def _drain_events(parser: XMLPullParser[Element], root: Element | None) -> Element | None:
    """Empty the event queue of `parser`. Return `root`, or the first element started if `root` is None."""
    for event in parser.read_events():
        if root is None and isinstance(element := event[-1], Element):
            root = element
    return root


def _parse_xml_records(records: Iterable[Element], file_name: str) -> Iterator[Article]:
    for record in records:
        if record.tag in ("DeleteCitation", "DeleteDocument"):
            for element in record.findall("PMID"):
                yield Article(_parse_pmid_element(element, file_name))
        elif len(record) and record[0].tag in ("MedlineCitation", "BookDocument"):
            citation = record[0]
            # A book has no Article element.
            body = next(iter(citation.findall("Article")), citation)
            yield _build_article(
                _parse_pmid_element(citation.find("PMID"), file_name),
                date=_get_element_text(next(body.iter("PubDate"), None)),
                title=_get_element_text(body.find("ArticleTitle")) or _get_element_text(body.find("Book/BookTitle")),
                abstract="\n\n".join(map(_get_element_text, body.findall("Abstract/AbstractText"))),
                publication_types=map(_get_element_text, body.iter("PublicationType")),
            )


def _parse_pmid_element(element: Element | None, file_name: str) -> int:
    pmid = None if element is None else parse_pmid(element.text)
    if pmid is None:
        raise FileFormatError(file_name, "a record has no valid PMID.")
    return pmid


def _get_element_text(element: Element | None) -> str:
    """Return the text of `element`, including that inside markup such as <i>, with whitespace collapsed."""
    return "" if element is None else " ".join("".join(element.itertext()).split())
