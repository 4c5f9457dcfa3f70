"""Pagination for pages and the API."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest
from rest_framework.pagination import PageNumberPagination


class DefaultPagination(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


def get_page(request: HttpRequest, rows: Any, size: int = 50) -> Page:
    """Return the page of `rows` that `request` asks for. `web/pager.html` links to the others."""
    return Paginator(rows, size).get_page(request.GET.get("page"))
