"""A read-only Django admin. Writes go through services, which enforce the rules and write the audit log."""

from collections.abc import Sequence
from typing import Any

from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest


class ReadOnlyAdmin(admin.ModelAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def register_read_only(
    model: type[Model],
    columns: Sequence[str],
    *,
    list_filter: Sequence[str] = (),
    search_fields: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> None:
    admin.site.register(
        model,
        ReadOnlyAdmin,
        list_display=columns,
        list_filter=list_filter,
        search_fields=search_fields,
        exclude=exclude,
    )
