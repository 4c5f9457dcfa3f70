from django.contrib import admin
from django.contrib.auth.models import Group

from accounts.models import AuditEvent, ExpertCode, UpgradeRequest, User
from common.admin import register_read_only

admin.site.site_header = admin.site.site_title = "Phenotate records"
admin.site.unregister(Group)

register_read_only(
    User,
    ["email", "name", "role", "is_active", "joined_at"],
    list_filter=["is_expert", "is_active"],
    search_fields=["email", "name"],
    exclude=["password", "groups", "user_permissions"],
)
register_read_only(ExpertCode, ["label", "status", "uses", "expires_at"], exclude=["digest"])
register_read_only(UpgradeRequest, ["user", "state", "created_at"], list_filter=["state"])
register_read_only(
    AuditEvent, ["at", "actor", "action", "subject"], list_filter=["action"], search_fields=["subject", "scope"]
)
