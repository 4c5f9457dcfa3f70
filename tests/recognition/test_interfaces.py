"""The mentions API and the `extract_terms` command."""

import json
import logging
from operator import itemgetter

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from recognition.api import MAX_TEXT_LENGTH

MENTIONS_URL = reverse("recognition:api-mentions")


def test_api_returns_terms_and_diseases(create_api_client, student):
    response_data = create_api_client(student).post(MENTIONS_URL, {"text": " No seizures. Marfan syndrome."}).json()
    assert 0.5 < response_data["mentions"][0].pop("score") <= 1
    assert response_data["mentions"] == [
        {
            "start": 4,
            "end": 12,
            "id": "HP:0001250",
            "label": "Seizure",
            "negated": True,
            "uncertain": False,
            "experiencer": "patient",
            "sentence_start": 1,
            "sentence_end": 13,
            "text": "seizures",
        }
    ]
    assert [(disease["id"], disease["text"]) for disease in response_data["diseases"]] == [
        ("OMIM:154700", "Marfan syndrome")
    ]


def test_api_neither_stores_nor_logs_text(create_api_client, student, caplog):
    client = create_api_client(student)
    with caplog.at_level(logging.DEBUG), CaptureQueriesContext(connection) as queries:
        response = client.post(MENTIONS_URL, {"text": "Zebulon has ataxia."})
    assert response.json()["mentions"][0]["label"] == "Ataxia"
    assert "no-store" in response["Cache-Control"]
    assert all(query["sql"].startswith("SELECT") for query in queries)
    assert "Zebulon" not in caplog.text + str(queries.captured_queries)


def test_api_rejects_text_over_maximum_length(create_api_client, student):
    response = create_api_client(student).post(MENTIONS_URL, {"text": "a" * (MAX_TEXT_LENGTH + 1)})
    assert response.status_code == 400
    assert "over 500,000 characters" in response.content.decode()


def run_extract_terms(capsys, *arguments):
    call_command("extract_terms", *arguments, "--json")
    records = map(json.loads, capsys.readouterr().out.splitlines())
    get_span_and_id = itemgetter("start", "end", "id")
    return [(record["id"], list(map(get_span_and_id, record["mentions"]))) for record in records]


def test_extract_terms_reads_json_lines_and_text_files_in_order(release, tmp_path, capsys):
    notes_path = tmp_path / "notes.jsonl"
    letter_path = tmp_path / "letter.txt"
    notes_path.write_text('{"id": 7, "text": "Ataxia"}\n\n{"id": "b", "text": ""}\n')
    letter_path.write_bytes("Café\r\nAtaxia".encode("cp1252"))
    ataxia_id = "HP:0001251"
    expected = [(7, [(0, 6, ataxia_id)]), ("b", []), (str(letter_path), [(6, 12, ataxia_id)])]
    assert run_extract_terms(capsys, notes_path, letter_path) == expected


def test_extract_terms_prints_modifiers_in_table(release, tmp_path, capsys):
    (tmp_path / "note.txt").write_text("No ataxia in her mother.")
    call_command("extract_terms", tmp_path / "note.txt")
    row = capsys.readouterr().out.splitlines()[-1].split()
    assert row[1:] == ["3-9", "ataxia", "HP:0001251", "Ataxia", "negated,", "family"]


def test_extract_terms_rejects_record_without_text_before_any_output(release, tmp_path, capsys):
    (tmp_path / "notes.jsonl").write_text('{"id": 1, "text": "Ataxia"}\n{"id": 2, "note": "Ataxia"}\n')
    with pytest.raises(CommandError, match=r'notes\.jsonl, line 2: expected "text"'):
        call_command("extract_terms", tmp_path / "notes.jsonl", "--json")
    assert capsys.readouterr().out == ""


def test_extract_terms_rejects_empty_json_file(release, tmp_path):
    (tmp_path / "notes.jsonl").touch()
    with pytest.raises(CommandError, match=r"notes\.jsonl: the file contains no documents"):
        call_command("extract_terms", tmp_path / "notes.jsonl")
