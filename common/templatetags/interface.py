"""Tags and filters that every template has without `{% load %}`."""

from datetime import UTC, datetime
from functools import cache
from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from lucide.templatetags.lucide import lucide

register = template.Library()


@register.simple_tag(name="icon")
@cache
def render_icon(name: str, size: int = 18) -> str:
    """Return the Lucide icon `name`. Screen readers skip it, so its meaning belongs in adjacent text."""
    return lucide(name, size=size, aria_hidden="true", stroke_width="1.8", **{"class": "icon"})


@register.filter(name="moment")
def format_time(value: datetime | None) -> str:
    """Return a `<time>` element in UTC, which site.js converts to the reader's time zone."""
    if not value:
        return "—"
    utc = value.astimezone(UTC)
    return format_html('<time datetime="{}">{}</time>', utc.isoformat(), f"{utc.day} {utc:%b %Y, %H:%M} UTC")


@register.filter(name="percent")
def format_percent(fraction: float | None, digits: int = 0) -> str:
    return "—" if fraction is None or isinstance(fraction, str) else f"{fraction:.{digits}%}"


@register.filter(name="cell")
def format_cell(value: Any) -> Any:
    return f"{value:.3f}".rstrip("0").rstrip(".") if isinstance(value, float) else value


@register.simple_tag(takes_context=True, name="nav_link")
def render_nav_link(
    context: template.Context, view: str, label: str, icon_name: str, *path_prefixes: str
) -> SafeString:
    """Return a sidebar link that is marked current on the page of `view`, below it, and below `path_prefixes`."""
    url = reverse(view)
    path = context["request"].path
    is_current = path == url or (url != "/" and path.startswith((url, *path_prefixes)))
    state = "page" if is_current else "false"
    return format_html('<a href="{}" aria-current="{}">{}{}</a>', url, state, render_icon(icon_name), label)


@register.simple_tag(takes_context=True, name="tab")
def render_tab(context: template.Context, view: str, label: str, *arguments: Any) -> SafeString:
    """Return a link to `view`, for use inside `<nav class="tabs">`."""
    url = reverse(view, args=arguments)
    state = "page" if context["request"].path == url else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, state, label)
