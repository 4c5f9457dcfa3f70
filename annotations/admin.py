"""Read-only admin pages for annotations, revisions, standards and crowd profiles."""

from annotations.models import Annotation, CrowdProfile, Revision, Standard
from common.admin import register_read_only

# Every field that contains terms is excluded, because the admin does not check which diseases are withheld.
register_read_only(
    Annotation,
    ["id", "disease", "author", "updated_at"],
    list_filter=["is_coursework"],
    exclude=["draft", "late_draft"],
)
register_read_only(Revision, ["id", "disease", "number", "created_at"], exclude=["notes", "present_terms"])
register_read_only(Standard, ["name", "disease", "owner", "origin", "is_private"], list_filter=["origin"])
register_read_only(CrowdProfile, ["disease", "published_at", "withdrawn_at"], exclude=["findings"])
