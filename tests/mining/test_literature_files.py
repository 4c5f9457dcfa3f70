"""Parsing and sharding of PubMed XML, MEDLINE and SemMedDB files."""

import gzip

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from common.errors import FileFormatError
from mining.core.literature import files
from mining.core.literature.records import Article, Predication

ARTICLE_TEMPLATE = """<PubmedArticle><MedlineCitation><PMID Version="1">{}</PMID><Article>
<Journal><JournalIssue><PubDate><MedlineDate>2019 Dec-2020 Jan</MedlineDate></PubDate></JournalIssue></Journal>
<ArticleTitle>Sjögren &amp; <i>FBN1</i>.</ArticleTitle>
<Abstract><AbstractText Label="AIM">One.</AbstractText><AbstractText>Two <b>bold</b>.</AbstractText></Abstract>
<PublicationTypeList><PublicationType>{}</PublicationType></PublicationTypeList></Article>
<CommentsCorrectionsList><CommentsCorrections><PMID>5</PMID></CommentsCorrections></CommentsCorrectionsList>
</MedlineCitation></PubmedArticle>"""
BOOK = """<PubmedBookArticle><BookDocument><PMID>13</PMID><Book><BookTitle>Reviews</BookTitle>
<PubDate><Year>1993</Year></PubDate></Book><ArticleTitle>A chapter</ArticleTitle>
<Abstract><AbstractText>Three.</AbstractText></Abstract></BookDocument></PubmedBookArticle>"""
DOCTYPE = '<?xml version="1.0"?>\n<!DOCTYPE PubmedArticleSet SYSTEM "pubmed.dtd">\n'
XML = (
    f"{DOCTYPE}<PubmedArticleSet>{ARTICLE_TEMPLATE.format(11, 'Case Reports')}"
    f"{ARTICLE_TEMPLATE.format(12, 'Retracted Publication')}{BOOK}"
    "<DeleteCitation><PMID>14</PMID></DeleteCitation></PubmedArticleSet>"
)
MEDLINE = """
PMID- 11
DP  - 2019 Dec
TI  - Sjögren &
      FBN1.
AB  - One.
      AB - two.
AU  - Nobody A

PMID- 12
TI  - Gone.
PT  - Retracted Publication
"""
PREDICATION_TEMPLATE = (
    '1,2,"11","{}","C0024796","Marfan \\"M\\" Syndrome","dsyn",1,"C0013581","Ectopia Lentis","{}",1,\\N,\\N,\\N\n'
)
SEMMED = (
    PREDICATION_TEMPLATE.format("COEXISTS_WITH", "cgab")
    + PREDICATION_TEMPLATE.format("NEG_CAUSES", "cgab")
    + PREDICATION_TEMPLATE.format("PROCESS_OF", "humn")
)
PREDICATION = Predication(11, "COEXISTS_WITH", "C0024796", 'Marfan "M" Syndrome', "C0013581", "Ectopia Lentis")


def read_records(tmp_path, data):
    (tmp_path / "upload").write_bytes(data)
    return list(files.iter_file_records(tmp_path / "upload", lambda fraction: None))


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_xml_yields_articles_books_retractions_and_deletions(tmp_path, compress):
    assert read_records(tmp_path, compress(XML.encode())) == [
        Article(11, "2019", "Sjögren & FBN1.", "One.\n\nTwo bold."),
        Article(12, is_retracted=True),
        Article(13, "1993", "A chapter", "Three."),
        Article(14),
    ]


