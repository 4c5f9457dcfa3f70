"""The template variables that every page has."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from ontology.services.queries import get_current_release


def get_site_context(request: HttpRequest) -> dict[str, Any]:
    return {"is_demo": settings.DEMO, "site_release": SimpleLazyObject(get_current_release)}
