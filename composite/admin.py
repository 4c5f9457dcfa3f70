"""Read-only admin pages for composites."""

from common.admin import register_read_only
from composite.models import Publication, Run, Tuning, Withdrawal

# Consent has no admin page, because an administrator may also be a grader.
register_read_only(Run, ["id", "disease", "method", "owner", "built_at"], list_filter=["method"], exclude=["result"])
register_read_only(
    Publication, ["disease", "version", "publisher", "published_at"], exclude=["content", "provenance", "note"]
)
register_read_only(Withdrawal, ["publication", "actor", "withdrawn_at"], exclude=["reason"])
register_read_only(Tuning, ["id", "created_at", "classes", "f1_before", "f1_after", "in_use"])
