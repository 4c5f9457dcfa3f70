"""The OpenAPI document, and a flattened form of it for a reference page that needs no JavaScript."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from drf_spectacular.generators import SchemaGenerator

type Schema = dict[str, Any]

MAX_FIELD_DEPTH = 3


@cache
def generate_openapi_document() -> Schema:
    return SchemaGenerator().get_schema(public=True)


@cache
def build_api_reference() -> dict[str, list[Schema]]:
    """Return the API's operations by tag, each with its parameters, body and response as rows of fields."""
    operations_by_tag: dict[str, list[Schema]] = {}
    for path, operations in generate_openapi_document()["paths"].items():
        for method, operation in operations.items():
            description = {
                "method": method.upper(),
                "path": path,
                "summary": operation.get("description", ""),
                "parts": _build_operation_tables(operation),
            }
            operations_by_tag.setdefault(operation["tags"][0], []).append(description)
    return dict(sorted(operations_by_tag.items()))


def _build_operation_tables(operation: Schema) -> dict[str, list[Schema]]:
    """Return the field rows of the parameters, request body and first response of `operation`, by heading."""
    status_code, response = next(iter(operation["responses"].items()))
    parameter_rows = [
        _build_field_row(parameter["name"], parameter | parameter["schema"], parameter.get("required", False))
        for parameter in operation.get("parameters", [])
    ]
    return {
        "Parameters": parameter_rows,
        "Request body": _list_body_fields(operation.get("requestBody", {})),
        f"Response {status_code}": _list_body_fields(response),
    }


def _list_body_fields(message: Schema) -> list[Schema]:
    media_types = list(message.get("content", {}).values())
    return list(_iter_field_rows(media_types[0]["schema"])) if media_types else []


def _iter_field_rows(schema: Schema, prefix: str = "") -> Iterator[Schema]:
    """Yield a row for each field of `schema`, down to `MAX_FIELD_DEPTH`. A nested field has a dotted name."""
    schema = _resolve_reference(schema)
    if "items" in schema:
        yield from _iter_field_rows(schema["items"], prefix + "[]")
    for name, field_schema in schema.get("properties", {}).items():
        field_path = f"{prefix}.{name}" if prefix else name
        yield _build_field_row(field_path, _resolve_reference(field_schema), name in schema.get("required", ()))
        if field_path.count(".") < MAX_FIELD_DEPTH:
            yield from _iter_field_rows(field_schema, field_path)


def _resolve_reference(schema: Schema) -> Schema:
    """Return `schema` merged with the component that its `$ref`, or its first `allOf` entry, names."""
    base_schema: Schema = next(iter(schema.get("allOf", [])), {})
    schema = base_schema | schema
    component_name = schema.get("$ref", "").rpartition("/")[2]
    return generate_openapi_document()["components"]["schemas"].get(component_name, {}) | schema


def _build_field_row(name: str, schema: Schema, is_required: bool) -> Schema:
    type_label = " | ".join(map(str, schema.get("enum", []))) or schema.get("type", "any")
    return {"name": name, "type": type_label, "required": is_required, "description": schema.get("description", "")}
