"""A JSON request parser with limits on size and depth."""

from collections.abc import Iterable
from typing import Any

from rest_framework.exceptions import ParseError
from rest_framework.parsers import JSONParser

MAX_VALUES = 100_000
MAX_DEPTH = 50


class BoundedJSONParser(JSONParser):
    """Limits the number of values, because validating one costs far more memory and time than its bytes suggest."""

    def parse(self, *args: Any, **kwargs: Any) -> Any:
        document = super().parse(*args, **kwargs)
        level_values = [document]
        value_count = 0
        for _ in range(MAX_DEPTH):
            containers = [value for value in level_values if isinstance(value, dict | list)]
            value_count += sum(map(len, containers))
            if value_count > MAX_VALUES:
                raise ParseError(f"The request holds more than {MAX_VALUES:,} values.")
            level_values = [child for container in containers for child in _list_children(container)]
            if not level_values:
                return document
        raise ParseError(f"The request is nested more than {MAX_DEPTH} deep.")


def _list_children(container: dict[str, Any] | list[Any]) -> Iterable[Any]:
    return container.values() if isinstance(container, dict) else container
