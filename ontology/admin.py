"""Read-only admin pages for releases and diseases."""

from common.admin import register_read_only
from ontology.models import Disease, MondoRelease, Release

register_read_only(Release, ["version", "annotations_version", "is_current", "loaded_at"])
register_read_only(MondoRelease, ["version", "loaded_at"])
register_read_only(Disease, ["id", "name", "twin_group"], search_fields=["id", "name"])
