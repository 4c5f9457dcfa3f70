"""Collecting the public interface of the running code, in the form that `snapshots/` stores."""

import json
import re
from importlib import import_module
from pathlib import Path

from django.apps import apps
from django.core.management import BaseCommand, get_commands, load_command_class
from django.test import Client

from common.errors import DomainError
from tests.compatibility.breaking_changes import find_command_breaks, find_error_code_breaks, find_openapi_breaks
from tests.compatibility.installations import PACKAGE_DIRECTORY, REPOSITORY_ROOT

SNAPSHOT_DIRECTORY = PACKAGE_DIRECTORY / "snapshots"
IGNORED_SCHEMA_KEYS = {"description", "example", "security", "tags", "title", "x-spec-enum-id"}
# Limits and integer formats come from the database engine's column ranges, so they differ between engines.
IGNORED_SCHEMA_KEYS |= {"maximum", "minimum"}
INTEGER_FORMATS = ("int32", "int64")
# Options whose default depends on the machine's core count.
MACHINE_DEPENDENT_FLAGS = {"--workers"}


def get_error_code(error_class):
    """Return the `code` that the API sends for `error_class`."""
    return error_class.code


def list_product_apps():
    return [config for config in apps.get_app_configs() if "site-packages" not in Path(config.path).parts]


def list_subclasses(base_class):
    for subclass in base_class.__subclasses__():
        yield subclass
        yield from list_subclasses(subclass)


def list_error_classes():
    """Return `DomainError` and its subclasses, including those in modules that the product imports lazily."""
    paths = [path for config in list_product_apps() for path in Path(config.path).resolve().rglob("*.py")]
    sources = {path: path.read_text(encoding="utf-8") for path in paths}
    error_classes = []
    # An imported subclass may have subclasses in further modules, so this repeats until no class is added.
    while (loaded_classes := [DomainError, *list_subclasses(DomainError)]) != error_classes:
        error_classes = loaded_classes
        class_names = "|".join(error_class.__name__ for error_class in error_classes)
        for path, source in sources.items():
            if re.search(rf"^class \w+\(.*\b({class_names})\b", source, re.MULTILINE):
                import_module(".".join(path.relative_to(REPOSITORY_ROOT).with_suffix("").parts))
    return [error_class for error_class in error_classes if not error_class.__module__.startswith("tests.")]


def collect_error_codes():
    """Return the HTTP status of each API error code."""
    return {get_error_code(error_class): int(error_class.status) for error_class in list_error_classes()}


def strip_schema(node):
    """Return the OpenAPI `node` without `IGNORED_SCHEMA_KEYS` and integer formats."""
    if isinstance(node, list):
        return [strip_schema(item) for item in node]
    if not isinstance(node, dict):
        return node
    stripped = {}
    for key, value in node.items():
        if key == "properties":
            # A property may itself be named `description` or `title`.
            stripped[key] = {name: strip_schema(schema) for name, schema in value.items()}
        elif key not in IGNORED_SCHEMA_KEYS and not (key == "format" and value in INTEGER_FORMATS):
            stripped[key] = strip_schema(value)
    return stripped


def collect_openapi():
    document = Client(headers={"Host": "localhost"}).get("/api/v1/schema/").json()
    return strip_schema({"paths": document["paths"], "schemas": document["components"]["schemas"]})


def describe_argument(action):
    has_fixed_default = action.nargs != 0 and MACHINE_DEPENDENT_FLAGS.isdisjoint(action.option_strings)
    return {
        "action": type(action).__name__,
        "nargs": action.nargs,
        "required": action.required,
        "choices": None if action.choices is None else list(action.choices),
        "default": action.default if has_fixed_default else None,
    }


def describe_parser(parser, ignored_flags=()):
    """Return the arguments of `parser` by flag. A positional's name is not public, so its key is its index."""
    positionals = [action for action in parser._actions if not action.option_strings]
    arguments = {f"positional {index}": describe_argument(action) for index, action in enumerate(positionals)}
    for action in parser._actions:
        arguments |= {flag: describe_argument(action) for flag in action.option_strings if flag not in ignored_flags}
    return json.loads(json.dumps(arguments, default=str))


def collect_commands():
    """Return the arguments of each Phenotate command, without those that Django adds to every command."""
    django_flags = set(describe_parser(BaseCommand().create_parser("phenotate", "base")))
    app_names = {config.name for config in list_product_apps()}
    return {
        name: describe_parser(load_command_class(app_name, name).create_parser("phenotate", name), django_flags)
        for name, app_name in get_commands().items()
        if app_name in app_names
    }


# Each snapshot's collector and comparison, by the stem of its file in `SNAPSHOT_DIRECTORY`.
SNAPSHOTS = {
    "commands": (collect_commands, find_command_breaks),
    "error_codes": (collect_error_codes, find_error_code_breaks),
    "openapi": (collect_openapi, find_openapi_breaks),
}
