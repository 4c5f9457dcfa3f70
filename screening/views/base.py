"""Rendering the pages that share a study's step navigation."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from accounts.services.access import AuthenticatedRequest
from screening.models import Study
from screening.services.access import is_blind_reviewer


def render_study_page(
    request: AuthenticatedRequest, template_name: str, study: Study, context: dict[str, Any]
) -> HttpResponse:
    """Render a template that extends `screening/study.html`. A blind reviewer's navigation has only two steps."""
    study_context = {
        "study": study,
        "extract": study.extract,
        "is_blind": is_blind_reviewer(request.user, study.extract),
    }
    return render(request, template_name, study_context | context)
