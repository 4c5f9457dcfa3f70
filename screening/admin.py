"""Read-only admin pages for finding an extract's owner. Studies, patients and features are not registered."""

from common.admin import register_read_only
from screening.models import Extract, Grant

register_read_only(Extract, ["name", "is_ready", "created_at"], exclude=["error_message"])
register_read_only(Grant, ["extract", "user", "role"])
