"""Template tags for mined suggestions."""

from django import template

from accounts.models import User
from annotations.core.references import build_reference_url
from mining.services.suggestions import count_suggestions
from ontology.models import Disease

register = template.Library()


@register.simple_tag
def count_visible_suggestions(disease: Disease, user: User) -> int:
    return count_suggestions(disease, user) if user.is_expert else 0


@register.filter(name="pubmed_url")
def build_pubmed_url(pmid: int) -> str:
    return build_reference_url(f"PMID:{pmid}")
