"""Gives each field of each form, query string and API body one edge-case value, while the others stay valid."""

import traceback
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import pytest
from django.db import connection
from django.http import QueryDict
from django.urls import resolve

from accounts.services.throttling import get_rate_limiter
from tests.access.conftest import TEST_DEPTH
from tests.access.samples import Upload, create_role_client, find_operation, resolve_schema, send_request_sample
from tests.access.table import list_access_rules

MISSING = object()
# The first few of each list are tried always, and the rest at depth.
DEFAULT_VALUE_COUNT = 3
TEXTS = [
    "a\0b",
    "9" * 30,
    "nan",
    "",
    "-1",
    "0",
    "²",
    "x" * 5000,
    "inf",
    "1e999",
    "1e-320",
    "2147483648",
    "9" * 5000,
    "0001-01-01T00:00",
    "9999-12-31T23:59",
    " ",
    "a\r\nb",
    "İß😀\u202e",
    "%_\\'\"([*{",
    "../x",
    "HP:9999999",
    "HP:0000001",
    "OMIM:1",
    "a@b",
    "999999",
    MISSING,
]
JSON_VALUES = ["a\0b", "\ud800", 10**30, None, [], {}, [[]], [None], {"a\0": "\ud800"}, True, -1, 1e308, *TEXTS[1:]]
UPLOADS = [
    Upload(content=b""),
    Upload("a.xlsx", b"PK\x03\x04 cut short"),
    Upload("é" * 250 + ".csv"),
    Upload("a.gz", b"\x1f\x8b\x08 cut short"),
    Upload(content=bytes(range(256))),
    Upload("a.json", b"[" * 10**5),
    Upload(content=b"\n\n"),
    Upload("a.xls", b"\xd0\xcf\x11\xe0"),
    Upload("a.xz", b"\xfd7zXZ\0 cut short"),
    "text",
]
PATH_PARTS = ["9" * 30, "0", "x" * 300, "%C2%B2", "%ED%A0%80", "%0A"]


def select_values(values):
    if TEST_DEPTH > 1:
        return values
    # The first text is a null character, which only PostgreSQL rejects. The other values run on SQLite.
    return values[:1] if connection.vendor == "postgresql" else values[:DEFAULT_VALUE_COUNT]


@contextmanager
def record_field_reads(names):
    """Append to `names` each `QueryDict` and name that a view looks up in a form or query string."""

    def wrap_method(method):
        def record_read(self, name, *arguments, **options):
            names.append((self, name))
            return method(self, name, *arguments, **options)

        return record_read

    with patch.multiple(
        QueryDict, **{n: wrap_method(getattr(QueryDict, n)) for n in ("get", "getlist", "__contains__")}
    ):
        yield


def list_field_paths(client, sample):
    """Return each field of `sample` as a path of keys, in which 0 is a list's first item."""
    if sample.is_api and (operation := find_operation(sample)):
        return list(iter_schema_paths(operation.inputs))
    names = []
    with record_field_reads(names):
        request = send_request_sample(client, sample).wsgi_request
    query_dict = request.GET if sample.method == "get" else request.POST
    read_names = {name for source, name in names if source is query_dict and isinstance(name, str)}
    return [(name,) for name in sorted({*sample.data, *read_names} - {"csrfmiddlewaretoken"})]


def iter_schema_paths(schema, path=()):
    schema = resolve_schema(schema)
    inner = schema.get("properties") or ({0: schema["items"]} if "items" in schema else {})
    for name, part in inner.items():
        yield (*path, name)
        yield from iter_schema_paths(part, (*path, name))


def replace_value(data, path, value):
    if not path:
        return value
    key, *rest = path
    if key == 0:
        return [item for item in [replace_value(data[0] if data else None, rest, value)] if item is not MISSING]
    changed = (data or {}) | {key: replace_value((data or {}).get(key), rest, value)}
    return {name: item for name, item in changed.items() if item is not MISSING}


def iter_variations(client, sample):
    uploads = {name for name, value in sample.data.items() if "Upload(" in repr(value)}
    is_json = sample.is_api and sample.method != "get" and not uploads
    for path in list_field_paths(client, sample):
        for value in select_values(UPLOADS if path[0] in uploads else JSON_VALUES if is_json else TEXTS):
            yield f"{path} = {value!a:.50}", replace(sample, data=replace_value(sample.data, path, value))
    for path_argument in resolve(sample.url).kwargs.values():
        for part in select_values(PATH_PARTS):
            if (url := sample.url.replace(f"/{path_argument}", f"/{part}", 1)) != sample.url:
                yield f"{url:.80}", replace(sample, url=url)


def describe_server_error(client, sample):
    get_rate_limiter.cache_clear()
    try:
        status = send_request_sample(client, sample).status_code
    except Exception as error:
        project_frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename
        ]
        return f"{error!a:.120} at {project_frames[-1].filename}:{project_frames[-1].lineno}"
    # Readiness rightly answers 503 once the fixture's queued jobs have waited for five minutes.
    return f"status {status}" if status >= 500 and (sample.name, status) != ("site:readiness", 503) else None


@pytest.mark.django_db
@pytest.mark.postgresql
@pytest.mark.parametrize("name", sorted({row.name for row in list_access_rules() if row.allowed}))
def test_no_edge_case_value_causes_a_server_error(fixture_data, request_samples, block_network, name):
    changes_by_error = {}
    url_samples = [sample for sample in request_samples if sample.name == name]
    for sample in url_samples:
        client = create_role_client(fixture_data, sample.role)
        for change, varied_sample in [("as it is", sample), *iter_variations(client, sample)]:
            if error_description := describe_server_error(client, varied_sample):
                changes_by_error.setdefault(f"{sample}: {error_description}", []).append(change)
    assert url_samples
    assert not changes_by_error, "\n".join(
        f"{error_description}, with {'; '.join(changes[:4])}" for error_description, changes in changes_by_error.items()
    )
