"""Registers the diagnosis models in the admin site, read-only."""

from common.admin import register_read_only
from diagnosis.models import Cohort, Evaluation, Hierarchy, MinedLiterature

# Only its owner may see a saved case, and only a cohort's owner and grantees may see its reports.
register_read_only(Cohort, ["name", "owner", "created_at"], exclude=["report", "origin"])
register_read_only(Evaluation, ["id", "cohort", "created_at"], exclude=["report"])
register_read_only(Hierarchy, ["name", "kind", "size", "loaded_at"], exclude=["parents"])
register_read_only(MinedLiterature, ["label", "loaded_at"], exclude=["terms"])
