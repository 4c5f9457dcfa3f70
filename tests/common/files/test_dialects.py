import pytest

from common.files.dialects import detect_dialect


@pytest.mark.parametrize("delimiter", ",\t;|")
@pytest.mark.parametrize("line_count", [1, 100, 2000])
def test_detect_dialect_ignores_punctuation_in_quoted_cells(delimiter, line_count):
    note = 'nausea, vomiting, pain; said ""no""\n' * line_count
    rows = [["patient", "date", "text"], ["7", "2020-04-03", f'"{note}"']]
    text = "\n".join(map(delimiter.join, rows))
    assert detect_dialect(text, ",\t;|").delimiter == delimiter


@pytest.mark.parametrize("text", ["", "email\nann@example.org\n", "a|b\n1|2\n"])
def test_detect_dialect_defaults_to_first_candidate(text):
    assert detect_dialect(text, ";,").delimiter == ";"


def test_detect_dialect_ignores_nulls():
    assert detect_dialect("a;b\n1;\0\n", ",;").delimiter == ";"
