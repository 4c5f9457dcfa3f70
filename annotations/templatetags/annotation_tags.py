"""Template tags for citations and for the dashboard's list of annotations."""

from django import template

from accounts.models import User
from annotations.models import Annotation
from annotations.services.citations import describe_references
from annotations.services.drafts import list_annotations

RECENT_ANNOTATION_COUNT = 5

register = template.Library()
register.simple_tag(describe_references)


@register.simple_tag
def list_recent_annotations(user: User) -> list[Annotation]:
    """Return the annotations that `user` changed last, excluding coursework."""
    return list(list_annotations(user).filter(is_coursework=False)[:RECENT_ANNOTATION_COUNT])
