"""Finding the changes between a snapshot and the current interface that would break an existing client."""

from tests.compatibility.comparison import find_differences


def find_error_code_breaks(snapshot, current):
    """Return a message for each error code that is removed or has another HTTP status."""
    return list(find_differences(snapshot, current, "error_codes"))


def find_choice_breaks(old_choices, new_choices, location):
    """Yield a message for each choice that is removed. `None` stands for any value."""
    if new_choices is None:
        return
    if old_choices is None:
        yield f"{location} is restricted to {new_choices}"
        return
    yield from (f"{location} lacks the choice {choice!r}" for choice in old_choices if choice not in new_choices)


def find_argument_breaks(old_arguments, new_arguments, command_name):
    for name, old in old_arguments.items():
        location = f"{command_name} {name}"
        if name not in new_arguments:
            yield f"{location} is missing"
            continue
        new = new_arguments[name]
        yield from find_choice_breaks(old["choices"], new["choices"], location)
        yield from find_differences({key: old[key] for key in ("action", "nargs", "default")}, new, location)
    for name, new in new_arguments.items():
        if new["required"] and not old_arguments.get(name, {}).get("required"):
            yield f"{command_name} {name} is newly required"


def find_command_breaks(snapshot, current):
    """Return a message for each command line that `snapshot` accepts and `current` rejects or reads differently."""
    breaks = []
    for name, old_arguments in snapshot.items():
        if name in current:
            breaks.extend(find_argument_breaks(old_arguments, current[name], name))
        else:
            breaks.append(f"command {name} is missing")
    return breaks


def get_component_name(schema):
    """Return the name of the component that `schema` refers to, directly or through `allOf`, or an empty string."""
    return schema.get("allOf", [schema])[0].get("$ref", "").rpartition("/")[2]


class OpenApiComparison:
    """A request may only accept more than before. A response must keep every field and guarantee."""

    def __init__(self, snapshot, current):
        self.snapshot = snapshot
        self.current = current
        self.compared_components = set()

    def compare_documents(self):
        for name in self.snapshot["schemas"].keys() - self.current["schemas"].keys():
            yield f"component {name} is missing"
        for path, operations in self.snapshot["paths"].items():
            for method, old in operations.items():
                location = f"{method.upper()} {path}"
                if new := self.current["paths"].get(path, {}).get(method):
                    yield from self.compare_operations(old, new, location)
                else:
                    yield f"{location} is missing"

    def compare_operations(self, old, new, location):
        yield from find_differences(old["operationId"], new["operationId"], f"{location} operationId")
        yield from self.compare_parameters(old.get("parameters", []), new.get("parameters", []), location)
        old_body = old.get("requestBody", {})
        new_body = new.get("requestBody", {})
        if new_body.get("required") and not old_body.get("required"):
            yield f"{location} request body is newly required"
        yield from self.compare_bodies(old_body, new_body, f"{location} request", is_request=True)
        for status, old_response in old["responses"].items():
            if status in new["responses"]:
                new_response = new["responses"][status]
                yield from self.compare_bodies(old_response, new_response, f"{location} {status}", is_request=False)
            else:
                yield f"{location} response {status} is missing"

    def compare_parameters(self, old_parameters, new_parameters, location):
        def build_object_schema(parameters):
            parameters_by_name = {f"{parameter['in']}:{parameter['name']}": parameter for parameter in parameters}
            return {
                "properties": {name: parameter["schema"] for name, parameter in parameters_by_name.items()},
                "required": [name for name, parameter in parameters_by_name.items() if parameter.get("required")],
            }

        old = build_object_schema(old_parameters)
        new = build_object_schema(new_parameters)
        yield from self.compare_schemas(old, new, f"{location} parameters", is_request=True)

    def compare_bodies(self, old, new, location, *, is_request):
        for media_type, old_content in old.get("content", {}).items():
            if new_content := new.get("content", {}).get(media_type):
                yield from self.compare_schemas(
                    old_content["schema"], new_content["schema"], location, is_request=is_request
                )
            else:
                yield f"{location} {media_type} is missing"

    def compare_components(self, name, *, is_request):
        # `compare_documents` reports a missing component.
        if name in self.current["schemas"] and (name, is_request) not in self.compared_components:
            self.compared_components.add((name, is_request))
            old = self.snapshot["schemas"][name]
            new = self.current["schemas"][name]
            yield from self.compare_schemas(old, new, name, is_request=is_request)

    def compare_schemas(self, old, new, location, *, is_request):
        component_name = get_component_name(old)
        if component_name != get_component_name(new):
            yield f"{location} refers to component {get_component_name(new)!r}, expected {component_name!r}"
            return
        if component_name:
            yield from self.compare_components(component_name, is_request=is_request)
        yield from find_differences(
            {key: old[key] for key in ("type", "format", "default") if key in old}, new, location
        )
        yield from find_constraint_breaks(old, new, location, is_request=is_request)
        for key in ("items", "additionalProperties"):
            if old.get(key):
                yield from self.compare_schemas(old[key], new.get(key, {}), f"{location}[]", is_request=is_request)
        for name, old_property in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                new_property = new["properties"][name]
                yield from self.compare_schemas(old_property, new_property, f"{location}.{name}", is_request=is_request)
            else:
                yield f"{location}.{name} is missing"


def find_constraint_breaks(old, new, location, *, is_request):
    """Yield a message for each change of `enum`, `required` or `nullable` that breaks a client."""
    if is_request or "enum" in old:
        yield from find_choice_breaks(old.get("enum"), new.get("enum"), location)
    old_required = set(old.get("required", []))
    new_required = set(new.get("required", []))
    if is_request:
        yield from (f"{location}.{name} is newly required" for name in sorted(new_required - old_required))
        if old.get("nullable") and not new.get("nullable"):
            yield f"{location} rejects null"
    else:
        optional_names = (old_required - new_required) & new.get("properties", {}).keys()
        yield from (f"{location}.{name} is newly optional" for name in sorted(optional_names))
        if new.get("nullable") and not old.get("nullable"):
            yield f"{location} is newly nullable"


def find_openapi_breaks(snapshot, current):
    """Return a message for each removal or incompatible change between two stripped OpenAPI documents."""
    return list(OpenApiComparison(snapshot, current).compare_documents())
