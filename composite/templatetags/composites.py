"""Template tags and filters for the composite pages and the dashboard."""

from typing import Any

from django import template

from accounts.models import User
from annotations.core.references import build_reference_url
from annotations.presentation.display import FindingDisplay, build_finding_display
from composite.services.consents import list_student_consents
from composite.services.review import ReviewedTerm
from composite.services.run_access import get_runs_awaiting_review
from ontology.core.frequency import parse_frequency
from ontology.core.ontology import Ontology

MAX_DASHBOARD_ROWS = 5

register = template.Library()
register.filter("build_reference_url", build_reference_url)


@register.simple_tag
def get_composite_dashboard(user: User) -> dict[str, Any]:
    """Return the latest consents of `user`, and the latest runs that await their review."""
    return {
        "consents": list_student_consents(user)[:MAX_DASHBOARD_ROWS],
        "pending_runs": get_runs_awaiting_review(user)[:MAX_DASHBOARD_ROWS] if user.is_expert else [],
    }


@register.filter
def build_term_display(term: ReviewedTerm, ontology: Ontology) -> FindingDisplay:
    return build_finding_display(term.finding, ontology)


@register.filter
def get_term_label(term_id: str, ontology: Ontology) -> str:
    return ontology.get_label(term_id)


@register.filter
def format_frequency(frequency: str) -> str:
    return str(parse_frequency(frequency))
