"""A request for everything in the access table, filled in as a user would fill it.

A page's requests are its own forms, as the site renders them. The API's follow its schema.
"""

import re
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.test.html import Element, parse_html
from django.urls import resolve
from django.utils import timezone
from drf_spectacular.generators import SchemaGenerator

from screening.core.simulation import DISEASE_CODE
from tests.access.annotator import WILSON_DISEASE
from tests.access.courses import FINISHED_TARGET_DISEASE_ID, WRONG_TERM
from tests.access.table import list_access_rules
from tests.support.factories import PASSWORD, SEIZURE, fill_draft
from tests.support.mining_factories import MEDLINE_TEXT, TINNITUS

ROLES = ["instructor", "expert", "student", "administrator", "outsider", "assistant", "anonymous"]
UPLOAD_FIELDS = {"file", "files"}


@dataclass(frozen=True)
class Upload:
    name: str = "people.csv"
    content: bytes = b"name,email,score\nNew Person,new.person@example.org,\n"


@dataclass(frozen=True)
class RequestSample:
    name: str
    method: str
    url: str
    role: str
    data: dict = field(default_factory=dict)
    button: str = ""

    def __str__(self):
        return f"{self.method.upper()} {self.name} {self.button}".strip()

    @property
    def is_api(self):
        return self.url.startswith("/api/")


def create_role_client(fixture_data, role):
    client = Client()
    if user := getattr(fixture_data, role):
        client.force_login(user)
    return client


def send_request_sample(client, sample):
    """Return the fully read response to `sample`. Its changes are rolled back, so none of its jobs runs."""
    data = {name: _encode_uploads(value) for name, value in sample.data.items()}
    options = {}
    if sample.is_api and sample.method != "get":
        is_json = data == sample.data
        data = data if is_json or sample.method == "post" else encode_multipart(BOUNDARY, data)
        options = {"content_type": "application/json" if is_json else MULTIPART_CONTENT}
    cookies = {name: morsel.value for name, morsel in client.cookies.items()}
    try:
        with transaction.atomic():
            response = getattr(client, sample.method)(sample.url, data, **options)
            response.getvalue()
            transaction.set_rollback(True)
    finally:
        client.cookies.clear()
        client.cookies.load(cookies)
    return response


def _encode_uploads(value):
    if isinstance(value, list):
        return [_encode_uploads(item) for item in value]
    return SimpleUploadedFile(value.name, value.content) if isinstance(value, Upload) else value


def build_request_samples(fixture_data):
    """Return a sample for each method of each URL, and for each distinct form or button that posts to it."""
    fill_draft(fixture_data.open_task.annotation, SEIZURE)
    table_samples = {}
    for rule in list_access_rules():
        if rule.allowed:
            role = next(role for role in ROLES if role in rule.allowed)
            sample = RequestSample(rule.name, rule.method, rule.url(fixture_data), role, rule.data(fixture_data))
            table_samples.setdefault((rule.name, rule.method), sample)
    pages = [sample for sample in table_samples.values() if not sample.is_api or sample.name.startswith("site:")]
    api_samples = _iter_api_samples(fixture_data, table_samples)
    form_samples = _iter_form_samples(fixture_data, table_samples, pages)
    distinct_samples = {}
    for sample in [*api_samples, *form_samples, *pages]:
        distinct_samples.setdefault(str(sample), sample)
    # Where a form has named buttons, a POST without one is not a request that a user can send.
    button_targets = {(sample.name, sample.method) for sample in distinct_samples.values() if sample.button}
    return [
        sample
        for sample in distinct_samples.values()
        if sample.button or sample.method == "get" or (sample.name, sample.method) not in button_targets
    ]


def _build_default_values(fixture_data):
    """Return a valid value for each required field, by name."""
    return {
        **dict.fromkeys(("password", "old_password"), PASSWORD),
        **dict.fromkeys(("password1", "password2", "new_password1", "new_password2"), "another long phrase"),
        "code": fixture_data.course.code,
        "disease": WILSON_DISEASE,
        "username": fixture_data.administrator.email,
        "threshold": 0.5,
        "due_at": f"{timezone.now() + timedelta(days=7):%Y-%m-%dT%H:%M}",
        "email": fixture_data.administrator.email,
        "terms": [SEIZURE],
        "observed": [SEIZURE],
        "user": fixture_data.administrator.email,
    }


def _build_overrides(fixture_data):
    """Return the field values of the requests that would reject the defaults, by request."""
    draft = {"findings": [{"term": SEIZURE, "references": ["PMID:1"]}], "references": {"PMID:1": ""}}
    newcomer = {"email": "newcomer@example.org"}
    mined = {"terms": [TINNITUS]}
    notes = Upload("notes.csv", b"patient,date,text\nP1,2020-01-25,Assessment: Marfan syndrome with myopia.\n")
    patients = Upload("patients.csv", f"patient,disease,hpo\nP1,{WILSON_DISEASE},{SEIZURE}\n".encode())
    return {
        **dict.fromkeys(("POST accounts:sign-up", "POST courses:add-student", "POST courses:api-students"), newcomer),
        **dict.fromkeys(("POST mining:add", "POST mining:api-disease"), mined),
        **{f"POST {name}": {"files": [notes]} for name in ("mining:api-notes", "screening:api-extracts")},
        "POST mining:api-literature": {"files": [Upload("pubmed.txt", MEDLINE_TEXT.encode())]},
        "POST diagnosis:api-cohorts": {"files": [patients]},
        "POST diagnosis:hierarchies": {"file": Upload("parents.csv", b"child,parent\nOMIM:277900,Metabolic\n")},
        "POST screening:api-studies": {"definition": [DISEASE_CODE]},
        "PUT courses:api-grade": {"submission": fixture_data.graded_task.latest_id, "version": 0},
        "PUT annotations:api-annotation": {"version": fixture_data.draft.version, "content": draft},
        "POST composite:api-composites": {
            "disease": FINISHED_TARGET_DISEASE_ID,
            "assignments": [fixture_data.finished_assignment.pk],
        },
        "POST courses:api-candidates": {"terms": [WRONG_TERM], "preview": False},
    }


