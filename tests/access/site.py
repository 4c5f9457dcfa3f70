from tests.access.table import EVERYONE, SIGNED_IN, AccessRule


def extend(fixture_data):
    """These pages show what the other apps have added."""


ROWS = [
    AccessRule(f"site:{name}", EVERYONE)
    for name in ("home", "credits", "health", "readiness", "api-docs", "api-schema")
]
ROWS += [AccessRule("site:my-data", SIGNED_IN), AccessRule("site:delete-account", SIGNED_IN)]
