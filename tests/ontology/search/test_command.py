"""The `find_terms` command."""

import json

import pytest
from django.core.management import CommandError, call_command


def test_find_terms_writes_one_record_per_query_in_order(release, tmp_path, capsys):
    query_path = tmp_path / "queries.txt"
    query_path.write_bytes("farsightedness\r\n\r\nsdfsdf\r\nno seizures\r\n".encode("utf-16"))
    call_command("find_terms", query_path, "--json", "--top", "1")
    assert [json.loads(line) for line in capsys.readouterr().out.splitlines()] == [
        {
            "query": "farsightedness",
            "terms": [{"id": "HP:0000540", "label": "Hypermetropia", "matched": "Farsightedness", "absent": False}],
        },
        {"query": "sdfsdf", "terms": []},
        {
            "query": "no seizures",
            "terms": [{"id": "HP:0001250", "label": "Seizure", "matched": "Seizures", "absent": True}],
        },
    ]


def test_find_terms_names_missing_file(release, tmp_path):
    with pytest.raises(CommandError, match=r"absent\.txt: No such file"):
        call_command("find_terms", tmp_path / "absent.txt")


def test_find_terms_rejects_empty_file(release, tmp_path):
    (tmp_path / "queries.txt").write_text("\n")
    with pytest.raises(CommandError, match="the file is empty"):
        call_command("find_terms", tmp_path / "queries.txt")