@cache
def generate_api_schema():
    return SchemaGenerator().get_schema(public=True)


class Operation(NamedTuple):
    method: str
    path: str
    pattern: re.Pattern  # Its groups are the path's parameters.
    inputs: dict  # The schema of the body, or else of the query string.


@cache
def list_operations():
    return [
        Operation(
            method, path, re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/.]+)", path)), _get_input_schema(description)
        )
        for path, methods in generate_api_schema()["paths"].items()
        for method, description in methods.items()
    ]


def find_operation(sample):
    """Return the operation of `sample`. Of two paths that match, the one with fewer parameters is chosen."""
    matching_operations = [operation for operation in list_operations() if operation.pattern.fullmatch(sample.url)]
    path = (
        min(matching_operations, key=lambda operation: operation.pattern.groups).path if matching_operations else None
    )
    return next((item for item in matching_operations if (item.path, item.method) == (path, sample.method)), None)


def resolve_schema(schema):
    schema = schema.get("allOf", [schema])[0]
    return (
        generate_api_schema()["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        if "$ref" in schema
        else schema
    )


def _get_input_schema(operation):
    if body := operation.get("requestBody"):
        return resolve_schema(next(iter(body["content"].values()))["schema"])
    query = [parameter for parameter in operation.get("parameters", []) if parameter["in"] == "query"]
    required = [parameter["name"] for parameter in query if parameter.get("required")]
    return {"properties": {parameter["name"]: parameter["schema"] for parameter in query}, "required": required}


def _iter_api_samples(fixture_data, table_samples):
    default_values = _build_default_values(fixture_data)
    overrides = _build_overrides(fixture_data)

    def build_example(name, schema):
        schema = resolve_schema(schema)
        if "properties" in schema:
            return {
                field_name: build_example(field_name, schema["properties"][field_name])
                for field_name in schema.get("required", [])
            }
        if name in default_values or "enum" in schema:
            return default_values.get(name) or schema["enum"][0]
        if schema["type"] == "array":
            return [build_example(name, schema["items"])]
        return Upload() if name in UPLOAD_FIELDS else {"string": "A few words", "boolean": True}.get(schema["type"], 1)

    for (name, _), row in table_samples.items():
        for method in ("get", "post", "put", "patch", "delete") if row.is_api else ():
            table_sample = table_samples.get((name, method), RequestSample(name, method, row.url, row.role))
            if operation := find_operation(table_sample):
                data = build_example("", operation.inputs) | table_sample.data | overrides.get(str(table_sample), {})
                yield RequestSample(name, method, table_sample.url, table_sample.role, data)


def _iter_form_samples(fixture_data, table_samples, pages):
    default_values = _build_default_values(fixture_data)
    overrides = _build_overrides(fixture_data)
    for page in pages:
        response = page.method == "get" and send_request_sample(create_role_client(fixture_data, page.role), page)
        if not response or not response.get("Content-Type", "").startswith("text/html"):
            continue
        for form in _iter_elements(parse_html(response.text), "form"):
            if dict(form.attributes).get("method") != "post":
                continue
            data = dict(_fill_form(form, default_values))
            buttons = [dict(button.attributes) for button in _iter_elements(form, "button")]
            for button in [button for button in buttons if button.get("type") != "button"]:
                action = button.get("formaction") or dict(form.attributes).get("action", "")
                url = urlsplit(urljoin(response.wsgi_request.path, action)).path
                name = resolve(url).view_name
                button_values = {button["name"]: button.get("value") or ""} if "name" in button else {}
                table_sample = table_samples.get((name, "post"))
                label = "".join(f"{key}={value}" for key, value in button_values.items() if not value.isdigit())
                values = (
                    data
                    | button_values
                    | (table_sample.data if table_sample else {})
                    | overrides.get(f"POST {name}", {})
                )
                yield (
                    table_sample
                    if table_sample and not values
                    else RequestSample(name, "post", url, page.role, values, label)
                )


def _iter_elements(parent, *names):
    for child in parent.children:
        if isinstance(child, Element):
            yield from [child] if child.name in names else _iter_elements(child, *names)


def _fill_form(form, default_values):
    """Yield the name and value of each field that a browser would send, with the required fields filled in."""
    selected_values = {}
    for control in _iter_elements(form, "input", "select", "textarea"):
        attributes = dict(control.attributes)
        name = attributes.get("name")
        kind = attributes.get("type")
        is_required = "required" in attributes
        value = attributes.get("value") or ""
        if name in (None, "csrfmiddlewaretoken"):
            continue
        if control.name == "select":
            options = [dict(option.attributes) for option in _iter_elements(control, "option")]
            options = [option for option in options if option.get("value") or not is_required]
            selected_options = [option for option in options if "selected" in option]
            value = next(iter(selected_options or options), {}).get("value") or ""
        elif control.name == "textarea":
            value = "".join(control.children)
        elif kind in ("checkbox", "radio"):
            if "checked" in attributes or (is_required and name not in selected_values):
                earlier_values = selected_values.get(name, []) if kind == "checkbox" else []
                selected_values[name] = [*earlier_values, value or "on"]
            selected_values.setdefault(name, [])
            continue
        if kind == "file":
            value = Upload()
        yield (
            name,
            value or (default_values.get(name, "1" if kind == "number" else "A few words") if is_required else ""),
        )
    yield from selected_values.items()
