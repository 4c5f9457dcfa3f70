"""Each interface comparison reports a breaking edit of its own snapshot, and accepts an addition."""

from functools import reduce
from operator import getitem

import pytest

from tests.compatibility.installations import read_json
from tests.compatibility.interface import SNAPSHOT_DIRECTORY, SNAPSHOTS

REMOVED = object()
TERMS_OPERATION = ["paths", "/api/v1/terms/", "get"]
REQUEST_PROPERTIES = ["schemas", "DiagnoseRequest", "properties"]
RESPONSE_PROPERTIES = ["schemas", "Cohort", "properties"]
OPTIONAL_ARGUMENT = {"action": "_StoreAction", "nargs": None, "required": False, "choices": None, "default": None}


def find_breaks_after_edit(snapshot_name, keys, value):
    """Return the breaks from setting the snapshot's item at `keys` to `value`, or deleting it for `REMOVED`."""
    path = SNAPSHOT_DIRECTORY / f"{snapshot_name}.json"
    edited = read_json(path)
    parent = reduce(getitem, keys[:-1], edited)
    if value is REMOVED:
        del parent[keys[-1]]
    else:
        parent[keys[-1]] = value
    _, find_breaks = SNAPSHOTS[snapshot_name]
    return find_breaks(read_json(path), edited)


@pytest.mark.parametrize(
    ("keys", "value", "expected_message"),
    [
        (["paths", "/api/v1/terms/"], REMOVED, "GET /api/v1/terms/ is missing"),
        (TERMS_OPERATION, REMOVED, "GET /api/v1/terms/ is missing"),
        ([*TERMS_OPERATION, "operationId"], "x", "GET /api/v1/terms/ operationId is 'x', expected 'terms_list'"),
        ([*TERMS_OPERATION, "parameters"], [], "GET /api/v1/terms/ parameters.query:q is missing"),
        ([*TERMS_OPERATION, "responses", "200"], REMOVED, "GET /api/v1/terms/ response 200 is missing"),
        ([*TERMS_OPERATION, "responses", "200", "content"], {}, "GET /api/v1/terms/ 200 application/json is missing"),
        (["schemas", "Cohort"], REMOVED, "component Cohort is missing"),
        ([*RESPONSE_PROPERTIES, "name"], REMOVED, "Cohort.name is missing"),
        ([*RESPONSE_PROPERTIES, "id", "type"], "string", "Cohort.id.type is 'string', expected 'integer'"),
        ([*RESPONSE_PROPERTIES, "name", "nullable"], True, "Cohort.name is newly nullable"),
        (["schemas", "Cohort", "required"], [], "Cohort.name is newly optional"),
        (["schemas", "DiagnoseRequest", "required"], ["k"], "DiagnoseRequest.k is newly required"),
        ([*REQUEST_PROPERTIES, "k", "nullable"], REMOVED, "DiagnoseRequest.k rejects null"),
        ([*REQUEST_PROPERTIES, "fusion", "enum"], ["cohort"], "DiagnoseRequest.fusion lacks the choice 'pruned'"),
        ([*REQUEST_PROPERTIES, "sex", "enum"], ["F"], "DiagnoseRequest.sex is restricted to ['F']"),
        ([*REQUEST_PROPERTIES, "top", "default"], 3, "DiagnoseRequest.top.default is 3, expected 10"),
        ([*REQUEST_PROPERTIES, "cohorts", "items"], {}, "DiagnoseRequest.cohorts[].type is missing"),
    ],
)
def test_openapi_comparison_reports_breaking_edit(keys, value, expected_message):
    assert expected_message in find_breaks_after_edit("openapi", keys, value)


@pytest.mark.parametrize(
    ("keys", "value", "expected_message"),
    [
        (["backup"], REMOVED, "command backup is missing"),
        (["backup", "positional 0"], REMOVED, "backup positional 0 is missing"),
        (["backup", "positional 1"], OPTIONAL_ARGUMENT | {"required": True}, "backup positional 1 is newly required"),
        (["serve", "--port"], REMOVED, "serve --port is missing"),
        (["serve", "--port", "default"], 80, "serve --port.default is 80, expected 8000"),
        (["serve", "--port", "required"], True, "serve --port is newly required"),
        (["worker", "--queue", "choices"], ["light"], "worker --queue lacks the choice 'heavy'"),
    ],
)
def test_command_comparison_reports_breaking_edit(keys, value, expected_message):
    assert expected_message in find_breaks_after_edit("commands", keys, value)


@pytest.mark.parametrize(
    ("value", "expected_message"),
    [(REMOVED, "error_codes.StaleDraft is missing"), (400, "error_codes.StaleDraft is 400, expected 409")],
)
def test_error_code_comparison_reports_breaking_edit(value, expected_message):
    assert find_breaks_after_edit("error_codes", ["StaleDraft"], value) == [expected_message]


@pytest.mark.parametrize(
    ("snapshot_name", "keys", "value"),
    [
        ("openapi", ["paths", "/api/v1/added/"], {}),
        ("openapi", ["schemas", "Added"], {"type": "object"}),
        ("openapi", [*REQUEST_PROPERTIES, "added"], {"type": "string"}),
        ("openapi", [*RESPONSE_PROPERTIES, "added"], {"type": "string"}),
        ("openapi", [*REQUEST_PROPERTIES, "fusion", "enum"], REMOVED),
        ("openapi", ["schemas", "DiagnoseRequest", "required"], []),
        ("commands", ["added"], {}),
        ("commands", ["serve", "--added"], OPTIONAL_ARGUMENT),
        ("commands", ["worker", "--queue", "choices"], ["light", "heavy", "added"]),
        ("error_codes", ["Added"], 400),
    ],
)
def test_comparison_accepts_compatible_edit(snapshot_name, keys, value):
    assert find_breaks_after_edit(snapshot_name, keys, value) == []
