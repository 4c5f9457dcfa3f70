import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.errors import FileFormatError
from common.files.input_files import MEGABYTE, InputFile

TEXT = "name\nJosé Müller’s café\n"
WORDS = st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=5)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(encoding, line_end):
    assert InputFile("a.txt", TEXT.replace("\n", line_end).encode(encoding)).read_text() == TEXT


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"], exclude_characters="\ufeff")))
def test_utf8_is_never_mistaken_for_another_encoding(text):
    assert InputFile("a.txt", text.encode()).read_text() == text


def test_the_limit_applies_after_unpacking():
    with pytest.raises(FileFormatError, match="limit of 1 MB"):
        InputFile.from_file(io.BytesIO(gzip.compress(bytes(3 * MEGABYTE))), max_bytes=MEGABYTE)


def test_a_missing_or_binary_file_is_named(tmp_path):
    with pytest.raises(FileFormatError, match=r"nothing\.txt: No such file"):
        InputFile.from_file(tmp_path / "nothing.txt")
    with pytest.raises(FileFormatError, match=r"a\.png: this is not a text file"):
        InputFile("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\x81").read_text()


@given(st.lists(st.dictionaries(WORDS, WORDS), max_size=4), st.sampled_from([None, 2]))
def test_json_records_come_from_lines_or_an_array(records, indent):
    for text in ("\n\n".join(json.dumps(record, indent=indent) for record in records), json.dumps(records)):
        assert [record for _, record in InputFile("a.json", text.encode()).iter_json_records()] == records


@pytest.mark.parametrize(
    ("third_line", "cause"),
    [
        ('{"a": }', "not valid JSON"),
        ("[{} {}]", "not valid JSON"),
        ("3", "expected a JSON object"),
        ("[" * 100_000, "nested"),
        ('{"a": ' + "9" * 5000 + "}", "too long a number"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_record_is_named_by_line(third_line, cause):
    with pytest.raises(FileFormatError, match=f"a.jsonl, line 3: .*{cause}"):
        list(InputFile("a.jsonl", f"{{}}\n\n{third_line}\n".encode()).iter_json_records())


def test_each_record_of_an_array_has_its_own_line():
    assert [line for line, _ in InputFile("a.json", b'[\n{},\n\n{"a":\n1},\n{}]').iter_json_records()] == [2, 4, 6]


def test_a_null_or_half_a_character_becomes_a_replacement_mark():
    data = rb'{"a": ["x\u0000\u0000\ud83d.", "\ud83d\ude00\\u0000\\\u0000"]}'
    assert list(InputFile("a.json", data).iter_json_records()) == [(1, {"a": ["x���.", "😀\\u0000\\�"]})]
