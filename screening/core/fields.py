"""Classification of a source field by its name, since a long table may have arbitrary field names."""

import re
from enum import StrEnum

DEMOGRAPHICS = "demographics"


class FieldType(StrEnum):
    DIAGNOSIS = "diagnosis"
    TREATMENT = "treatment"
    TEST = "test"
    OTHER = "other"


FIELD_NAME_PATTERNS = {
    FieldType.DIAGNOSIS: re.compile(r"condition|diagnos|problem|icd|\bdx"),
    FieldType.TREATMENT: re.compile(
        r"drug|medicat|medicine|\bmeds?\b|\brx|prescri|immuni|device|care ?plan|surger|therap"
    ),
    FieldType.TEST: re.compile(r"measure|\blab|procedure|test|imaging|microbio|vital|result"),
}


def classify_field(field_name: str) -> FieldType:
    """Return the first type whose pattern matches `field_name`, or `OTHER`."""
    words = field_name.replace("_", " ")
    for field_type, pattern in FIELD_NAME_PATTERNS.items():
        if pattern.search(words):
            return field_type
    return FieldType.OTHER
