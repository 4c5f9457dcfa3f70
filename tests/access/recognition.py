"""Access rules for the recognition app."""

from tests.access.table import SIGNED_IN, AccessRule


def extend(fixture_data):
    """Add nothing: the endpoint needs only the bundled release."""


ROWS = [
    AccessRule("recognition:api-mentions", SIGNED_IN, method="post", data=lambda fixture_data: {"text": "No seizures."})
]
