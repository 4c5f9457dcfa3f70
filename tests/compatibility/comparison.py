"""Comparing a report with the values that a release recorded."""

import math
import re

FLOAT_TOLERANCE = 1e-4
# Locations of text that the server words when it answers. The field must remain; its wording may change.
DISPLAY_TEXT_PATTERN = re.compile(
    r"\.(disclaimer|message|scheme|step|notices\[\d+\]|flags\.\w+)$|/log/\.body\.results\[\d+\]\.(action|details)$"
)


def find_differences(expected, actual, location=""):
    """Yield a message for each value in `expected` that `actual` lacks or changes. Added keys are no difference."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, expected_value in expected.items():
            if key in actual:
                yield from find_differences(expected_value, actual[key], f"{location}.{key}")
            else:
                yield f"{location}.{key} is missing"
    elif isinstance(expected, list) and isinstance(actual, list):
        if len(expected) != len(actual):
            yield f"{location} has {len(actual)} items, expected {len(expected)}"
            return
        for index, expected_item in enumerate(expected):
            yield from find_differences(expected_item, actual[index], f"{location}[{index}]")
    elif not is_equivalent(expected, actual, location):
        yield f"{location} is {actual!r}, expected {expected!r}"


def is_equivalent(expected, actual, location):
    if isinstance(expected, float) and isinstance(actual, int | float):
        return math.isclose(expected, actual, rel_tol=FLOAT_TOLERANCE, abs_tol=FLOAT_TOLERANCE)
    if isinstance(expected, str) and DISPLAY_TEXT_PATTERN.search(location):
        return isinstance(actual, str)
    return expected == actual