def test_xml_records_across_chunk_boundaries_are_parsed(tmp_path):
    records = "".join(ARTICLE_TEMPLATE.format(pmid, "Letter") for pmid in range(1, 501))
    articles = read_records(tmp_path, f"<PubmedArticleSet>{records}</PubmedArticleSet>".encode())
    assert articles == [Article(pmid, "2019", "Sjögren & FBN1.", "One.\n\nTwo bold.") for pmid in range(1, 501)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_medline_is_parsed_with_windows_encodings_and_line_endings(tmp_path, encoding):
    assert read_records(tmp_path, MEDLINE.replace("\n", "\r\n").encode(encoding)) == [
        Article(11, "2019", "Sjögren & FBN1.", "One. AB - two."),
        Article(12, is_retracted=True),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-be", "cp1252"])
def test_medline_is_decoded_after_long_ascii_prefix(tmp_path, encoding):
    text = "PMID- 1\nTI  - Marfan syndrome\n\n" * 10_000 + "PMID- 2\nTI  - Behçet disease\n"
    assert read_records(tmp_path, text.encode(encoding))[-1] == Article(2, "", "Behçet disease", "")


def test_medline_is_parsed_with_typographic_spaces_and_dashes(tmp_path):
    text = MEDLINE.replace("TI  - ", "TI\u00a0 \u2013 ").replace("Retracted ", "Retracted\u00a0")
    assert read_records(tmp_path, text.encode()) == read_records(tmp_path, MEDLINE.encode())


def test_semmeddb_yields_only_affirmed_associations_between_disorders(tmp_path):
    assert read_records(tmp_path, SEMMED.encode()) == [PREDICATION, None, None]


def test_semmeddb_export_is_parsed_by_header(tmp_path):
    header = "object_name\tobject_cui\tpmid\tpredicate\tsubject_cui\tsubject_name\n"
    row = 'Ectopia Lentis\tC0013581\t11\tCOEXISTS_WITH\tC0024796\tMarfan "M" Syndrome\n'
    assert read_records(tmp_path, f"{header}\n{row}{header}".encode()) == [PREDICATION]


@pytest.mark.parametrize(
    ("data", "expected_message"),
    [
        (b"", "empty"),
        (b"1. J Med. 2020.\n\nA title.\n\nPMID: 11\n", "choose Save"),
        (b"<html><body></body></html>", "not PubMed XML"),
        (XML.encode()[:900], "line 11: the XML is cut short"),
        (gzip.compress(XML.encode(), mtime=0)[:-20], "cut short"),
        (b"<PubmedArticleSet><PubmedArticle>" + b"<a/>" * 1_000_000, "more than 1,000,000 tags"),
        (XML.replace(">11<", ">x<").encode(), "no valid PMID"),
        (MEDLINE.replace("- 12", "- twelve").encode(), "line 10: “twelve” is not a PMID"),
        ((SEMMED + '"1","2"\n').encode(), "line 4: a predication has at least 11 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_file_raises_error_with_cause(tmp_path, data, expected_message):
    with pytest.raises(FileFormatError, match=expected_message):
        read_records(tmp_path, data)


def test_xml_external_entity_is_rejected(tmp_path):
    (tmp_path / "other.txt").write_text("private")
    entity = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    with pytest.raises(FileFormatError, match="declares entities"):
        read_records(tmp_path, XML.replace(DOCTYPE, entity).replace("One.", "&e;").encode())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_xml_entity_expansion_is_rejected(tmp_path, encoding):
    entity = f'<!DOCTYPE x [<!ENTITY e "{"gout " * 50}">]>'
    with pytest.raises(FileFormatError, match="declares entities"):
        read_records(tmp_path, XML.replace(DOCTYPE, entity).replace("One.", "&e;" * 1000).encode(encoding))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([XML, MEDLINE, SEMMED]), st.integers(0, 900), st.integers(0, 30), st.binary(max_size=3))
def test_corrupt_file_is_parsed_or_raises_file_format_error(tmp_path, text, start, length, replacement):
    data = text.encode()
    try:
        records = read_records(tmp_path, data[:start] + replacement + data[start + length :])
    except FileFormatError:
        return
    assert all(record is None or record.pmid > 0 for record in records)


def test_split_literature_preserves_records_and_order(tmp_path):
    for name, text in {"a.xml": XML, "b.csv": SEMMED, "README.txt": "Hello"}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    paths = files.list_literature_files(tmp_path)
    shards = files.split_literature(paths, tmp_path / "shards", shard_bytes=20)
    assert len(shards) > 1
    shard_records = [record for shard in shards for record in files.iter_shard_records(shard, lambda fraction: None)]
    assert shard_records == [
        record for path in paths for record in files.iter_file_records(path, lambda fraction: None)
    ]
