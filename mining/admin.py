"""The read-only admin page of mining runs."""

from common.admin import register_read_only
from mining.models import Run

# These fields can contain or identify patient data.
PRIVATE_FIELDS = ["name", "key", "options", "upload", "paths", "origin", "error_message", "report", "cohort"]

register_read_only(
    Run, ["id", "kind", "owner", "stage", "created_at"], list_filter=["kind", "stage"], exclude=PRIVATE_FIELDS
)
